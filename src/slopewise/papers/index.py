"""index.html: the way in to a reproduction's results."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from slopewise.atomic import write_text
from slopewise.papers.paper import Paper
from slopewise.papers.runs import TABLE_TITLES
from slopewise.reporting.markup import literal
from slopewise.reporting.tables import Table
from slopewise.reporting.templates import QUICK_NOTICE
from slopewise.reporting.web import document, image, markdown_to_html, notice
from slopewise.text import listed

_PAPERS = {
    "measurement_error": (
        "Measurement error in both variables",
        "O'Driscoll and Ramirez (2015), *Anomalies of the Magnitude of the Bias of the Maximum "
        "Likelihood Estimator of the Regression Slope*. How biased is the slope when the ratio of "
        "the error variances is guessed wrongly, and does it help to estimate that ratio?",
        "bias_map",
        "The bias of orthogonal regression follows the difference of the error variances, "
        "not their ratio: (a) simulated at n = 50, and (b) in the limit. The paper prints the "
        "outlined cells.",
    ),
    "interval_data": (
        "Regression with interval data",
        "*Utilizing Support Functions and Monotone Location Estimators for the Estimation of "
        "Partially Identified Regression Models*. Estimators that use each point in one pair only "
        "have sharp bounds for interval data. How much precision does the pairing cost?",
        "efficiency",
        "Relative efficiency of the paired estimators and their robust competitors, with a panel "
        "for each of the talk's five kinds of noise.",
    ),
}

_OPENING = """
> **{agreeing} of {total} published values agree** with ours, and {differing} differ.

A value agrees when it lies within the rounding of its printed digits plus three standard errors,
which combine our Monte Carlo error with the paper's at its own number of replications. Where a
paper leaves a detail open we inferred it from the printed numbers; each report lists those
inferences, and what is known about every value that differs.
"""

_FILES = """
## Files

- [verdicts.csv](verdicts.csv) has each published value with ours, its Monte Carlo standard error,
  the verdict and a note.
- `figures/` has every figure as PDF and PNG, and `tables/` every table as CSV and LaTeX.
  The captions in the reports link to them.
- `studies/` has each simulation's replications as parquet, its verdicts, and its summary:
  {summaries}.
- [provenance.json](provenance.json) records the versions, the seeds and the configuration.
"""


def write_index(results_dir: Path, bibliography: Path, quick: bool = False) -> Path:
    """Write index.html from the verdicts, the provenance and the figures in `results_dir`."""
    folder = Path(results_dir)
    both = Paper(folder=folder)
    verdicts = both.verdicts.assign(agrees=both.verdicts["verdict"] == "agrees")
    provenance = json.loads((folder / "provenance.json").read_text(encoding="utf-8"))
    agreeing, total = verdicts["agrees"].sum(), len(verdicts)
    parts = [
        markdown_to_html("# Two papers on straight-line regression, reproduced"),
        notice(QUICK_NOTICE) if quick else "",
        markdown_to_html(
            _OPENING.format(agreeing=agreeing, total=total, differing=total - agreeing)
        ),
        markdown_to_html(both.evidence_in_words()),
        _html(both.evidence()),
    ]
    for name, (title, question, figure, caption) in _PAPERS.items():
        links = f"[**Read the report**]({name}.html), or open [its notebook]({name}.ipynb)."
        parts += [
            markdown_to_html(f"## {title}\n\n{question}\n\n{links}"),
            _tally(verdicts[verdicts["paper"] == name]),
            image((folder / "figures" / name / f"{figure}.png").read_bytes(), caption),
            f'<p class="caption">{caption}</p>',
        ]
    summaries = [f"[{literal(name)}](studies/{name}/summary.csv)" for name in provenance["studies"]]
    parts.append(markdown_to_html(_FILES.format(summaries=listed(summaries))))
    parts.append(markdown_to_html(bibliography.read_text(encoding="utf-8")))
    path = folder / "index.html"
    page = document("\n".join(parts), markdown_to_html(_origin(provenance)))
    write_text(path, page)
    return path


def _tally(verdicts: pd.DataFrame) -> str:
    tables = verdicts.groupby("table", sort=False)["agrees"]
    rows = [
        (TABLE_TITLES[str(name)], len(each), each.sum(), (~each).sum()) for name, each in tables
    ]
    frame = pd.DataFrame(rows, columns=["Published table", "Values", "Agree", "Differ"])
    return _html(frame)


def _html(frame: pd.DataFrame) -> str:
    return f'<div class="table scroll">{Table(frame, {}).to_html()}</div>'


def _origin(provenance: dict[str, Any]) -> str:
    commit = f" at commit {provenance['commit'][:10]}" if provenance["commit"] else ""
    changes = ", with uncommitted changes" if provenance["modified"] else ""
    version = provenance["versions"].get("slopewise", "")
    return literal(
        f"Made by slopewise {version}{commit}{changes}, on Python {provenance['python']}. "
        f"Configuration {provenance['configuration_hash'][:12]}."
    )
