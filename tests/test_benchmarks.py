"""The benchmark scripts run, and their checks can fail. Nothing here depends on a time."""

import csv
import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parent.parent / "benchmarks"


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def records_of(script, name, out, *arguments):
    subprocess.run([sys.executable, FOLDER / script, *arguments, "--out", out], check=True)
    with (out / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_row_runs_with_the_python_peers_alone(tmp_path):
    found = records_of("run.py", "peers", tmp_path, "theil_sen_1000", "--no-r", "--seconds", "0.01")
    assert [(each["peer"], each["agrees"]) for each in found] == [("scipy theilslopes", "True")]


def test_the_survey_covers_every_kind_of_data(tmp_path, load):
    found = records_of("survey.py", "survey", tmp_path, "ols", "--limit", "1")
    assert {each["kind"] for each in found} == set(load("cases").KINDS)


def test_wrong_answers_fail_the_checks(load):
    rows, ones = load("rows"), np.ones((5, 1))
    assert rows.close(1e-3)(ones, ones + 1e-4)[0]
    assert not rows.close(1e-3)(ones, ones + 1e-2)[0]
    assert not rows.close(1e-3)(ones * np.nan, ones)[0]
    assert rows.no_worse("sum", 0)(ones, 2 * ones)[0]
    assert not rows.no_worse("sum", 0)(1.01 * ones, ones)[0]


@pytest.mark.parametrize(("power", "flagged"), [(1, 0), (2, 2)])
def test_quadratic_growth_is_flagged(load, power, flagged):
    records = [
        {"kind": "clean", "samples": 1, "n": n, "seconds": 1e-6 * n**power, "mb": 1e-3 * n**power}
        for n in (1000, 100_000)
    ]
    assert len(list(load("survey_report").flags(records))) == flagged
