import numpy as np
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.estimators.measurement_error.shape_evidence import log_bayes_factors

SHAPES = {
    "uniform": lambda rng, size: rng.uniform(0, 3.5, size),
    "two points": lambda rng, size: 2.0 * rng.integers(0, 2, size),
    "bimodal": lambda rng, size: 1.8 * rng.integers(0, 2, size) + rng.normal(0, 0.5, size),
    "bounded and skewed": lambda rng, size: 6 * rng.beta(2, 5, size),
    "exponential": lambda rng, size: rng.exponential(1, size),
    # Its third and fourth cumulants are the normal's, so moment methods cannot use it.
    "three points": lambda rng, size: rng.choice([-1, 0, 0, 0, 0, 1], size) * np.sqrt(3),
}


def draw(shape, size, sd_x, sd_y, slope=1.0):
    rng = np.random.default_rng(0)
    true_x = SHAPES[shape](rng, size)
    return true_x + rng.normal(0, sd_x, size), slope * true_x + rng.normal(0, sd_y, size)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("sd_x", "sd_y"), [(0, 0.6), (0.6, 0), (0.5, 0.3)])
def test_is_consistent_for_non_normal_x(shape, sd_x, sd_y):
    # The two least-squares slopes are at least 0.26 apart here.
    fit = sw.adaptive_deming(*draw(shape, 100_000, sd_x, sd_y, slope=-1))
    assert fit.identified
    assert fit.slope == pytest.approx(-1, abs=0.015)
    assert fit.var_x_error == pytest.approx(sd_x**2, abs=0.015)


@pytest.mark.parametrize("n", [30, 3000])
def test_swapping_the_axes_inverts_the_line_and_its_interval(n):
    x, y = draw("exponential", (20, n), 0.5, 0.3)
    fit, swapped = sw.adaptive_deming(x, y), sw.adaptive_deming(y, x)
    assert_allclose(fit.slope * swapped.slope, 1, 1e-8)
    assert_allclose(fit.conf_int().slope.lower * swapped.conf_int().slope.upper, 1, 1e-7)
    assert np.all((sw.ols(x, y).slope < fit.slope) & (fit.slope < sw.ols_inverse(x, y).slope))


def test_uses_skewness_to_beat_the_fourth_moment_estimators():
    x, y = draw("exponential", (300, 100), 0.35, 0.35)
    ours, *others = (
        np.mean((fit(x, y).slope - 1) ** 2)
        for fit in (sw.adaptive_deming, sw.moment_deming, sw.moment_oblique)
    )
    assert 2 * ours < min(others)


@pytest.mark.parametrize("shape", ["uniform", "bimodal", "exponential"])
def test_the_interval_covers(shape):
    fit = sw.adaptive_deming(*draw(shape, (600, 200), 0.5, 0.2))
    assert fit.conf_int().slope.contains(1).mean() >= 0.93


def test_heavy_tailed_errors_are_not_mistaken_for_information():
    rng = np.random.default_rng(1)
    true_x = rng.normal(0, 2, 2000)
    fit = sw.adaptive_deming(true_x + rng.normal(0, 0.3, 2000), true_x + rng.standard_t(3, 2000))
    assert not fit.identified
    assert fit.conf_int().slope.contains(1)


@pytest.mark.parametrize("n", [10, 1000, 100_000])
def test_normal_data_give_evidence_for_normality(n):
    z = np.random.default_rng(2).normal(size=(9, n))
    z = (z - z.mean(axis=1, keepdims=True)) / z.std(axis=1, keepdims=True)
    assert np.median(log_bayes_factors(z, z, np.ones((9, 1)), np.zeros((9, 1)))) < 0
