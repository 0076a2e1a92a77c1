import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import slopewise as sw
from slopewise.estimators.robust.bucket_sort import bucket_sort
from slopewise.estimators.robust.starts import fill_pair_lines

DATA_SETS = ["stars_cyg", "telef", "creatinine", "arsenate", "mod2ex3", "pearson_york", "norris"]


def clustered(rng, n):
    side = rng.random(n) < 0.5
    return 100.0 * side + rng.normal(size=n), rng.normal(size=n) + 30 * (rng.random(n) < 0.4)


def two_lines(rng, n):
    x = rng.normal(size=n)
    return x, rng.choice([-3, 3], n) * x + rng.normal(size=n) / 10


DESIGNS = {
    "normal": lambda rng, n: rng.normal(size=(2, n)),
    "heavy tails": lambda rng, n: rng.standard_cauchy((2, n)),
    "uniform": lambda rng, n: rng.random((2, n)),
    "rounded": lambda rng, n: (5 * rng.normal(size=(2, n))).round(),
    "clustered": clustered,
    "two lines": two_lines,
}


def score_them_all(x, y, slopes, h, squares):
    ordered = np.sort(y - slopes[:, None] * x, axis=1)
    if squares:
        return min(h * sliding_window_view(row, h).var(axis=1).min() for row in ordered)
    return (ordered[:, h - 1 :] - ordered[:, : len(x) - h + 1]).min() ** 2 / 4


def assert_best_of(slopes, fit, x, y):
    squares = fit.method == "lts"
    least = np.sort((y - fit.predict(x)) ** 2)[: fit.h]
    assert fit.criterion == pytest.approx(least.sum() if squares else least[-1], rel=1e-9)
    assert fit.criterion == pytest.approx(score_them_all(x, y, slopes, fit.h, squares), rel=1e-9)


@pytest.mark.parametrize("name", DATA_SETS)
def test_lms_matches_the_exhaustive_lqs(name, reference, reference_xy):
    fit, expected = sw.lms(*reference_xy(name)), reference[name]["lms_lqs"]
    assert (fit.criterion, fit.h) == pytest.approx(
        (expected["criterion"], expected["h"]), rel=1e-10
    )
    if expected["n_optimal_lines"] == 1:
        line = expected["slope"], expected["intercept"]
        assert (fit.slope, fit.intercept) == pytest.approx(line, rel=1e-10)


@pytest.mark.parametrize("fit", [sw.lts, sw.lms])
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("n", "h"), [(7, None), (12, None), (12, 12), (41, None), (50, 38)])
def test_small_samples_take_the_best_of_every_pair(fit, design, n, h):
    x, y = DESIGNS[design](np.random.default_rng(n), n)
    i, j = np.nonzero(x[:, None] < x)
    assert_best_of((y[j] - y[i]) / (x[j] - x[i]), fit(x, y, h=h), x, y)


@pytest.mark.parametrize("fit", [sw.lts, sw.lms])
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("seed", [0, 1])
def test_pruning_keeps_the_best_of_a_thousand_starts(fit, design, seed):
    x, y = DESIGNS[design](np.random.default_rng(seed), 300)
    heights, slopes = np.empty((2, 1000))
    assert fill_pair_lines(x, y, seed, heights, slopes) == 1000
    assert_best_of(slopes, fit(x, y, seed=seed), x, y)


@pytest.mark.parametrize("n", [15, 400])
def test_a_refined_line_is_the_least_squares_line_of_its_own_points(n):
    for x, y in np.random.default_rng(n).standard_t(3, (10, 2, n)):
        fit = sw.lts(x, y, refine=True)
        kept = np.argsort(np.abs(y - fit.predict(x)))[: fit.h]
        assert (fit.slope, fit.intercept) == pytest.approx(np.polyfit(x[kept], y[kept], 1))
        assert fit.criterion < sw.lts(x, y).criterion
        assert sw.lts(x, y, h=n, refine=True).slope == pytest.approx(sw.ols(x, y).slope)


def test_default_h():
    x, y = np.random.default_rng(0).normal(size=(2, 11))
    assert [fit(x[:n], y[:n]).h for fit in (sw.lts, sw.lms) for n in (10, 11)] == [6, 6, 5, 6]


@pytest.mark.parametrize("fit", [sw.lts, sw.lms])
def test_the_interval_is_centred_on_the_fit_and_just_holds_that_of_mm(fit):
    x, y = np.random.default_rng(0).normal(size=(2, 20, 50))
    ours, inner = fit(x, y).conf_int(0.9).slope, sw.mm(x, y).conf_int(0.9).slope
    assert (ours.lower + ours.upper) / 2 == pytest.approx(fit(x, y).slope)
    slack = np.minimum(inner.lower - ours.lower, ours.upper - inner.upper)
    assert slack == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("n", [1, 2, 5, 33, 1000])
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (1e6, 1e-9), (0, 1e30)])
def test_bucket_sort_is_right_whatever_the_hint(n, centre, spread):
    rng = np.random.default_rng(n)
    for values in (rng.standard_cauchy(n), rng.normal(size=n).round(), 1e140 * rng.normal(size=n)):
        keys, ends = np.empty((2, n), np.uint32)
        bucket_sort(values, float(centre), float(spread), keys, ends, ordered := np.empty(n))
        assert np.array_equal(ordered, np.sort(values))


@pytest.mark.parametrize("fit", [sw.lts, sw.lms])
def test_the_band_holds_a_limit_that_is_not_that_of_mm(fit):
    def fitted(shape):
        rng = np.random.default_rng(0)
        true_x = 8 * rng.beta(2, 2, shape)
        return fit(*(true_x + rng.normal(size=(2, *shape)) * (0.1 + 0.15 * true_x)))

    limit = fitted((8, 20_000)).predict([4.0]).mean()
    assert fitted((300, 200)).band([4.0]).contains(limit).mean() > 0.93
