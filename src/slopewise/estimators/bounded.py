"""The registry's table of estimators that have bounds. Reading it imports none of them."""

from collections.abc import Collection
from typing import NamedTuple

from slopewise.errors import DataError
from slopewise.estimators.registry import ANY_DESIGN, ESTIMATORS, FEATURES
from slopewise.text import unknown


class Bounded(NamedTuple):
    """An estimator's bounds for interval data.

    Attributes:
        module: the module in `intervals` whose `solver_of` computes them.
        summary: what they promise.
        takes: those of `FEATURES` that they have, besides intervals. Controls need a precise x.
        options: those of the estimator's options that they take.
        main: whether the default table shows them. They must then hold the estimator's value for
            all data inside the intervals, however ties are broken.
        quick_rows: up to this many rows, their confidence interval takes seconds at most.
        slow_for_boxes: whether an interval x makes them take minutes on very many distinct rows.
        searched: whether they are only what a search found, and so have no confidence interval.
    """

    module: str
    summary: str
    takes: Collection[str] = ()
    options: tuple[str, ...] = ()
    main: bool = False
    quick_rows: float = float("inf")
    slow_for_boxes: bool = False
    searched: bool = False


_CONVEX = Bounded("convex.solver", "", ANY_DESIGN, main=True, slow_for_boxes=True)
_PAIRED = Bounded("medians.paired", "", quick_rows=20_000)
BOUNDED = {
    "ols": Bounded("least_squares.solver", "least squares", ANY_DESIGN, main=True),
    "quantile": _CONVEX._replace(summary="a quantile, by default the median", options=("q",)),
    "huber": _CONVEX._replace(summary="resists outliers in y", options=("k", "scale")),
    "mallows": _CONVEX._replace(
        summary="resists outliers in x and y", options=("k", "scale", "reach", "x_weights")
    ),
    "theil_sen": Bounded("medians.theil_sen", "median of all pairs; outer", quick_rows=2000),
    "paired_mean": _PAIRED._replace(summary="weighted mean of disjoint pairs"),
    "paired_median": _PAIRED._replace(summary="median of disjoint pairs"),
    "paired_weighted_median": _PAIRED._replace(summary="weighted median of disjoint pairs"),
    "paired_hodges_lehmann": _PAIRED._replace(
        summary="Walsh median of disjoint pairs", quick_rows=2000
    ),
    "mm": Bounded("searched.solver", "searched; the true range may be wider", searched=True),
}
_NOT_BOUNDED = {
    "paired_wwthl": "it is not monotone: raising one pair's value can lower the estimate. Use "
    "paired_hodges_lehmann, its monotone relative"
}


def bounded_methods(features: Collection[str] = ()) -> list[str]:
    """The methods that have bounds for data with these features."""
    if {"controls", "interval_x"} <= set(features):
        return []
    asked = set(features) & set(ANY_DESIGN)
    return [name for name, entry in BOUNDED.items() if asked <= set(entry.takes)]


def check_bounded(name: str, features: Collection[str] = ()) -> None:
    """Refuse a method that has no bounds for such data, and name those that have."""
    if name in _NOT_BOUNDED:
        raise ValueError(f"{name} has no bounds because {_NOT_BOUNDED[name]}")
    if name not in BOUNDED:
        if name in ESTIMATORS:
            raise ValueError(f"{name} has no bounds for interval data; use {', '.join(BOUNDED)}")
        raise ValueError(unknown("method", name, BOUNDED))
    if not (able := bounded_methods(features)):
        raise DataError("bounds take controls only with a precise x")
    if name not in able:
        missing = (f for f in ANY_DESIGN if f in features and f not in BOUNDED[name].takes)
        wanted = " or ".join(FEATURES[feature] for feature in missing)
        raise DataError(f"bounds for {name} cannot {wanted}; use {', '.join(able)}")
