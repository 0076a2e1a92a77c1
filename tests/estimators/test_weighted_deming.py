"""Linnet's weighted Deming line, against a plain iteration, brute-force refits and mcr."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import slopewise as sw


def assay(n, cv=0.08, seed=0):
    rng = np.random.default_rng(seed)
    true = np.exp(rng.uniform(0, 4.6, n))
    return true * rng.normal(1, cv, n), (0.3 + 1.2 * true) * rng.normal(1, cv, n)


@pytest.mark.parametrize("ratio", [0, 0.3, 4, np.inf])
def test_the_line_is_demings_under_the_weights_that_it_implies(ratio):
    x, y = assay(30)
    fit = sw.deming(x, y, ratio=ratio, cv=True)
    on_x = 1 / (1 + ratio)
    step = fit.residuals / (1 - on_x + on_x * fit.slope**2)
    true_x, true_y = x + on_x * fit.slope * step, y - (1 - on_x) * step
    weights = ((1 - on_x) * true_x + on_x * true_y) ** -2
    assert fit.coef == pytest.approx(sw.deming(x, y, ratio=ratio, weights=weights).coef, 1e-9)


@pytest.mark.parametrize(("n", "cv"), [(6, 0.05), (40, 0.2), (600, 0.08)])
@pytest.mark.parametrize("design", ["plain", "origin", "survey"])
def test_the_jackknife_equals_refitting_without_each_unit(n, cv, design):
    x, y = assay(n, cv)
    units = np.arange(n) // (2 if design == "survey" else 1)
    given = {"ratio": 2, "cv": True, "intercept": design != "origin"}
    survey = {}
    if design == "survey":
        given["weights"], survey = 1 + np.arange(n) % 3, {"clusters": units}
    refits = sw.deming(np.where(units == np.unique(units)[:, None], np.nan, x), y, **given)
    expected = np.std([refits.slope, refits.intercept], axis=1) * np.sqrt(units.max())
    found = sw.deming(x, y, **given, **survey).conf_int(method="jackknife")
    assert_allclose([found.slope_se, found.intercept_se], expected, 2e-6)


def test_the_jackknife_equals_refitting_where_outliers_make_the_weights_overreact():
    rng, n = np.random.default_rng(1000), 1000
    x = 3 * rng.standard_exponential(n)
    y = 1 + 2 * x + rng.normal(size=n)
    x[::10] *= 100
    y[5::10] += 1000 * rng.standard_cauchy(n // 10)
    x, y = x + 1, np.abs(y) + 1
    refits = sw.deming(np.where(np.eye(n), np.nan, x), y, ratio=2, cv=True)
    found = sw.deming(x, y, ratio=2, cv=True).conf_int(method="jackknife")
    assert found.slope_se == pytest.approx(np.std(refits.slope) * np.sqrt(n - 1), 2e-3)


def test_a_batch_equals_its_samples_and_marks_values_that_are_not_positive():
    x, y = assay((3, 25))
    y[1, 4] = 0
    batch = sw.deming(x, y, ratio=1, cv=True)
    assert batch.status.tolist() == [0, sw.Status.NOT_POSITIVE, 0]
    single = sw.deming(x[2], y[2], ratio=1, cv=True)
    assert_allclose(np.array(batch.conf_int().slope)[:, 2], single.conf_int().slope)
    with pytest.raises(sw.DataError, match="y holds 0 in row 5, but errors in proportion"):
        sw.deming(x[1], y[1], ratio=1, cv=True)
    with pytest.raises(sw.DataError, match="controls"):
        sw.deming(x[0], y[0], ratio=1, cv=True, controls=x[2])


def test_it_covers_and_beats_the_unweighted_line_under_a_constant_cv():
    x, y = assay((1000, 40))
    fit = sw.deming(x, y, sx="8%", sy="8%", cv=True)
    found = fit.conf_int()
    assert 0.93 < found.slope.contains(1.2).mean() < 0.98
    assert 0.93 < found.intercept.contains(0.3).mean() < 0.98
    assert fit.slope.std() < 0.6 * sw.deming(x, y, ratio=1.44).slope.std()


def test_the_analytic_interval_is_that_of_weighted_least_squares_for_exact_x():
    x, y = assay(12)
    line, covariance = np.polyfit(x, y, 1, w=1 / x, cov=True)
    found = sw.deming(x, y, ratio=np.inf, cv=True).conf_int(method="analytic").slope
    assert_allclose(found, stats.t.interval(0.95, 10, line[0], covariance[0, 0] ** 0.5))


def test_matches_mcr(reference_xy):
    fit = sw.deming(*reference_xy("creatinine"), ratio=1, cv=True)
    found = fit.conf_int(method="jackknife")
    assert_allclose([fit.slope, found.slope_se], [1.11195634, 0.041722299], 1e-6)
    assert_allclose([fit.intercept, found.intercept_se], [-0.12549449, 0.045949941], 1e-6)
    levels = np.array([0.6, 3])
    bias = np.array([fit.predict(levels), *fit.band(levels, method="jackknife")]) - levels
    expected = [[-0.0583207, -0.1054953, -0.0111460], [0.2103745, 0.0454649, 0.3752841]]
    assert_allclose(bias.T, expected, atol=2e-7)


def test_unrelated_values_always_get_a_line_and_seldom_a_bounded_interval():
    x, y = np.random.default_rng(1).lognormal(size=(2, 200, 60))
    fit = sw.deming(x, y, ratio=2, cv=True)
    assert np.isfinite(fit.slope).all()
    assert np.isfinite(fit.conf_int().slope.upper).mean() < 0.1
    assert fit.identified.mean() < 0.1


def test_weights_that_never_settle_come_from_the_measured_levels():
    x, y = np.random.default_rng(2).lognormal(size=(2, 30, 10))
    fits = [sw.deming(*each, ratio=1, cv=True) for each in zip(x, y, strict=True)]
    row = ["measured levels" in " ".join(fit.notes) for fit in fits].index(True)
    expected = sw.deming(x[row], y[row], ratio=1, weights=(x[row] + y[row]) ** -2)
    assert fits[row].slope == pytest.approx(expected.slope)
