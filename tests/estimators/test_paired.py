"""The paired estimators against the talk's printed values and plain definitions."""

from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import slopewise as sw
from slopewise.estimators.pairs.linear_forms import estimation_matrix, exact_variances
from slopewise.estimators.pairs.locations import LOCATIONS
from slopewise.estimators.pairs.paired import paired_direction
from slopewise.inference.sign_test import sign_depth, sign_limits


def exact_median(values, weights):
    values, weights = zip(
        *sorted(p for p in zip(values, weights, strict=True) if p[1]), strict=True
    )
    reached = list(accumulate(weights))
    k = next(k for k, weight in enumerate(reached) if 2 * weight >= reached[-1])
    return (values[k] + values[k + 1]) / 2 if 2 * reached[k] == reached[-1] else values[k]


def plain_location(name, values, weights):
    """The definitions, with rational weights and every Walsh average written out."""
    order = np.argsort(values)
    values, weights = values[order], weights[order]
    if name == "paired_mean":
        return np.average(values, weights=weights)
    if name == "paired_median":
        return np.median(values)
    if name == "paired_weighted_median":
        return exact_median(values, map(Fraction, weights))
    if name == "paired_wwthl":
        kept = np.minimum(np.arange(len(values)), np.arange(len(values))[::-1]) >= len(values) // 5
        weights = [
            Fraction(weight) * Fraction(int(kept[values == value].sum()), int(sum(values == value)))
            for value, weight in zip(
                values, np.clip(weights, *np.quantile(weights, [0.25, 0.75])), strict=True
            )
        ]
    else:
        roots = np.minimum(np.sqrt(weights), np.median(np.sqrt(weights)))
        edges = [0, *accumulate(map(Fraction, roots))]
        weights = np.diff([min(max(edge, edges[-1] / 4), edges[-1] * 3 / 4) for edge in edges])
    return exact_median(
        np.add.outer(values, values).ravel() / 2, np.outer(weights, weights).ravel()
    )


@pytest.mark.parametrize("name", LOCATIONS)
@pytest.mark.parametrize("kind", ["smooth", "whole", "equal weights", "open end", "wild"])
def test_locations_equal_their_definitions(name, kind):
    rng = np.random.default_rng(0)
    for size in [*range(1, 13)] * 4 + [25, 40]:
        values, weights = rng.normal(size=size), rng.exponential(size=size)
        if kind == "whole":
            values, weights = np.round(3 * values), rng.integers(1, 4, size) ** 2.0
        elif kind == "equal weights":
            weights = np.ones(size)
        elif kind == "open end":
            values[rng.random(size) < 0.3] = rng.choice([-np.inf, np.inf])
        elif kind == "wild":
            values *= 10.0 ** rng.integers(-100, 100, size)
        # Tenths make the weights' sums inexact, and an absent pair must change nothing.
        found = LOCATIONS[name](np.r_[np.nan, values], np.r_[0, weights * 0.1])
        assert_allclose(found, plain_location(name, values, weights), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("name", LOCATIONS)
def test_a_location_of_nothing_is_nan(name):
    assert np.isnan(LOCATIONS[name](np.ones((2, 3)), np.zeros((2, 3)))).all()


@pytest.mark.parametrize("name", LOCATIONS)
def test_all_but_wwthl_are_monotone(name):
    rng = np.random.default_rng(1)
    values, weights = rng.normal(size=(3000, 10)), rng.exponential(size=(3000, 10))
    raised = values + rng.exponential(size=values.shape) * (rng.random(values.shape) < 0.2)
    change = LOCATIONS[name](raised, weights) - LOCATIONS[name](values, weights)
    assert (change.min() >= 0) == (name != "paired_wwthl")


@pytest.mark.parametrize("name", LOCATIONS)
@pytest.mark.parametrize("n", [2, 3, 20, 31])
def test_estimates_in_any_direction_follow_the_definition(name, n):
    rng = np.random.default_rng(n)
    x, y = np.sort(rng.normal(2, 1, n)), rng.normal(size=n)
    i, j = np.arange(n // 2), n - 1 - np.arange(n // 2)
    directions, expected = [(1, 0), (0, 1), (1, 2.5), (-0.3, 0.8), (0, -2)], []
    for d0, d1 in directions:
        a_i, a_j = (d0 * x[j] - d1) / (x[j] - x[i]), (d1 - d0 * x[i]) / (x[j] - x[i])
        expected.append(plain_location(name, a_i * y[i] + a_j * y[j], 1 / (a_i**2 + a_j**2)))
    order = rng.permutation(n)
    fit = getattr(sw, name)(x[order], y[order], centre=0)
    assert_allclose([fit.intercept, fit.slope], expected[:2], rtol=1e-10)
    assert_allclose(paired_direction(x, y, directions, method=name), expected, rtol=1e-10)
    assert paired_direction([x, x], [y, y], (0, 1), method=name).tolist() == [fit.slope] * 2


@pytest.mark.parametrize("name", LOCATIONS)
def test_tied_x_is_paired_regardless_of_row_order_and_of_y(name):
    rng = np.random.default_rng(2)
    x, y = np.repeat(np.arange(5.0), 200), rng.normal(size=1000)
    fits = [getattr(sw, name)(x[o], y[o]) for o in (np.argsort(y), rng.permutation(1000))]
    assert (fits[0].slope, fits[0].intercept) == (fits[1].slope, fits[1].intercept)
    assert_allclose(fits[0].conf_int().slope, fits[1].conf_int().slope)
    # Pairing in the order of y would give every pair nearly the same height at the centre.
    band = fits[0].band(2.0)
    assert 0.1 < band.upper - band.lower < 0.3
    moved = getattr(sw, name)(3 * x + 1, 7 * y + 6 * x - 4)
    assert_allclose(moved.slope, 7 / 3 * fits[0].slope + 2)
    assert_allclose(moved.conf_int().slope, 7 / 3 * np.array(fits[0].conf_int().slope) + 2)


def test_order_by_chooses_the_pairs():
    x, y = [0, 1, 2, 3], [0, 1, 0, 5]
    assert sw.paired_median(x, y).slope == pytest.approx((5 / 3 - 1) / 2)
    assert sw.paired_median(x, y, order_by=[0, 3, 1, 2]).slope == (1 + 5) / 2
    with pytest.raises(sw.DataError, match="tied"):
        sw.paired_median([0, 1, 1, 0], y, order_by=x)


@pytest.mark.parametrize("name", LOCATIONS)
def test_the_line_and_its_band_do_not_depend_on_the_origin(name):
    rng = np.random.default_rng(3)
    x = rng.uniform(0, 30, (50, 31))
    y, at = 0.1 * x + rng.normal(size=x.shape), np.array([0.0, 15, 30])
    near, far = getattr(sw, name)(x, y), getattr(sw, name)(x + 1990, y)
    assert_allclose(far.predict(at + 1990), near.predict(at), atol=1e-9)
    assert_allclose(far.band(at + 1990), near.band(at), atol=1e-7)
    assert_allclose(far.predict(2000), far.intercept + 2000 * far.slope, atol=1e-12)
    height = paired_direction(x[0], y[0], (1, np.median(x[0])), method=name)
    assert near.predict(np.median(x[0]))[0] == pytest.approx(height)


def test_the_talks_matrices_and_variances_for_one_to_ten():
    x = np.arange(1, 11)
    slope = [-0.05, -0.04, -0.03, -0.02, -0.01, 0.01, 0.02, 0.03, 0.04, 0.05]
    ols = [0.40, 0.33, 0.27, 0.20, 0.13, 0.07, 0.00, -0.07, -0.13, -0.20]
    paired = [0.48, 0.40, 0.29, 0.17, 0.05, -0.04, -0.10, -0.11, -0.09, -0.05]
    assert_array_equal(estimation_matrix(x, "ols").round(2), [ols, slope])
    assert_array_equal(estimation_matrix(x, "paired_mean").round(2), [paired, slope])
    assert_allclose(exact_variances(x, "ols"), [7 / 15, 12 / 990])
    assert_array_equal(exact_variances(x, "paired_mean").round(3), [0.533, 0.012])


def test_the_talks_expected_efficiencies():
    rng = np.random.default_rng(4)
    designs = np.array([rng.normal(10, 1, (2000, 100)), rng.exponential(size=(2000, 100))])
    ratios = exact_variances(designs, "ols") / exact_variances(designs, "paired_mean")
    assert_allclose(ratios.mean(axis=1), [[0.98, 0.99], [0.56, 0.83]], atol=0.01)


@pytest.mark.parametrize("name", ["ols", "paired_mean"])
def test_the_matrix_gives_the_fit(name):
    x, y = np.random.default_rng(5).normal(size=(2, 4, 15))
    fit = sw.ols(x, y) if name == "ols" else sw.paired_mean(x, y, centre=0)
    found = np.einsum("bkn,bn->kb", estimation_matrix(x, name), y)
    assert_allclose(found, [fit.intercept, fit.slope])
    assert np.isnan(estimation_matrix([[1, 1], [1, 2]], name)[0]).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: estimation_matrix([1, 1, 1]), "constant"),
        (lambda: estimation_matrix([1]), "too few"),
        (lambda: estimation_matrix([1, np.nan, 2]), "missing"),
        (lambda: estimation_matrix([1, 2], "paired_median"), "linear"),
        (lambda: sw.paired_mean([1, 2], [1, 2], centre=np.nan), "centre must be a finite"),
        (lambda: paired_direction([1, 2], [1, 2], [1, 2, 3]), "two finite"),
        (lambda: paired_direction([1, 2], [1, 2], [1, 2], method="ols"), "paired_mean"),
    ],
)
def test_bad_requests_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.999999])
def test_sign_depth_is_the_binomial_quantile(level):
    counts = np.r_[0:200, 10**6]
    depth = sign_depth(counts, level)
    assert (stats.binom.cdf(depth - 1, counts, 0.5) <= (1 - level) / 2).all()
    assert (stats.binom.cdf(depth, counts, 0.5) > (1 - level) / 2).all()


def test_sign_limits_are_the_textbook_order_statistics():
    assert sign_limits(np.arange(1.0, 21), np.ones(20), 0.95) == (6, 15)
    assert sign_limits(np.arange(5.0), np.ones(5), 0.95) == (-np.inf, np.inf)
