"""Quantile regression."""

from numbers import Real

from slopewise.data.sample import Sample, Solution
from slopewise.estimators.definition import estimator
from slopewise.estimators.robust.convex import status_of
from slopewise.estimators.robust.convex_limits import classical_quantile_limits, quantile_limits
from slopewise.estimators.robust.quantile_search import quantile_coefficients
from slopewise.estimators.robust.units import leveraged_units


@estimator(
    intervals={"robust": quantile_limits, "analytic": classical_quantile_limits},
    for_surveys=("robust",),
)
def quantile(sample: Sample, *, q: float = 0.5) -> Solution:
    """The line with a share `q` of the points below it: the q-th quantile of y, given x.

    It minimises Σ r (q − [r < 0]) over the residuals r, so only the side on which a point lies
    matters, not how far. Among equally good lines it has the slope nearest to 0, and then the
    lowest intercept.

    Parameters
    ----------
    q
        Between 0 and 1. The default gives median regression, or least absolute deviations.

    Returns
    -------
    Fit
        The default interval allows unequal variances and rounded y; "analytic" allows neither.

    References
    ----------
    Koenker and Bassett (1978), Econometrica 46, 33–50 (not checked against the paper).

    Examples
    --------
    >>> import slopewise as sw
    >>> sw.quantile([1, 2, 3, 4, 5], [2, 4, 60, 8, 10]).slope
    2.0
    """
    units = sample.shared(leveraged_units)
    coef, found = quantile_coefficients(units, checked_q(q))
    return units.solution(coef, status_of(units, coef, found), {})


def checked_q(q: float) -> float:
    """The option as a float."""
    if not (isinstance(q, Real) and 0 < q < 1):
        raise ValueError(f"q must be a number between 0 and 1, such as 0.9, not {q!r}")
    return float(q)
