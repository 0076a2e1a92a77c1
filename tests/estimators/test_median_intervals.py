"""Intervals of the paired and median-slope estimators: coverage, and the peers' values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.estimators.median_slopes.concordance import Concordance
from slopewise.estimators.pairs.locations import LOCATIONS
from slopewise.papers.coverage_designs import INTERCEPT, SLOPE, generate

RANKED = ["theil_sen", "repeated_median", "passing_bablok", *LOCATIONS]
DATA_SETS = ["stars_cyg", "telef", "creatinine", "arsenate", "mod2ex3", "pearson_york", "norris"]
# mcr's intercept and slope, then the ends of their intervals, for the data in whole units of their
# last digit. There it recognises every slope of −1; on the decimals it misses some.
MCR_IN_WHOLE_UNITS = {
    "creatinine": (100, [-11.7032967033, 1.08791208791, -20.0037593985, -2, 1, 1.17293233083]),
    "norris": (
        10,
        [-3.1095890411, 1.00228310502, -6.240497076, -0.5912938331, 1.00120918984, 1.00310672515],
    ),
}


@pytest.mark.parametrize("name", RANKED)
@pytest.mark.parametrize("design", ["centred", "skewed", "five levels"])
@pytest.mark.parametrize(("n", "least"), [(20, 0.90), (100, 0.93)])
def test_default_intervals_cover(name, design, n, least):
    rng = np.random.default_rng(0)
    shape = (1000, n)
    x = {
        "centred": rng.normal(size=shape),
        "skewed": rng.exponential(size=shape),
        "five levels": np.arange(n) % 5,
    }[design]
    y = 2 + x + rng.normal(0, 0.3, shape)
    fit = getattr(sw, name)(x + rng.normal(0, 0.3, shape) * (name == "passing_bablok"), y)
    at = np.array([0, 1, 2, 6])
    covered = [fit.conf_int().slope.contains(1).mean(), *fit.band(at).contains(2 + at).mean(axis=0)]
    assert least <= min(covered) <= max(covered) < 0.999  # the exact test on 8 pairs covers 0.992


@pytest.mark.parametrize("method", [sw.theil_sen, sw.paired_median])
def test_an_interval_that_ties_have_closed_says_so(method):
    limits = method(range(40), [0] * 38 + [np.e, np.pi]).conf_int()
    assert limits.slope == (0, 0)
    assert "rounding" in limits.notes[0]


def least_covered(fit, at, intercept=INTERCEPT, slope=SLOPE):
    band = fit.band(at).contains(intercept + slope * at).mean(axis=0)
    return min(fit.conf_int().slope.contains(slope).mean(), *band)


@pytest.mark.parametrize("name", RANKED)
@pytest.mark.parametrize("design", ["constant CV", "rounded", "coarsely rounded", "y raised"])
def test_default_intervals_cover_on_ordinary_data(name, design):
    if (name, design) == ("paired_mean", "y raised"):
        pytest.skip("a mean does not claim to resist outliers")
    errors = "both" if name == "passing_bablok" else "y"
    data = generate(np.random.default_rng(0), (400, 200), design, errors)
    # The standard is 93%, and 400 samples have a standard error of about one point.
    at = np.quantile(data["x"], [0.1, 0.5, 0.9])
    assert least_covered(getattr(sw, name)(data["x"], data["y"]), at) >= 0.91


@pytest.mark.parametrize(("name", "count"), [*((n, 30) for n in RANKED), ("repeated_median", 8)])
def test_default_intervals_cover_with_unequal_clusters(name, count):
    rng = np.random.default_rng(1)
    clusters = np.repeat(np.arange(count), np.geomspace(2, 25, count).astype(int))
    true_x, *errors = rng.normal(size=(3, 600, count))[..., clusters]
    x = true_x + rng.normal(size=true_x.shape)
    errors = 0.3 * (errors + rng.normal(size=(2, *x.shape)))
    fit = getattr(sw, name)(
        x + errors[0] * (name == "passing_bablok"), x + errors[1], clusters=clusters
    )
    assert fit.conf_int().method == "robust"
    assert least_covered(fit, np.array([-2.0, 0, 2]), 0, 1) >= 0.92


@pytest.mark.parametrize("method", [sw.theil_sen, sw.repeated_median])
def test_three_clusters_are_too_few_for_ranks(method):
    fit = method(range(6), [2, 4.1, 5.9, 8.2, 9.9, 12.3], clusters=[1, 1, 2, 2, 3, 3])
    assert fit.conf_int().slope == (-np.inf, np.inf)


def test_concordance_scores_equal_their_definition():
    a, b, weights = np.random.default_rng(4).integers(0, 6, (3, 5, 40)).astype(float)
    signs = np.sign(a[..., None] - a[:, None]) * np.sign(b[..., None] - b[:, None])
    assert_allclose(Concordance(a, b).scores(weights), np.vecdot(signs, weights[:, None]))


@pytest.mark.parametrize("rule", ["robust", "analytic"])
def test_three_tied_points_give_an_unbounded_interval(rule):
    fit = sw.theil_sen([1, 2, 3], [0.5, 0.5, 0.5])
    limits = fit.conf_int(method=rule)
    assert (fit.slope, limits.slope, len(limits.notes)) == (0, (-np.inf, np.inf), 1)


@pytest.mark.parametrize("method", [sw.theil_sen, sw.passing_bablok])
def test_the_line_through_the_origin_has_the_median_ratio(method):
    fit = method([0, 1, 2, 4, 8, 16], [5, 1.3, 2.1, 4.6, 8.5, 17.9], intercept=False)
    assert (fit.slope, fit.intercept) == (1.11875, 0)
    x, errors = np.random.default_rng(5).normal(size=(2, 1000, 40))
    limits = method(x, 2 * x + x * errors, intercept=False).conf_int()
    assert 0.93 < limits.slope.contains(2).mean() < 0.99


@pytest.mark.parametrize("rule", ["robust", "analytic", "classical", "bootstrap"])
def test_decimals_and_whole_numbers_get_the_same_verdict(rule):
    rng = np.random.default_rng(6)
    true_x = rng.uniform(30, 60, (40, 60))
    x, y = np.round(true_x + rng.normal(0, 0.7, (2, 40, 60)))
    whole, decimal = (
        sw.passing_bablok(x / unit, y / unit).conf_int(method=rule, resamples=39)
        for unit in (1, 10)
    )
    assert (decimal.slope.contains(1) >= whole.slope.contains(1)).all()
    assert (decimal.intercept.contains(0) >= whole.intercept.contains(0)).all()


def test_passing_bablok_is_consistent_when_the_error_ratio_equals_the_slope():
    true_x, *errors = np.random.default_rng(3).normal(size=(3, 100_000))
    x = true_x + 0.4 * errors[0]
    assert sw.passing_bablok(x, 4 * true_x + 0.8 * errors[1]).slope == pytest.approx(4, abs=0.03)
    assert sw.passing_bablok(x, 4 * true_x + 1.6 * errors[1]).slope > 4.2


def test_the_classical_passing_bablok_intercept_fails_about_zero():
    true_x, *errors = np.random.default_rng(1).normal(size=(3, 300, 100))
    fit = sw.passing_bablok(true_x + 0.3 * errors[0], true_x + 0.3 * errors[1])
    assert fit.conf_int(method="classical").intercept.contains(0).mean() < 0.5


@pytest.mark.parametrize("name", DATA_SETS)
def test_theil_sen_and_repeated_median_match_scipy(name, reference, reference_xy):
    fit, peer = sw.theil_sen(*reference_xy(name)), reference[name]["theil_sen"]
    assert_allclose(
        [fit.slope, fit.intercept, *fit.conf_int(method="analytic").slope],
        [peer["slope"], peer["intercept_joint"], *peer["slope_ci"]],
        rtol=1e-12,
    )
    fit, peer = sw.repeated_median(*reference_xy(name)), reference[name]["siegel"]
    assert_allclose([fit.slope, fit.intercept], [peer["slope"], peer["intercept"]], rtol=1e-12)


@pytest.mark.parametrize("name", DATA_SETS)
def test_passing_bablok_matches_mcr(name, reference, reference_xy):
    fit, peer = sw.passing_bablok(*reference_xy(name)), reference[name]["passing_bablok"]
    limits = fit.conf_int(method="classical")
    found = np.array([fit.intercept, fit.slope, *limits.intercept, *limits.slope])
    if name in MCR_IN_WHOLE_UNITS:
        unit, expected = MCR_IN_WHOLE_UNITS[name]
        assert_allclose(found * [unit, 1, unit, unit, 1, 1], expected, rtol=1e-8)
        assert_allclose(fit.slope, peer["slope"], rtol=1e-3)
    else:
        expected = [peer["intercept"], peer["slope"], *peer["intercept_ci"], *peer["slope_ci"]]
        assert_allclose(found, expected, rtol=1e-4)
    assert fit.conf_int(method="analytic").slope == limits.slope


@pytest.mark.parametrize("name", ["paired_wwthl", "paired_hodges_lehmann", "mallows"])
def test_intervals_allow_for_which_x_were_drawn_along_a_curve(name):
    def fit(shape):
        rng = np.random.default_rng(0)
        true_x = 2 * rng.weibull(0.7, shape)
        return getattr(sw, name)(*(true_x + rng.normal(0, 0.5, (2, *shape))))

    limit = fit((4, 50_000)).slope.mean()
    lower, upper = fit((2000, 200)).conf_int().slope
    assert np.mean((lower < limit) & (limit < upper)) > 0.93
