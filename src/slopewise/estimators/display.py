"""A fit as text, as HTML and as a table."""

import html
import textwrap
from typing import TYPE_CHECKING

import numpy as np

from slopewise.arrays import PerSample
from slopewise.estimators.confidence import ConfidenceIntervals
from slopewise.estimators.status import Status

if TYPE_CHECKING:
    import pandas as pd

    from slopewise.estimators.fit import Fit


def fit_frame(fit: "Fit", intervals: ConfidenceIntervals) -> "pd.DataFrame":
    """See `Fit.to_frame`."""
    import pandas as pd

    columns: dict[str, PerSample] = {}
    for name in ("slope", "intercept"):
        lower, upper = getattr(intervals, name)
        columns |= {name: getattr(fit, name), f"{name}_lower": lower, f"{name}_upper": upper}
    columns |= {"n": fit.n, "n_dropped": fit.n_dropped, "identified": fit.identified}
    columns["status"] = [Status(code).name.lower() for code in np.ravel(fit.status)]
    flat = {name: np.ravel(values) for name, values in (columns | fit.details).items()}
    return pd.DataFrame({"method": fit.method, **flat})


def fit_text(fit: "Fit", intervals: ConfidenceIntervals | None) -> str:
    """For a terminal."""
    rows = _rows(fit, intervals)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    remarks = (textwrap.fill(remark, 88) for remark in _remarks(fit, intervals))
    return "\n".join([_title(fit), *table, *remarks])


def fit_html(fit: "Fit", intervals: ConfidenceIntervals | None) -> str:
    """For a notebook. The classes keep its maths renderer away from column names."""
    head, *body = _rows(fit, intervals)
    table = "".join(
        "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for tag, row in [("th", head), *(("td", row) for row in body)]
    )
    remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in _remarks(fit, intervals))
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(_title(fit))}</b></p>'
        f"<table>{table}</table>{remarks}</div>"
    )


def _title(fit: "Fit") -> str:
    data = fit.data
    options = ", ".join(f"{k}={v}" for k, v in fit.options.items() if v is not None)
    title = f"{fit.method}{f'({options})' if options else ''}: {data.y_name} on {data.x_name}"
    size = f"batch of shape {data.shape}" if data.shape else f"n = {fit.n}"
    dropped = int(np.sum(fit.n_dropped))
    rows = "1 row" if dropped == 1 else f"{dropped} rows"
    return f"{title}, {size}" + (f" ({rows} with a missing value left out)" if dropped else "")


def _rows(fit: "Fit", intervals: ConfidenceIntervals | None) -> list[list[str]]:
    rows = [["", "estimate"]]
    for name in ("slope", "intercept"):
        value = getattr(fit, name)
        shown = (
            np.array2string(value.ravel(), 200, 4, threshold=6)
            if fit.data.shape
            else f"{value:.6g}"
        )
        rows.append([name, shown])
    if intervals is not None:
        rows[0].append(f"{100 * intervals.level:g}% interval ({intervals.method})")
        for row, (lower, upper) in zip(
            rows[1:], (intervals.slope, intervals.intercept), strict=True
        ):
            row.append(f"[{lower:.6g}, {upper:.6g}]")
    return rows


def _remarks(fit: "Fit", intervals: ConfidenceIntervals | None) -> list[str]:
    details = (
        ""
        if fit.data.shape
        else ", ".join(
            f"{name} = {value:.4g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in fit.details.items()
        )
    )
    closing = intervals.notes if intervals else ("conf_int() gives the intervals.",)
    return [remark for remark in (details, *fit.notes, *closing) if remark]
