"""The sections of a study's report. Each decides what its study gives it to show."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from slopewise.reporting.markup import literal
from slopewise.reporting.page import Page
from slopewise.reporting.study import agreement, summaries
from slopewise.reporting.study.curves import curves, lines_of_cells, natural_axis
from slopewise.reporting.study.heat_map import heat_map, is_plane
from slopewise.reporting.study.lollipop import MOST_ROWS, lollipop
from slopewise.reporting.study.nested_loop import MOST_ESTIMATORS, nested_loop
from slopewise.reporting.study.view import Panel, View, scattered, spread
from slopewise.reporting.study.zip_plot import (
    MOST_PANELS,
    MOST_REPLICATIONS,
    choose_panels,
    zip_plot,
)
from slopewise.simulation.measures import (
    MEASURES,
    OF_BOUNDS,
    OF_DETAILS,
    OF_MODEL_ERRORS,
)
from slopewise.simulation.results import load_results
from slopewise.simulation.verdicts import comparisons
from slopewise.text import counted, did_you_mean, listed, unknown

_MOST_TABLE_ROWS, _SAMPLE_ROWS = 150, 20
# Beyond this many cells, a figure is drawn only if it adds to the heat maps, or is asked for.
_MANY_CELLS = 60
_MOST_CURVE_PANELS, _SELECTED_CURVE_PANELS = 6, 3
_TABLES = {
    "estimates": ("Estimates of", ("bias", "empirical_se", "mse", "relative_efficiency")),
    "errors": ("Typical errors of", ("rmse", "median_error")),
    "bounds": ("Bounds on", OF_BOUNDS),
    "intervals": ("Confidence intervals for", ("coverage", "width", "unbounded", "missing_limits")),
    "tests": (
        "Tests and standard errors for",
        ("rejection", "bias_eliminated_coverage", *OF_MODEL_ERRORS),
    ),
}
# In order of interest: a figure with a panel for each measure takes the first four that exist.
_PANELS = (
    "bias", "mse", "bound_width", "bound_unbounded", "coverage", "width", "unbounded",
    "bound_coverage", "empirical_se", "relative_efficiency",
)  # fmt: skip
_WIDE_TABLES = ("bias", "rmse", "coverage", "bound_width")
_CERTAIN = 0.99  # if every test rejects this often, there is no power curve to see


class StudyReport:
    """The report on the finished study in `folder`.

    Each figure is of the targets that the study lists under `plot`, or of the one that is named.
    """

    def __init__(self, page: Page, folder: Path | str = ".") -> None:
        self._page = page
        self._results = load_results(Path(folder))
        self._plan = plan = self._results.plan
        self._view = view = View(self._results)
        self._targets = list(dict.fromkeys(name for cell in plan.cells for name in cell.truths))
        self._chosen = list(plan.measures)
        self._replications = self._results.cells["replications"]
        failures = np.fmax(*(view.column(name, "failures") for name in ("bias", "bound_coverage")))
        self._failed = int(np.nansum(failures))
        self._fits = int(self._replications @ np.isfinite(failures).sum(axis=1))

    def introduction(self) -> None:
        self._page.text(f"# {literal(self._results.title or 'Simulation study')}")
        for paragraph in (self._results.description or "").split("\n\n"):
            self._page.text(literal(paragraph.strip()))
        fewest, most = self._replications.min(), self._replications.max()
        runs = ("" if fewest == most else f"{fewest:,} to ") + counted(most, "replication")
        self._page.text(
            f"The study has {counted(len(self._view.cells), 'cell')} of {runs} and "
            f"{counted(len(self._view.estimators), 'estimator')}: {counted(self._fits, 'fit')} in "
            "all. The measures behind this page are in [summary.csv](summary.csv)."
        )
        if self._failed == self._fits:
            self._page.notice("**Every fit failed.** The messages are under [Failures](#failures).")
        elif self._failed:
            self._page.notice(
                f"**{counted(self._failed, 'fit')} failed.** The measures leave those out, which "
                "can flatter an estimator: see [Failures](#failures)."
            )
        if missing := self._missing_limits():
            self._page.notice(
                f"**{missing} gave no confidence limits.** Coverage, width and rejection leave "
                "those out, which can flatter an interval: see [Failures](#failures)."
            )

    def _missing_limits(self) -> str:
        """The count of fits whose limits are NaN, for the target that has most, in words."""
        views = [self._view.of(target) for target in self._targets]
        counts = [
            np.nansum(view.column("missing_limits") * view.column("missing_limits", "used"))
            for view in views
        ]
        return counted(round(max(counts)), "fit") if max(counts) else ""

    def published(self) -> None:
        """The published table beside ours, if the study has one."""
        if (verdicts := self._results.verdicts) is None:
            return
        view, rows = self._view, self._plan.published
        judged = comparisons(self._plan, self._results.folder)
        self._page.text(
            f"## Published and reproduced\n\n> **Result: {agreement.tally(judged)}.** "
            f"{agreement.by_chance(judged)}\n\n{agreement.RULE} "
            "[verdicts.csv](verdicts.csv) has every row."
        )
        if differing := [index for index, each in enumerate(judged) if not each.agrees]:
            lines = [
                agreement.place(view, rows[index])
                | {
                    "Measure": agreement.heading(view, rows[index]),
                    "Published": agreement.printed(judged[index]),
                    "Reproduced": agreement.reproduced(judged[index]),
                    "Note": verdicts["note"].iloc[index],
                }
                for index in differing
            ]
            caption, data = "The values that differ.", verdicts.iloc[differing]
            self._page.table(pd.DataFrame(lines), "differences", caption, data=data)
        for count, (table, numbers) in enumerate(agreement.side_by_side(view, judged), start=1):
            caption = f"Published and reproduced: {agreement.tally([judged[i] for i in numbers])}."
            self._page.table(
                table,
                f"published_{count}",
                f"{caption} {agreement.KEY}",
                grouped=bool(view.factors),
                max_rows=len(numbers),
                data=verdicts.iloc[numbers],
            )
        groups = defaultdict(list)
        for row, each in zip(rows, judged, strict=True):
            groups[agreement.heading(view, row)].append(each)
        if figure := agreement.agreement_figure(groups):
            self._page.figure(figure, "agreement", agreement.AGREEMENT_CAPTION)

    def design(self) -> None:
        caption = "The factors of the grid, and the settings that all cells share."
        self._page.table(summaries.settings_table(self._view), "design", caption, grouped=True)

    def failures(self) -> None:
        if self._results.failures.empty:
            self._page.text("No fit failed.")
            return
        table = summaries.failures_table(self._view)
        caption = "What went wrong. [failures.csv](failures.csv) has the counts by cell."
        self._page.table(table, "failures", caption, max_rows=50)
        cell, replication = table[["First cell", "Replication"]].iloc[0]
        self._page.text(
            "To get the data of the first row's failure, run this in the study's folder:\n\n"
            f'```python\nslopewise.load_results(".").data({cell}, {replication})\n```'
        )

    def performance(self) -> None:
        if not self._panels(self._view):
            self._page.text("No fit gave a finite result, so there is nothing to measure.")
            return
        if len(self._view.cells) > 1:
            caption = "The slope across the grid: each estimator's median cell and its worst."
            table = summaries.overview_table(self._view)
            formats = {label: "#.3g" if "bias" in label[0] else ".3f" for label in table.columns}
            self._page.table(table, "overview", caption, formats=formats)

    def wide_tables(self) -> None:
        """A table of cells by estimators for each measure that the study lists."""
        if not (self._chosen or self._view.factors):
            return
        tables = []
        for name in self._chosen or _WIDE_TABLES:
            targets = self._view.targets_with(name)
            if name in MEASURES and name != OF_DETAILS:
                targets = [view.target for view in self._views(None)]
            views = map(self._view.of, targets)
            tables += [(view, panel) for view in views for panel in view.measures(name)]
        if tables:
            self._page.text("## Tables by estimator")
        for view, panel in tables:
            most = _rows_to_show(len(view.cells))
            shown, data = summaries.wide_table(view, panel, most)
            caption = (
                f"{literal(panel.title)} for {_named(view)}{_against(view, panel)}. "
                "Monte Carlo standard errors are in parentheses."
            )
            stem = _safe(f"{view.target}_{panel.name}_wide")
            grouped = len(view.factors) > 1
            self._page.table(shown, stem, caption, data=data, grouped=grouped, max_rows=most)

    def tables(self) -> None:
        """Every measure of every target, with a row for each cell and estimator."""
        own = [name for name in self._chosen if name not in MEASURES]
        targets = self._targets + [each for name in own for each in self._view.targets_with(name)]
        tables = []
        for view in map(self._view.of, dict.fromkeys(targets)):
            for stem, (title, names) in (_TABLES | {"own": ("Own measures of", own)}).items():
                if panels := view.measures(*names):
                    failures = np.fmax.reduce([view.column(p.name, "failures") for p in panels])
                    caption = f"{title} {_named(view)}{_against(view, panels[0])}."
                    tables.append((f"{view.target}_{stem}", caption, panels, failures))
        if details := [self._view.of(name) for name in self._view.targets_with(OF_DETAILS)]:
            panels = [
                view.measure(OF_DETAILS)._replace(name=view.target, title=view.label(view.target))
                for view in details
            ]
            failures = np.fmax.reduce([view.column(OF_DETAILS, "failures") for view in details])
            tables.append(("details", "Means of the kept details.", panels, failures))
        if tables:
            self._page.text("## Tables\n\nMonte Carlo standard errors are in parentheses.")
        for stem, caption, panels, failures in tables:
            most = _rows_to_show(np.isfinite(failures).sum())
            shown, data = summaries.long_table(self._view, panels, failures, most)
            grouped = bool(self._view.factors)
            self._page.table(shown, _safe(stem), caption, data=data, grouped=grouped, max_rows=most)

    def lollipop(self, target: str | None = None) -> None:
        if target is None and len(self._view.cells) > _MANY_CELLS:
            return
        for view in self._views(target):
            if not (panels := self._panels(view)):
                continue
            count = len(view.cells)
            filled = np.flatnonzero(np.isfinite([each.values for each in panels]).any(axis=(0, 2)))
            cells = filled[scattered(len(filled), max(1, MOST_ROWS // (len(view.estimators) + 1)))]
            caption = (
                f"Lollipop plot of {_named(view)}. From left to right: {_titles(panels)}. Shaded "
                "bars are 95% Monte Carlo intervals, and a black line is the value to aim for."
            )
            if len(cells) < count:
                caption += (
                    f" It shows {len(cells)} of the {count:,} cells, scattered over the grid."
                )
            self._heading("Lollipop plot", view)
            self._page.figure(lollipop(view, panels, cells), _stem("lollipop", view), caption)

    def curves(
        self, target: str | None = None, *, measure: str | None = None, along: str | None = None
    ) -> None:
        """Coverage and power, or the named `measure`, along a numeric factor."""
        for view in self._views(target):
            if along is not None and along not in view.factors:
                raise ValueError(f"no factor {along!r} varies; {did_you_mean(along, view.factors)}")
            axis = along or natural_axis(view)
            if axis is None or not (lines := lines_of_cells(view, axis)):
                continue
            panels = view.panels(*([measure] if measure else ["coverage", "rejection"]))
            if not (measure or "rejection" in self._chosen):
                panels = [p for p in panels if p.name != "rejection" or _shows_power(view, p)]
            if panels:
                self._heading("Curves", view)
            most = len(lines) if len(lines) <= _MOST_CURVE_PANELS else _SELECTED_CURVE_PANELS
            for panel in panels:
                caption = (
                    f"{literal(panel.title)} for {_named(view)}{_against(view, panel)}, along "
                    f"{literal(view.label(axis))}. Bands are 95% Monte Carlo intervals."
                )
                if panel.name in ("coverage", "rejection"):
                    caption += " The dotted line is the nominal level."
                if len(lines) > 1:
                    caption += " Each panel holds the other factors at the levels in its title."
                if most < len(lines):
                    caption += f" It shows {most} of {len(lines):,} such panels."
                figure = curves(view, panel, axis, [lines[i] for i in spread(len(lines), most)])
                self._page.figure(figure, _stem(f"curves_{panel.name}", view), caption)

    def heat_maps(self, target: str | None = None) -> None:
        precision = "relative_efficiency" if self._view.compares else "mse"
        for view in self._views(target) if len(self._view.cells) > 1 else ():
            usual = "bias", precision, "coverage", "bound_width"
            if panels := view.panels(*self._chosen)[:4] or view.panels(*usual):
                self._heading("Heat maps", view)
            for panel in panels:
                caption = f"{literal(panel.title)} for {_named(view)}, in every cell."
                if panel.name == "coverage":
                    caption += " White is the nominal level, and red falls short of it."
                if np.isnan(panel.values[:, np.isfinite(panel.values).any(axis=0)]).any():
                    caption += " Grey marks cells with no value."
                stem = _stem(f"heat_map_{panel.name}", view)
                self._page.figure(heat_map(view, panel), stem, caption)

    def nested_loop(self, target: str | None = None) -> None:
        if target is None and len(self._view.cells) > _MANY_CELLS and is_plane(self._view):
            return
        for view in self._views(target):
            if not (view.factors and (panels := self._panels(view))):
                continue
            factors = listed([literal(view.label(name)) for name in view.factors])
            caption = (
                f"Nested-loop plot of {_named(view)}. From the top: {_titles(panels)}. The cells "
                f"run from left to right, and the grey steps rise through the levels of {factors}."
            )
            if len(view.estimators) > MOST_ESTIMATORS:
                caption += f" It shows the first {MOST_ESTIMATORS} estimators."
            self._heading("Nested-loop plot", view)
            self._page.figure(nested_loop(view, panels), _stem("nested_loop", view), caption)

    def zip_plot(self, target: str | None = None) -> None:
        for view in self._views(target):
            for coverage in view.panels("coverage"):
                panels = choose_panels(coverage)
                caption = (
                    f"Zip plot of the confidence intervals for {_named(view)}, ranked by how far "
                    "the truth lies from their middle. Those that miss it are red; at nominal "
                    "coverage the red starts at the dashed line. The longest are cut at the edges. "
                    "Titles give the estimator, its coverage over all replications and the cell."
                )
                if self._replications.max() > MOST_REPLICATIONS:
                    caption += f" The first {MOST_REPLICATIONS:,} replications are drawn."
                if len(panels) < np.isfinite(coverage.values).sum():
                    caption += (
                        f" Up to {MOST_PANELS} estimators are shown, each in the cell where it "
                        "covers least."
                    )
                self._heading("Zip plot", view)
                self._page.figure(zip_plot(view, coverage, panels), _stem("zip", view), caption)

    def _views(self, target: str | None) -> Iterator[View]:
        if target is not None and target not in self._targets:
            raise ValueError(unknown("target", target, self._targets))
        usual = [name for name in self._targets if name != "intercept"]
        return map(self._view.of, [target] if target else self._plan.plot or usual)

    def _panels(self, view: View) -> list[Panel]:
        return (view.panels(*self._chosen) or view.panels(*_PANELS))[:4]

    def _heading(self, title: str, view: View) -> None:
        self._page.text(f"## {title}" + ("" if view.target == "slope" else f" of {_named(view)}"))


def _rows_to_show(count: int) -> int:
    """Nobody reads a table of hundreds of rows, so a sample of it leads to its CSV file."""
    return _MOST_TABLE_ROWS if count <= _MOST_TABLE_ROWS else _SAMPLE_ROWS


def _named(view: View) -> str:
    label = literal(view.label(view.target))
    return f"the {label}" if label in ("slope", "intercept") else label


def _against(view: View, panel: Panel) -> str:
    if panel.name != "rejection":
        return ""
    nulls = np.unique(view.nulls())
    return f", against the null value {nulls[0]:g}" if len(nulls) == 1 else ", against each null"


def _shows_power(view: View, rejection: Panel) -> bool:
    """Whether the study is about testing: it varies the effect, or it has a true null."""
    effects = view.truths() - view.nulls()
    varied = len(np.unique(effects)) > 1 or not effects.all()
    return varied and bool(np.nanmin(rejection.values) < _CERTAIN)


def _titles(panels: list[Panel]) -> str:
    return listed([literal(panel.title) for panel in panels])


def _stem(stem: str, view: View) -> str:
    return _safe(stem if view.target == "slope" else f"{stem}_{view.target}")


def _safe(stem: str) -> str:
    """A file name for a user's text, which keeps different texts apart."""
    return "".join(c if c.isalnum() or c == "_" else f"-{ord(c):x}" for c in stem)
