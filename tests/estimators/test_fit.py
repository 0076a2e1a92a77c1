"""Inputs, results and the bootstrap, which all estimators share."""

import datetime
import inspect
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import slopewise as sw
from slopewise.numerics.random_stream import random_index

X, Y = [1, 2, None, 4, 6, 7], [2.0, 4.5, 9.0, 8.0, 12.5, 13.0]
EXPECTED = np.polyfit([1, 2, 4, 6, 7], [2, 4.5, 8, 12.5, 13], 1)
DAYS = [datetime.date(2020, 1, day) if day else None for day in X]


@pytest.mark.parametrize(
    "x",
    [
        X,
        np.array(X, float),
        np.ma.masked_equal([1, 2, -99, 4, 6, 7], -99),
        [Decimal(value) if value else None for value in X],
        pd.Series(X, dtype="Int8"),
        pd.Series(X, dtype="float64[pyarrow]"),
        pd.Series(X, dtype="category"),
        pl.Series(X, dtype=pl.UInt16),
    ],
)
def test_any_column_works_and_a_missing_value_is_counted(x):
    fit = sw.ols(x, Y)
    assert_allclose([fit.slope, fit.intercept], EXPECTED)
    assert (fit.n, fit.n_dropped) == (5, 1)
    assert "1 row with a missing value" in str(fit)


@pytest.mark.parametrize(
    "x",
    [
        DAYS,
        np.array(DAYS, "datetime64[ns]"),
        pd.to_datetime(pd.Series(DAYS)).dt.tz_localize("UTC"),
        pl.Series(DAYS),
    ],
)
def test_dates_give_a_slope_per_day(x):
    fit = sw.ols(x, Y)
    assert fit.slope == pytest.approx(EXPECTED[0])
    assert fit.predict(datetime.date(2020, 1, 10)) == pytest.approx(np.polyval(EXPECTED, 10))
    assert "per day" in str(fit)


def test_months_are_dates_too():
    months = np.arange("2021-01", "2021-04", dtype="datetime64[M]")
    assert sw.ols(months, [0, 31, 59]).slope == pytest.approx(1)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([1, "two", 3], "'two' in row 2"),
        (pd.Series([1, 2, "x"], name="dose"), "dose holds 'x' in row 3"),
        (np.array([1, 2, 3j]), "not a number"),
        ([1, 2, datetime.date(2020, 1, 1)], "mixes dates and numbers"),
        (np.ma.masked_array(np.array([0, 2, "x"], object), [1, 0, 0]), "row 3"),
        (np.ones((3, 1)), "flatten"),
        ([[1, 2, 3], [1]], "different lengths"),
        (5, "not one number"),
    ],
)
def test_a_bad_column_is_named(x, cause):
    with pytest.raises(sw.DataError, match=cause):
        sw.ols(x, [1, 2, 4])


def test_options_are_checked():
    assert list(inspect.signature(sw.deming).parameters)[:3] == ["x", "y", "ratio"]
    with pytest.raises(TypeError, match="needs the option 'ratio'"):
        sw.deming(X, Y)
    with pytest.raises(TypeError, match="no option 'ratio'"):
        sw.ols(X, Y, ratio=1)
    with pytest.raises(ValueError, match="not 95"):
        sw.ols(X, Y).conf_int(95)
    with pytest.raises(ValueError, match="use robust or analytic or jackknife"):
        sw.ols(X, Y).conf_int(method="bca")


def test_one_x_serves_a_batch_of_y():
    fit = sw.ols([0, 1, 2], [[0, 1, 2], [1, 3, 5]])
    assert_allclose(fit.predict([10, np.nan]), [[10, np.nan], [21, np.nan]])
    assert_allclose(fit.to_frame()["slope"], [1, 2])
    assert sw.ols(np.empty((0, 5)), np.empty((0, 5))).slope.shape == (0,)


def test_column_names_stay_text():
    name = r"<b>$\oops$"
    fit = sw.ols(pd.Series(X, name=name), Y)
    assert "&lt;b&gt;" in fit._repr_html_()
    figure = Figure()
    line = fit.plot(figure.subplots()).lines[-1]
    figure.draw_without_rendering()
    assert_allclose(line.get_ydata(), np.polyval(EXPECTED, line.get_xdata()))


def test_the_bootstrap_is_seeded_and_agrees_with_scipys():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = x + x * rng.normal(size=300)
    fit = sw.ols(x, y)
    ours = fit.conf_int(method="bootstrap", resamples=4999)
    assert ours == fit.conf_int(method="bootstrap", resamples=4999)
    assert ours != fit.conf_int(method="bootstrap", resamples=4999, seed=1)
    theirs = stats.bootstrap(
        (x, y),
        lambda x, y, axis: sw.ols(x, y).slope,
        paired=True,
        method="percentile",
        random_state=rng,
    )
    assert_allclose(ours.slope, theirs.confidence_interval, atol=0.15 * theirs.standard_error)
    assert ours.slope_se == pytest.approx(theirs.standard_error, rel=0.05)


def test_degenerate_resamples_are_counted_and_too_many_give_no_bounds():
    few = sw.ols([1, 1, 1, 2, 2], [1, 2, 3, 4, 6]).conf_int(method="bootstrap")
    assert np.isfinite(few.slope).all()
    assert "admit no fit" in few.notes[0]
    many = sw.ols([1] * 9 + [2], range(10)).conf_int(method="bootstrap")
    assert many.slope == (-np.inf, np.inf)


def test_random_indices_are_uniform():
    counts = np.bincount([random_index(3, position, 7) for position in range(7000)])
    assert len(counts) == 7
    assert stats.chisquare(counts).pvalue > 0.001


def test_a_name_cannot_act_on_the_terminal():
    fit = sw.ols([1, 2, 3, 4, 5], [3, 6, 7, 10, 12], controls={"\x1b[2J": [0, 1, 0, 1, 0]})
    assert "\x1b" not in repr(fit)
