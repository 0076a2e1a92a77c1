"""A verdict on each of the papers' claims. Each follows from this run's numbers."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from slopewise.papers.interval_example import Example
from slopewise.papers.interval_tables import SETTINGS, efficiencies
from slopewise.papers.measurement_figures import real_roots
from slopewise.papers.measurement_limits import DESIGNS
from slopewise.papers.measurement_tables import bias_grid
from slopewise.papers.paper import Paper
from slopewise.reporting.page import Page
from slopewise.text import listed, number

_NEW = ("kap", "lam")


class Claim(NamedTuple):
    """What a paper says, our verdict, and the evidence. The texts are Markdown."""

    statement: str
    verdict: str
    evidence: str


def show_claims(page: Page, claims: Iterable[Claim]) -> None:
    page.text(
        "\n".join(
            f"{index}. *{claim.statement}* **{claim.verdict}.** {claim.evidence}"
            for index, claim in enumerate(claims, start=1)
        )
    )


def _verdict(holds: object, wording: str = "Holds", otherwise: str = "Not supported") -> str:
    return wording if holds else otherwise


def _span(values: Iterable[float], spec: str) -> str:
    ordered = sorted(values)
    return f"{number(ordered[0], spec)} to {number(ordered[-1], spec)}"


def measurement_claims(paper: Paper, limits: pd.DataFrame) -> Iterator[Claim]:
    """O'Driscoll and Ramirez's claims, given the table of the limits of kap and lam."""
    steps = np.linspace(0.05, 0.95, 10)
    roots = [real_roots(lam, 1, 1, rho) for lam in steps for rho in (*steps, *-steps)]
    two = sum(len(each) == 2 and each[0] < 0 < each[1] for each in roots)
    yield Claim(
        "The quartic has exactly two real roots, one of each sign.",
        _verdict(two == len(roots)),
        rf"It has in {two} of {len(roots)} combinations of $\lambda$ and the correlation. "
        "We checked this numerically, and not the proof.",
    )
    yield from _on_the_anomaly(paper)
    yield from _on_the_estimators(paper, limits)
    yield Claim(
        "The estimated error ratio has the effective averages of Table 6.",
        _verdict(all(c.agrees for c in paper.comparisons("table6")), otherwise="Not reproduced"),
        f"In that table {paper.tally('table6')}. Its diagonal must be close to 1 by symmetry.",
    )


def _on_the_anomaly(paper: Paper) -> Iterator[Claim]:
    grid = bias_grid(paper.runs)
    bias = grid.set_index(["var_tau", "var_delta"])["bias"]
    level = grid[grid["var_tau"] == grid["var_delta"]]
    largest = level.sort_values("bias", key=abs).iloc[-1]
    yield Claim(
        "With the true error ratio, the likelihood's slope has no bias (Eq. 9).",
        _verdict(abs(largest["bias"]) < 3 * largest["mcse"], otherwise="Holds in large samples"),
        f"At $n = 50$ the bias reaches {number(largest['bias'], '.2%')} "
        f"({largest['mcse']:.2%}), where both error variances are {largest['var_tau']:g}.",
    )
    yield Claim(
        "At a wrong ratio, the size of the bias is not monotone in the true ratio.",
        _verdict(abs(bias[5, 9]) > abs(bias[2, 4])),
        f"The ratio 5/9 is nearer to the assumed 1 than 2/4 is, yet its bias is "
        f"{number(bias[5, 9], '.2%')} against {number(bias[2, 4], '.2%')}.",
    )
    correlation = grid["bias"].corr(grid["var_tau"] - grid["var_delta"])
    yield Claim(
        "The bias follows the difference of the error variances, and so depends on their size.",
        _verdict(correlation > 0.99),
        f"Over all {len(grid)} cells their correlation is {correlation:.4f}. Tripling both "
        f"variances, from 3 and 1, multiplies the bias by {bias[9, 3] / bias[3, 1]:.1f}.",
    )


def _on_the_estimators(paper: Paper, limits: pd.DataFrame) -> Iterator[Claim]:
    def ours(table: str, row: str, column: str = "bias_percent") -> float:
        return paper[table, row, column].ours.value

    def shares(column: str, tables: Iterable[str], rivals: Iterable[str]) -> list[float]:
        cases = itertools.product(tables, _NEW, rivals)
        return [abs(ours(t, new, column) / ours(t, rival, column)) for t, new, rival in cases]

    for statement, tables, rivals in [
        ("greatly reduce the bias and MSE of least squares", DESIGNS, ["ver"]),
        ("improve on gm and per in Tables 2 and 3", ["table2", "table3"], ["gm", "per"]),
        ("improve on hor in Tables 4 and 5", ["table4", "table5"], ["hor"]),
    ]:
        bias, mse = (shares(column, tables, rivals) for column in ("bias_percent", "mse_x1000"))
        yield Claim(
            f"Kap and lam {statement}.",
            _verdict(max(bias + mse) < 1, "Holds in these designs"),
            f"They leave {_span(bias, '.0%')} of the bias and {_span(mse, '.0%')} of the MSE.",
        )
    elsewhere = [f"{number(ours(t, 'gm'), '.1f')}%" for t in DESIGNS if t != "table4"]
    yield Claim(
        "Gm is unbiased only if the error ratio equals that of the true variances (after Lindley "
        "and El-Sayyad 1968).",
        _verdict(min(DESIGNS, key=lambda table: abs(ours(table, "gm"))) == "table4"),
        f"Its bias is {number(ours('table4', 'gm'), '.1f')}% in Table 4, where they are equal, and "
        f"{listed(elsewhere)} elsewhere.",
    )
    worst = max(abs(ours(table, row)) for table in DESIGNS for row in _NEW)
    yield Claim(
        "Kap and lam perform well with no prior knowledge of the errors.",
        _verdict(worst < 3, "Holds, with limits"),
        f"Their bias at $n = 100$ is at most {worst:.1f}%. But lam is inconsistent, by up to "
        f"{limits['limit'].abs().max():.1%}; up to {limits['clamped'].max():.0%} of the estimates "
        f"are clamped; and the paper's condition on the kurtosis, tested on $x$, fails in "
        f"{_span(limits['kurtosis'], '.0%')} of the samples (along the line, in "
        f"{_span(limits['kurtosis_along_line'], '.0%')}). Only a uniform $X$ was tried.",
    )


def interval_claims(paper: Paper, example: Example, readings: pd.DataFrame) -> Iterator[Claim]:
    """The talk's claims, given its example and the table of the readings of wwthl."""
    yield from _on_bounds(example)
    ours = {key: each.value for key, each in efficiencies(paper.runs).items()}

    def ahead(first: str, second: str) -> list[str]:
        return [name[-1] for name in SETTINGS if ours[name, first] > ours[name, second]]

    behind = ahead("theil_sen", "paired_median")
    yield Claim(
        "The median of disjoint pairs is often less efficient than Theil–Sen.",
        _verdict(len(behind) > len(SETTINGS) / 2),
        f"It is in settings {listed(behind)} of the five. With normal errors its "
        f"efficiency is {ours['setting1', 'paired_median']:.2f} against "
        f"{ours['setting1', 'theil_sen']:.2f}. The talk itself gives no number.",
    )
    gains = ahead("paired_weighted_median", "paired_median")
    yield Claim(
        "Weighting the pairs lowers the variability.",
        _verdict(len(gains) == len(SETTINGS), otherwise="Holds in part"),
        f"The weighted median beats the plain one in settings {listed(gains)} of the five. "
        "The weights assume equal error variances and an exact $x$.",
    )
    normal, skewed = (
        paper["expected_efficiency", design, "slope"].ours.value
        for design in ("normal", "exponential")
    )
    yield Claim(
        "The weighted mean of the pairs loses little against least squares, unless $x$ is skewed.",
        _verdict(all(each.agrees for each in paper.comparisons("expected_efficiency"))),
        f"Its slope's efficiency is {normal:.2f} for normal $x$ and {skewed:.2f} for exponential.",
    )
    monotone = readings[readings["trim_by"] == "weight"]
    yield Claim(
        "Wwthl is a monotone location estimator with the printed efficiencies.",
        _verdict(monotone["fits"].any()),
        f"Of our {len(monotone)} monotone readings, {monotone['fits'].sum()} agree with the table. "
        "The reading that we use fits it but is not monotone. The author may have meant another.",
    )


def _on_bounds(example: Example) -> Iterator[Claim]:
    found = example.bounds
    yield Claim(
        "For least squares with interval $y$, the set of estimates is easy to calculate.",
        _verdict(found["ols"].kind == "sharp"),
        "It is a polygon, and each extreme takes every $y$ at one of its ends.",
    )
    gap = max(each.gap for each in example.boxed.values())
    yield Claim(
        "With interval $x$ as well, that calculation is very hard.",
        _verdict(gap < 1e-4, "Not for the bounds with one regressor", "Holds"),
        f"In our example a certificate and a witness meet, to {number(gap, '.1g')} of the bounds' "
        "width. We make no claim for several regressors, or for the worst case.",
    )
    outer, inner = found["theil_sen"].slope, found["theil_sen"].attained.slope
    yield Claim(
        "The bounds from all pairs are not sharp for Theil–Sen.",
        _verdict(outer[1] - outer[0] > inner[1] - inner[0], "Consistent with our example"),
        f"They are {_span(outer, '.2f')}, and the most extreme data that we found give "
        f"{_span(inner, '.2f')}.",
    )
    paired = [each for name, each in found.items() if name.startswith("paired_")]
    yield Claim(
        "Disjoint pairs and a monotone location give sharp bounds.",
        _verdict(all(each.gap < 1e-9 for each in paired), "Holds for fixed pairs"),
        f"Data within the intervals attain the bounds of all {len(paired)} paired estimators. With "
        "interval $x$, other data could be paired differently, and then fall outside.",
    )
    moved = [name for name, change in example.projection_changes().items() if change > 1e-6]
    yield Claim(
        "The estimated support function is in general not that of any set.",
        _verdict(moved),
        f"Projection changes it for {listed([f'`{name}`' for name in moved])}.",
    )
