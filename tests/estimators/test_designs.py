"""Controls, weights, clusters and lines through the origin, against direct computation."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import slopewise as sw
from slopewise.estimators.registry import ESTIMATORS, estimator_named

RNG = np.random.default_rng(5)
N = 60
TABLE = pd.DataFrame({"age": RNG.uniform(20, 60, N), "race": RNG.choice(["b", "a", "c"], N)})
X = pd.Series(RNG.exponential(3, N) + 0.1 * TABLE["age"], name="school")
Y = 2 * X + 0.3 * TABLE["age"] + (TABLE["race"] == "b") + RNG.normal(0, 0.3 * X)
WEIGHTS, CLUSTERS = RNG.uniform(0.5, 3, N), RNG.integers(0, 12, N)
MATRIX = np.c_[np.ones(N), X, TABLE["age"], TABLE["race"] == "b", TABLE["race"] == "c"]
NAMES = ["intercept", "school", "age", "race[T.b]", "race[T.c]"]
LINES = [
    (sw.ols, {}),
    (sw.ols_inverse, {}),
    (sw.geometric_mean, {}),
    (sw.deming, {"ratio": 2}),
    (sw.oblique, {"lam": 0.3}),
]


def coefficients(fit):
    return np.array(list(fit.coef.values()))


def test_least_squares_solves_the_weighted_normal_equations():
    fit = sw.ols(X, Y, controls=TABLE, weights=WEIGHTS)
    expected = np.linalg.solve(MATRIX.T * WEIGHTS @ MATRIX, MATRIX.T * WEIGHTS @ Y)
    assert list(fit.coef) == NAMES
    assert_allclose(coefficients(fit), expected)
    assert_allclose(fit.residuals, Y - MATRIX @ expected)
    assert_allclose(fit.predict(X, TABLE), MATRIX @ expected)
    at_means = np.average(MATRIX, 0, WEIGHTS)
    assert fit.predict(at_means[1]) == pytest.approx(at_means @ expected)
    assert fit.predict(4, {"age": 30, "race": "c"}) == pytest.approx([1, 4, 30, 0, 1] @ expected)
    assert all(word in str(fit) for word in ("race[T.b]", "sampling weights"))


@pytest.mark.parametrize(("line", "options"), LINES)
def test_whole_weights_repeat_their_rows(line, options):
    counts = np.arange(N) % 4
    rows = np.repeat(np.arange(N), counts)
    fit = line(X, Y, controls=TABLE, weights=counts, **options)
    repeated = line(X[rows], Y[rows], controls=TABLE.iloc[rows], **options)
    assert_allclose(coefficients(fit), coefficients(repeated))
    assert fit.n_dropped == N // 4


@pytest.mark.parametrize(
    "name", [n for n, entry in ESTIMATORS.items() if "controls" in entry.takes]
)
def test_a_control_added_to_y_moves_only_its_own_coefficient(name):
    given = {"ratio": 2, "lam": 0.3, "sx": 0.1, "sy": 0.1}
    options = {option: given[option] for option in ESTIMATORS[name].needs}
    plain, moved = (
        estimator_named(name)(X, Y + extra * TABLE["age"], controls=TABLE, **options)
        for extra in (0, 0.5)
    )
    assert_allclose(coefficients(moved) - coefficients(plain), [0, 0, 0.5, 0, 0], atol=1e-4)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("clusters", [None, CLUSTERS])
@pytest.mark.parametrize(("line", "options"), LINES)
def test_default_errors_are_those_of_leaving_each_unit_out(line, options, clusters, intercept):
    def fit(rows, **more):
        roles = {"controls": TABLE[rows], "weights": WEIGHTS[rows], "intercept": intercept}
        return line(X[rows], Y[rows], **roles, **options, **more)

    units = np.arange(N) if clusters is None else clusters
    whole = fit(units >= 0, clusters=clusters)
    moves = [coefficients(fit(units != unit)) - coefficients(whole) for unit in set(units)]
    assert_allclose(list(whole.conf_int().se.values()), np.linalg.norm(moves, axis=0), 1e-8)


# Beyond 24 rows, the covariances of the least leveraged ones are left out.
@pytest.mark.parametrize(
    ("n", "clusters", "tolerance"), [(24, None, 1e-9), (N, None, 0.005), (N, CLUSTERS, 1e-9)]
)
def test_degrees_of_freedom_are_bell_and_mccaffreys(n, clusters, tolerance):
    units = np.arange(n) if clusters is None else clusters
    solver = np.linalg.pinv(MATRIX[:n])
    leftover = np.eye(n) - MATRIX[:n] @ solver
    found = sw.ols(X[:n], Y[:n], controls=TABLE[:n], clusters=clusters).conf_int()
    for row, name in zip(solver, NAMES, strict=True):
        parts = []
        for rows in (units == unit for unit in set(units)):
            parts.append(leftover[:, rows] @ np.linalg.solve(leftover[rows][:, rows], row[rows]))
        roots = np.linalg.eigvalsh(np.inner(parts, parts))
        freedom = roots.sum() ** 2 / np.sum(roots**2)
        t = found.coef[name].width / 2 / found.se[name]
        expected = stats.t.ppf(0.975, freedom)
        assert t > expected * (1 - tolerance)  # the others may share the slope's lesser freedom
        assert name != "school" or t == pytest.approx(expected, rel=tolerance)


def test_a_long_band_equals_its_points():
    fit, at = sw.deming(X, Y, ratio=1, controls=TABLE["age"]), np.linspace(0, 20, 30)
    assert_allclose(np.transpose(fit.band(at))[::7], [fit.band(each) for each in at[::7]])


def test_what_rests_on_one_unit_is_unbounded_and_the_slope_is_not():
    lone = sw.ols(X, Y, controls={"first": np.arange(N) == 0}).conf_int()
    assert lone.coef["first"] == (-np.inf, np.inf)
    assert_allclose(lone.slope, sw.ols(X[1:], Y[1:]).conf_int().slope, 1e-3)
    effects = sw.ols(X, Y, controls=CLUSTERS.astype(str), clusters=CLUSTERS).conf_int()
    assert np.isfinite(effects.slope).all()
    assert "single cluster" in effects.notes[0]


@pytest.mark.parametrize("line", [sw.ols, sw.geometric_mean])
def test_clustered_intervals_cover_with_thirty_unequal_clusters(line):
    rng = np.random.default_rng(11)
    clusters = np.repeat(np.arange(30), np.ceil(rng.lognormal(1.5, 1, 30)).astype(int))

    def correlated():
        return rng.normal(size=(1500, 30))[:, clusters] + rng.normal(size=(1500, len(clusters)))

    true_x, age = 2 * correlated(), rng.normal(size=len(clusters))
    x = true_x if line is sw.ols else true_x + correlated()
    fit = line(x, true_x + age + correlated(), controls=age, clusters=clusters)
    assert fit.conf_int().slope.contains(1).mean() >= 0.93


def test_the_cluster_bootstrap_sees_through_repeated_rows():
    rows = np.repeat(np.arange(N), 5)
    once = sw.ols(X, Y).conf_int(method="bootstrap")
    repeated = sw.ols(X[rows], Y[rows], clusters=rows).conf_int(method="bootstrap")
    assert repeated.slope_se == pytest.approx(once.slope_se)


def test_a_line_through_the_origin():
    fit = sw.ols(X, Y, intercept=False)
    assert (fit.slope, fit.intercept) == (pytest.approx(X @ Y / (X @ X)), 0)
    assert fit.conf_int().intercept == (0, 0)
    se = np.sqrt(fit.residuals @ fit.residuals / (N - 1) / (X @ X))
    assert fit.conf_int(method="analytic").slope_se == pytest.approx(se)
    axis = np.linalg.svd(np.c_[X, Y])[2][0]
    assert sw.orthogonal(X, Y, intercept=False).slope == pytest.approx(axis[1] / axis[0])


def test_controls_come_in_any_form_and_survive_offsets():
    expected = sw.ols(X, Y, controls=TABLE).slope
    forms = [TABLE.to_dict("list"), pl.DataFrame(TABLE.to_dict("list")), MATRIX[:, 2:]]
    forms += [TABLE.astype({"race": "category"}), MATRIX[:, 2:] * 1e150, MATRIX[:, 2:] + 1e6]
    assert_allclose([sw.ols(X, Y, controls=each).slope for each in forms], expected, 1e-9)


def test_a_level_seen_only_in_a_dropped_row_has_no_coefficient():
    table = TABLE.assign(race=["A", None, *TABLE["race"][2:]])
    fit = sw.ols([np.nan, *X[1:]], Y, controls=table)
    assert (list(fit.coef)[2:], fit.n_dropped) == (NAMES[2:], 2)
    assert np.isnan(fit.residuals[:2]).all()


def test_a_batch_with_controls_equals_its_samples():
    controls = np.stack([MATRIX[:, 2:], MATRIX[::-1, 2:], MATRIX[:, [2, 2, 3]]])
    y = np.array([Y, [np.nan, *Y[1:]], Y])
    batch = sw.deming(X, y, ratio=1, controls=controls, clusters=CLUSTERS)
    assert batch.status.tolist() == [0, 0, sw.Status.COLLINEAR]
    for row in range(2):
        single = sw.deming(X, y[row], ratio=1, controls=controls[row], clusters=CLUSTERS)
        assert_allclose(np.array(batch.band(5))[:, row], single.band(5))


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"controls": TABLE.assign(months=12 * TABLE["age"])}, "age and months are collinear"),
        ({"controls": {"one": np.ones(N)}}, "one is constant"),
        ({"controls": {"twice": 2 * X}}, "school is collinear with the controls"),
        ({"controls": {"age": ["n/a", *range(N - 1)]}}, "age holds 'n/a' in row 1"),
        ({"controls": {"age": [np.inf, *range(N - 1)]}}, "age is infinite in row 1"),
        ({"clusters": ["a"] * N}, "one cluster"),
        ({"clusters": "school"}, "the column itself"),
        ({"weights": [1, -2] + [1] * (N - 2)}, "-2 in row 2, but a weight cannot be negative"),
    ],
)
def test_a_bad_design_is_named(roles, cause):
    with pytest.raises(sw.DataError, match=cause):
        sw.ols(X, Y, **roles)


def test_a_method_refuses_what_it_cannot_do_and_names_those_that_can():
    with pytest.raises(sw.DataError, match="cannot take controls; use ols, ols_inverse"):
        sw.passing_bablok(X, Y, controls=TABLE)
    with pytest.raises(sw.DataError, match="bounds"):
        sw.ols(X, sw.Interval(Y, Y + 1))
    with pytest.raises(ValueError, match="allows for weights or clusters"):
        sw.ols(X, Y, clusters=CLUSTERS).conf_int(method="analytic")


def test_only_x_and_y_make_a_batch_and_it_says_what_it_is():
    with pytest.raises(sw.DataError, match="one value for each row"):
        sw.york(X, Y, sx=0.1, sy=[WEIGHTS, WEIGHTS])
    with pytest.raises(sw.DataError, match="controls="):
        sw.ols(pd.DataFrame(MATRIX), Y)
    printed = " ".join(str(sw.ols([X, TABLE["age"]], Y)).split())
    assert "a batch of 2 separate samples of 60 rows" in printed
    assert "controls=" in printed


def test_one_negative_error_fails_only_its_own_sample():
    sx = np.full((2, N), 0.1)
    sx[1, 3] = -0.1
    assert sw.york([X, X], Y, sx=sx, sy=1).status.tolist() == [0, sw.Status.INVALID_VALUE]


def test_a_test_of_the_slope_agrees_with_students():
    expected = stats.linregress(X, Y - 2.2 * X).pvalue
    assert sw.ols(X, Y).test(2.2, method="analytic").p_value == pytest.approx(expected, rel=1e-5)
    for fit in (sw.theil_sen(X, Y), sw.deming(X, Y, ratio=1)):
        assert fit.test(fit.conf_int(0.9).slope.upper + 1e-9).p_value == pytest.approx(
            0.1, abs=0.01
        )


@pytest.mark.parametrize("method", [sw.ols, sw.theil_sen, sw.paired_median])
def test_the_slopes_interval_alone_is_that_among_all_the_intervals(method):
    fit = method([X, X[::-1]], Y)
    np.testing.assert_allclose(fit.slope_interval(0.8), fit.conf_int(0.8).slope, rtol=1e-12)


def test_functions_of_an_interval_hold_every_value_inside_it():
    interval = sw.Interval(np.array([0, 1, -np.inf]), np.array([1, np.inf, 4]))
    logs = np.log(interval)
    assert isinstance(logs, sw.Interval)
    assert_allclose(logs, [[-np.inf, 0, -np.inf], [0, np.inf, np.log(4)]])
    assert_allclose(1 - interval * 2, [[-1, -np.inf, -7], [1, -1, np.inf]])
    assert_allclose(interval - interval, [[-1, -np.inf, -np.inf], [1, np.inf, np.inf]])
    with pytest.raises(sw.DataError, match="-1 in row 1 has no log"):
        np.log(interval - 1)
    with pytest.raises(TypeError, match="extremes"):
        np.square(interval)


def test_logarithms_carry_intervals_and_errors_along():
    data = sw.observe([1, 10, 100], sw.Interval([0, 1, 2], [1, 2, np.inf]), sx=0.5).log("xy")
    assert_allclose(data.sample.per_point["sx"], [[0.5, 0.05, 0.005]])
    assert_allclose(data.sample.y, [[-np.inf, 0, np.log(2)]])
    with pytest.raises(sw.DataError, match="x holds 0 in row 2, which has no logarithm"):
        sw.observe([1, 0, 3], [1, 2, 3]).log("x")


@pytest.mark.parametrize("name", ["n", "method", "status", "scale", "slope_lower", "age_upper"])
def test_a_controls_name_displaces_no_column_of_the_table(name):
    fit = sw.huber(X, Y, controls={"age": TABLE["age"], name: WEIGHTS})
    row = fit.to_frame().iloc[0]
    plain = sw.huber(X, Y, controls={"age": TABLE["age"], "other": WEIGHTS}).to_frame().iloc[0]
    assert row.tolist() == plain.tolist()
    assert row[f"{name} (control)"] == fit.coef[name]


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"controls": [WEIGHTS, CLUSTERS]}, "a table or a mapping"),
        ({"controls": TABLE.assign(y=Y)}, "made from y"),
        ({"clusters": TABLE}, "one column of labels"),
    ],
)
def test_columns_in_the_wrong_form_are_explained(roles, cause):
    with pytest.raises(sw.DataError, match=cause):
        sw.ols(X, Y.to_numpy(), **roles)


def test_a_slope_to_test_is_a_number():
    with pytest.raises(ValueError, match="finite number"):
        sw.ols(X, Y).test(np.nan)
