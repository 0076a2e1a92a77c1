"""Bounds for quantile, Huber and Mallows lines, against brute force and the public estimators."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import slopewise as sw
from slopewise.intervals.convex import sweep

INF = np.inf
METHODS = [("quantile", {}), ("quantile", {"q": 0.25}), ("huber", {}), ("mallows", {})]
each_method = pytest.mark.parametrize(("method", "options"), METHODS)


def bracketed(rng, n, tied=False, top=INF, width=1.0):
    x = rng.integers(0, 4, n) * 1.0 if tied else rng.normal(1, 1.5, n)
    x[:2] = 0, 3
    lower = np.minimum(np.floor((x + rng.standard_t(3, n)) / width) * width, top)
    return x, sw.Interval(lower, np.where(lower == top, INF, lower + width))


def refit(bounds, x, y, **design):
    return getattr(sw, bounds.method)(x, y, **bounds.options, **design)


def assert_witnesses_reach(bounds, kit, **design):
    for name, witness in bounds.witnesses.items():
        value = getattr(refit(bounds, witness.x, witness.y, **design), name.split("_")[0])
        assert value == pytest.approx(kit.bound_named(bounds, name), abs=1e-8), name
        assert value == pytest.approx(witness.value, abs=1e-9), name


@each_method
@pytest.mark.parametrize("tied", [False, True])
def test_no_data_on_a_grid_beat_the_bounds_and_witnesses_reach_them(method, options, tied, kit):
    rng = np.random.default_rng(tied)
    for n in [2, 3, 4, 5, 6] * 5:
        x, y = bracketed(rng, n, tied, width=rng.choice([0.5, 2, 4]))
        grid = np.array(list(itertools.product(*np.linspace(*y, 3).T)))
        bounds = sw.bounds(x, y, method, **options)
        assert bounds.kind == "sharp" and len(bounds.witnesses) == 4
        fits = refit(bounds, x, np.r_[grid, kit.inside(rng, y, 100)])
        kit.assert_within(bounds, fits, slack=1e-10)
        assert_witnesses_reach(bounds, kit)
        at = np.array([x[0], -3, 1.5])
        band, heights = bounds.band(at), fits.predict(at)
        assert (band.lower - 1e-9 <= heights).all() and (heights <= band.upper + 1e-9).all()


def test_the_extreme_can_need_a_point_inside_its_interval():
    rng, beaten = np.random.default_rng(3), 0
    for _ in range(60):
        x, y = bracketed(rng, 6, width=2)
        bounds = sw.bounds(x, y, "huber", scale=0.3)
        corners = refit(bounds, x, np.array(list(itertools.product(*zip(*y, strict=True)))))
        witness = bounds.witnesses["slope_upper"].y
        assert np.count_nonzero((y.lower < witness) & (witness < y.upper)) <= 1
        beaten += bounds.slope.upper > corners.slope.max() + 1e-6
    assert beaten


@pytest.mark.parametrize("seed", range(4))
def test_quantile_bounds_are_the_extreme_vertices_that_a_linear_program_admits(seed):
    """A line is attainable if scores in their ranges balance. Extremes pass through two ends."""
    x, y = bracketed(np.random.default_rng(seed), 7)
    ends, attainable = list(zip(np.tile(x, 2), np.ravel(y), strict=True)), []
    for (x0, y0), (x1, y1) in itertools.combinations(ends, 2):
        if x0 != x1:
            slope = (y1 - y0) / (x1 - x0)
            line = y0 + slope * (x - x0)
            limits = np.c_[0.3 - (y.lower <= line + 1e-9), 0.3 - (y.upper < line - 1e-9)]
            if linprog(0 * x, A_eq=[x**0, x], b_eq=[0, 0], bounds=limits).success:
                attainable.append((slope, y0 - slope * x0))
    bounds = sw.bounds(x, y, "quantile", q=0.3)
    for found, values in zip(
        (bounds.slope, bounds.intercept), np.transpose(attainable), strict=True
    ):
        assert found == pytest.approx((values.min(), values.max()), abs=1e-9)


@each_method
@pytest.mark.parametrize("tied", [False, True])
def test_open_ends_give_the_limit_of_ever_higher_caps(method, options, tied, kit):
    rng, finite = np.random.default_rng(5), []
    for _ in range(15):
        x, y = bracketed(rng, rng.integers(5, 30), tied, top=rng.choice([2, 3]))
        y.lower[y.lower < -1] = -INF
        bounds = sw.bounds(x, y, method, **options)
        capped = sw.bounds(x, sw.Interval(*np.clip(y, -1e7, 1e7)), method, **bounds.options)
        ours, theirs = (np.ravel([each.slope, each.intercept]) for each in (bounds, capped))
        finite += np.isfinite(ours).tolist()
        assert (np.isfinite(ours) == (np.abs(theirs) < 1e4)).all()
        assert ours[np.isfinite(ours)] == pytest.approx(theirs[np.isfinite(ours)], abs=1e-5)
        kit.assert_witnesses_are_inside(bounds, sw.Interval(x, x), y)
        assert_witnesses_reach(bounds, kit)
    assert any(finite) and not all(finite)


def test_one_group_that_is_all_top_coded_leaves_the_other_bounded():
    y = sw.Interval([0, 1, 2, 5, 5, 5], [1, 2, 3, INF, INF, INF])
    bounds = sw.bounds([0, 0, 0, 1, 1, 1], y, "quantile")
    assert [*bounds.intercept, *bounds.slope] == pytest.approx([1, 2, 3, INF])
    assert bounds.witnesses["intercept_upper"].intercept == pytest.approx(2)
    assert "open end in 3 of 6 rows" in bounds.notes[0]


@each_method
def test_weights_are_repeats_and_a_line_may_pass_through_the_origin(method, options, kit):
    rng = np.random.default_rng(6)
    (x, y), counts = bracketed(rng, 25), rng.integers(1, 4, 25)
    weighted = sw.bounds(x, y, method, weights=counts, **options)
    repeated = x.repeat(counts), sw.Interval(*np.repeat(y, counts, axis=1))
    assert weighted.slope == pytest.approx(sw.bounds(*repeated, method, **weighted.options).slope)
    assert_witnesses_reach(weighted, kit, weights=counts)
    origin = sw.bounds(x, y, method, intercept=False, **options)
    assert origin.intercept == (0, 0) == origin.conf_int().intercept
    kit.assert_within(origin, refit(origin, x, kit.inside(rng, y, 100), intercept=False))
    assert_witnesses_reach(origin, kit, intercept=False)


@pytest.mark.parametrize("method", ["quantile", "huber"])
@pytest.mark.parametrize("top", [INF, 4])
def test_windows_on_many_rows_change_nothing(method, top, monkeypatch, kit):
    x, y = bracketed(np.random.default_rng(7), 5000, top=top)
    monkeypatch.setattr(sweep, "_ROWS_WORTH_A_WINDOW", 50)
    windowed = sw.bounds(x, y, method)
    assert_witnesses_reach(windowed, kit)
    monkeypatch.setattr(sweep, "_ROWS_WORTH_A_WINDOW", 10**9)
    whole = sw.bounds(x, y, method)
    assert np.ravel(windowed.attained) == pytest.approx(np.ravel(whole.attained), abs=1e-10)


def test_the_default_scale_survives_brackets_that_hold_most_rows():
    rng = np.random.default_rng(8)
    x = rng.normal(size=300)
    lower = 10 * np.floor((x + rng.normal(size=300) + 7) / 10)
    scale = sw.bounds(x, sw.Interval(lower, lower + 10), "huber").options["scale"]
    assert scale == pytest.approx(6.46, abs=0.01)
    assert sw.bounds(x, lower + x**2, "huber").options["scale"] == sw.huber(x, lower + x**2).scale


@each_method
def test_negating_or_moving_the_data_moves_the_bounds(method, options):
    x, y = bracketed(np.random.default_rng(9), 40, tied=True)
    slope = sw.bounds(x, y, method, **options).slope
    assert sw.bounds(-x, y, method, **options).slope == pytest.approx((-slope.upper, -slope.lower))
    moved = sw.bounds(1e9 + x, sw.Interval(*(1e100 * end for end in y)), method, **options)
    assert np.divide(moved.slope, 1e100) == pytest.approx(slope)


@pytest.mark.parametrize(("method", "options"), [*METHODS, ("ols", {"intercept": False})])
def test_with_interval_x_all_data_stay_inside(method, options, kit):
    rng = np.random.default_rng(10)
    for case in range(12):
        x, y = kit.separated_boxes(rng, rng.integers(4, 30))
        if case % 4 == 3:
            x.upper[x.upper.argmax()], y.upper[0] = INF, 99 if method == "ols" else INF
        design = {"weights": rng.uniform(1, 3, len(x.lower))} if case % 2 else {}
        bounds = sw.bounds(x, y, method, **options, **design)
        design |= options if method == "ols" else {}
        fits = refit(bounds, kit.inside(rng, x, 300), kit.inside(rng, y, 300), **design)
        kit.assert_within(bounds, fits, slack=1e-9)
        kit.assert_witnesses_are_inside(bounds, x, y)
        for witness in bounds.witnesses.values():
            fit = refit(bounds, witness.x, witness.y, **design)
            assert (fit.slope, fit.intercept) == pytest.approx((witness.slope, witness.intercept))
            assert bounds.slope.contains(witness.slope)
            assert bounds.intercept.contains(witness.intercept)


@pytest.mark.parametrize("method", ["quantile", "huber", "mallows"])
def test_the_gap_with_interval_x_is_small_for_a_thousand_rows(method, kit):
    rng = np.random.default_rng(11)
    gaps = np.array([sw.bounds(*kit.separated_boxes(rng, 1000), method).gap for _ in range(8)])
    assert np.median(gaps) < 0.01


def test_weighted_least_squares_with_interval_x_agrees_with_the_certificate(kit):
    x, y = kit.separated_boxes(np.random.default_rng(12), 60)
    counts = np.arange(60) % 3 + 1
    exact = sw.bounds(*(sw.Interval(*np.repeat(each, counts, axis=1)) for each in (x, y))).slope
    outer = sw.bounds(x, y, weights=counts).slope
    assert outer.lower <= exact.lower and exact.upper <= outer.upper
    assert outer.width < 1.01 * exact.width


@each_method
@pytest.mark.parametrize(("n", "width", "top"), [(9, 1, INF), (60, 0.2, INF), (150, 1, 4)])
def test_with_controls_all_data_stay_inside(method, options, n, width, top, kit):
    rng = np.random.default_rng(n)
    x, y = bracketed(rng, n, top=top, width=width)
    design = {"controls": {"age": rng.normal(40, 9, n), "male": np.arange(n) % 2}}
    bounds = sw.bounds(x, y, method, **design, **options)
    witnesses = np.array([each.y for each in bounds.witnesses.values()])
    assert len(witnesses) == 8 and y.contains(witnesses).all()
    mutants = np.where(rng.random((40, 8, n)) < 0.1, kit.inside(rng, y, 8), witnesses)
    fits = refit(bounds, x, np.r_[witnesses, *mutants], **design)
    for name, values in fits.coef.items():
        assert bounds.coef[name].contains(values).all()
    assert fits.slope[:2] == pytest.approx(bounds.attained.slope)
    assert bounds.kind == "outer" and (n < 60 or bounds.gap < 0.5)


@each_method
def test_the_region_touches_the_bounds_and_its_band_is_sharp(method, options, kit):
    rng = np.random.default_rng(13)
    x, y = bracketed(rng, 30)
    bounds = sw.bounds(x, y, method, **options)
    region, fits = bounds.region(24), refit(bounds, x, kit.inside(rng, y, 300))
    assert region.contains(fits.intercept, fits.slope).all()
    assert all(region.contains(w.intercept, w.slope) for w in bounds.witnesses.values())
    assert np.ptp(region.vertices, axis=0) == pytest.approx(
        [bounds.intercept.width, bounds.slope.width]
    )
    assert region.band(2.5) == pytest.approx(
        sw.bounds(x - 2.5, y, method, **bounds.options).intercept
    )


def test_options_are_checked():
    x, y = bracketed(np.random.default_rng(14), 10)
    with pytest.raises(ValueError, match="q must"):
        sw.bounds(x, y, "quantile", q=2)
    with pytest.raises(TypeError, match="did you mean 'scale'"):
        sw.bounds(x, y, "huber", scal=1)
