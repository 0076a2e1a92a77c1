"""The structural line, against closed forms, a general optimiser, peers and simulation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import slopewise as sw
from slopewise.estimators.structural import equations as at
from slopewise.estimators.structural.interval_rows import expect_residuals, truncated_normal
from slopewise.estimators.structural.root import find_root
from slopewise.estimators.structural.true_x import components_of

RNG = np.random.default_rng(3)
N = 120
AGE = RNG.uniform(20, 60, N)
TRUE_X = RNG.exponential(2, N) + 0.05 * AGE
X = TRUE_X + RNG.normal(0, 0.5, N)
Y = 1 + 2 * TRUE_X - 0.1 * AGE + RNG.normal(0, 1.5, N)
BRACKETS = sw.Interval(np.where(Y < 2, -np.inf, np.floor(Y)), np.maximum(np.floor(Y) + 1, 2))


def coefficients(fit):
    return np.array(list(fit.coef.values()))


def test_without_stated_errors_it_is_least_squares():
    design = {"controls": AGE, "weights": AGE, "clusters": np.arange(N) % 15}
    for given in ({}, {"intercept": False}, design):
        fit, plain = sw.structural(X, Y, **given), sw.ols(X, Y, **given)
        assert_allclose(coefficients(fit), coefficients(plain), 1e-9)
        assert_allclose(fit.conf_int().slope_se, plain.conf_int().slope_se, 1e-5)
    student = sw.ols(X, Y).conf_int(method="analytic").slope
    assert_allclose(sw.structural(X, Y).conf_int(method="analytic").slope, student, 1e-5)
    assert sw.structural(X, Y).scatter == pytest.approx(sw.ols(X, Y).residuals.std())


def test_constant_errors_are_taken_off_the_moments():
    errors = {"sx": 0.5, "sy": 0.4, "correlation": 0.3, "control_errors": {"age": 3}}
    fit = sw.structural(X, Y, controls={"age": AGE}, **errors)
    true = np.cov([X, AGE, Y], bias=True) - [[0.25, 0, 0.06], [0, 9, 0], [0.06, 0, 0.16]]
    slopes = np.linalg.solve(true[:2, :2], true[:2, 2])
    assert_allclose(coefficients(fit)[1:], slopes, 1e-9)
    assert fit.scatter**2 == pytest.approx(true[2, 2] - slopes @ true[:2, 2])


def test_with_no_room_for_scatter_it_is_deming():
    fit = sw.structural(X, Y, sx=1.2, sy=3)
    assert fit.slope == pytest.approx(sw.deming(X, Y, ratio=6.25).slope)
    assert fit.scatter == fit.conf_int().scatter.lower == 0
    assert "two-sigma" in fit.notes[0]


def test_exact_x_gives_the_likelihood_of_intervals_and_points():
    lower, upper = (np.where(np.arange(N) % 3, end, Y) for end in BRACKETS)
    sy = np.linspace(0, 1.5, N)

    def cost(guess):
        law = stats.norm(guess[0] + guess[1] * X + guess[2] * AGE, np.hypot(guess[3], sy))
        return -np.log(np.where(lower == upper, law.pdf(Y), law.cdf(upper) - law.cdf(lower))).sum()

    close = {"xatol": 1e-7, "fatol": 1e-10}
    best = optimize.minimize(cost, [1, 2, -0.1, 1.5], method="Nelder-Mead", options=close).x
    fit = sw.structural(X, sw.Interval(lower, upper), sy=sy, controls=AGE)
    assert_allclose([*coefficients(fit), fit.scatter], best, 1e-4)
    assert np.isnan(fit.residuals).tolist() == (lower < upper).tolist()


def test_a_huge_end_acts_as_an_open_one():
    closed = sw.structural(X, sw.Interval(np.maximum(BRACKETS.lower, -1e300), BRACKETS.upper))
    assert_allclose(closed.conf_int().slope, sw.structural(X, BRACKETS).conf_int().slope)


def test_narrowing_intervals_approach_their_points():
    errors = {"sx": 0.5, "controls": {"age": AGE}, "control_errors": {"age": "5%"}}
    precise = sw.structural(X, Y, **errors)
    for width in (1e-2, 1e-9):
        narrow = sw.structural(X, sw.Interval(Y - width, Y + width), **errors)
        assert_allclose(coefficients(narrow), coefficients(precise), 1e-4)


@pytest.mark.parametrize(
    "ends", [(-1, 2), (-np.inf, -3), (8, np.inf), (-25, -24), (-np.inf, np.inf)]
)
def test_moments_of_a_truncated_normal(ends):
    mass, *moments = truncated_normal(*map(float, ends))
    assert_allclose(moments, [stats.truncnorm(*ends).moment(k) for k in range(1, 5)], 1e-8, 1e-12)
    assert mass == pytest.approx(max(-np.diff(stats.norm.sf(ends)), np.diff(stats.norm.cdf(ends))))


def test_the_information_is_the_derivative_of_the_equations():
    errors = {"sx": np.linspace(0.2, 0.8, N), "sy": 0.5, "correlation": 0.4}
    data = sw.observe(X, BRACKETS, controls={"age": AGE}, control_errors={"age": 2}, **errors)
    root = find_root(data.sample)
    mixture = components_of(root.regressors, root.variances, np.ones((1, N)))[0]
    assert mixture.shape[1] > 1

    def sums(theta):
        rows, variances, regressors = root.rows[0], root.variances[0], root.regressors[0]
        state, pull, moments = np.empty((5, N)), np.empty((3, N)), np.empty((2, 5, N))
        at.weigh(root.fixed_weights[0], regressors, rows, variances, theta, state, pull, moments)
        expect_residuals(rows, variances, theta[3], state, pull, mixture, moments, np.empty((4, 5)))
        scores, system = np.empty((4, N)), np.empty((4, 9))
        at.linearise(regressors, variances, theta, state, pull, moments, scores, system)
        return scores.sum(axis=1)

    steps = 1e-6 * np.eye(5)[:4]
    falls = np.transpose([sums(root.theta[0] - h) - sums(root.theta[0] + h) for h in steps]) / 2e-6
    exact = root.information[0].copy()
    exact[:, [0, 1, 3]] += root.system[0, :, 6:]
    assert_allclose(exact, falls, 1e-3, 1e-3)


def test_errors_as_large_as_the_spread_leave_the_slope_open():
    fit = sw.structural(X, Y, sx=X.std())
    assert not fit.identified
    assert fit.conf_int().slope == (-np.inf, np.inf)
    assert fit.conf_int().scatter == (0, np.inf)


def test_intervals_that_all_hold_many_lines_give_no_confident_one():
    x = np.arange(20.0)
    fit = sw.structural(x, sw.Interval(x - 3 - x % 2, x + 3 + x % 3))
    assert not fit.identified
    assert fit.conf_int().slope == (-np.inf, np.inf)


def test_a_category_seen_only_as_limits_loses_only_its_own_coefficient():
    hidden = np.arange(N) < 10
    y = sw.Interval(np.where(hidden, -np.inf, Y), np.where(hidden, 0, Y))
    found = sw.structural(X, y, controls={"hidden": hidden}).conf_int()
    assert found.coef["hidden"] == (-np.inf, np.inf)
    assert_allclose(found.slope, sw.structural(X[10:], Y[10:]).conf_int().slope, 0.01)


@pytest.mark.parametrize(
    "case", ["errors grow with x", "upper limits", "no scatter", "wild errors"]
)
def test_intervals_cover_under_a_skewed_x(case):
    rng, shape = np.random.default_rng(8), (400, 150)
    true_x, scatter = rng.exponential(size=shape), 0.0 if case == "no scatter" else 0.5
    sx = {"errors grow with x": 0.25 * true_x, "wild errors": rng.lognormal(-1.5, 1.5, shape)}
    sx = sx.get(case, 0.4)
    x, y = rng.normal(true_x, sx), rng.normal(2 * true_x, np.hypot(scatter, 0.3))
    if case == "upper limits":
        y = sw.Interval(np.where(y < 1, -np.inf, y), np.maximum(y, 1))
    fit = sw.structural(x, y, sx=sx, sy=0.3)
    found = fit.conf_int()
    assert abs(fit.slope.mean() - 2) < 0.25 * fit.slope.std()
    for limits, true in ((found.slope, 2), (found.intercept, 0), (found.scatter, scatter)):
        assert limits.contains(true).mean() > 0.92
    assert np.median(found.slope.width) < 1.3 * 3.92 * fit.slope.std()


def test_matches_survreg_and_svysurvreg(reference_table):
    table = reference_table("gss2016_income")
    data = {"x": table.school, "y": np.log(sw.Interval(table.income_lo, table.income_hi))}
    controls = table[["age", "female", "race"]].assign(squared=table.age**2)
    # Their robust errors have a wrong sign in one derivative; these are from numerical ones.
    for design, slope, se in (
        ({}, 0.188621326, 0.009999365),
        ({"controls": controls}, 0.178706409, 0.009771748),
    ):
        fit = sw.structural(**data, **design)
        assert fit.slope == pytest.approx(slope, abs=1e-9)
        assert fit.conf_int(method="sandwich").slope_se == pytest.approx(se, rel=1e-5)
    clusters = pd.factorize(table.vstrat * 10 + table.vpsu)[0]
    fit = sw.structural(**data, controls=controls, weights=table.wtssall, clusters=clusters)
    assert fit.slope == pytest.approx(0.175288389, abs=1e-9)
    assert fit.conf_int().slope_se == pytest.approx(0.011310905, 0.01)  # theirs has strata too


def test_matches_mecor(reference_table):
    table = reference_table("nhanes_sbp_chol")
    # mecor divides the sum of squares by n − 1 where the likelihood has n.
    sx = np.sqrt(17.20101 * (1 - 1 / len(table)))
    controls = table[["Age", "male", "BMI"]]
    assert sw.structural(table.BPSys1, table.TotChol, sx=sx).slope == pytest.approx(
        0.00718841, 1e-6
    )
    fit = sw.structural(table.BPSys1, table.TotChol, sx=sx, controls=controls)
    assert fit.slope == pytest.approx(0.005927935, 1e-6)
    readings = sw.Replicates(table[["BPSys1", "BPSys2", "BPSys3"]])
    assert readings.sd**2 == pytest.approx(17.20101)
    fit = sw.structural(readings, table.TotChol, controls=controls)
    assert_allclose([fit.slope, *fit.conf_int().slope], [0.006046, 0.003933, 0.008159], atol=2e-4)


def test_agrees_with_linmix_ltsfit_and_isoplotr(reference_table):
    table = reference_table("m_sigma").query("UPPERLIMIT == 0")
    errors = {"sx": table.DSIG, "sy": table.DMBH}
    fit = sw.structural(table.SIG, table.MBH, **errors)
    assert fit.slope == pytest.approx(4.92, abs=0.03)
    assert fit.conf_int().slope.contains(5.14)
    assert fit.conf_int().scatter.contains([0.453, 0.498]).all()
    second = {"controls": table[["LK"]], "control_errors": {"LK": table.DLK}}
    fit = sw.structural(table.SIG, table.MBH, **errors, **second)
    assert fit.n == 181
    assert_allclose([fit.slope, fit.coef["LK"], fit.scatter], [4.65, 0.13, 0.474], 0.015)

    x, sx, y, sy, correlation = reference_table("isochron_pb_pb").to_numpy().T
    fit = sw.structural(x, y, sx=sx, sy=sy, correlation=correlation)
    assert fit.slope == pytest.approx(0.6261790, abs=2e-6)
    assert fit.scatter == pytest.approx(0.41369, abs=1e-5)


def normal_likelihood_slope(x, y, sx, sy):
    """By EM, for a true x that is normal and independent of the sizes of the errors."""

    def mean(values, weights=None):
        return np.average(values, -1, weights, keepdims=True)

    centre, spread, level, slope, scatter = mean(x), x.var(), mean(y), 0, y.var()
    for _ in range(100):
        precision = 1 / (scatter + sy**2) + 0 * x
        doubt = 1 / (1 / spread + sx**-2 + slope**2 * precision)
        true = doubt * (centre / spread + x / sx**2 + slope * (y - level) * precision)
        centre, spread = mean(true), mean((true - mean(true)) ** 2 + doubt)
        apart = true - mean(true, precision)
        slope = mean(apart * y, precision) / mean(apart**2 + doubt, precision)
        level = mean(y - slope * true, precision)
        scatter = mean((y - level - slope * true) ** 2 + slope**2 * doubt - sy**2, precision**2)
    return slope[..., 0]


def test_the_normal_likelihood_is_steeper_on_m_sigma_because_it_is_biased_there(reference_table):
    table = reference_table("m_sigma").query("UPPERLIMIT == 0")
    true_x, y, sx, sy = table[["SIG", "MBH", "DSIG", "DMBH"]].to_numpy().T
    assert normal_likelihood_slope(true_x, y, sx, sy) == pytest.approx(5.233, abs=0.001)
    rng, shape = np.random.default_rng(0), (300, len(table))
    x, y = rng.normal(true_x, sx, shape), rng.normal(5 * true_x, np.hypot(sy, 0.48), shape)
    theirs, ours = normal_likelihood_slope(x, y, sx, sy), sw.structural(x, y, sx=sx, sy=sy).slope
    assert theirs.mean() - 5 > 1.5 * theirs.std()
    assert abs(ours.mean() - 5) < 0.15 * ours.std()


def test_unequal_stated_errors_cost_little_width():
    rng, size = np.random.default_rng(7), (1000, 40)
    true, (sx, sy) = rng.normal(5, 2, size), rng.uniform(0.1, 1, (2, *size))
    fit = sw.structural(rng.normal(true, sx), rng.normal(true, sy), sx=sx, sy=sy)
    default, classical = fit.conf_int().slope, fit.conf_int(method="analytic").slope
    assert default.contains(1).mean() >= 0.93
    assert np.median(default.upper - default.lower) < 1.15 * np.median(
        classical.upper - classical.lower
    )


@pytest.mark.parametrize("method", [sw.structural, sw.york])
def test_the_band_holds_when_errors_are_the_roots_of_the_counts(method):
    rng = np.random.default_rng(8)
    x, hours = rng.uniform(0, 20, (300, 200)), rng.uniform(1, 2, (300, 200))
    counts = rng.poisson(hours * (12 + x))
    fit = method(x, counts / hours, sx=0, sy=np.sqrt(np.maximum(counts, 1)) / hours)
    assert fit.band(10.0).contains(22).mean() >= 0.93
    assert "follow the measured values" in " ".join(fit.conf_int().notes)
