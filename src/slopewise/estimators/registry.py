"""Every estimator by name, with what it assumes and can do. Reading this imports none of them."""

import importlib
from collections.abc import Collection
from typing import Any, NamedTuple

from slopewise.errors import DataError
from slopewise.text import unknown

# What data may ask of a method, in the words of a refusal. Every estimator takes clusters.
FEATURES = {
    "controls": "take controls",
    "weights": "take weights",
    "origin": "do without an intercept",
    "interval_x": "take an interval as x",
    "interval_y": "take an interval as y",
}
ANY_DESIGN = ("controls", "weights", "origin")
_KURTOSIS = "independent normal errors; non-normal kurtosis"


class Entry(NamedTuple):
    """An estimator.

    Attributes:
        module: the module in this package that defines it.
        assumption: what must hold for it to find the true line.
        takes: those of `FEATURES` that it has.
        needs: the options and stated errors that it cannot do without.
        main: whether the default table shows it, where it applies.
        leads_with: the default table starts with it when any of these is given.
        needless_with: the default table leaves it out when any of these is given.
        cost: roughly the time to fit a point over the time to draw one, which sizes a study's jobs.
    """

    module: str
    assumption: str
    takes: Collection[str] = ()
    needs: tuple[str, ...] = ()
    main: bool = False
    leads_with: tuple[str, ...] = ()
    needless_with: tuple[str, ...] = ()
    cost: int = 30


ESTIMATORS = {
    "ols": Entry("measurement_error.least_squares", "x is exact", ANY_DESIGN, main=True, cost=1),
    "ols_inverse": Entry(
        "measurement_error.known_ratio", "y is exact", ANY_DESIGN, main=True, cost=1
    ),
    "geometric_mean": Entry(
        "measurement_error.compromise",
        "errors in proportion to the spreads",
        ANY_DESIGN,
        main=True,
        cost=1,
    ),
    "orthogonal": Entry(
        "measurement_error.known_ratio", "equal error variances", ANY_DESIGN, cost=1
    ),
    "deming": Entry(
        "measurement_error.known_ratio",
        "known ratio of error variances",
        ANY_DESIGN,
        needs=("ratio",),
        main=True,
        cost=1,
    ),
    "oblique": Entry(
        "measurement_error.compromise",
        "known direction of the errors",
        ANY_DESIGN,
        needs=("lam",),
        main=True,
        cost=1,
    ),
    "moment_deming": Entry(
        "measurement_error.fourth_moment", _KURTOSIS, ("controls", "weights"), cost=1
    ),
    "moment_oblique": Entry(
        "measurement_error.fourth_moment", _KURTOSIS, ("controls", "weights"), cost=1
    ),
    "adaptive_deming": Entry(
        "measurement_error.adaptive",
        "independent normal errors; non-normal x",
        ("controls", "weights"),
        main=True,
        needless_with=("ratio", "sx"),
    ),
    "structural": Entry(
        "structural.line",
        "known errors in x; normal scatter for interval y",
        (*ANY_DESIGN, "interval_y"),
        leads_with=("sx", "sy", "control_errors"),
    ),
    "york": Entry(
        "measurement_error.york",
        "known errors in x and y, and no other scatter",
        needs=("sx", "sy"),
        main=True,
    ),
    "theil_sen": Entry(
        "median_slopes.theil_sen",
        "x is exact; up to 29% outliers",
        ("origin",),
        main=True,
    ),
    "repeated_median": Entry("median_slopes.repeated_median", "x is exact; up to 50% outliers"),
    "passing_bablok": Entry(
        "median_slopes.passing_bablok",
        "same units, similar errors; some outliers",
        ("origin",),
        main=True,
    ),
    "quantile": Entry("robust.quantile", "x is exact; y's quantile is linear in x", ANY_DESIGN),
    "huber": Entry("robust.huber", "x exact; symmetric errors; outliers in y only", ANY_DESIGN),
    "mallows": Entry("robust.huber", "x exact; symmetric errors; some outliers", ANY_DESIGN),
    "mm": Entry(
        "robust.mm", "x exact; symmetric errors; under 50% outliers", ANY_DESIGN, main=True
    ),
    "lts": Entry("robust.trimmed", "x exact; symmetric errors; under 50% outliers"),
    "lms": Entry("robust.trimmed", "x exact; symmetric errors; under 50% outliers"),
    "paired_mean": Entry("pairs.paired", "x is exact"),
    "paired_median": Entry("pairs.paired", "x exact; symmetric errors; some outliers"),
    "paired_weighted_median": Entry(
        "pairs.paired", "x exact; symmetric errors; outliers in y only"
    ),
    "paired_wwthl": Entry("pairs.paired", "x exact; symmetric errors; some outliers"),
    "paired_hodges_lehmann": Entry("pairs.paired", "x exact; symmetric errors; some outliers"),
}


def estimator_named(name: str) -> Any:
    """The estimator function. An unknown name raises `ValueError` with the likely fix."""
    if name not in ESTIMATORS:
        raise ValueError(unknown("estimator", name, ESTIMATORS))
    return getattr(importlib.import_module(f"{__package__}.{ESTIMATORS[name].module}"), name)


def lacks(name: str, features: Collection[str]) -> list[str]:
    """Those of `features` that an estimator does not have. One without an entry has none."""
    takes = ESTIMATORS[name].takes if name in ESTIMATORS else ()
    return [feature for feature in FEATURES if feature in features and feature not in takes]


def check_features(name: str, features: Collection[str]) -> None:
    """Refuse what an estimator cannot do, and name those that can."""
    if missing := lacks(name, features):
        able = [other for other in ESTIMATORS if not lacks(other, features)]
        able += ["bounds"] * any(feature.startswith("interval") for feature in features)
        raise DataError(
            f"{name} cannot {' or '.join(FEATURES[feature] for feature in missing)}; "
            + (f"use {', '.join(able)}" if able else "no method can do all that is asked")
        )
