"""The tables of a method comparison."""

from typing import Any

import numpy as np

from slopewise.analysis.agreement import Agreement
from slopewise.analysis.choice import has_replicates
from slopewise.analysis.findings import TextTable, ends, interval_header, number_text, range_text
from slopewise.data.container import Data
from slopewise.data.replicates import pooled_variance


def bias_table(bias: list[dict[str, Any]], level: float) -> TextTable:
    """Each line's bias at each level, and the verdict if there is one."""
    interval = interval_header(level)
    rows = [["method", "at", "bias", interval, "percent", interval, "allowable", "verdict"]]
    for each in bias:
        cells = [number_text(each["bias"]), range_text(ends(each, "bias"))]
        cells += [number_text(each["percent"], ".3g"), range_text(ends(each, "percent"), ".3g")]
        rows.append(
            [
                each["method"],
                f"{each['x']:g}",
                *cells,
                number_text(each["allowable"]),
                each["verdict"],
            ]
        )
    caption = "The bias, y − x, that each line gives at the levels of x asked for."
    return TextTable(
        "bias", caption, [row if bias[0]["verdict"] else row[:-2] for row in rows], bias
    )


def agreement_table(
    data: Data, absolute: Agreement, percent: Agreement | None, level: float
) -> TextTable:
    """The mean difference and the limits of agreement, with their intervals."""
    interval = interval_header(level)
    parts = ("mean", "lower_limit", "upper_limit")
    rows = [["y − x", "mean", interval, "lower limit", interval, "upper limit", interval]]
    records = []
    kinds: dict[str, Agreement | None] = {
        "absolute": absolute,
        "percent": percent,
    }
    for kind, found in kinds.items():
        if found is not None:
            record: dict[str, Any] = {"differences": kind, "sd": found.sd}
            rows.append([kind])
            for part in parts:
                value, limits = getattr(found, part), getattr(found, f"{part}_interval")
                record |= {
                    part: value,
                    f"{part}_lower": limits.lower,
                    f"{part}_upper": limits.upper,
                }
                rows[-1] += [number_text(value), range_text(limits)]
            records.append(record)
    whose = "single measurements" if any(has_replicates(data)) else "the pairs"
    caption = (
        f"The limits of agreement hold 95% of the differences of {whose}, if those are normal "
        "and alike at all levels. Percentages are of each pair's mean."
    )
    return TextTable("agreement", caption, rows, records)


def summary_table(data: Data) -> TextTable:
    """Both variables in brief, with their repeatability if they have replicates."""
    sample, records = data.sample, []
    for axis, name in (("x", data.x_name), ("y", data.y_name)):
        values = getattr(sample, axis)[0]
        record = {
            "variable": f"{axis}: {name}",
            "mean": values.mean(),
            "SD": values.std(ddof=1),
        }
        record |= {"least": values.min(), "median": np.median(values), "greatest": values.max()}
        if any(has_replicates(data)):
            count = sample.per_point.get(f"{axis}_count", np.ones((1, sample.n)))
            squares = sample.per_point.get(f"{axis}_squares", 0 * count)
            squares = squares * sample.per_point.get(f"{axis}_level", 1.0) ** 2
            record["replicates"] = count.mean()
            with np.errstate(all="ignore"):
                for title, unit in (("repeatability SD", 1.0), ("CV %", values / 100)):
                    record[title] = np.sqrt(pooled_variance(squares / unit**2, count)).item()
        records.append(record)
    rows = [list(records[0])] + [
        [name, *map(number_text, rest)] for name, *rest in map(dict.values, records)
    ]
    caption = f"The {sample.n:,} pairs, whose correlation is {sample.moments.r[0]:.4f}."
    return TextTable("summary", caption, rows, records)
