import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import slopewise as sw
from slopewise.estimators.registry import ESTIMATORS

UNCORRELATED = "x,y\n-2,4\n-1,1\n0,0\n1,1\n2,4\n"


@pytest.fixture
def path(write_columns, noisy):
    x, y = noisy
    return write_columns({"dose": x, "signal": y})


def test_least_squares_agrees_with_scipy(run, path, noisy):
    (record,) = run(
        "fit", path, "--method", "ols", "--interval", "analytic", "--level", 0.9, "--format", "json"
    ).records.values()
    peer = stats.linregress(*noisy)
    margin = stats.t.ppf(0.95, 58) * peer.stderr
    found = [record[key] for key in ("slope", "intercept", "slope_lower", "slope_upper")]
    assert found == pytest.approx(
        [peer.slope, peer.intercept, peer.slope - margin, peer.slope + margin]
    )
    assert (record["n"], record["x"], record["y"]) == (60, "dose", "signal")


def test_the_default_methods_follow_what_is_known(run, path, noisy):
    plain = run("fit", path, "--format", "json").records
    assert {"ols", "ols_inverse", "adaptive_deming", "theil_sen", "mm"} <= plain.keys()
    assert not {"deming", "york"} & plain.keys()
    known = run("fit", path, "--ratio", 4, "--format", "json").records
    assert "adaptive_deming" not in known
    assert known["deming"]["slope"] == sw.deming(*noisy, ratio=4).slope


def test_every_method_is_within_reach(run, path, noisy):
    errors = ["--ratio", 4, "--sx", 0.5, "--sy", 1, "--lam", 0.5, "--bootstrap", 19]
    records = run("fit", path, "--method", "all", *errors, "--format", "json").records
    assert list(records) == list(ESTIMATORS)
    assert all(1.5 < record["slope"] < 2.5 for record in records.values())
    assert records["york"]["slope"] == pytest.approx(records["deming"]["slope"])
    assert records["oblique"]["slope"] == pytest.approx(records["geometric_mean"]["slope"])


def test_the_table_has_intervals_assumptions_and_dropped_rows(run, write):
    path = write("x,y\n0,1\n1,3\n2,NA\n2,4\n3,8\n")
    outcome = run("fit", path, "--method", "ols,theil-sen", "--interval", "analytic")
    heading, _, header, ols, theil_sen, *notes = outcome.out.splitlines()
    assert heading == "y on x (data.csv, n = 4)"
    assert header.split()[:4] == ["method", "slope", "95%", "interval"]
    assert ols.split()[:4] == ["ols", "2.2", "[0.3745,", "4.025]"]
    assert theil_sen.endswith(ESTIMATORS["theil_sen"].assumption)
    assert "Left out 1 row with a missing value: row 4." in notes


def test_the_table_resolves_a_narrow_interval(run, write_columns, noisy):
    x, y = noisy
    row = run("fit", write_columns({"x": x, "y": y + 1e6 * x}), "--method", "ols").out.splitlines()[
        3
    ]
    assert float(row.split()[1]) == pytest.approx(sw.ols(x, y).slope + 1e6, abs=0.01)


def test_errors_as_columns_or_numbers(run, write_columns, noisy):
    x, y = noisy
    sx, rho = np.linspace(0.2, 0.8, 60), np.linspace(-0.3, 0.6, 60)
    path = write_columns({"x": x, "SX": sx, "y": y, "rho": rho})
    errors = ["--sx", "sx", "--sy", 1.5, "--correlation", "rho", "--format", "json"]
    york = run("fit", path, "--method", "york", *errors).records["york"]
    expected = sw.york(x, y, sx=sx, sy=1.5, correlation=rho)
    assert (york["slope"], york["details"]["mswd"]) == (expected.slope, expected.mswd)


def test_two_constant_errors_imply_a_ratio(run, path, noisy):
    records = run(
        "fit", path, "--method", "deming", "--sx", 1, "--sy", 3, "--format", "json"
    ).records
    assert records["deming"]["slope"] == sw.deming(*noisy, ratio=9).slope


def test_the_bootstrap_follows_its_seed(run, path, noisy):
    options = ["--method", "ols", "--bootstrap", 99, "--seed", 5, "--format", "json"]
    record = run("fit", path, *options).records["ols"]
    expected = sw.ols(*noisy).conf_int(method="bootstrap", resamples=99, seed=5)
    assert (record["slope_lower"], record["slope_upper"]) == expected.slope


def test_a_failure_does_not_hide_the_others(run, write):
    options = ["fit", write(UNCORRELATED), "--method", "ols_inverse", "ols"]
    records = run(*options, "--format", "json").records
    assert records["ols"]["slope"] == 0
    assert records["ols_inverse"]["slope"] is None
    assert "zero correlation" in records["ols_inverse"]["error"]
    assert "ols_inverse: No answer" in run(*options).out


def test_machine_formats_hold_only_data(run, write):
    options = ["fit", write(UNCORRELATED + "3,3\nNA,1\n"), "--method", "ols_inverse", "--format"]
    as_json, as_csv = run(*options, "json"), run(*options, "csv")
    record, (row,) = as_json.records["ols_inverse"], csv.DictReader(io.StringIO(as_csv.out))
    assert (record["slope_lower"], record["slope_upper"]) == ("-Infinity", "Infinity")
    assert (row["slope_lower"], row["identified"], row["n_dropped"]) == ("-inf", "false", "1")
    assert float(row["slope"]) == record["slope"]
    assert "row 8" in as_json.err
    assert "row 8" in as_csv.err


def test_dates_as_x(run, write):
    path = write("day,y\n1970-01-11,3\n1970-01-21,5\n1970-01-31,7\n")
    record = run("fit", path, "--method", "ols", "--format", "json").records["ols"]
    assert (record["slope"], record["intercept"]) == pytest.approx((0.2, 1))
    assert "per day" in record["notes"][0]
    assert "y is a date" in run("fit", path, "--y", "day", "--method", "ols").out


def test_a_time_is_named_to_the_second(run, write):
    path = write("day,y\n2024-03-01,3\n2024-03-11,5\n2024-03-21,7\n")
    times = [f"2024-03-05T12:00:{second:02}" for second in range(1, 60)]
    found = run("fit", path, "--method", "ols", "--format", "json", "--at", *times)
    assert list(found.records["ols"]["at"]) == times


def test_column_names_stay_text(run, write):
    path = write('"=1+1","\x1b[2J$\\frac{$"\n1,2\n2,3\n3,5\n')
    assert "\x1b" not in run("fit", path, "--method", "ols", "--plot", "a.png").out
    (row,) = csv.DictReader(io.StringIO(run("fit", path, "--method", "ols", "--format", "csv").out))
    assert row["x"] == "'=1+1"
    assert Path("a.png").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method demming", "did you mean 'deming'"),
        ("--method deming", "deming needs --ratio"),
        ("--method york", "york needs --sx and --sy"),
        ("--method ols --ratio 2", "only deming uses --ratio"),
        ("--method deming --sx dose --sy 1 --x dose --y signal", "not be negative"),
        ("--sy 1 --method york", "york needs --sx and --sy"),
        ("--interval exact", "no 'exact' interval"),
        ("--at high", "--at takes numbers"),
        ("--interval analytic --bootstrap", "not both"),
        ("--x dose --y signal --controls I(dose**2)", "more than one slope"),
        ("--x dose --y signal --controls signal", "made from y"),
        ("--sx 3% --method ols", "only deming, structural and york use --sx"),
        ("--x dose --x signal", "--controls"),
        ("--sx -1 --sy 1", "not negative"),
        ("--sx 1 --sy 1 --correlation 2", "between -1 and 1"),
        ("--ratio nan", "--ratio"),
        ("--level 95", "such as 0.95"),
        ("--x dos", "did you mean 'dose'"),
        ("--plot a.txt", ".png"),
        ("--plot nowhere/a.png", "no folder"),
    ],
)
def test_bad_options(run, path, options, message):
    error = run("fit", path, *options.split()).error
    assert any(each in error for each in message.split("|"))


def test_data_with_no_fit_are_an_error(run, write):
    assert "x is constant" in run("fit", write("x,y\n1,2\n1,3\n1,4\n"), "--plot", "a.png").error
    assert not Path("a.png").exists()


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.SVG", b"<?xml")]
)
def test_a_plot_is_the_same_every_time(run, path, name, start):
    def drawn():
        assert run("fit", path, "--method", "ols", "orthogonal", "--plot", name).status == 0
        return Path(name).read_bytes()

    first = drawn()
    assert first.startswith(start)
    assert drawn() == first


def test_a_plot_never_replaces_the_data(run, write):
    path = write(UNCORRELATED, "data.png")
    Path("link.png").symlink_to(path)
    assert "overwrite the data" in run("fit", path, "--plot", "link.png").error
    assert path.read_text() == UNCORRELATED


def test_a_failed_plot_leaves_the_old_one(run, path, write, monkeypatch):
    def fail(self, file, **options):
        Path(file).write_text("half")
        raise OSError(28, "No space left on device")

    old = write("old", "a.png")
    monkeypatch.setattr(Figure, "savefig", fail)
    assert "a.png: No space" in run("fit", path, "--method", "ols", "--plot", "a.png").error
    assert old.read_text() == "old"
    assert sorted(each.name for each in Path().iterdir()) == ["a.png", "data.csv"]


def test_the_file_may_follow_the_methods(run, path):
    assert list(run("fit", "--format", "json", "--method", "ols", "mm", path).records) == [
        "ols",
        "mm",
    ]


def test_stated_errors_put_the_structural_line_first(run, path):
    assert next(iter(run("fit", path, "--sx", 0.5, "--format", "json").records)) == "structural"
    assert "structural" not in run("fit", path, "--format", "json").records


def test_controls_heights_and_a_test_reach_every_format(run):
    options = ["fit", sw.example("exposure.csv"), "--x", "pressure_1", "--y", "cholesterol"]
    options += ["--controls", "age", "sex", "--clusters", "clinic", "--at", "120,140"]
    options += ["--test-slope", 0.01]
    table = pd.read_csv(sw.example("exposure.csv"))
    fit = sw.fit("cholesterol ~ pressure_1 + age + sex", table, clusters="clinic")
    records = run(*options, "--format", "json").records
    assert "passing_bablok" not in records
    age = records["ols"]["coef"]["age"]
    assert list(age.values()) == pytest.approx([fit.coef["age"], *fit.conf_int().coef["age"]])
    assert records["ols"]["p_value"] == pytest.approx(fit.test(0.01).p_value)
    (row,) = csv.DictReader(io.StringIO(run(*options, "--method", "ols", "--format", "csv").out))
    assert float(row["at[140]_upper"]) == pytest.approx(fit.band(140).upper)
    assert "sex[T." in run(*options, "--method", "ols").out
    assert "cannot take controls; use ols" in run(*options, "--method", "passing_bablok").error


def test_places_are_given_as_the_file_has_them(run, write):
    path = write("x,y\n1,2\n10,20\n100,200\n")
    record = run("fit", path, "--log", "xy", "--at", 50, "--format", "json").records["ols"]
    assert np.exp(record["at"]["log(50)"]["estimate"]) == pytest.approx(100)
    path = write("day,y\n1970-01-11,3\n1970-01-21,5\n1970-01-31,7\n")
    record = run("fit", path, "--at", "1970-01-16", "--format", "json").records["ols"]
    assert record["at"]["1970-01-16"]["estimate"] == pytest.approx(4)


def test_a_category_with_a_sign_is_no_remark_on_a_limit(run, write):
    rows = "x,y,note\n1,2,{}\n2,5,HS\n3,6,College\n"
    assert run("fit", write(rows.format("<HS")), "--x", "x", "--y", "y").status == 0
    for remark in ("<", "<LOD", "> ULOQ", "<MDL"):
        assert "--y-flag" in run("fit", write(rows.format(remark)), "--x", "x", "--y", "y").error


def test_a_control_given_by_its_place_keeps_its_name_beside_a_term(run):
    options = ["--x", "pressure_1", "--y", "cholesterol", "--method", "ols", "--format", "json"]
    path = sw.example("exposure.csv")
    place = pd.read_csv(path).columns.get_loc("age") + 1
    record = run("fit", path, *options, "--controls", f"@{place}", "C(sex)").records["ols"]
    assert next(iter(record["coef"])) == "age"
