"""What the paper's estimators tend to in large samples, and how often its condition fails."""

import numpy as np

from slopewise.arrays import Column, Floats
from slopewise.estimators.measurement_error.compromise import oblique

# The true slope and the standard deviations of the errors in y and in x, as in the captions.
DESIGNS = {"table2": (1, 1, 3), "table3": (1.25, 1, 3), "table4": (1, 2, 2), "table5": (0.75, 2, 2)}
KURTOSIS_SAMPLES = 10_000
_RANGE_OF_X, _N = 20, 100  # in Tables 2 to 6
_VARIANCE_OF_X = 100  # in Table 1, where the true slope is 1


def limiting_bias(var_tau: Column, var_delta: Column) -> Floats:
    """The bias of orthogonal regression in Table 1's design as n grows without limit."""
    half_gap = np.subtract(var_tau, var_delta) / (2 * _VARIANCE_OF_X)
    return half_gap + np.hypot(half_gap, 1) - 1


def limiting_bias_of_lam(table: str) -> float:
    """The relative bias that remains when the moments, and so the error ratio, are exact."""
    slope, sd_tau, sd_delta = DESIGNS[table]
    # Three orthogonal columns of ±1 give four points with exactly the population's moments.
    signal, delta, tau = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
    true_x = signal * _RANGE_OF_X / 12**0.5
    x, y = true_x + sd_delta * delta, slope * true_x + sd_tau * tau
    odds = (sd_tau / sd_delta) ** 2 * x.var() / y.var()
    return float(oblique(x, y, lam=odds / (odds + 1)).slope / slope - 1)


def kurtosis_not_shown(table: str) -> tuple[float, float]:
    """The shares of samples that pass a 5% test for normal kurtosis: of x, and along the line."""
    from scipy import stats  # slow to import

    slope, sd_tau, sd_delta = DESIGNS[table]
    random = np.random.default_rng(1)
    true_x = random.uniform(0, _RANGE_OF_X, (KURTOSIS_SAMPLES, _N))
    x, y = random.normal(true_x, sd_delta), random.normal(slope * true_x, sd_tau)
    along = x / x.std(axis=1, keepdims=True) + y / y.std(axis=1, keepdims=True)
    of_x, of_line = (np.mean(stats.kurtosistest(v, axis=1).pvalue > 0.05) for v in (x, along))
    return float(of_x), float(of_line)
