"""The tables of the report on measurement error."""

import numpy as np
import pandas as pd

from slopewise.estimators.measurement_error.oblique_geometry import psi_inverse
from slopewise.papers.measurement_limits import (
    DESIGNS,
    KURTOSIS_SAMPLES,
    kurtosis_not_shown,
    limiting_bias,
    limiting_bias_of_lam,
)
from slopewise.papers.notes import variances
from slopewise.papers.paper import Paper
from slopewise.papers.runs import TABLE_TITLES, Runs, cells_by, summarised, variance_cells
from slopewise.reporting.markup import Markdown
from slopewise.reporting.page import Page
from slopewise.reporting.study.agreement import KEY, spanned
from slopewise.text import listed, number

ESTIMATORS = {
    "ver": "ols",
    "gm": "geometric_mean",
    "hor": "ols_inverse",
    "per": "orthogonal",
    "kap": "moment_deming",
    "lam": "moment_oblique",
}
VAR_TAU, VAR_DELTA = Markdown(r"$\sigma_\tau^2$"), Markdown(r"$\sigma_\delta^2$")
_MEASURES = {
    "mse_x1000": (Markdown(r"MSE $\times\ 10^3$"), ".2f"),
    "bias_percent": ("Bias (%)", ".2f"),
    "lambda": (Markdown(r"$\lambda$"), ".3f"),
    "theta": (Markdown(r"$\theta$ (degrees)"), ".2f"),
}


def design_label(table: str) -> str:
    """The design of one of Tables 2 to 5, as mathematics."""
    slope, sd_tau, sd_delta = DESIGNS[table]
    return rf"$\beta_1 = {slope}$, $\sigma_\tau = {sd_tau}$, $\sigma_\delta = {sd_delta}$"


def bias_grid(runs: Runs) -> pd.DataFrame:
    """The mean bias at n = 50 and its large-n limit, in each cell of Table 1's grid."""
    bias, cells = summarised(runs.anomaly, "bias"), variance_cells(runs.anomaly)
    estimates = [bias[cell, "orthogonal"] for cell in cells["cell"]]
    return cells[["row", "var_tau", "var_delta"]].assign(
        bias=[each.value for each in estimates],
        mcse=[each.mcse for each in estimates],
        limit=limiting_bias(cells["var_tau"], cells["var_delta"]),
    )


def misfit_of_table1(paper: Paper) -> tuple[float, float]:
    """The printed biases' root-mean-square distance from our means, and from the limits.

    Both are in the standard errors that the paper's own simulation would have.
    """
    distances = []
    for row in paper.rows("table1")["row"]:
        each = paper["table1", row, "bias"]
        targets = np.array([each.ours.value, limiting_bias(*variances(row))])
        distances.append((targets - float(each.printed)) / each.published_error)
    from_mean, from_limit = np.sqrt(np.mean(np.square(distances), axis=0))
    return from_mean, from_limit


def table1(paper: Paper) -> pd.DataFrame:
    rows = []
    for row in paper.rows("table1")["row"]:
        tau, delta = variances(row)
        rows.append(
            {
                VAR_TAU: tau,
                VAR_DELTA: delta,
                Markdown(r"$\kappa$"): f"{tau / delta:.3f}",
                Markdown(r"$\sigma_\tau^2 - \sigma_\delta^2$"): tau - delta,
                **paper.pair(("table1", row, "bias"), "Bias", ".4f"),
                ("Bias", "large-n limit"): number(float(limiting_bias(tau, delta)), ".4f"),
            }
        )
    return spanned(rows)


def show_tables_2_to_5(page: Page, paper: Paper) -> None:
    for table in DESIGNS:
        rows: list[dict] = [{"Slope": row} for row in ESTIMATORS]
        for row in rows:
            for column, (heading, spec) in _MEASURES.items():
                row |= paper.pair((table, row["Slope"], column), heading, spec)
        caption = f"The six estimators at {design_label(table)}: {paper.tally(table)}. {KEY}"
        page.table(spanned(rows), table, caption, data=paper.rows(table))


def table6(paper: Paper) -> pd.DataFrame:
    rows: dict[float, dict] = {}
    for label in paper.rows("table6")["row"]:
        tau, delta = variances(label)
        row = rows.setdefault(delta, {VAR_DELTA: delta})
        row |= paper.pair(
            ("table6", label, "kappa"), Markdown(rf"$\sigma_\tau^2 = {tau:g}$"), ".3f"
        )
    return spanned(list(rows.values()))


def diagonal_of_table6(paper: Paper) -> tuple[str, str, float]:
    """The printed diagonal and ours as phrases, and the centre cell as Table 4 implies it."""
    cells = [paper["table6", f"var_tau={v};var_delta={v}", "kappa"] for v in (1, 4, 9)]
    return (
        listed([cell.printed for cell in cells]),
        listed([f"{cell.ours.value:.3f}" for cell in cells]),
        float(psi_inverse(float(paper["table4", "lam", "lambda"].printed), 1)),
    )


def limits_of_kap_and_lam(paper: Paper) -> pd.DataFrame:
    """By published table: lam's bias, and how often the fourth moments cannot be relied on."""
    six, rows = paper.runs.six, {}
    clamped = summarised(six, "mean", "clamped")
    for table, cell in cells_by(six, "table").items():
        of_x, along_line = kurtosis_not_shown(table)
        rows[table] = {
            "bias": paper[table, "lam", "bias_percent"].ours.value / 100,
            "limit": limiting_bias_of_lam(table),
            "kurtosis": of_x,
            "kurtosis_along_line": along_line,
            "clamped": clamped[cell, "moment_deming"].value,
        }
    return pd.DataFrame(rows).T


def show_limits(page: Page, limits: pd.DataFrame) -> None:
    columns = {
        "bias": ("Bias of lam", "n = 100"),
        "limit": ("Bias of lam", "large-n limit"),
        "kurtosis": ("Kurtosis passes for normal", "in x"),
        "kurtosis_along_line": ("Kurtosis passes for normal", "along the line"),
        "clamped": ("", "Clamped"),
    }
    rows = [
        {"Design": TABLE_TITLES[str(table)]} | {columns[name]: row[name] for name in columns}
        for table, row in limits.iterrows()
    ]
    page.table(
        spanned(rows),
        "limits",
        "The limits of kap and lam. The last three columns are shares of samples. The kurtosis "
        "passes for normal when the test of Anscombe and Glynn (1983) is not significant at 5%, in "
        f"{KURTOSIS_SAMPLES:,} further samples: for $x$, and for the sum of the standardised $x$ "
        "and $y$.",
        formats=dict.fromkeys(columns.values(), ".1%"),
        data=limits.reset_index(names="table"),
    )


def show_clamp_rates(page: Page, runs: Runs) -> None:
    six, ratio = (summarised(study, "mean", "clamped") for study in (runs.six, runs.ratio))
    rows: list[tuple] = [
        (TABLE_TITLES[table], slope, sd_tau**2, sd_delta**2, *six[cell, "moment_deming"][:2])
        for table, cell in cells_by(runs.six, "table").items()
        for slope, sd_tau, sd_delta in [DESIGNS[table]]
    ]
    rows += [
        ("Table 6", 1, *variances(row), *ratio[cell, "moment_oblique"][:2])
        for cell, row in variance_cells(runs.ratio)[["cell", "row"]].to_numpy()
    ]
    headers = ["Design", Markdown(r"$\beta_1$"), VAR_TAU, VAR_DELTA, "Clamped", "Standard error"]
    names = ["design", "slope", "var_tau", "var_delta", "clamped", "mcse"]
    page.table(
        pd.DataFrame(rows, columns=headers),
        "clamp_rates",
        "Share of samples in which the fourth-moment slope was clamped.",
        formats=dict.fromkeys(headers[-2:], ".1%"),
        grouped=True,
        data=pd.DataFrame(rows, columns=names),
    )
