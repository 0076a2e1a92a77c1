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
    assert (
        np.median(log_bayes_factors(z, z, np.ones_like(z), np.ones((9, 1)), np.zeros((9, 1)))) < 0
    )


def spoiled(fault, size):
    """Skewed x with errors in y alone, which is where each fault most resembles another ratio."""
    rng = np.random.default_rng(3)
    x, errors = (rng.gamma(2, size=size) - 2) / np.sqrt(2), rng.normal(0, 0.5, size)
    raised = 4 * (np.arange(size[1]) % 10 == 0)
    return {
        "y raised": (x, x + errors + raised),
        "x raised": (x + raised, x + errors),
        "uneven": (x, x + errors * np.exp(0.3 * x)),
        "curved": (x, x + errors + 0.06 * (x * x - np.sqrt(2) * x - 1)),
        "rounded": (x, np.round(x + errors)),
    }[fault]


@pytest.mark.parametrize("fault", ["y raised", "x raised", "uneven", "curved", "rounded"])
def test_is_right_or_says_that_it_cannot_tell(fault):
    fit = sw.adaptive_deming(*spoiled(fault, (300, 150)))
    assert np.mean(fit.identified & ~fit.conf_int().slope.contains(1)) <= 0.07


@pytest.mark.parametrize("fault", ["y raised", "x raised"])
def test_resists_outliers_in_either_variable(fault):
    x, y = spoiled(fault, (1, 2000))
    fit = sw.adaptive_deming(x[0], y[0])
    assert 190 <= fit.n_outliers <= 202
    assert (fit.intercept, fit.slope) == pytest.approx((0, 1), abs=0.06)
    assert "n_outliers" in fit.notes[-1]


def test_the_telephone_calls_recorded_in_minutes_are_left_out(reference_xy):
    fit = sw.adaptive_deming(*reference_xy("telef"))
    assert fit.n_outliers == 6
    assert fit.conf_int().slope.contains(sw.mm(*reference_xy("telef")).slope)
    assert fit.slope < 0.2


def test_neither_distant_points_on_the_line_nor_rounded_ones_are_outliers():
    rng = np.random.default_rng(4)
    true_x = rng.lognormal(size=(200, 100))
    x, y = true_x + rng.normal(0, 1, true_x.shape), true_x + rng.normal(0, 0.3, true_x.shape)
    assert np.mean(sw.adaptive_deming(x, y).n_outliers > 0) < 0.05
    whole = np.round(true_x + rng.normal(0, 0.3, (2, *true_x.shape)))
    assert np.mean(sw.adaptive_deming(*whole).n_outliers > 0) < 0.05


UNKNOWN_RATIO = [sw.adaptive_deming, sw.moment_deming, sw.moment_oblique]


@pytest.mark.parametrize("method", UNKNOWN_RATIO)
def test_a_sample_with_outliers_does_not_change_its_neighbours(method):
    x, y = draw("uniform", (2, 300), 0.3, 0.3)
    y[1, :20] += 5
    together = method(x, y)
    for row in range(2):
        alone = method(x[row], y[row])
        assert alone.identified == together.identified[row]
        assert_allclose(alone.band(1.0), np.array(together.band(1.0))[:, row], 1e-6)


@pytest.mark.parametrize("method", UNKNOWN_RATIO)
def test_intervals_cover_with_controls_weights_and_clusters(method):
    rng = np.random.default_rng(5)
    clusters = np.repeat(np.arange(30), np.geomspace(3, 30, 30).astype(int))
    size = (300, len(clusters))
    age, weights = rng.normal(size=size), rng.uniform(1, 4, size)
    true_x = rng.uniform(0, 3.5, size) + 0.5 * age
    shared = rng.normal(0, 0.2, (300, 30))[:, clusters]
    x, y = true_x + rng.normal(0, 0.4, size), true_x + 2 * age + shared + rng.normal(0, 0.2, size)
    fit = method(x, y, controls=age[..., None], weights=weights, clusters=clusters)
    limits = fit.conf_int()
    assert limits.method == "robust" and fit.identified.mean() > 0.6
    for interval, truth in zip(limits.coef.values(), (0, 1, 2), strict=True):
        assert interval.contains(truth).mean() >= 0.92


@pytest.mark.parametrize("method", UNKNOWN_RATIO)
def test_whole_weights_estimate_as_repeated_rows_do(method):
    x, y = draw("uniform", 20_000, 0.4, 0.2)
    counts = 1 + np.arange(20_000) % 3
    repeated = method(np.repeat(x, counts), np.repeat(y, counts))
    assert method(x, y, weights=counts).slope == pytest.approx(repeated.slope, rel=1e-3)


@pytest.mark.parametrize("method", [sw.adaptive_deming, sw.moment_deming])
@pytest.mark.parametrize("fault", ["skewed", "shifted"])
def test_the_band_holds_whether_a_long_tail_is_the_errors_own_or_not(method, fault):
    rng, size = np.random.default_rng(6), (300, 150)
    errors = {
        "skewed": rng.exponential(size=size) - 1,
        "shifted": rng.normal(size=size) - 4 * (rng.random(size) < 0.1),
    }[fault]
    x = rng.uniform(0, 20, size)
    assert method(x, 1 + x + errors).band(10.0).contains(11).mean() >= 0.93


def test_gross_outliers_do_not_widen_the_band():
    x, y = draw("uniform", (50, 200), 0.2, 0.2)
    clean = sw.adaptive_deming(x, y).band(2.0)
    dirty = sw.adaptive_deming(x, y + 6 * (np.arange(200) % 10 == 0)).band(2.0)
    assert np.median((dirty.upper - dirty.lower) / (clean.upper - clean.lower)) < 1.15


def test_a_fan_is_seen_though_one_ratio_hides_it(reference_table):
    leaves = reference_table("leaflife")
    fit = sw.adaptive_deming(leaves["lma"], leaves["longev"])
    assert not fit.identified and "scatter changes" in fit.notes[0]


def test_a_large_batch_may_have_outliers_in_some_slices_only():
    x, y = draw("uniform", (3, 200_000), 0.3, 0.3)
    y[0, :10] += 50
    assert_allclose(sw.adaptive_deming(x, y).slope, 1, 0.02)
