"""Confidence intervals and regions. The shipped study measures coverage more closely."""

import numpy as np
import pytest
from scipy import optimize, stats

import slopewise as sw
from slopewise.intervals.convex.noise import pushes


def centred(rng, shape, half_width):
    """y = x + error, seen as ± half_width. The population's bounds are known in closed form."""
    x = rng.normal(size=shape)
    y = x + rng.normal(size=shape)
    return x, sw.Interval(y - half_width, y + half_width)


def jackknife_error(x, y):
    slopes = [np.polyfit(np.delete(x, i), np.delete(y, i), 1)[0] for i in range(len(x))]
    return np.linalg.norm(np.subtract(slopes, np.polyfit(x, y, 1)[0]))


def bell_mccaffrey_freedom(x):
    design = np.column_stack([x**0, x])
    residuals = np.eye(len(x)) - design @ np.linalg.pinv(design)
    terms = residuals * np.linalg.pinv(design)[1] / np.diag(residuals)
    shares = np.linalg.eigvalsh(terms.T @ terms)
    return shares.sum() ** 2 / (shares @ shares)


@pytest.mark.parametrize("half_width", [0, 0.03, 2])
def test_ols_limits_solve_the_imbens_manski_equation(half_width):
    x, y = centred(np.random.default_rng(0), 40, half_width)
    bounds = sw.bounds(x, y)
    errors = [
        jackknife_error(x, bounds.witnesses[name].y) for name in ("slope_lower", "slope_upper")
    ]
    ratio = bounds.slope.width / max(errors)
    t = stats.t(bell_mccaffrey_freedom(x))
    c = optimize.brentq(lambda c: t.cdf(c + ratio) - t.cdf(-c) - 0.9, 0, 9)
    expected = bounds.slope.lower - c * errors[0], bounds.slope.upper + c * errors[1]
    assert bounds.conf_int(0.9).slope == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("half_width", [0, 0.1, 2])
def test_ols_covers_the_ends_of_the_identified_set(half_width):
    limits = sw.bounds(*centred(np.random.default_rng(1), (3000, 200), half_width)).conf_int()
    for end in 1 + half_width * np.sqrt(2 / np.pi) * np.array([-1, 1]):
        assert 0.93 <= limits.slope.contains(end).mean() <= 0.97


@pytest.mark.parametrize("method", ["theil_sen", "paired_mean", "paired_hodges_lehmann"])
def test_bootstrap_limits_are_seeded_nested_and_of_the_right_size(method):
    x, y = centred(np.random.default_rng(2), 200, 0.2)
    bounds = sw.bounds(x, y, method)
    wide, narrow = (bounds.conf_int(level, resamples=199).slope for level in (0.95, 0.8))
    assert (
        wide.lower
        < narrow.lower
        < bounds.slope.lower
        < bounds.slope.upper
        < narrow.upper
        < wide.upper
    )
    assert (
        wide == bounds.conf_int(resamples=199).slope != bounds.conf_int(resamples=199, seed=1).slope
    )
    assert 0.15 < wide.width - bounds.slope.width < 0.45  # least squares: 2 × 1.645 / √200 = 0.23


@pytest.mark.parametrize("half_width", [0, 1])
def test_the_confidence_region_covers_the_population_region(half_width):
    rng = np.random.default_rng(3)
    angles = np.linspace(0.01, 2 * np.pi, 90)
    u, v = np.cos(angles), np.sin(angles)
    quantiles = stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)[:, None]
    truth = v + half_width * np.abs(u + v * quantiles).mean(axis=0)
    regions = (sw.region(*centred(rng, 200, half_width), directions=36) for _ in range(300))
    covered = [
        (each.confidence_region(resamples=399).support(np.column_stack([u, v])) >= truth).all()
        for each in regions
    ]
    assert 0.915 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize(("method", "x_width"), [("paired_weighted_median", 0), ("ols", 0.3)])
def test_other_confidence_regions_cover_the_region_of_a_large_sample(method, x_width):
    rng = np.random.default_rng(7)

    def region(n):
        x, y = centred(rng, n, 0.5)
        return sw.region(sw.Interval(x, x + x_width), y, method, directions=16)

    corners = region(40_000).vertices.T
    grown = (region(200).confidence_region(resamples=99) for _ in range(100))
    assert np.mean([each.contains(*corners).all() for each in grown]) >= 0.9


@pytest.mark.parametrize("method", ["ols", "theil_sen", "paired_median"])
def test_a_confidence_region_grows_with_its_level(method):
    x, y = centred(np.random.default_rng(4), 80, 0.5)
    region = sw.region(sw.Interval(x, x + 0.02), y, method, directions=24)
    inner, outer = (region.confidence_region(level, resamples=99) for level in (0.5, 0.95))
    assert (outer.kind, outer.level) == ("confidence", 0.95)
    assert inner.contains(*region.vertices.T).all() and outer.contains(*inner.vertices.T).all()
    assert not inner.contains(*outer.vertices.T).any()


def test_top_coded_x_has_finite_limits():
    x, y = centred(np.random.default_rng(8), 100, 0.2)
    bounds = sw.bounds(sw.Interval(np.minimum(x, 1.5), np.where(x > 1.5, np.inf, x)), y)
    limits = bounds.conf_int()
    assert -0.1 < limits.slope.lower <= bounds.slope.lower
    assert limits.intercept.width < bounds.intercept.width + 1


def test_infinite_bounds_and_tiny_samples_give_infinite_limits():
    x, y = centred(np.random.default_rng(5), 50, 0.5)
    y.upper[x.argmax()] = np.inf
    bounds = sw.bounds(x, y)
    assert bounds.conf_int().slope.upper == np.inf
    assert -np.inf < bounds.conf_int().slope.lower < bounds.slope.lower
    assert sw.bounds([0, 1], sw.Interval([0, 1], [1, 2])).conf_int().slope == (-np.inf, np.inf)


def test_refusals():
    x, y = centred(np.random.default_rng(6), 10, 0.5)
    with pytest.raises(ValueError, match="between 0 and 1"):
        sw.bounds(x, y).conf_int(95)
    with pytest.raises(ValueError, match="search"):
        sw.bounds(x, y, "mm").conf_int()


def bracket(values, width):
    lower = np.floor(values / width) * width
    return sw.Interval(lower, lower + width)


def whole_numbers(rng, shape):
    x = np.round(rng.uniform(0, 12, shape))
    return x, bracket(np.round(0.32 + 1.025 * x + 0.5 * rng.normal(size=shape)), 0.2)


def mostly_one_bracket(rng, shape):
    x = rng.lognormal(0, 0.9, shape)
    return x, bracket(0.5 + 1.4 * x + 0.5 * rng.normal(size=shape), 3)


def skewed(rng, shape):
    x = rng.exponential(1.2, shape)
    return x, bracket(0.5 + x + 0.3 * rng.normal(size=shape), 2.1)


def constant_cv_boxes(rng, shape):
    x = np.exp(rng.uniform(0, 4, shape))
    return bracket(x, 0.4), bracket(x * (1 + 0.08 * rng.normal(size=shape)), 0.3)


@pytest.mark.parametrize(
    ("method", "design", "samples"),
    [
        ("quantile", whole_numbers, 200),
        ("mallows", whole_numbers, 200),
        ("mallows", mostly_one_bracket, 200),
        ("quantile", constant_cv_boxes, 60),
    ],
)
def test_convex_limits_cover_bounds_that_jump(method, design, samples):
    population = sw.bounds(*design(np.random.default_rng(0), 40_000), method)
    limits = sw.bounds(*design(np.random.default_rng(1), (samples, 200)), method).conf_int()
    for name in ("slope", "intercept"):
        lower, upper = getattr(limits, name)
        assert np.isfinite(upper - lower).mean() > 0.97
        for end in getattr(population, name):
            assert np.mean((lower - 1e-8 <= end) & (end <= upper + 1e-8)) >= 0.91


def test_mallows_limits_allow_for_a_sample_that_shows_no_long_tail():
    population = sw.bounds(*skewed(np.random.default_rng(0), 40_000), "mallows").slope
    limits = sw.bounds(*skewed(np.random.default_rng(1), (200, 40)), "mallows").conf_int().slope
    assert min(limits.contains(end).mean() for end in population) >= 0.88


def test_mallows_weights_do_not_leap_when_the_median_changes_bracket():
    lower = np.repeat([0.0, 1, 2, 3, 4, 5], [100, 100, 100, 50, 30, 20])
    y = np.random.default_rng(13).normal(lower)
    first, last = (
        sw.bounds(sw.Interval(lower[rows], lower[rows] + 1), y[rows], "mallows").options[
            "x_weights"
        ]
        for rows in (np.arange(400) != 0, np.arange(400) != 200)
    )
    assert first[-99:] == pytest.approx(last[-99:], abs=0.02)


@pytest.mark.parametrize(("method", "options"), [("quantile", {"q": 0.9}), ("huber", {})])
def test_one_leveraged_row_does_not_make_convex_limits_infinite(method, options):
    rng = np.random.default_rng(10)
    x = rng.lognormal(0, 1.5, (50, 20))
    y = bracket(x * (1 + 0.1 * rng.normal(size=x.shape)), 0.2)
    limits = sw.bounds(x, y, method, **options).conf_int().slope
    assert np.isfinite(limits).all() and limits.contains(1 + 0.128 * bool(options)).mean() >= 0.9


@pytest.mark.parametrize("q", [0.5, 0.8])
def test_the_noise_is_near_the_exact_quantile_of_a_sum_of_signs(q):
    rng = np.random.default_rng(11)
    levers = np.r_[20, rng.normal(size=60)]
    sums = (q - (rng.random((40_000, 61)) < q)) @ levers
    terms = [np.sqrt(q * (1 - q)) * levers[None, None]]
    found = pushes(terms, np.ones((1, 1, 1)), np.array([1.645]), q / (1 - q))
    assert found.item() == pytest.approx(-np.quantile(sums, 0.05), rel=0.08)


@pytest.mark.parametrize("method", ["quantile", "huber", "mallows"])
def test_a_sample_has_the_same_convex_limits_alone_as_in_a_batch(method):
    x, y = skewed(np.random.default_rng(12), (3, 30))
    alone = sw.bounds(x[1], sw.Interval(y.lower[1], y.upper[1]), method).conf_int().slope
    assert np.array(sw.bounds(x, y, method).conf_int().slope)[:, 1] == pytest.approx(alone)


@pytest.mark.parametrize("method", ["quantile", "huber"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("x_width", [0, 0.1])
def test_convex_limits_follow_the_units(method, intercept, x_width):
    x, y = centred(np.random.default_rng(9), 100, 0.2)

    def slope(x_unit, y_unit):
        boxes = (
            sw.Interval(x * x_unit, (x + x_width) * x_unit),
            sw.Interval(*np.multiply(y, y_unit)),
        )
        found = sw.bounds(*boxes, method, intercept=intercept).conf_int().slope
        return np.multiply(found, x_unit / y_unit)

    assert 0.3 < np.ptp(slope(1, 1)) < 1.5
    assert slope(1e-30, 1e40) == pytest.approx(slope(1, 1), abs=0.03)
