"""The convex and MM fits with controls, weights and clusters, and their default intervals."""

import numpy as np
import pytest

import slopewise as sw
from slopewise.numerics.rounding import rounding_step

FITS = [sw.quantile, sw.huber, sw.mallows, sw.mm]
every_fit = pytest.mark.parametrize("fit", FITS)


def coefficients(fit):
    return np.array(list(fit.coef.values()))


def regression(n, k=2, seed=0):
    rng = np.random.default_rng(seed)
    x, controls = rng.normal(size=n), rng.normal(size=(n, k))
    return x, 1 + 2 * x + controls.sum(axis=1) + rng.standard_t(3, n), controls


def coverage(limits, truth):
    return np.mean((limits.lower <= truth) & (truth <= limits.upper), axis=0).min()


def quickly(fit, x, y, **roles):
    return fit(x, y, **roles, **({"starts": 50} if fit is sw.mm else {}))


@every_fit
def test_whole_weights_repeat_rows(fit):
    x, y, controls = regression(400)
    counts = np.random.default_rng(1).integers(1, 4, 400)
    weighted = fit(x, y, controls=controls, weights=counts)
    repeated = fit(x.repeat(counts), y.repeat(counts), controls=controls.repeat(counts, axis=0))
    # MM's scale allows for the coefficients by the number of rows.
    tolerance = 2e-3 if fit is sw.mm else 1e-9
    assert coefficients(weighted) == pytest.approx(coefficients(repeated), abs=tolerance)


@pytest.mark.parametrize("fit", [sw.quantile, sw.huber, sw.mm])
def test_recoding_the_controls_leaves_the_slope_and_its_interval(fit):
    x, y, controls = regression(150)
    base = fit(x, y, controls=controls)
    recoded = fit(x, y, controls=controls @ [[1e6, 1], [0, 1e-3]] + [1e9, 5])
    assert recoded.slope == pytest.approx(base.slope, rel=1e-7)
    assert list(recoded.conf_int().slope) == pytest.approx(list(base.conf_int().slope), rel=1e-5)


@pytest.mark.parametrize("fit", [sw.mallows, sw.mm])
def test_bad_leverage_in_a_control(fit):
    x, y, controls = regression(300)
    controls[:30, 0] += 50
    assert coefficients(fit(x, y, controls=controls)) == pytest.approx([1, 2, 1, 1], abs=0.25)


@pytest.mark.parametrize("levels", [4, 40])
def test_mm_with_categories_and_outliers(levels):
    rng = np.random.default_rng(levels)
    site = np.r_[np.arange(levels).repeat(15), np.zeros(400, int)]
    x, effects = rng.normal(size=len(site)), 5 * rng.normal(size=levels)
    y = 2 * x + effects[site] + rng.normal(size=len(site)) / 2
    y[::5] += 30
    fit = sw.mm(x, y, controls={"site": [f"s{each:02}" for each in site]})
    assert coefficients(fit)[1:] == pytest.approx([2, *(effects[1:] - effects[0])], abs=0.6)


@every_fit
def test_an_exact_plane_with_outliers(fit):
    x, _, controls = regression(80)
    y = 1 + 2 * x + controls @ [3, -4]
    y[::10] += 100
    assert coefficients(fit(x, y, controls=controls)) == pytest.approx([1, 2, 3, -4], abs=1e-11)


@every_fit
def test_a_category_of_one_row_opens_only_its_own_interval(fit):
    x, y, _ = regression(60, k=0)
    limits = fit(x, y, controls={"odd": 1.0 * (np.arange(60) == 3)}).conf_int()
    assert 1 < limits.slope.lower < limits.slope.upper < 3
    assert limits.coef["odd"].upper == np.inf


def test_a_given_scale_reproduces_the_free_fit():
    x, y = np.random.default_rng(2).standard_t(3, (2, 5, 50))
    for fit in (sw.huber, sw.mallows):
        free = fit(x, y)
        assert fit(x, y, scale=free.scale).slope == pytest.approx(free.slope, abs=1e-9)
        assert fit(x[0], y[0], scale=1e9).scale == 1e9


def test_mallows_with_given_weights_is_a_weighted_huber():
    x, y, _ = regression(50, k=0)
    weights = np.r_[np.zeros(5), np.linspace(0.1, 1, 45)]
    expected = sw.huber(x, y, k=0.7, weights=weights)
    assert sw.mallows(x, y, x_weights=weights).slope == pytest.approx(expected.slope)
    with pytest.raises(sw.DataError, match="tied"):
        sw.mallows(x, y, x_weights=np.arange(50) == 0)


@pytest.mark.parametrize(
    ("fit", "option"),
    [
        (sw.quantile, {"q": 1}),
        (sw.quantile, {"q": "median"}),
        (sw.huber, {"scale": 0}),
        (sw.huber, {"scale": [1, 2]}),
        (sw.mallows, {"reach": -1}),
        (sw.mm, {"starts": 10**12}),
        (sw.lts, {"starts": 10**12}),
    ],
)
def test_bad_options_are_named(fit, option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} must be"):
        fit(*regression(2000)[:2], **option)


def awkward(design, rng, shape):
    """x and y about y = 0.2 + 0.97x."""
    x, noise = rng.integers(0, 9, shape) * 1.0, rng.normal(size=shape)
    if design == "proportional":
        x = 60 ** rng.random(shape)
        noise *= x / 10
    if design == "raised":
        noise[:, ::10] += 12
    y = 0.2 + 0.97 * x + noise / 2
    return x, y.round() if design == "rounded" else y


@pytest.mark.parametrize(("n", "least"), [(40, 0.9), (200, 0.92)])
@pytest.mark.parametrize(
    ("fit", "design"),
    [
        *((fit, design) for fit in FITS for design in ("proportional", "rounded")),
        *((fit, "raised") for fit in FITS[1:]),
        (sw.lts, "rounded"),
    ],
)
def test_default_intervals_and_bands_cover(fit, design, n, least):
    found = quickly(fit, *awkward(design, np.random.default_rng(n), (1000, n)))
    at = np.array([1, 4, 8])
    assert coverage(found.conf_int().slope, 0.97) >= least
    assert coverage(found.band(at), 0.2 + 0.97 * at) >= least


@every_fit
@pytest.mark.parametrize(("n", "most"), [(40, 1.15), (200, 1.05)])
def test_default_intervals_cost_little_on_textbook_data(fit, n, most):
    found = quickly(fit, *np.random.default_rng(n).normal(size=(2, 2000, n)))
    robust, classical = (found.conf_int(method=rule).slope for rule in (None, "analytic"))
    assert np.median(robust.upper - robust.lower) <= most * np.median(
        classical.upper - classical.lower
    )


@every_fit
def test_thirty_unequal_clusters(fit):
    rng = np.random.default_rng(30)
    clusters = np.arange(30).repeat(np.geomspace(1, 40, 30).astype(int))
    x, y = rng.normal(size=(2, 600, 30))[..., clusters] + rng.normal(size=(2, 600, len(clusters)))
    assert 0.93 <= coverage(quickly(fit, x, y, clusters=clusters).conf_int().slope, 0) < 0.99
    assert coverage(quickly(fit, x, y).conf_int().slope, 0) < 0.85


@pytest.mark.parametrize("fit", [sw.huber, sw.mm])
def test_whole_numbers_do_not_collapse_the_scale(fit):
    x = np.tile(np.arange(10.0), 6)
    y = x + np.r_[np.zeros(52), [-1, 1] * 4]
    found = fit(x, y)
    assert found.scale == pytest.approx(1 / 1.54764)
    assert "coarsely rounded" in found.notes[0]
    for rule in (None, "analytic"):
        assert 0.9 < found.conf_int(method=rule).slope.lower < 0.99


@pytest.mark.parametrize("fit", [*FITS, sw.theil_sen])
def test_rounding_to_two_levels_does_not_close_the_interval(fit):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (500, 30))
    y = np.round(0.2 + 0.04 * x + rng.normal(0, 0.4, x.shape))
    two_levels = np.ptp(y, axis=1) == 1
    assert coverage(fit(x[two_levels], y[two_levels]).conf_int().slope, 0.04) >= 0.9


def test_a_quantile_beyond_the_data_has_no_limits():
    limits = sw.quantile(*regression(50, k=0)[:2], q=0.99).conf_int()
    assert limits.intercept.upper == np.inf
    assert "beyond this quantile" in limits.notes[0]


def test_the_giant_stars_do_not_widen_mm(reference_xy):
    assert sw.mm(*reference_xy("stars_cyg")).conf_int().slope.lower > 0


def test_rounding_step():
    values = np.random.default_rng(0).normal(size=(50, 30))
    assert not rounding_step(values).any()
    assert not rounding_step(1.0 * (values > 0)).any()
    assert rounding_step(1e3 + 0.254 * (40 * values).round()) == pytest.approx(0.254)
