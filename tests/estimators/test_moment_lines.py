"""The lines through the means, against printed values, peers and brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import slopewise as sw
from slopewise.estimators.measurement_error.oblique_geometry import oblique_quartic, oblique_sse

DATA_SETS = ["stars_cyg", "telef", "creatinine", "arsenate", "mod2ex3", "pearson_york", "norris"]
# The correlation of stars_cyg is not significant, so our intervals are wider than the peers' there.
CORRELATED = DATA_SETS[1:]
EXAMPLE = {"lam": 0.7, "s_xx": 31690, "s_yy": 63610, "s_xy": 40611}


def noisy_line(seed, size=60, slope=1.3):
    rng = np.random.default_rng(seed)
    true_x = rng.uniform(0, 20, size)
    return true_x + rng.normal(0, 2, size), 4 + slope * true_x + rng.normal(0, 2, size)


def with_moments(s_xx, s_yy, s_xy):
    square = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    return np.linalg.cholesky([[s_xx, s_xy], [s_xy, s_yy]]) @ square


@pytest.mark.parametrize("name", DATA_SETS)
@pytest.mark.parametrize(
    ("key", "fit"),
    [
        ("ols_yx", sw.ols),
        ("ols_xy", sw.ols_inverse),
        ("sma", sw.geometric_mean),
        ("ma", sw.orthogonal),
        ("deming_ratio4", lambda x, y: sw.deming(x, y, ratio=4)),
    ],
)
def test_coefficients_and_standard_errors_match_the_peers(reference, reference_xy, name, key, fit):
    ours, theirs = fit(*reference_xy(name)), reference[name][key]
    assert ours.n == reference[name]["n"]
    assert_allclose([ours.slope, ours.intercept], [theirs["slope"], theirs["intercept"]], 1e-10)
    if "slope_se" in theirs:
        found = ours.conf_int(method="analytic" if key == "ols_yx" else "jackknife")
        assert_allclose(
            [found.slope_se, found.intercept_se], [theirs["slope_se"], theirs["intercept_se"]], 1e-9
        )


@pytest.mark.parametrize("name", CORRELATED)
def test_intervals_match_the_peers(reference, reference_xy, name):
    x, y = reference_xy(name)
    jackknife, theirs = sw.deming(x, y, ratio=4).conf_int(method="jackknife"), reference[name]
    assert_allclose(jackknife.slope, theirs["deming_ratio4"]["slope_ci"], 1e-9)
    assert_allclose(jackknife.intercept, theirs["deming_ratio4"]["intercept_ci"], 1e-9)
    assert_allclose(
        sw.geometric_mean(x, y).conf_int(method="analytic").slope, theirs["sma"]["slope_ci"], 1e-10
    )
    # lmodel2's half-angle φ' is the small-angle form of the exact one: sin φ' = ½ sin 2φ.
    ours = np.ptp(np.arctan(sw.orthogonal(x, y).conf_int(method="analytic").slope))
    assert_allclose(np.sin(ours) / 2, np.sin(np.ptp(np.arctan(theirs["ma"]["slope_ci"])) / 2), 1e-9)


def test_intervals_open_where_the_peers_trust_a_weak_correlation(reference, reference_xy):
    x, y = reference_xy("stars_cyg")
    for fit in (sw.orthogonal(x, y), sw.deming(x, y, ratio=4), sw.ols_inverse(x, y)):
        assert not fit.identified
        assert fit.conf_int().slope == (-np.inf, np.inf)
    steepest = reference["stars_cyg"]["sma"]["slope_ci"][0]
    assert_allclose(
        sw.geometric_mean(x, y).conf_int(method="analytic").slope, [steepest, -steepest], 1e-10
    )


def test_ols_matches_the_certified_values(reference, reference_xy):
    fit, certified = sw.ols(*reference_xy("norris")), reference["norris"]["nist_certified"]
    found = fit.conf_int(method="analytic")
    assert_allclose(
        [fit.intercept, fit.slope, found.intercept_se, found.slope_se],
        [certified[key] for key in ("intercept", "slope", "intercept_se", "slope_se")],
        1e-11,
    )


def test_the_papers_example_has_the_roots_of_its_printed_polynomial():
    lam, s_xx, s_yy, s_xy = EXAMPLE.values()
    r, c = s_xy / np.sqrt(s_xx * s_yy), s_xx / s_yy
    printed = [
        lam**2 * c**1.5,
        -(lam**2) * r * c,
        0,
        (1 - lam) ** 2 * r,
        -((1 - lam) ** 2) / c**0.5,
    ]
    grid = np.linspace(-2, 2, 9)
    assert_allclose(oblique_quartic(grid, **EXAMPLE), np.polyval(printed, grid))
    slope = sw.oblique(*with_moments(s_xx, s_yy, s_xy), lam=lam).slope
    assert slope == pytest.approx(1.329211, abs=1e-6)
    least = optimize.minimize_scalar(lambda b: oblique_sse(b, **EXAMPLE), bounds=(0.5, 3))
    assert slope == pytest.approx(least.x, abs=1e-4)


@pytest.mark.parametrize("ratio", [1e-12, 0.1, 1, 7, 1e12])
@pytest.mark.parametrize("slope", [-0.4, 1.3])
def test_deming_is_the_major_axis_of_rescaled_data(ratio, slope):
    x, y = noisy_line(1, slope=slope)
    axis = np.linalg.svd(np.array([x - x.mean(), (y - y.mean()) / np.sqrt(ratio)]))[0][:, 0]
    assert_allclose(sw.deming(x, y, ratio=ratio).slope, np.sqrt(ratio) * axis[1] / axis[0], 1e-8)


def test_the_families_meet_at_their_ends():
    x, y = noisy_line(2)
    for named, ratio, lam in [
        (sw.ols, np.inf, 1),
        (sw.ols_inverse, 0, 0),
        (sw.geometric_mean, y.var() / x.var(), 0.5),
    ]:
        assert_allclose(sw.deming(x, y, ratio=ratio).slope, named(x, y).slope, 1e-13)
        assert_allclose(sw.oblique(x, y, lam=lam).slope, named(x, y).slope, 1e-13)


def test_psi_and_the_printed_angles():
    assert_allclose(sw.psi([0, 2, np.inf], 0.5), [0, 0.5, 1])
    assert_allclose(sw.psi_inverse([0, 0.5, 1], 0.5), [0, 2, np.inf])
    # Table 2: ver, gm and hor at their printed mean slopes.
    angles = sw.oblique_angle([1 - 0.21189, 1 - 0.09947, 1.02957], np.array([1, 0.5, 0]))
    assert_allclose(angles, [51.76, 95.99, 134.17], atol=0.01)


def test_fourth_moment_variances_solve_equations_6_and_7():
    x, y = noisy_line(3, 2000)
    fit = sw.moment_deming(x, y)
    u, v = x - x.mean(), y - y.mean()
    s_xy, true_xx = np.mean(u * v), u.var() - fit.var_x_error
    assert fit.identified
    assert not fit.clamped
    assert_allclose(true_xx * (v.var() - fit.var_y_error), s_xy**2)
    assert_allclose(
        (np.mean(u**3 * v) - 3 * s_xy * fit.var_x_error) * s_xy**2,
        true_xx**2 * (np.mean(u * v**3) - 3 * s_xy * fit.var_y_error),
    )
    assert_allclose(sw.deming(x, y, ratio=fit.ratio).slope, fit.slope)
    assert_allclose(sw.oblique(x, y, lam=fit.lam).slope, fit.slope)
    lam = sw.psi(fit.ratio, u.var() / v.var())
    assert_allclose(sw.moment_oblique(x, y).slope, sw.oblique(x, y, lam=lam).slope)


def test_a_clamped_slope_is_a_least_squares_slope_with_one_variance_zero():
    x, y = noisy_line(4, (300, 15))
    fit = sw.moment_deming(x, y)
    at_ols = np.isclose(fit.slope, sw.ols(x, y).slope, rtol=1e-12, atol=0)
    at_inverse = np.isclose(fit.slope, sw.ols_inverse(x, y).slope, rtol=1e-12, atol=0)
    assert at_ols.any()
    assert at_inverse.any()
    assert np.array_equal(fit.clamped, at_ols | at_inverse)
    assert np.all(fit.var_x_error[at_ols] == 0)
    assert np.all(fit.var_y_error[at_inverse] == 0)
    assert_allclose(fit.lam[fit.clamped], at_ols[fit.clamped])


def test_fourth_moments_identify_the_slope_when_scipys_kurtosis_test_rejects():
    x, y = noisy_line(5, (200, 60))
    along = stats.zscore(x, axis=1) + stats.zscore(y, axis=1)
    rejects = stats.kurtosistest(along, axis=1).pvalue < 0.01
    assert 0 < rejects.mean() < 1
    identified = sw.moment_deming(x, y).identified
    assert not identified[~rejects].any()
    assert identified[rejects].mean() > 0.85  # the checks of the errors reject a few


@pytest.mark.parametrize("dominant", [1, 1e9])
@pytest.mark.parametrize(
    ("fit", "options"), [(sw.deming, {"ratio": 2}), (sw.oblique, {"lam": 0.3})]
)
def test_the_jackknife_equals_refitting_without_each_point(fit, options, dominant):
    x, y = noisy_line(6, 25)
    x[0], y[0] = dominant * x[0], dominant * y[0]
    others = ~np.eye(25, dtype=bool)
    refits = fit(*(np.tile(z, (25, 1))[others].reshape(25, 24) for z in (x, y)), **options)
    found = fit(x, y, **options).conf_int(method="jackknife")
    expected = np.sqrt(24) * np.std([refits.slope, refits.intercept], axis=1)
    assert_allclose([found.slope_se, found.intercept_se], expected, 1e-5)


def test_creasys_ends_are_where_the_correlation_test_just_rejects():
    x, y = noisy_line(7, 20)
    for end in sw.deming(x, y, ratio=3).conf_int(0.9, method="analytic").slope:
        assert stats.pearsonr(y - end * x, 3 * x + end * y).pvalue == pytest.approx(0.1)


def test_the_ols_band_is_the_textbook_one():
    x, y = noisy_line(8)
    at, line = np.array([-5.0, 10, 40]), stats.linregress(x, y)
    margin = stats.t.ppf(0.975, 58) * line.stderr * np.sqrt(x.var() + (at - x.mean()) ** 2)
    centre = line.intercept + line.slope * at
    assert_allclose(sw.ols(x, y).band(at, method="analytic"), [centre - margin, centre + margin])


@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_deming_on_uncorrelated_data_says_so_and_has_no_bounds(method):
    x, y = np.random.default_rng(9).normal(size=(2, 200))
    fit = sw.deming(x, y, ratio=1)
    assert not fit.identified
    assert "do not identify" in fit.notes[0]
    assert fit.conf_int(method=method).slope == (-np.inf, np.inf)


@pytest.mark.parametrize("fit", [sw.moment_deming, sw.moment_oblique, sw.adaptive_deming])
@pytest.mark.parametrize("sign", [1, -1])
def test_normal_x_opens_the_interval_to_both_least_squares_intervals(fit, sign):
    true_x, dx, dy = np.random.default_rng(10).normal(size=(3, 500))
    x, y = 3 * true_x + dx, sign * (3 * true_x + dy)
    found = fit(x, y)
    assert not found.identified
    assert "normal" in found.notes[0]
    ends = np.array(
        [line(x, y).conf_int(method="analytic").slope for line in (sw.ols, sw.ols_inverse)]
    )
    lower, upper = found.conf_int().slope
    assert lower <= ends.min() + 1e-12
    assert upper >= ends.max() - 1e-12


@pytest.mark.parametrize(
    "call",
    [
        lambda x, y: sw.deming(x, y, ratio=-1),
        lambda x, y: sw.deming(x, y, ratio=np.nan),
        lambda x, y: sw.deming(x, y, ratio="4"),
        lambda x, y: sw.oblique(x, y, lam=1.5),
    ],
)
def test_a_bad_option_is_refused(call):
    with pytest.raises(ValueError, match="must be a number from"):
        call(*noisy_line(11))


def test_moment_obliques_interval_covers_despite_its_large_sample_bias():
    rng = np.random.default_rng(12)
    true_x = rng.uniform(0, 20, 100_000)
    fit = sw.moment_oblique(true_x + rng.normal(0, 3, 100_000), true_x + rng.normal(0, 1, 100_000))
    assert fit.slope > 1.01
    assert fit.conf_int(0.99, resamples=199).slope.contains([1, fit.slope]).all()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("fit", "sd_x", "target"),
    [(sw.ols_inverse, 0, 1.25), (sw.ols, 1, 0.8), (sw.geometric_mean, 0, 1.25**0.5)],
)
def test_heavy_tails_in_a_variable_taken_as_exact_do_not_hide_the_limit(fit, sd_x, target, sign):
    rng = np.random.default_rng(0)
    true_x, (in_x, in_y) = rng.normal(5, 2, (1500, 200)), rng.standard_t(3, (2, 1500, 200)) / 3**0.5
    found = fit(true_x + sd_x * in_x, sign * (true_x + in_y))
    lower, upper = found.band([2, 8])
    heights = sign * (5 + target * np.array([-3, 3]))
    assert np.mean((lower < heights) & (heights < upper), axis=0).min() > 0.93
    lower, upper = found.conf_int().slope
    assert np.mean((lower < sign * target) & (sign * target < upper)) > 0.93


def test_unseen_errors_leave_the_test_of_a_zero_slope_alone():
    rng = np.random.default_rng(0)
    x, y = rng.standard_t(3, (2, 400, 50)) + 0.8 * rng.normal(size=(400, 50))
    fit = sw.ols(x, y)
    lower, upper = fit.conf_int().slope
    lower, upper, slope = (each[fit.slope > 0] for each in (lower, upper, fit.slope))
    mirrored = 2 * slope - upper
    assert np.array_equal(lower > 0, mirrored > 0)
    assert np.mean(lower < mirrored - 1e-3) > 0.05
