"""The estimators that have bounds. Reading this table imports none of them."""

import difflib
from typing import NamedTuple

from slopewise.estimators.registry import ESTIMATORS


class Entry(NamedTuple):
    """The module in this package whose `Solver` bounds an estimator, and what it promises."""

    module: str
    summary: str


METHODS = {
    "ols": Entry("ols", "least squares; exact or certified"),
    "theil_sen": Entry("theil_sen", "median of all pairs; outer bounds"),
    "paired_mean": Entry("paired", "weighted mean of disjoint pairs; sharp"),
    "paired_median": Entry("paired", "median of disjoint pairs; sharp"),
    "paired_weighted_median": Entry("paired", "weighted median of disjoint pairs; sharp"),
    "paired_hodges_lehmann": Entry("paired", "Walsh median of disjoint pairs; sharp"),
    "mm": Entry("mm", "searched; the true range may be wider"),
}


def check_method(name: str) -> None:
    """Raise `ValueError`, with the reason, unless `name` has bounds."""
    if name in METHODS:
        return
    choices = f"choose from {', '.join(METHODS)}"
    if name == "paired_wwthl":
        raise ValueError(
            "paired_wwthl has no bounds because it is not monotone: raising one pair's value can "
            "lower the estimate. Use paired_hodges_lehmann, its monotone relative"
        )
    if name in ESTIMATORS:
        raise ValueError(f"{name} has no bounds for interval data; {choices}")
    close = difflib.get_close_matches(str(name), METHODS, n=1)
    hint = f"did you mean {close[0]!r}?" if close else choices
    raise ValueError(f"unknown method {name!r}; {hint}")
