"""The report of the study of bounds: coverage of their intervals, and the estimators compared."""

import numpy as np
import pandas as pd

from slopewise.arrays import Floats
from slopewise.data.interval import Interval
from slopewise.intervals.bounds import bounds
from slopewise.intervals.sampling import critical
from slopewise.papers.coverage import LEAST_COVERAGE
from slopewise.plotting.style import BLUE, GREY, new_figure
from slopewise.reporting.markup import Flagged
from slopewise.reporting.page import Page
from slopewise.simulation.results import Results

_TARGETS = ("slope", "intercept")
_KEYS = ["estimator", "design", "brackets"]
# A region is judged on its slope and on its height at these x, from above and from below.
_HEIGHTS = (0, 1, 3, 10, 30)
_SUPPORTS = [f"h{k}" for k in range(2 * (1 + len(_HEIGHTS)))]
# A limit on a bracket's edge must not miss that same edge by rounding.
_ROUNDING = 1e-8


def region_support(
    x: Floats, y: Floats, of: str, lower: Floats, upper: Floats, level: float, grown: bool = True
) -> dict[str, float]:
    """For the study: the support of a confidence region or, if not `grown`, of the set itself."""
    found = bounds(x, Interval(lower, upper), of)
    if grown:
        region = found.region(12).confidence_region(level)
        slope, band = region.support([[0, -1], [0, 1]]) * [-1, 1], region.band(_HEIGHTS)
    else:
        slope, band = found.slope, found.band(_HEIGHTS)
    support = np.r_[-slope[0], slope[1], -band.lower, band.upper]
    return {"slope": np.mean(found.slope), **dict(zip(_SUPPORTS, support, strict=True))}


def coverage(results: Results) -> pd.DataFrame:
    """How often intervals hold the truth and the identified set's ends, and regions the set."""
    rows = _coverage_rows(results)
    large = rows["methods"] == "population"
    population = rows[large].groupby(["part", *_KEYS], observed=True)
    found = []
    for (*key, n), fits in rows[~large].groupby(["part", *_KEYS, "n"], sort=False, observed=True):
        truth = population.get_group(tuple(key)).mean(numeric_only=True)
        if key[0] == "regions":
            held = {"region": (fits[_SUPPORTS] >= truth[_SUPPORTS] - _ROUNDING).all(axis=1)}
        else:
            held = {
                f"{side} end of the {target}": _holds(fits, target, end)
                for target in _TARGETS
                for side in ("lower", "upper")
                if np.isfinite(end := truth[f"{target}_bound_{side}"])
            }
            held |= {f"true {name}": _holds(fits, name, fits[f"true_{name}"]) for name in _TARGETS}
        ends = _SUPPORTS if key[0] == "regions" else ["slope_lower", "slope_upper"]
        cell = *key, n, len(fits), np.isinf(fits[ends]).any(axis=1).mean()
        found += [(*cell, point, each.mean()) for point, each in held.items()]
    names = ["part", *_KEYS, "n", "replications", "infinite", "point", "coverage"]
    table = pd.DataFrame(found, columns=names)
    table["floor"] = table["n"].map(LEAST_COVERAGE)
    table["mcse"] = np.sqrt(table["floor"] * (1 - table["floor"]) / table["replications"])
    return table


def coverage_by_method(table: pd.DataFrame) -> pd.DataFrame:
    """The mean and the least of `coverage`, over designs, brackets and ends."""
    groups = table.groupby(["part", "estimator", "n"], sort=False)
    return groups.agg(
        replications=("replications", "first"),
        cases=("coverage", "size"),
        mean=("coverage", "mean"),
        least=("coverage", "min"),
        infinite=("infinite", "mean"),
    ).reset_index()


def widths(results: Results) -> pd.DataFrame:
    """On textbook data, the median width of the slope's interval over that of an ideal one.

    The ideal is Imbens and Manski's, with Student's t and the bounds' true standard deviations.
    """
    rows = _coverage_rows(results).query("design == 'textbook' and methods != 'population'")
    found = []
    for (*key, n), fits in rows.groupby(["estimator", "brackets", "n"], sort=False, observed=True):
        ends = fits[["slope_bound_lower", "slope_bound_upper"]].to_numpy() * [-1, 1]
        typical, errors = np.median(ends, axis=0)[None], ends.std(axis=0)[None]
        ideal = typical + errors * critical(typical, errors, 0.95, np.array([[n]]) - 2.0)
        found.append((*key, n, (fits["slope_upper"] - fits["slope_lower"]).median() / ideal.sum()))
    return pd.DataFrame(found, columns=["estimator", "brackets", "n", "ratio"])


def _coverage_rows(results: Results) -> pd.DataFrame:
    rows = results.replications().dropna(subset="brackets").astype({"estimator": str})
    return rows.assign(n=rows["n"].fillna(200).astype(int))


def _holds(fits: pd.DataFrame, target: str, value: float | pd.Series) -> pd.Series:
    lower, upper = fits[f"{target}_lower"], fits[f"{target}_upper"]
    return (lower - _ROUNDING <= value) & (value <= upper + _ROUNDING)


def comparison(results: Results) -> pd.DataFrame:
    """Medians of the slope's bounds in each setting, and how often they hold the true slope."""
    rows = results.replications().dropna(subset="setting").astype({"estimator": str})
    lower, upper, truth = rows["slope_bound_lower"], rows["slope_bound_upper"], rows["true_slope"]
    rows = rows.assign(
        width=upper - lower,
        worst=np.maximum(upper - truth, truth - lower),
        holds=(lower <= truth) & (truth <= upper),
    )
    groups = rows.groupby(["setting", "estimator"], sort=False, observed=True)
    return groups.agg(
        replications=("holds", "size"),
        true_slope=("true_slope", "first"),
        lower=("slope_bound_lower", "median"),
        upper=("slope_bound_upper", "median"),
        width=("width", "median"),
        worst=("worst", "median"),
        holds=("holds", "mean"),
    ).reset_index()


def show_coverage(page: Page, results: Results) -> None:
    """The verdict, a summary for each method, and the lowest coverage in each design."""
    table = coverage(results)
    short = table["floor"] - table["coverage"]
    lowest = table.iloc[int(np.argmax(short / table["mcse"]))]
    page.text(
        f"**{(short > 0).sum()} of {len(table)} coverages are under the standard, "
        f"{(short > 2 * table['mcse']).sum()} of them by more than two Monte Carlo errors.** The "
        f"worst is {lowest['coverage']:.1%} ± {100 * lowest['mcse']:.1f}, for the "
        f"{lowest['point']} of `{lowest['estimator']}` ({lowest['design']}, $n = {lowest['n']}$)."
    )
    summary = coverage_by_method(table)
    cells = [f"{100 * m:.1f} ({100 * s:.1f})" for m, s in summary[["mean", "least"]].to_numpy()]
    shown = summary.assign(cell=cells, n=[f"n = {n}" for n in summary["n"]]).pivot_table(
        "cell", ["part", "estimator"], "n", aggfunc="first", fill_value="", sort=False
    )
    page.table(
        shown.reset_index().rename(columns={"part": "Part", "estimator": "Estimator"}),
        "coverage_by_method",
        "Coverage at the 95% level, in percent: the mean over all designs, brackets and points, "
        "then the least. The CSV file also has the replications, and the share of infinite limits.",
        grouped=True,
        data=summary,
    )
    for part, stem in (("intervals", "coverage"), ("paired", "paired_coverage")):
        if len(chosen := table[table["part"] == part]):
            caption = (
                "The least coverage of the true coefficients and the four ends, in percent, for "
                "each $n$. The CSV file has every point of every part, with its Monte Carlo error."
            )
            page.table(_map(chosen), stem, caption, grouped=True, max_rows=len(table), data=table)


def _map(table: pd.DataFrame) -> pd.DataFrame:
    least = table.groupby(["estimator", "n", "design", "brackets"], sort=False)["coverage"].min()
    first = table.drop_duplicates(["design", "brackets"])
    shown = {("", name.capitalize()): list(first[name]) for name in ("design", "brackets")}
    for (estimator, n), shares in least.groupby(["estimator", "n"]):
        floor = LEAST_COVERAGE[n]  # type: ignore[index]
        shown[str(estimator), str(n)] = [
            (Flagged if share < floor else str)(f"{100 * share:.0f}") for share in shares
        ]
    return pd.DataFrame(shown)


def show_widths(page: Page, results: Results) -> None:
    """What the coverage costs on textbook data."""
    table = widths(results)
    wide = table.pivot_table("ratio", ["estimator", "brackets"], "n", sort=False, observed=True)
    names = {n: f"n = {n}" for n in wide.columns}
    page.table(
        wide.rename(columns=names)
        .reset_index()
        .rename(columns={"estimator": "Estimator", "brackets": "Brackets"}),
        "widths",
        "The median width of the slope's interval on textbook data, as a multiple of the ideal.",
        formats=dict.fromkeys(names.values(), lambda ratio: f"{ratio:.2f}" if ratio > 0 else ""),
        grouped=True,
        data=table,
    )


def show_comparison(page: Page, results: Results) -> None:
    """The bounds side by side, as a figure and in numbers."""
    table = comparison(results)
    settings = table.groupby("setting", sort=False, observed=True)
    figure, axes = new_figure(1, len(settings), height=3.0, sharey=True)
    for ax, (setting, rows) in zip(axes, settings, strict=True):
        ax.axvline(rows["true_slope"].iloc[0], color=GREY, lw=0.8)
        ax.hlines(rows["estimator"], rows["lower"], rows["upper"], color=BLUE, lw=4)
        ax.set(title=setting)
        ax.grid(axis="y")
    axes[0].invert_yaxis()
    figure.supxlabel("Slope", size="medium")
    page.figure(
        figure,
        "comparison",
        "Median bounds on the slope. The line marks the true slope; each panel has its own scale.",
    )
    ordered = pd.concat(rows for _, rows in settings)
    names = {
        "setting": "Setting",
        "estimator": "Estimator",
        "replications": "Replications",
        "width": "Width",
        "worst": "Worst error",
        "holds": "Holds the truth",
    }
    page.table(
        ordered[list(names)].rename(columns=names),
        "comparison",
        "The slope's bounds: their median width, the median distance from the true slope to the "
        "farther bound, and how often they hold the true slope.",
        formats={"Width": ".2f", "Worst error": ".2f", "Holds the truth": ".0%"},
        grouped=True,
        data=ordered,
    )
