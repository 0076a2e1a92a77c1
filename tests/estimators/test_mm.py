import numpy as np
import pytest
from scipy.optimize import brentq

import slopewise as sw

DATA_SETS = ["stars_cyg", "telef", "creatinine", "arsenate", "mod2ex3", "pearson_york", "norris"]


def loss(residuals, cutoff):
    return np.sum(1 - np.clip(1 - (residuals / cutoff) ** 2, 0, 1) ** 3, axis=-1)


def contaminated(n, seed, share=0.3):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, n))
    y += x
    wild = slice(int(share * n))
    x[wild], y[wild] = 4 + x[wild] / 2, y[wild] / 2 - 8
    return x, y


@pytest.mark.parametrize("name", DATA_SETS)
def test_matches_lmrob(name, reference, reference_xy):
    fit, expected = sw.mm(*reference_xy(name)), reference[name]["mm_lmrob"]
    found = vars(fit.conf_int(method="sandwich")) | fit.details
    found |= {"slope": fit.slope, "intercept": fit.intercept}
    for key in ("slope", "intercept", "scale", "slope_se", "intercept_se"):
        assert found[key] == pytest.approx(expected[key], rel=1e-5)
    assert fit.s_slope == pytest.approx(expected["s_init"]["slope"], rel=1e-5)


@pytest.mark.parametrize("n", [8, 15, 60])
@pytest.mark.parametrize("seed", range(5))
def test_no_line_on_a_grid_has_a_smaller_scale(n, seed):
    x, y = contaminated(n, seed)
    fit = sw.mm(x, y)
    cutoff, target = 1.54764 * fit.scale, (n - 2) / 2
    assert loss(y - fit.s_intercept - fit.s_slope * x, cutoff) == pytest.approx(target, rel=1e-11)
    a, b = np.meshgrid(*[np.linspace(-5, 5, 150)] * 2)
    assert loss(y - a[..., None] - b[..., None] * x, cutoff).min() >= target


@pytest.mark.parametrize("n", [10, 40, 5000])
def test_the_m_step_arrives_where_reweighting_does(n):
    for seed in range(20 if n < 100 else 1):
        x, y = contaminated(n, seed, 0.2)
        fit = sw.mm(x, y)
        line = fit.s_slope, fit.s_intercept
        for _ in range(200):
            t = (y - np.polyval(line, x)) / (4.685061 * fit.scale)
            line = np.polyfit(x, y, 1, w=np.clip(1 - t * t, 0, 1))
        assert (fit.slope, fit.intercept) == pytest.approx(line, rel=1e-6)


def test_large_samples_beat_the_true_lines_scale_on_all_the_data():
    x, y = contaminated(30_000, 0, 0.35)
    fit = sw.mm(x, y)
    true_scale = brentq(lambda s: loss(y - x, 1.54764 * s) - (len(x) - 2) / 2, 0.1, 10)
    assert 0.99 * true_scale < fit.scale < true_scale
    assert fit.slope == pytest.approx(1, abs=0.03)
    assert sw.mm(x, y, seed=5).slope == pytest.approx(fit.slope, rel=1e-9)


@pytest.mark.parametrize(("n", "least"), [(20, 0.9), (100, 0.93)])
@pytest.mark.parametrize("fit", [sw.huber, sw.mm, sw.lts, sw.lms])
def test_default_intervals_cover(fit, n, least):
    x, noise = np.random.default_rng(n).normal(size=(2, 1500, n))
    limits = fit(x + 1, 3 + x + noise).conf_int()
    for interval, truth in ((limits.slope, 1), (limits.intercept, 2)):
        assert least <= np.mean((interval.lower <= truth) & (truth <= interval.upper)) < 0.995


@pytest.mark.parametrize(("n", "least"), [(20, 0.9), (200, 0.93)])
@pytest.mark.parametrize("outliers", ["far cluster", "raised"])
def test_the_interval_holds_the_true_line_where_outliers_bias_the_fit(outliers, n, least):
    x, noise = np.random.default_rng(n).normal(size=(2, 400, n))
    y = x + noise
    if outliers == "raised":
        y[:, : n * 3 // 10] += 6
    else:
        x[:, : n // 4], y[:, : n // 4] = 10 + x[:, : n // 4] / 10, noise[:, : n // 4] / 10 - 8
    fit, at = sw.mm(x, y), np.array([-1.0, 0, 1])
    assert np.mean(np.abs(fit.predict(at) - at).max(axis=1)) > 3 / n**0.5
    assert fit.band(at).contains(at).mean(axis=0).min() >= least
