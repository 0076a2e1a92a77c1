"""The reports on fitted lines, a function for each section."""

import numpy as np
import pandas as pd

from slopewise.analysis.figures.diagnostics import outlier_figure, ratio_figure, residual_figure
from slopewise.analysis.figures.lines import slopes_figure
from slopewise.analysis.findings import attempt_each
from slopewise.analysis.fit_comparison import FitComparison, place_names
from slopewise.analysis.groups import GroupComparison
from slopewise.analysis.line import slope_digits
from slopewise.analysis.outliers import Outliers, find_outliers
from slopewise.analysis.residuals import residual_table
from slopewise.analysis.sensitivity import ratio_of_spreads, slope_by_ratio
from slopewise.errors import DataError
from slopewise.reporting.markup import literal
from slopewise.reporting.page import Page
from slopewise.reporting.user_data.sections import show_remarks, show_table
from slopewise.text import counted, number, percent

_MOST_ROWS_OF_SLOPES = 40


def show_fits(page: Page, comparison: FitComparison) -> None:
    """Every method's line, as tables and as figures."""
    _show_tables(page, comparison)
    level, lines = percent(comparison.choice.level), comparison.lines
    if len(lines) > 1:
        caption = f"The slopes and their {level} intervals."
        if not all(line.fit.identified for line in lines.values()):
            caption += " Orange marks a slope that the data do not identify."
        page.figure(slopes_figure(lines), "slopes", caption)
    caption = f"Each line with its pointwise {level} band."
    caption += " The other methods' lines are grey." * (len(lines) > 1)
    caption += " Arrows and bars show the values of y that are limits or intervals." * (
        not comparison.data.is_precise
    )
    page.figure(comparison.plot(), "lines", caption)


def show_groups(page: Page, comparison: GroupComparison) -> None:
    """Every group's lines and the tests, as tables and as figures."""
    level = percent(comparison.choice.level)
    caption = f"Each group's points and line. Up to four groups have their pointwise {level} bands."
    page.figure(comparison.plot(), "lines", caption)
    _show_tables(page, comparison)
    lines = {
        f"{method}: {group}": line
        for method in comparison.methods
        for group, line in comparison.lines(method).items()
    }
    if len(lines) <= _MOST_ROWS_OF_SLOPES:
        page.figure(slopes_figure(lines), "slopes", f"The slopes and their {level} intervals.")


def show_ratio(page: Page, comparison: FitComparison) -> None:
    """The slope as a function of the assumed error ratio."""
    data, level = comparison.data, comparison.choice.level
    marks = {"geometric_mean": ratio_of_spreads(data)}
    for name, fit in comparison.fits.items():
        ratio = fit.options.get("ratio") or fit.details.get("ratio", 0)
        if fit.identified and 0 < ratio < np.inf and not fit.options.get("cv"):
            marks[f"the ratio of {name}"] = ratio
    try:
        curve = slope_by_ratio(data, ratios=list(marks.values()), level=level)
    except DataError as error:
        page.text(f"These data have no such curve: {_cause(error)}.")
        return
    inverse, direct = curve.slope.iloc[0], curve.slope.iloc[-1]
    spec = slope_digits(comparison.lines.values())
    if np.isclose(inverse, direct, rtol=1e-12, atol=0):
        page.text(f"These points lie on a line, so every ratio gives {number(direct, spec)}.")
        return
    margin = curve.slope_upper.iloc[-1] - curve.slope_lower.iloc[-1]
    verdict = (
        "wider than the confidence interval of `ols`, so the assumption about the errors matters "
        "more than the size of the sample"
        if abs(inverse - direct) > margin
        else "no wider than the confidence interval of `ols`, so sampling error matters at least "
        "as much as the assumption about the errors"
    )
    page.text(
        f"Here the slope runs from **{number(direct, spec)}** if *x* is exact to "
        f"**{number(inverse, spec)}** if *y* is exact. That range is {verdict}."
    )
    caption = "The slope for each assumed ratio, between its two least-squares limits."
    page.figure(ratio_figure(curve, level, marks), "slope_by_ratio", caption)
    shown = curve.iloc[[0, *range(1, len(curve) - 1, 5), -1]]
    shown = shown.rename(columns=lambda name: name.removeprefix("slope_"))
    formats = {"ratio": ".4g"} | dict.fromkeys(("slope", "lower", "upper"), spec)
    caption = "Points on the curve, with their confidence limits."
    page.table(shown, "slope_by_ratio", caption, formats=formats, data=curve)


def show_residuals(page: Page, comparison: FitComparison) -> None:
    """The residuals of the fit that uses the most of what is known."""
    fits = list(comparison.fits.values())
    told = [fit for fit in fits if fit.options.get("ratio") is not None]
    fit = fits[0] if hasattr(fits[0], "weighted_residuals") else (told or fits)[0]
    table = residual_table(fit)
    if table["residual"].count() < 3:
        page.text("Too few values of *y* are precise to show residuals.")
        return
    caption = f"Vertical residuals from the `{fit.method}` line, along it and in rank order."
    caption += " Rows whose y is an interval have none." * (not fit.data.is_precise)
    page.figure(residual_figure(fit.data, table), "residuals", caption)


def show_outliers(page: Page, comparison: FitComparison, outliers: Outliers | None = None) -> None:
    """The points that stand out, and what they do to each slope."""
    try:
        outliers = outliers or find_outliers(comparison.data)
    except DataError as error:
        page.text(f"These data cannot be screened: {_cause(error)}.")
        return
    data, worst = comparison.data, outliers.worst_first
    count = f"**{counted(len(worst), 'point')}**" if len(worst) else "**No point**"
    page.text(f"{count} of {data.n[0]:,} {'stand' if len(worst) > 1 else 'stands'} out.")
    caption = (
        "Left, the points and the `mm` line. Right, each point's distance from the line through "
        "the others."
        + " Flagged points are diamonds, numbered by their rows of the file."
        * bool(len(worst))
    )
    page.figure(outlier_figure(outliers), "outliers", caption)
    if not len(worst):
        return
    columns = {
        "row": outliers.rows,
        f"x: {data.x_name}": place_names(data.sample.x[0, worst], data.x_kind),
        f"y: {data.y_name}": place_names(data.sample.y[0, worst], data.y_kind),
        "distance in SDs": outliers.scores[worst],
    }
    caption, formats = "The flagged points, farthest first.", {"distance in SDs": ".1f", "row": "d"}
    page.table(pd.DataFrame(columns), "outliers", caption, formats=formats, max_rows=30)
    others, fits = outliers.others(), comparison.fits
    without, _ = attempt_each(list(fits), lambda name: comparison.fitters[name](others).slope)
    rows = [(name, fit.slope, without.get(name, np.nan)) for name, fit in fits.items()]
    slopes = pd.DataFrame(rows, columns=["method", "all points", "without those flagged"])
    formats = dict.fromkeys(slopes.columns[1:], slope_digits(comparison.lines.values()))
    page.table(slopes, "without_outliers", "What they do to each slope.", formats=formats)


def _show_tables(page: Page, comparison: FitComparison | GroupComparison) -> None:
    for table in comparison.tables():
        show_table(page, table)
    show_remarks(page, comparison.remarks())


def _cause(error: DataError) -> str:
    return literal(str(error).removeprefix("deming: ").removeprefix("mm: "))
