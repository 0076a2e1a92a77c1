"""Sampling uncertainty of bounds and regions.

A bound's error comes from the effect of leaving out each row or cluster, where the solver knows
that, and otherwise from a bootstrap. Its degrees of freedom are those of the same combination in
least squares, so they fall when a few rows or clusters dominate.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.bounded import BOUNDED
from slopewise.inference.confidence import BOOTSTRAP, check_level
from slopewise.inference.influence import beside_the_slope
from slopewise.inference.resampling import check_resamples, resampled
from slopewise.intervals.extremes import Direction
from slopewise.intervals.solver import Solver
from slopewise.numerics.basis import norm
from slopewise.numerics.random_stream import checked_seed

_ONE_SIGMA = 0.8413447460685429


def check_request(method: str, level: float, resamples: int, seed: int) -> None:
    """Refuse what has no meaning."""
    check_level(level)
    checked_seed(seed)
    check_resamples(resamples)
    if BOUNDED[method].searched:
        others = ", ".join(name for name, entry in BOUNDED.items() if not entry.searched)
        raise ValueError(
            f"{method} has no confidence limits for interval data: its range comes from a search "
            f"and may be too narrow. Use {others}"
        )


@np.errstate(all="ignore")
def coefficient_limits(
    solver: Solver,
    directions: Sequence[Direction],
    bounds: Floats,
    level: float,
    resamples: int,
    seed: int,
) -> Floats:
    """Imbens–Manski limits, shaped like `bounds`, whose directions come in opposite pairs."""
    from scipy.special import ndtr, ndtri, stdtr  # slow to import, and bounds alone do not need it

    if solver.sample.freedom < 1:
        return np.full(bounds.shape, np.inf)
    if solver.error_rule != BOOTSTRAP:
        effects, freedom = _effects(solver, directions)
        errors, freedom = norm(effects), np.minimum(freedom[:, ::2], freedom[:, 1::2])
        t = critical(bounds, errors, level, freedom)
        limits = solver.widened(directions, errors, t, ndtri(stdtr(freedom.repeat(2, axis=1), t)))
    else:
        draws = np.sort(list(_resampled(solver, directions, resamples, seed)), axis=-1)
        errors = (_quantile(draws, _ONE_SIGMA) - _quantile(draws, 1 - _ONE_SIGMA)) / 2
        freedom = _bootstrap_freedom(solver, directions[::2])
        share = ndtr(critical(bounds, errors, level, freedom) * _shrinkage(solver)[:, None])
        limits = np.where(np.isnan(share), np.inf, _quantile(draws, np.nan_to_num(share)))
    return np.where(np.isnan(limits), np.inf, np.maximum(bounds, limits))


@np.errstate(all="ignore")
def region_radius(
    solver: Solver,
    directions: Sequence[Direction],
    estimate: Floats,
    level: float,
    resamples: int,
    seed: int,
) -> float:
    """The quantile of the greatest shortfall of the estimated support function, over directions.

    That is Beresteanu and Molinari's directed Hausdorff distance.
    """
    from scipy.special import chdtri

    if solver.sample.freedom < 1 or not len(directions):
        return np.inf
    rng = np.random.default_rng(seed)
    if solver.error_rule != BOOTSTRAP:
        influence, freedom = (each[0] for each in _effects(solver, directions))
        errors = norm(influence)
        # Where a bound is not linear in the data, two errors out may be further than twice one.
        two = np.full((1, len(errors)), 2.0)
        scales = (solver.widened(directions, errors[None], two, two)[0] - estimate) / 2
        if not np.isfinite(scales).all():
            return np.inf
        influence /= np.where(errors > 0, errors, 1)[:, None]
        # Normal multipliers on the effects give normal draws with their correlations.
        variances, axes = np.linalg.eigh(influence @ influence.T)
        root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
        shortfalls = scales[:, None] * root @ rng.normal(size=(len(root), resamples))
    else:
        shortfalls = next(_resampled(solver, directions, resamples, seed)) - estimate[:, None]
        shortfalls *= _shrinkage(solver)
        freedom = _bootstrap_freedom(solver, directions)[0]
    # The errors are estimates too. A few shares stand for the whole of the χ² distribution.
    shares = (np.arange(50) + 0.5) / 50
    spreads = np.sqrt(chdtri(freedom[:, None], shares) / freedom[:, None])
    shortfalls /= spreads[:, rng.permutation(resamples) % len(shares)]
    radius = _quantile(np.sort(shortfalls.max(axis=0)), level).item()
    return np.inf if np.isnan(radius) else max(0.0, radius)


def _effects(solver: Solver, directions: Sequence[Direction]) -> tuple[Floats, Floats]:
    """Each unit's effect on each bound, and the freedom; NaN where one unit alone sets a bound."""
    slope = solver.padded([(0.0, -1.0)])
    first = int(directions[0] != slope[0])
    wanted = [*slope[:first], *directions]
    freedom = solver.design().freedom(np.array([wanted]))
    effects = np.stack([solver.influence(direction) for direction in wanted], axis=1)
    return effects[:, first:], beside_the_slope(freedom, effects)[:, first:]


def _bootstrap_freedom(solver: Solver, directions: Sequence[Direction]) -> Floats:
    if solver.sample.clusters is not None:
        return solver.design().freedom(np.array([directions]))
    return np.full((len(solver), len(directions)), float(solver.sample.freedom))


def _shrinkage(solver: Solver) -> Floats:
    """The factor by which a bootstrap understates errors."""
    clusters = solver.sample.clusters
    if clusters is None:
        return np.full(len(solver), np.sqrt(solver.sample.n / solver.sample.freedom))
    return np.sqrt(1 + 1 / clusters.max(axis=1))


def critical(bounds: Floats, errors: Floats, level: float, freedom: Floats) -> Floats:
    """The c with T(c + width / greater error) − T(−c) = level, T being Student's distribution.

    It is the two-sided quantile for a point, and the one-sided one for a wide range, where the
    coefficient can be near only one end.
    """
    from scipy.special import stdtr, stdtrit

    widths = bounds[:, ::2] + bounds[:, 1::2]
    ratio = widths / np.maximum(errors[:, ::2], errors[:, 1::2])
    ratio = np.where(widths == np.inf, np.inf, np.fmax(ratio, 0))
    low, high = (stdtrit(freedom, p) for p in (level, (1 + level) / 2))
    for _ in range(30):
        c = (low + high) / 2
        enough = stdtr(freedom, c + ratio) - stdtr(freedom, -c) >= level
        low, high = np.where(enough, low, c), np.where(enough, c, high)
    return np.maximum(high, 0).repeat(2, axis=1)


def _resampled(
    solver: Solver, directions: Sequence[Direction], resamples: int, seed: int
) -> Iterator[Floats]:
    """For each sample, the bounds of shape (directions, resamples)."""

    def support(row: int, draws: Any) -> Floats:
        return solver.resampled_support(row, draws, directions)

    sample, label = solver.sample, f"{solver.method} bootstrap"
    rows = range(len(sample))
    for found in resampled(support, rows, sample.n, sample.clusters, resamples, seed, label):
        yield np.where(np.isnan(found), np.inf, found).T


def _quantile(ordered: Floats, share: Floats | float) -> Floats:
    """An order statistic on the last axis, never interpolated, since values may be infinite."""
    count = ordered.shape[-1]
    rank = np.clip(np.ceil(np.multiply(share, count + 1) - 1e-9), 1, count).astype(int) - 1
    ranks = np.broadcast_to(rank, ordered.shape[:-1])[..., None]
    return np.take_along_axis(ordered, ranks, -1)[..., 0]
