"""Data that break other tools, and the symmetries that every robust fit must keep."""

import numpy as np
import pytest

import slopewise as sw

HIGH_BREAKDOWN = [sw.mm, sw.lts, sw.lms]
every_method = pytest.mark.parametrize("fit", [sw.huber, *HIGH_BREAKDOWN])
high_breakdown = pytest.mark.parametrize("fit", HIGH_BREAKDOWN)
sizes = pytest.mark.parametrize("n", [21, 40, 500, 3000])


def noisy_line(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    return x, 3 + 2 * x + rng.standard_t(3, n) / 2


def line_of(fit):
    return fit.slope, fit.intercept


@every_method
@sizes
def test_equivariance(fit, n):
    x, y = noisy_line(n, n)
    a, b = (base := fit(x, y)).intercept, base.slope
    assert line_of(fit(x, -y)) == pytest.approx((-b, -a), rel=1e-8)
    assert line_of(fit(-x, y)) == pytest.approx((-b, a), rel=1e-8)
    assert line_of(fit(x / 7 + 1, 3 * y)) == pytest.approx((21 * b, 3 * a - 21 * b), rel=1e-8)
    assert line_of(fit(x, y + 5 - 40 * x)) == pytest.approx((b - 40, a + 5), rel=1e-8)


@every_method
@pytest.mark.parametrize("x_unit", [1e-150, 1, 1e150])
@pytest.mark.parametrize("y_unit", [1e-150, 1, 1e150])
def test_extreme_units(fit, x_unit, y_unit):
    x, y = noisy_line(60)
    base, scaled = fit(x, y), fit(x * x_unit, y * y_unit)
    assert scaled.slope / y_unit * x_unit == pytest.approx(base.slope, rel=1e-8)
    ours, theirs = scaled.conf_int(), base.conf_int()
    assert ours.slope.lower / y_unit * x_unit == pytest.approx(theirs.slope.lower, rel=1e-7)
    assert ours.intercept.upper / y_unit == pytest.approx(theirs.intercept.upper, rel=1e-7)


@every_method
def test_the_ends_of_the_floating_point_range(fit):
    x, y = (
        np.array([-1.7, -1.6, 0.9, 1, 1.2, 1.5, 1.7]),
        np.array([1.7, 1.5, -1, -1.1, -1, -1.7, -1.6]),
    )
    assert fit(x * 1e308, y * 1e308).slope == pytest.approx(fit(x, y).slope)
    for unit in (1e200, 1e-200):
        with pytest.raises(sw.DataError, match="range of floating point"):
            fit(x * unit, y / unit)


@every_method
def test_large_offset(fit):
    x, y = noisy_line(60)
    x = (x + 1e9) - 1e9
    base, moved = fit(x, y), fit(x + 1e9, y)
    assert moved.slope == pytest.approx(base.slope, rel=1e-8)
    assert moved.conf_int().slope.lower == pytest.approx(base.conf_int().slope.lower, rel=1e-7)


@every_method
@sizes
@pytest.mark.parametrize("share", [0, 0.1])
@pytest.mark.parametrize("spacing", ["whole", "normal", "offset"])
def test_exact_line(fit, n, share, spacing):
    rng = np.random.default_rng(n)
    x = {"whole": np.arange(n), "normal": rng.normal(size=n), "offset": 1e9 + np.arange(n)}[spacing]
    y = 3.0 - 2 * x
    y[rng.permutation(n)[: int(share * n)]] += 50
    found = fit(x, y)
    assert line_of(found) == pytest.approx((-2, 3), rel=1e-13)
    assert found.details.get("scale", found.details.get("criterion")) == 0
    assert "exactly on this line" in found.notes[0]
    limits = found.conf_int().slope
    assert (limits.lower, limits.upper) == pytest.approx((-2, -2), rel=1e-13)


@high_breakdown
@pytest.mark.parametrize("n", [20, 21, 500, 501, 20_001])
def test_a_bare_majority_on_a_line_decides(fit, n):
    rng = np.random.default_rng(n)
    x = rng.normal(size=n)
    y = 1 + 0.3 * x
    wild = rng.permutation(n)[: (n - 2) // 2]
    y[wild] = rng.normal(0, 10, len(wild))
    assert line_of(fit(x, y)) == pytest.approx((0.3, 1), rel=1e-12)


@every_method
@sizes
def test_constant_y(fit, n):
    assert line_of(fit(noisy_line(n)[0], np.full(n, 0.1))) == (0, 0.1)


@high_breakdown
@sizes
@pytest.mark.parametrize("size", [1, 1e300])
def test_most_y_tied(fit, n, size):
    x, y = noisy_line(n)
    y *= size
    y[: int(0.6 * n)] = 0.1
    assert line_of(fit(x, y)) == (0, 0.1)


@every_method
@pytest.mark.parametrize("n", [100, 3000])
def test_most_x_tied(fit, n):
    x, y = noisy_line(n)
    tied = slice(int(0.6 * n))
    y[tied] -= 2 * x[tied]
    x[tied] = 0
    found = fit(x, y)
    limits = found.conf_int().slope
    assert found.identified
    assert 1 < limits.lower < 2 < limits.upper < 3


@high_breakdown
@sizes
def test_one_point_repeated_for_most_rows(fit, n):
    x, y = noisy_line(n)
    x[: int(0.6 * n)], y[: int(0.6 * n)] = 1, 5
    with pytest.raises(sw.DataError, match="tied"):
        fit(x, y)
    y = 3 + 2 * x
    y[-2:] = 99
    assert line_of(fit(x, y)) == pytest.approx((2, 3), rel=1e-13)


@high_breakdown
@sizes
def test_a_slope_that_rests_on_one_point_is_not_identified(fit, n):
    found = fit(np.arange(n) == 7, noisy_line(n)[1])
    assert not found.identified
    for rule in (None, "bootstrap"):
        limits = found.conf_int(method=rule, resamples=19).slope
        assert (limits.lower, limits.upper) == (-np.inf, np.inf)


@every_method
@sizes
@pytest.mark.parametrize("unit", [1, 1e-150])
def test_the_size_of_wild_y_values_does_not_matter(fit, n, unit):
    x, y = noisy_line(n)
    wild = np.argsort(np.abs(x))[: n // 10]
    signs = np.resize([1, 1, -1], len(wild))
    y[wild] = 1e4 * signs
    base = fit(x, y)
    y *= unit
    y[wild] = 1e300 * signs
    found = fit(x, y)
    assert found.slope / unit == pytest.approx(base.slope, rel=1e-8)
    assert found.conf_int().slope.lower / unit == pytest.approx(base.conf_int().slope.lower)


@high_breakdown
@sizes
@pytest.mark.parametrize("wild_y", [0, -1e300, 1e300])
def test_the_size_of_wild_x_values_does_not_matter(fit, n, wild_y):
    x, y = noisy_line(n)
    x[:2], y[:2] = [1e9, 2e9], wild_y / 1e291
    base = fit(x, y)
    x[:2], y[:2] = [1e300, 2e300], wild_y
    found = fit(x, y)
    assert found.slope == pytest.approx(base.slope, rel=1e-8)
    assert found.conf_int().slope.lower == pytest.approx(base.conf_int().slope.lower)


@pytest.mark.parametrize("far", [1e9, 1e20, 1e300])
def test_huber_follows_a_wild_x(far):
    x, y = noisy_line(40)
    x[0], y[0] = far, 50
    assert sw.huber(x, y).predict(far) == pytest.approx(50, rel=1e-6)


@pytest.mark.parametrize("far", [1e9, 1e20, 1e90])
def test_huber_with_a_far_point_on_the_line(far):
    x, y = noisy_line(40)
    x[0], y[0] = 1e7, 2e7
    base = sw.huber(x, y)
    x[0], y[0] = far, 2 * far
    assert line_of(sw.huber(x, y)) == pytest.approx(line_of(base), rel=1e-6)


def test_a_line_that_wild_values_determine_is_refused():
    x, y = noisy_line(40)
    y[:15] = 1e300
    with pytest.raises(sw.DataError, match="range of floating point"):
        sw.huber(x, y)
    with pytest.raises(sw.DataError, match="range of floating point"):
        sw.lts(x, y, h=35)


@every_method
def test_tiny_samples(fit):
    for n in (0, 1):
        with pytest.raises(sw.DataError, match="too few"):
            fit(np.arange(n), np.arange(n))
    assert line_of(fit([1, 3], [5, 9])) == (2, 3)
    assert line_of(fit([1, 3, 4], [5, 9, 11])) == (2, 3)
    assert 1 <= fit([0, 1, 2], [0, 1, 3]).slope <= 2
    with pytest.raises(sw.DataError, match="constant"):
        fit([1, 1, 1], [1, 2, 3])


@every_method
@pytest.mark.parametrize("n", [3, 4, 5, 8, 15, 40, 200])
def test_rough_data_always_converge(fit, n):
    rng = np.random.default_rng(n)
    shape = (20_000 // n, n)
    for x, y in [rng.standard_cauchy((2, *shape)) ** 3, rng.integers(0, 3, (2, *shape))]:
        allowed = {sw.Status.OK, sw.Status.CONSTANT_X, sw.Status.TIED_X}
        assert set(fit(x, y).status) <= allowed


@every_method
@pytest.mark.parametrize("n", [12, 200, 2500])
def test_place_in_a_batch_does_not_matter(fit, n):
    x, y = np.random.default_rng(n).standard_t(2, (2, 4, n))
    batch = fit(x, y)
    lower = batch.conf_int().slope.lower
    for row in range(4):
        alone = fit(x[row], y[row])
        assert line_of(alone) == (batch.slope[row], batch.intercept[row])
        assert alone.conf_int().slope.lower == pytest.approx(lower[row], rel=1e-12)


@every_method
def test_bootstrap_survives_degenerate_resamples(fit):
    limits = fit(*noisy_line(8)).conf_int(method="bootstrap", resamples=199).slope
    assert limits.lower < 2 < limits.upper


@pytest.mark.parametrize(
    ("fit", "option"),
    [
        (sw.huber, {"k": 0}),
        (sw.huber, {"k": np.nan}),
        (sw.mm, {"starts": 0}),
        (sw.mm, {"seed": -1}),
        (sw.lts, {"h": 10}),
        (sw.lts, {"h": 0.75}),
        (sw.lms, {"h": 21}),
        (sw.lms, {"starts": 2.5}),
    ],
)
def test_bad_options_are_named(fit, option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} must be"):
        fit(*noisy_line(20), **option)
