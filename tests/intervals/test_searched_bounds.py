"""Theil–Sen's outer bounds with their witnesses, and the searched range of MM."""

import itertools

import numpy as np
import pytest

import slopewise as sw


@pytest.mark.parametrize("seed", range(12))
def test_theil_sen_holds_all_data_inside_and_its_witnesses_are_real(seed, kit):
    rng = np.random.default_rng(seed)
    x, y = kit.random_boxes(rng, 25)
    x = sw.Interval(x.lower, x.lower + 0.9 * x.width * (seed % 3 > 0))
    if seed % 4 == 0:
        y.upper[:2] = np.inf
    bounds = sw.bounds(x, y, "theil_sen")
    inside = [kit.inside(rng, each, 300) for each in (x, y)]
    inside[0] = np.clip(
        inside[0], *(end + s * 1e-9 * x.width for end, s in zip(x, (1, -1), strict=True))
    )
    kit.assert_within(bounds, sw.theil_sen(*inside))
    kit.assert_witnesses_are_inside(bounds, x, y)
    for name, witness in bounds.witnesses.items():
        coefficient = name.split("_")[0]
        assert getattr(sw.theil_sen(witness.x, witness.y), coefficient) == witness.value
        assert kit.bound_named(bounds.attained, name) == witness.value
    kit.assert_within(bounds, bounds.attained._make(map(np.array, bounds.attained)), 1e-8)


@pytest.mark.parametrize("method", ["theil_sen", "mm"])
@pytest.mark.parametrize("seed", range(4))
def test_the_search_does_as_well_as_an_exhaustive_grid(method, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=7)
    lower = x + 0.5 * rng.normal(size=7)
    y = sw.Interval(lower, lower + rng.uniform(0.2, 1.5, 7))
    fits = getattr(sw, method)(x, np.array(list(itertools.product(*np.linspace(*y, 3).T))))
    found = sw.bounds(x, y, method).attained.slope
    lowest, highest = np.nanmin(fits.slope), np.nanmax(fits.slope)
    assert found.lower <= lowest + 0.02 * (highest - lowest)
    assert found.upper >= highest - 0.02 * (highest - lowest)


def test_theil_sen_reports_its_gap():
    x = np.random.default_rng(0).normal(size=50)
    bounds = sw.bounds(x, sw.Interval(x - 1, x + 1), "theil_sen")
    assert (bounds.kind, bounds.sharp) == ("outer", False)
    assert bounds.gap >= (bounds.slope.upper - bounds.attained.slope.upper) / bounds.slope.width > 0
    assert sw.bounds([0, 1], sw.Interval([0, 1], [1, 2]), "theil_sen").attained.slope == (0, 2)


@pytest.mark.parametrize("n", [50, 2000])
def test_mm_is_labelled_inner_and_finds_the_exact_fit_of_half_the_points(n, kit):
    x = np.random.default_rng(0).normal(size=n)
    y = sw.Interval(x - 1, x + 1)
    bounds = sw.bounds(x, y, "mm")
    assert (bounds.kind, bounds.sharp) == ("inner", False)
    assert "search" in bounds.notes[0]
    kit.assert_witnesses_are_inside(bounds, sw.Interval(x, x), y)
    witness = bounds.witnesses["slope_lower"]
    assert sw.mm(witness.x, witness.y).slope == witness.value == bounds.slope.lower
    # A line of slope 1 − t meets the intervals with |x| ≤ 1/t, and MM follows a clear majority.
    assert bounds.slope.lower < 1 - 1 / np.quantile(np.abs(x), 0.6)
