"""The shipped study of bounds and its report, at a small size."""

from pathlib import Path

import pytest
import yaml

import slopewise as sw
from slopewise.papers import interval_bounds
from slopewise.reporting.page import Page

STUDY = Path(__file__).parents[2] / "workflow/studies/interval_bounds.yaml"


def test_the_report_agrees_with_the_summary(tmp_path, monkeypatch):
    study = yaml.safe_load(STUDY.read_text())
    parts = study["grid"]["part"]
    for name in ("paired", "all pairs", "interval x", "search"):
        del parts[name]
    for name in ("intervals", "regions"):
        grid = parts[name]["grid"]
        grid["design"] = dict([next(iter(grid["design"].items()))])
        grid["methods"]["population"]["n"] = 2000
    parts["comparison"]["grid"] = {"setting": {"standard": {}, "t errors": {"y_error.sd": 2}}}
    results = sw.simulate(study, out=tmp_path / "study", replications=2)

    rows = results.summary.query("target == 'slope' and measure == 'bound_coverage'")
    theirs = rows.dropna(subset="setting").set_index(["estimator", "setting"])["value"]
    ours = interval_bounds.comparison(results).set_index(["estimator", "setting"])["holds"]
    assert ours.to_dict() == pytest.approx(theirs.to_dict())
    coverage = interval_bounds.coverage(results)
    assert len(coverage) == 4 * 2 * 3 * 6 + 8 and coverage["coverage"].mean() > 0.8

    monkeypatch.chdir(tmp_path)
    page = Page()
    interval_bounds.show_coverage(page, results)
    interval_bounds.show_widths(page, results)
    interval_bounds.show_comparison(page, results)
    assert {file.stem for file in tmp_path.glob("tables/*/*.csv")} == {
        "coverage_by_method",
        "coverage",
        "widths",
        "comparison",
    }
