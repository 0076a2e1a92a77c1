"""A batch in standard units, and the root of its structural equations."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample
from slopewise.data.stated_errors import follow_the_values
from slopewise.estimators.structural import equations as at
from slopewise.estimators.structural.newton import scratch_for, solve
from slopewise.estimators.structural.true_x import components_of
from slopewise.numerics.basis import norm

# The share of a regressor's variance that the weights take to be real, however large its errors.
_LEAST_SIGNAL = 0.25
# Each pass leaves a few CV² of the bias before it.
_LEVEL_PASSES = 3


class Root(NamedTuple):
    """The solution in standard units, and the arrays that `equations` describes, as they are there.

    The regressors are those with errors, the exact ones, and last the constant. `to_user`, of shape
    (samples, 2 + k, p), turns their coefficients into the user's, but for `y_centre`.
    """

    fixed_weights: Floats
    regressors: Floats
    rows: Floats
    variances: Floats
    theta: Floats
    state: Floats
    pull: Floats
    moments: Floats
    scores: Floats
    system: Floats
    converged: Bools
    to_user: Floats
    y_centre: Floats
    y_unit: Floats

    @property
    def p(self) -> int:
        """The number of coefficients."""
        return self.regressors.shape[1]

    @property
    def coefficients(self) -> Floats:
        """The user's intercept, slope and coefficients of the controls."""
        coefficients = np.vecdot(self.to_user, self.theta[:, None, :-2])
        coefficients[:, 0] += self.y_centre
        return coefficients

    @property
    def scatter_variance(self) -> Floats:
        """τ, in standard units."""
        return self.theta[:, -2]

    @property
    def error_scale(self) -> Floats:
        """κ, by which the stated variances are shrunk."""
        return self.theta[:, -1]

    @property
    def scatter(self) -> Floats:
        """√τ, in the user's units."""
        return np.sqrt(self.scatter_variance) * self.y_unit

    @property
    def residual_sd(self) -> Floats:
        """√(V + τ) for each row, in the user's units."""
        return self.y_unit[:, None] / np.sqrt(self.state[:, at.PRECISION])

    @property
    def moves(self) -> Floats:
        """What takes each noisy regressor onto the line, and so frees it of the residual."""
        pull = self.pull[:, : self.variances.shape[1]]
        return pull * (self.moments[:, 0, 0] * self.state[:, at.PRECISION])[:, None]

    @property
    def levels(self) -> Floats:
        """The line's height at the regressors so moved."""
        slopes = self.theta[:, None, : self.variances.shape[1]]
        return self.state[:, at.FITTED] + (slopes @ self.moves)[:, 0]

    @property
    def information(self) -> Floats:
        """How fast the equations fall with β and τ."""
        return self.system[:, :, : self.p + 1]


def find_root(sample: Sample) -> Root:
    """Solve the equations for the errors that `sample.per_point` states. Absent ones are 0."""
    root = _root_at_stated_errors(sample)
    for _ in range(_LEVEL_PASSES):
        if not (errors := _at_true_levels(sample, root)):
            break
        root = _root_at_stated_errors(replace(sample, per_point={**sample.per_point, **errors}))
    return root


def _at_true_levels(sample: Sample, root: Root) -> dict[str, Floats]:
    """Errors that are a percentage, taken of values whose own errors the residual does not share.

    Those are the regressors moved onto the line, and the line's height there with its scatter.
    """
    stated = sample.per_point
    found: dict[str, Floats] = {}
    relative = {"sx": sample.has_relative_errors("x"), "sy": sample.has_relative_errors("y")}
    if sample.controls is not None and "control_errors" in stated:
        relative["control_errors"] = follow_the_values(stated["control_errors"], sample.controls)
    if not any(where.any() for where in relative.values()):
        return found
    q = root.variances.shape[1]
    heights = root.levels * root.y_unit[:, None] + root.y_centre[:, None]
    # A user's coefficient is a standard one over its regressor's unit, in units of y.
    per_unit = root.to_user[:, 1:, :q] / root.y_unit[:, None, None]
    moves = np.divide(1, per_unit, out=np.zeros_like(per_unit), where=per_unit != 0) @ root.moves
    levels = {"sx": (sample.x, sample.x + moves[:, 0])}
    levels["sy"] = sample.y, np.hypot(heights, root.scatter[:, None])
    if sample.controls is not None:
        levels["control_errors"] = sample.controls, sample.controls + moves[:, 1:]
    for role, where in relative.items():
        if where.any():
            measured, true = levels[role]
            where = (where.T & root.converged).T[..., None] & (measured != 0)
            found[role] = np.where(where, stated[role] * np.abs(true / measured), stated[role])
    return found


def _root_at_stated_errors(sample: Sample) -> Root:
    size, n = sample.x.shape
    regressors, variances, to_user = _standard_regressors(sample)
    p, q = regressors.shape[1], variances.shape[1]
    middle = _middles(sample)
    y_centre = middle.mean(axis=1) * sample.intercept
    middle = middle - y_centre[:, None]
    sy = sample.per_point.get("sy")
    y_unit = norm(middle) / np.sqrt(n)
    if sy is not None:
        y_unit = np.maximum(y_unit, sy.min(axis=1))
    y_unit[y_unit == 0] = 1.0
    per_unit = 1 / y_unit[:, None]

    rows = np.zeros((size, 4, n))
    for end, values in ((at.LOWER, sample.y), (at.UPPER, sample.y_upper)):
        if values is not None:
            rows[:, end] = (values - y_centre[:, None]) * per_unit
    fixed = sampling = np.ones((size, n)) if sample.weights is None else sample.weights
    if sy is not None:
        rows[:, at.Y_VARIANCE] = (sy * per_unit) ** 2
    if q:
        reliability = _reliability(regressors[:, :q], variances)
        fixed = sampling * (reliability / reliability.mean(axis=1, keepdims=True))
    if q and sample.per_point.keys() >= {"sx", "correlation"}:
        correlation = sample.per_point["correlation"] * (sample.per_point["sx"] > 0)
        rows[:, at.COVARIANCE] = correlation * np.sqrt(variances[:, 0] * rows[:, at.Y_VARIANCE])

    theta = _start(regressors, middle * per_unit, fixed / (1 + rows[:, at.Y_VARIANCE]))
    components = None
    if sample.y_upper is not None:
        components = components_of(regressors, variances, sampling)
    found = (
        theta,
        np.empty((size, 5, n)),
        np.empty((size, q + 1, n)),
        np.empty((size, 2, 3 + q, n)),
        np.empty((size, p + 1, n)),
        np.empty((size, p + 1, p + q + 4)),
        np.zeros(size, bool),
    )
    solve(fixed, regressors, rows, variances, components, found, scratch_for(p, q))
    return Root(
        fixed,
        regressors,
        rows,
        variances,
        *found,
        to_user * y_unit[:, None, None],
        y_centre,
        y_unit,
    )


def _middles(sample: Sample) -> Floats:
    """A value for each y to start from: the middle of the part that other rows' ends reach."""
    if sample.y_upper is None:
        return sample.y
    lower = np.maximum(sample.y, sample.y_upper.min(axis=1, keepdims=True))
    upper = np.minimum(sample.y_upper, sample.y.max(axis=1, keepdims=True))
    middle = lower / 2 + upper / 2
    return np.where(np.isfinite(middle), middle, 0.0)


def _standard_regressors(sample: Sample) -> tuple[Floats, Floats, Floats]:
    """The regressors, the error variances of the first of them, and the map to the user's."""
    (size, n), count = sample.x.shape, 1 + sample.k
    columns = [sample.x, *(() if sample.controls is None else sample.controls.swapaxes(0, 1))]
    errors = [sample.per_point.get("sx")]
    if "control_errors" in sample.per_point:
        errors += list(sample.per_point["control_errors"].swapaxes(0, 1))
    noisy = {j: sd for j, sd in enumerate(errors) if sd is not None and sd.any()}
    order = np.array([*noisy, *(j for j in range(count) if j not in noisy)])

    regressors = np.ones((size, count + sample.intercept, n))
    varying = regressors[:, :count]
    for place, j in enumerate(order):
        varying[:, place] = columns[j]
    centres = varying.mean(axis=2) * sample.intercept
    varying -= centres[..., None]
    per_unit = np.sqrt(n) / norm(varying)
    varying *= per_unit[..., None]
    variances = np.empty((size, len(noisy), n))
    for place, sd in enumerate(noisy.values()):
        variances[:, place] = (sd * per_unit[:, place, None]) ** 2

    to_user = np.zeros((size, 1 + count, count + sample.intercept))
    to_user[:, 1 + order, np.arange(count)] = per_unit
    to_user[:, 0, :count], to_user[:, 0, count:] = -centres * per_unit, 1.0
    return regressors, variances, to_user


def _reliability(regressors: Floats, variances: Floats) -> Floats:
    """The share of each row's measured regressors that is real, by which it is weighted.

    A row's error enters the equations squared, so without this a very noisy one would drown them.
    """
    true = np.ones((*variances.shape[:2], 1))
    for _ in range(3 if np.ptp(variances, axis=2).any() else 0):
        shares = (true + variances) ** -2.0
        shares /= shares.sum(axis=2, keepdims=True)
        deviations = regressors - np.vecdot(shares, regressors)[..., None]
        measured, noise = np.vecdot(shares, deviations**2), np.vecdot(shares, variances)
        true = np.maximum(measured - noise, _LEAST_SIGNAL * measured)[..., None]
    return 1 / (1 + (variances / true).sum(axis=1))


def _start(regressors: Floats, y: Floats, weights: Floats) -> Floats:
    """Least squares, under weights that are small where errors swamp the spread of the data."""
    weighed = regressors * weights[:, None]
    slopes = inverse(weighed @ regressors.mT) @ (weighed @ y[..., None])
    residuals = y - (slopes.mT @ regressors)[:, 0]
    theta = np.ones((len(y), regressors.shape[1] + 2))
    theta[:, :-2] = slopes[..., 0]
    theta[:, -2] = np.vecdot(weights * residuals, residuals) / weights.sum(axis=1)
    return theta


def inverse(matrices: Floats) -> Floats:
    """Each matrix's inverse, or NaN for one that has none."""
    try:
        return np.asarray(np.linalg.inv(matrices), float)
    except np.linalg.LinAlgError:
        singular = ~(np.abs(np.linalg.slogdet(matrices)[1]) < np.inf)[:, None, None]
        stand_in = np.where(singular, np.eye(matrices.shape[1]), matrices)
        return np.where(singular, np.nan, np.linalg.inv(stand_in))
