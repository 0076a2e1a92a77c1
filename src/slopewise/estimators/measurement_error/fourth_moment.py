"""O'Driscoll and Ramirez's estimators for an unknown error ratio.

Normal errors add nothing to fourth cumulants, so their Eqs. 6 and 7 come to
β² = (s_xyyy − 3·s_xy·s_yy) / (s_xxxy − 3·s_xy·s_xx). The paper asks only that both error variances
be positive. We clamp β between the two least-squares slopes to ensure that, and send a negative β²
to that of y on x; this is our inference from its tables.
"""

from functools import partial

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.definition import estimator
from slopewise.estimators.measurement_error.error_checks import along_and_across, effective_size
from slopewise.estimators.measurement_error.moment_line import (
    centred,
    line_through_means,
    mean_of,
    standard_units,
)
from slopewise.estimators.measurement_error.oblique_geometry import (
    error_shares,
    lam_of_root,
    root_of_quartic,
)
from slopewise.estimators.measurement_error.stray_points import stray_points
from slopewise.estimators.measurement_error.unknown_ratio import (
    STRAY_POINTS,
    Subsets,
    doubts,
    error_details,
    has_scatter,
    least_squares_margins,
    robust_limits,
    whole_range_guard,
)
from slopewise.inference.influence import Design
from slopewise.inference.limits import Limits, Request, critical_t, holding_the_fit, slope_contrast
from slopewise.numerics.basis import weighted
from slopewise.numerics.jit import REORDER_SUMS, kernel
from slopewise.numerics.moments import in_units

# The two-sided 1% point: every false alarm on normal data would be a confident wrong answer.
_CLEARLY_NOT_NORMAL = 2.576
_FEWEST_FOR_KURTOSIS = 20

_NORMAL_KURTOSIS = "The data do not show that the kurtosis of x differs from the normal's."
_CLAMPED = (
    "The fourth moments imply a negative error variance, so the slope is held at a least-squares "
    "limit."
)


def _fourth_moments(sample: Sample) -> Floats:
    """Standardised s_xxxy and s_xyyy, and the kurtosis along the reduced major axis."""
    table = np.empty((3, len(sample)))
    _fill_fourth_moments(*centred(sample), sample.weights, *sample.moments[:5], table)
    return table


@kernel(fastmath=REORDER_SUMS)
def _fill_fourth_moments(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    mean_x: Floats,
    mean_y: Floats,
    sd_x: Floats,
    sd_y: Floats,
    r: Floats,
    table: Floats,
) -> None:
    n = x.shape[1]
    for row in range(len(x)):
        xs, ys, centre_x, centre_y = x[row], y[row], mean_x[row], mean_y[row]
        per_x, per_y = 1 / sd_x[row], np.copysign(1 / sd_y[row], r[row])
        uuuv = uvvv = along = 0.0
        for i in range(n):
            u, v = in_units(xs[i], centre_x, per_x), in_units(ys[i], centre_y, per_y)
            weight = 1.0 if weights is None else weights[row, i]
            uuuv += weight * u * u * u * v
            uvvv += weight * u * v * v * v
            along += weight * ((u + v) * (u + v)) ** 2
        table[0, row] = uuuv / n
        table[1, row] = uvvv / n
        table[2, row] = along / n / (2 + 2 * abs(r[row])) ** 2


def _kurtosis_looks_normal(sample: Sample) -> Bools:
    """Anscombe and Glynn's test, which maps the kurtosis to a normal score by a cube root."""
    n = effective_size(sample)
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    excess = (sample.shared(_fourth_moments)[2] - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    freedom = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    cube_root = np.cbrt((1 - 2 / freedom) / (1 + excess * np.sqrt(2 / (freedom - 4))))
    score = (1 - 2 / (9 * freedom) - cube_root) / np.sqrt(2 / (9 * freedom))
    return (np.abs(score) < _CLEARLY_NOT_NORMAL) | (n < _FEWEST_FOR_KURTOSIS)


def _has_strays(sample: Sample) -> Bools:
    return sample.shared(stray_points).sum(axis=1) > 0


def _clamped_slope(sample: Sample) -> tuple[Floats, dict[str, np.ndarray]]:
    moments = sample.moments
    strength = np.abs(moments.r)
    uuuv, uvvv, _ = sample.shared(_fourth_moments)
    free = np.sqrt((uvvv - 3 * strength) / (uuuv - 3 * strength))
    held = np.fmin(np.fmax(free, strength), 1 / strength)
    b = held * (moments.r / strength)
    details = {
        **error_details(sample, b),
        "clamped": (held != free) & has_scatter(sample),
        "s_xx": moments.sd_x**2,
        "s_yy": moments.sd_y**2,
    }
    return b, details


def _solution(sample: Sample, b: Floats, lam: Floats) -> Solution:
    consistent, details = sample.shared(_clamped_slope)
    own = {
        _NORMAL_KURTOSIS: partial(_kurtosis_looks_normal, sample),
        STRAY_POINTS: partial(_has_strays, sample),
    }
    return line_through_means(
        sample,
        b,
        details={**details, "lam": lam},
        unidentified=doubts(sample, consistent, own),
        cautions={_CLAMPED: details["clamped"]},
    )


def _cumulant_covariance(sample: Sample) -> Floats:
    """Of the cumulants of xxxy and xyyy, from each row's or cluster's influence on them.

    They are taken over the product of the two variances, which their ratio does not depend on.
    Otherwise the noise in the data's scale would count as doubt about that ratio's denominator.
    """
    u, v = standard_units(sample)
    r, mean = sample.moments.r[:, None], partial(mean_of, sample)

    def influence(a: Floats, b: Floats) -> Floats:
        aa, ab = a * a, a * b
        terms = (aa - 3) * ab - 3 * r * aa - mean(aa * a) * b - 3 * mean(aa * b) * a
        terms -= mean((aa - 3) * ab) * (aa + b * b)
        return terms - mean(terms)

    # What sets the ratio is the residual times z³ − 3z, in which far points hide their own errors.
    b = sample.shared(_clamped_slope)[0]
    z, square = along_and_across(sample, b)[0], (b * b)[:, None]
    design, below = Design.of(sample, z * (z * z - 3)), influence(u, v)
    above = square * below + (influence(v, u) - square * below) / (1 - design.leverages)
    totals = design.totals(weighted(np.stack([below, above], axis=1) / sample.n, sample.weights))
    return totals @ totals.mT


def _fieller_limits(request: Request) -> Limits:
    """Fieller's limits for β², a ratio of two cumulants, cut to the least-squares intervals."""
    sample, strength = request.sample, np.abs(request.sample.moments.r)
    below, above = sample.shared(_fourth_moments)[:2] - 3 * strength
    freedom = Design.of(sample).freedom(slope_contrast(sample))
    noise = critical_t(request.level, freedom)[..., None] ** 2 * sample.shared(_cumulant_covariance)
    square, cross = below**2 - noise[:, 0, 0], below * above - noise[:, 0, 1]
    reach = np.sqrt(np.maximum(cross**2 - square * (above**2 - noise[:, 1, 1]), 0))
    flattest, steepest = np.sqrt(np.maximum([cross - reach, cross + reach], 0) / square)
    margins = least_squares_margins(sample, request.level)
    weakest, strongest = np.maximum(strength - margins, 0), strength + margins
    flattest = np.clip(np.where(square > 0, flattest, 0), weakest[0], 1 / strongest[1])
    steepest = np.clip(np.where(square > 0, steepest, np.inf), strongest[0], 1 / weakest[1])
    b = sample.shared(_clamped_slope)[0]
    ends = np.array([np.minimum(flattest, np.abs(b)), np.maximum(steepest, np.abs(b))])
    consistent = request._replace(solution=line_through_means(sample, b))
    return holding_the_fit(robust_limits(consistent, ends, sample), request)


_RULES = {"robust": _fieller_limits}
_GUARD = whole_range_guard(lambda sample: Subsets(sample, sample, sample))


@estimator(intervals=_RULES, for_surveys=("robust",), guard=_GUARD)
def moment_deming(sample: Sample) -> Solution:
    """`deming` at the error ratio that fourth moments give: the paper's "kap".

    It needs independent normal errors, a true x of non-normal kurtosis and a large sample. Where
    the data do not show all that, `identified` is False and the interval opens to both
    least-squares intervals.

    The details are `var_x_error`, `var_y_error`, their `ratio`, whether the slope was `clamped`,
    `s_xx`, `s_yy`, and `lam`, the λ at which `oblique` gives this slope.

    Examples
    --------
    >>> import numpy as np, slopewise as sw
    >>> rng = np.random.default_rng(1)
    >>> true_x = rng.uniform(0, 20, 100_000)
    >>> round(float(sw.moment_deming(rng.normal(true_x, 3), rng.normal(true_x, 1)).slope), 1)
    1.0
    """
    b = sample.shared(_clamped_slope)[0]
    return _solution(sample, b, lam_of_root(b, sample.moments.r))


@estimator(intervals=_RULES, for_surveys=("robust",), guard=_GUARD, resampled=moment_deming.method)
def moment_oblique(sample: Sample) -> Solution:
    """`oblique` at λ = ψ(κ), for the error ratio κ that fourth moments give: the paper's "lam".

    Its assumptions and details are those of `moment_deming`. Since ψ only approximates the λ that
    matches κ, a small bias remains in large samples unless λ is 0, 0.5 or 1. An interval of its
    own would miss the true slope by that bias, so it has `moment_deming`'s, widened to hold it.

    Returns
    -------
    Fit
        Its `lam` is the λ that was used.
    """
    share_x, share_y = error_shares(sample.shared(_clamped_slope)[0], sample.moments.r)
    lam = np.where(share_x + share_y > 0, share_y / (share_x + share_y), 0.5)
    return _solution(sample, root_of_quartic(sample.moments.r, lam), lam)
