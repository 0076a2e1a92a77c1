"""Least trimmed squares and least median of squares (Rousseeuw, 1984).

Both take the best of the slopes through pairs of points, each with its best intercept. Over all
pairs that is the exact LMS line. The exact LTS line need not have a pair's slope, but is close.
"""

from functools import partial

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.definition import estimator
from slopewise.estimators.robust.exact_fits import EXACT_FIT
from slopewise.estimators.robust.mm import mm
from slopewise.estimators.robust.starts import checked_starts
from slopewise.estimators.robust.support import ONE_POINT, rests_on_one_point, unbounded_where
from slopewise.estimators.robust.trimmed_search import trimmed_fits
from slopewise.estimators.robust.units import Units, robust_units
from slopewise.inference.confidence import confidence_limits
from slopewise.inference.limits import Limits, Request
from slopewise.inference.resampling import DEFAULT_RESAMPLES
from slopewise.numerics.basis import norm
from slopewise.numerics.random_stream import DEFAULT_SEED, checked_seed
from slopewise.numerics.selection import row_medians
from slopewise.options import checked_whole

_EVERY_PAIR_UP_TO = 128
_RANDOM_STARTS = 1000
# The normal scores at which uneven errors start to count, and count in full.
_UNEVEN = 2.0, 3.0
# These fits' standard errors over MM's, for normal errors and a few hundred points.
_TIMES_NOISIER = 3.0


def _limits(request: Request, rule: str) -> Limits:
    """The narrowest limits, symmetric about this fit, that hold those of the MM-estimate.

    They cover whenever MM's do. LTS and LMS approach their limiting laws too slowly for a standard
    error to be trusted, and the bootstrap is not consistent for LMS. Where their limit may differ
    from MM's, the default also allows for their own greater noise.
    """
    options = {**mm.method.defaults, "seed": request.options["seed"]}
    efficient = request._replace(solution=mm.method.solve(request.sample, options), options=options)
    inner = confidence_limits(mm.method, rule, efficient, DEFAULT_RESAMPLES, DEFAULT_SEED)
    estimates = request.estimates
    margin = np.maximum(estimates - inner.lower, inner.upper - estimates)
    if rule == "robust":
        factor = np.interp(_unevenness(efficient), _UNEVEN, (0, _TIMES_NOISIER))
        margin = np.fmax(margin, factor[:, None] * (inner.upper - inner.lower) / 2)
    return Limits(estimates - margin, estimates + margin)


def _unevenness(request: Request) -> Floats:
    """The largest of three normal scores: for skewness, and for a spread that rises or bends.

    A trimmed fit follows the densest half of the points, so any of those moves it off MM's line.
    """
    sample = request.sample
    residuals, n = request.solution.residuals(sample), sample.n
    sizes = np.abs(residuals)
    relative = np.fmin(sizes / row_medians(sizes.copy())[:, None], 3)
    u = sample.shared(robust_units).u
    place = u / (1 + np.abs(u))
    trends = np.stack([relative, place, np.abs(place)], axis=1)
    trends -= trends.mean(axis=2, keepdims=True)
    trends /= norm(trends)[..., None]
    spread = np.fmax.reduce(np.abs(np.vecdot(trends[:, 1:], trends[:, :1])), axis=1, initial=0)
    # MM's own equation leaves the sum of the signs an SD of about 0.6 √n.
    return np.fmax(spread * n**0.5, np.abs(np.sign(residuals).sum(axis=1)) / (0.6 * n**0.5))


_RULES = {"robust": partial(_limits, rule="robust"), "mm": partial(_limits, rule="analytic")}


def _checked_h(h: int | None, least: int, n: int) -> int:
    least = max(least, min(n, 3))  # any two points fit exactly
    return least if h is None else checked_whole("h", h, least, n)


def _rests_on_one_point(units: Units, coef: Floats, h: int) -> Bools:
    distances = np.abs(units.residuals(coef))
    radius = np.partition(distances, h - 1, axis=1)[:, h - 1 : h]
    return rests_on_one_point(units, distances <= radius + 1e-12 * (1 + np.abs(units.v)))


def _solve(
    sample: Sample, h: int, starts: int | None, seed: int, *, squares: bool, refine: bool
) -> Solution:
    n, units = sample.n, sample.shared(robust_units)
    if starts is None:
        starts = n * n if n <= _EVERY_PAIR_UP_TO else _RANDOM_STARTS
    (a, b, score, width), status = trimmed_fits(
        units.u,
        units.v,
        h,
        squares,
        refine,
        checked_starts(starts, n * (n - 1) // 2),
        checked_seed(seed),
    )
    coef = np.column_stack([a, b])
    root = (np.sqrt(score) if squares else width / 2) * units.unit_y
    return units.solution(
        coef,
        status,
        {"criterion": root * root, "h": np.full(len(a), h)},
        unidentified={ONE_POINT: partial(_rests_on_one_point, units, coef, h)},
        cautions={EXACT_FIT: width == 0},
    )


@estimator(intervals=_RULES, for_surveys=("robust",), guard=unbounded_where)
def lts(
    sample: Sample,
    *,
    h: int | None = None,
    starts: int | None = None,
    refine: bool = False,
    seed: int = DEFAULT_SEED,
) -> Solution:
    """Least trimmed squares: the least sum of the `h` smallest squared residuals.

    `h` is ⌊n/2⌋ + 1 by default, and may be larger. The slope is the best of `starts` random pairs':
    by default every pair up to n = 128, and 1000 beyond. `refine` then refits the kept points by
    least squares until the sum stops falling. The details are that sum, `criterion`, and `h`. The
    default interval is centred on this fit and holds that of `mm`.

    Parameters
    ----------
    h : int, optional
        How many points count. A larger h resists fewer outliers.
    starts : int, optional
        How many random pairs of points to try.
    seed : int
        For choosing them.
    refine : bool
        Whether to polish the best of them by least squares.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.lts(range(8), [0, 2, 4, 6, 8, 10, 12, 90]).slope, 6)
    2.0
    """
    h = _checked_h(h, sample.n // 2 + 1, sample.n)
    return _solve(sample, h, starts, seed, squares=True, refine=bool(refine))


@estimator(intervals=_RULES, for_surveys=("robust",), guard=unbounded_where)
def lms(
    sample: Sample, *, h: int | None = None, starts: int | None = None, seed: int = DEFAULT_SEED
) -> Solution:
    """Least median of squares: the least `h`-th smallest squared residual, the `criterion`.

    `h` is ⌊(n + 1)/2⌋ by default, and may be larger. The search and the interval are as for `lts`.

    Parameters
    ----------
    h : int, optional
        How many points count. A larger h resists fewer outliers.
    starts : int, optional
        How many random pairs of points to try.
    seed : int
        For choosing them.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.lms(range(8), [0, 2, 4, 6, 8, 10, 12, 90]).slope, 6)
    2.0
    """
    h = _checked_h(h, (sample.n + 1) // 2, sample.n)
    return _solve(sample, h, starts, seed, squares=False, refine=False)
