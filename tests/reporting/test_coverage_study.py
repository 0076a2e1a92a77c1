"""The coverage study: its reach, its designs and its scoring."""

from pathlib import Path

import numpy as np
import pytest
import yaml

import slopewise as sw
from slopewise.estimators.registry import ESTIMATORS
from slopewise.papers import coverage
from slopewise.papers.coverage_designs import INTERCEPT, SLOPE, generate
from slopewise.simulation.study import Study

FILE = Path(__file__).parents[2] / "workflow" / "studies" / "coverage.yaml"


def test_every_estimator_is_judged_on_coverage_and_on_width():
    cells = Study(FILE).plan.cells
    for part in (coverage.TRUE_LINE, "width"):
        chosen = [cell for cell in cells if cell.labels["part"].startswith(part)]
        assert {label for cell in chosen for label in cell.estimators} >= set(ESTIMATORS)


@pytest.mark.parametrize("design", ["constant CV", "coarsely rounded", "mild curve", "y outliers"])
def test_the_best_line_of_a_design_is_the_true_one(design):
    data = generate(np.random.default_rng(0), 200_000, design, "y")
    fit = sw.ols(data["x"], data["y"])
    assert (fit.intercept, fit.slope) == pytest.approx((INTERCEPT, SLOPE), abs=0.04)


def test_an_attenuated_line_covers_its_own_target_and_not_the_true_one():
    study = yaml.safe_load(FILE.read_text(encoding="utf-8"))
    sizes = {"small": {}, "large": {"n": 20_000, "replications": 8, "conf_int": False}}
    place = {"n": [200], "errors": {"both": {"generator.errors": "both"}}, "design": {"plain": {}}}
    own = {"size": sizes, "errors": place["errors"], "design": place["design"]}
    study["grid"] = {"part": {"true line": {"grid": place}, "own target": {"grid": own}}}
    del study["notebook"]
    table = coverage.coverage(sw.simulate(study)).query("target == 'slope'").set_index("part")
    assert list(table["used"]) == [10_000, 1000]  # only the cell that falls short is run again
    slopes = table["coverage"]
    assert slopes[coverage.TRUE_LINE] < 0.2  # a bias of 3.3 standard errors leaves 9%
    assert slopes[coverage.OWN_TARGET] > 0.91


def test_a_population_gives_the_exact_limit_under_heavy_tails():
    data = generate(np.random.default_rng(0), (8, 50_000), "t3 errors", "both", population=True)
    variance = 100 / 12
    limit = SLOPE * variance / (variance + 1)
    assert sw.ols(data["x"], data["y"]).slope.mean() == pytest.approx(limit, abs=2e-3)
