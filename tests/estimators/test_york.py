import numpy as np
import pytest
from numpy.testing import assert_allclose

import slopewise as sw


def weighted_squares(slopes, x, y, sx, sy, correlation):
    b = np.atleast_1d(slopes)[:, None]
    weights = 1 / (sy**2 + b**2 * sx**2 - 2 * b * correlation * sx * sy)
    residuals = y - b * x
    level = np.average(residuals, axis=1, weights=weights, keepdims=True)
    return np.sum(weights * (residuals - level) ** 2, axis=1)


@pytest.fixture
def points():
    rng = np.random.default_rng(0)
    true_x = rng.uniform(0, 10, 40)
    return true_x + rng.normal(0, 0.3, 40), 1 - 2 * true_x + rng.normal(0, 0.5, 40)


@pytest.mark.parametrize("name", ["arsenate", "pearson_york"])
def test_matches_isoplotr(reference, reference_table, name):
    table, entry = reference_table(name), reference[name]
    x, y, sx, sy = (table[entry[key]] for key in ("x", "y", "x_se", "y_se"))
    fit = sw.york(x, y, sx=sx, sy=sy)
    found = [fit.intercept, fit.slope, fit.intercept_se, fit.slope_se, fit.covariance, fit.mswd]
    assert_allclose(found, list(entry["york"].values()), 1e-7)
    assert fit.conf_int(method="york2004").slope_se == fit.slope_se


@pytest.mark.parametrize("seed", range(60))
def test_finds_the_global_minimum_among_wild_errors(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 8))
    sx, sy = rng.lognormal(-1, 1.5, (2, 8))
    correlation = rng.uniform(-0.95, 0.95, 8)
    fit = sw.york(x, y, sx=sx, sy=sy, correlation=correlation)
    every_slope = np.tan(np.linspace(-1.57, 1.57, 20001))
    ours = weighted_squares(fit.slope, x, y, sx, sy, correlation)[0]
    assert ours <= weighted_squares(every_slope, x, y, sx, sy, correlation).min() * (1 + 1e-9)
    assert fit.mswd == pytest.approx(ours / 6)


def test_equal_errors_give_deming_and_exact_x_gives_weighted_least_squares(points):
    x, y = points
    assert_allclose(sw.york(x, y, sx=1, sy=2).slope, sw.deming(x, y, ratio=4).slope, 1e-12)
    assert_allclose(sw.york(x, y, sx=1, sy=0).slope, sw.ols_inverse(x, y).slope, 1e-12)
    sy = np.linspace(0.1, 2, 40)
    fit = sw.york(x, y, sx=0, sy=sy)
    coefficients, covariance = np.polyfit(x, y, 1, w=1 / sy, cov="unscaled")
    assert_allclose([fit.slope, fit.intercept], coefficients, 1e-11)
    assert_allclose([fit.slope_se**2, fit.covariance], covariance[0], 1e-10)


def test_understated_errors_widen_the_interval(points):
    fit = sw.york(*points, sx=0.003, sy=0.005)
    assert "scatter more" in fit.notes[0]
    honest = sw.york(*points, sx=0.3, sy=0.5).conf_int().slope.width
    assert fit.conf_int().slope.width == pytest.approx(honest, rel=0.3)


def test_errors_that_swamp_the_spread_leave_the_slope_open(points):
    fit = sw.york(*points, sx=30, sy=50)
    assert not fit.identified
    assert fit.conf_int().slope == (-np.inf, np.inf)


def test_a_missing_uncertainty_leaves_its_row_out(points):
    x, y = points
    fit = sw.york(x, y, sx=[np.nan] + [0.3] * 39, sy=0.5)
    assert (fit.n, fit.n_dropped) == (39, 1)
    assert fit.slope == sw.york(x[1:], y[1:], sx=0.3, sy=0.5).slope


@pytest.mark.parametrize(
    ("errors", "cause"),
    [
        ({"sx": 0, "sy": 0}, "zero stated uncertainty"),
        ({"sx": [0] + [1] * 39, "sy": [0] + [1] * 39}, "zero stated uncertainty"),
        ({"sx": -1, "sy": 1}, "sx holds -1"),
        ({"sx": 1, "sy": np.inf}, "sy is infinite in row 1"),
        ({"sx": 1, "sy": [1, 2]}, "differ in length"),
        ({"sx": 1, "sy": None}, "needs both sx and sy"),
        ({"sx": 1, "sy": 1, "correlation": 1.2}, "correlation holds 1.2"),
    ],
)
def test_impossible_uncertainties_are_named(points, errors, cause):
    with pytest.raises(sw.DataError, match=cause):
        sw.york(*points, **errors)
