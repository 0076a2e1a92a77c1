"""Check a study and plan its cells."""

import contextlib
import math
import os
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from slopewise.simulation import schema
from slopewise.simulation.axes import Point, grid_points
from slopewise.simulation.copies import files_to_copy
from slopewise.simulation.cost import seconds_per_replication
from slopewise.simulation.estimates import BOUNDS, LIMITS
from slopewise.simulation.generate import is_number
from slopewise.simulation.keys import assign_keys, summary_code
from slopewise.simulation.measures import OF_DETAILS, measures_of
from slopewise.simulation.own_measures import resolve_measures
from slopewise.simulation.plan import COEFFICIENTS, Cell, Plan, digest, file_digest
from slopewise.simulation.published import read_published
from slopewise.simulation.rehearsal import rehearse
from slopewise.simulation.settings import resolve_design, resolve_estimators
from slopewise.simulation.study_file import StudyError, located, read_study_file, with_null_named
from slopewise.simulation.truths import resolve_null, resolve_targets
from slopewise.simulation.user_code import fresh_imports
from slopewise.text import unknown

STUDY_FORMAT = 1
MOST_CHUNKS = 200_000

# A factor, a target or a kept detail becomes a column beside these.
_TAKEN_NAMES = {"cell", "estimator", "target", "measure", "value", "mcse", "used", "failures"}
_TAKEN_NAMES |= {"replication", "status", "message", "true_slope", "true_intercept"}
_TAKEN = "the results have a column of this name; choose another"
_SECONDS_IN_A_CHUNK = 5


class Study:
    """A study file, or its content, checked and planned. A mistake raises `StudyError`.

    Parameters
    ----------
    study
        The file, or a dict of its settings.
    replications
        A cap for every cell.
    environment
        What identifies the jobs' software, if it is not this process's.

    Attributes
    ----------
    plan
        The cells, with the keys of their results.
    copies, hashes
        The files that a result folder keeps a copy of, with the places of the copies, and
        their hashes.
    """

    def __init__(
        self,
        study: str | os.PathLike[str] | Mapping[str, Any],
        replications: int | None = None,
        environment: str = "",
    ) -> None:
        self._path = path = None if isinstance(study, Mapping) else Path(study)
        self.content = read_study_file(path) if path else dict(study)  # type: ignore[arg-type]
        with self._locating(), fresh_imports():
            content = with_null_named(self.content)
            header = _header(content)
            self._points = grid_points(content.get("grid"))
            self.plan = plan = _plan(header, content, self._points, path, replications)
            assign_keys(plan, environment)
            self.copies = files_to_copy(plan, header.published)
        self.hashes = {str(file): file_digest(file) for file in self.copies.files}
        copied = {str(copy): self.hashes[str(file)] for file, copy in self.copies.files.items()}
        anywhere = plan.to_json(code_folder="", origin="")
        plan.fingerprint = digest([anywhere, copied, summary_code(plan)])[:20]

    def rehearse(self, keys: Container[str] | None = None) -> None:
        """Fit one sample with each estimator, or with those whose results have these `keys`."""
        done: dict[str, set[str]] = {}
        cells = zip(self.plan.cells, self._points, strict=True)
        with self._locating(), fresh_imports():
            for cell, point in sorted(cells, key=lambda pair: pair[0].design["n"]):
                labels = [label for label, key in cell.keys.items() if keys is None or key in keys]
                with _blaming(point):
                    rehearse(cell, labels, Path(self.plan.code_folder), done)

    def hashes_of_code(self) -> dict[str, str]:
        """Those of `hashes` that are of files which a simulation may read."""
        data = {os.path.normpath(Path(self.plan.code_folder, k)) for k in self.plan.depends_on}
        return {k: each for k, each in self.hashes.items() if k.endswith(".py") or k in data}

    @contextlib.contextmanager
    def _locating(self) -> Iterator[None]:
        try:
            yield
        except StudyError as error:
            raise located(error, self._path) from error.__cause__


def _header(content: Any) -> schema.Header:
    if not isinstance(content, dict):
        raise StudyError("a study is `key: value` settings; `slopewise init` writes an example")
    if isinstance(found := content.get("format"), int | float) and found != STUDY_FORMAT:
        raise StudyError(f"this slopewise reads format {STUDY_FORMAT}, not {found!r}", ("format",))
    known = [*schema.Header.model_fields, *schema.CellSettings.model_fields, "grid"]
    for key in content:
        if key not in known:
            raise StudyError(unknown("key", key, known), (key,))
    if "format" not in content:
        raise StudyError(f"add the line `format: {STUDY_FORMAT}`, the version of the file's layout")
    own = {key: value for key, value in content.items() if key in schema.Header.model_fields}
    return schema.checked(schema.Header, own)


def _plan(
    header: schema.Header, content: Any, points: list[Point], path: Path | None, cap: int | None
) -> Plan:
    folder, cells = (path.parent if path else Path()).resolve(), []
    base = {key: value for key, value in content.items() if key in schema.CellSettings.model_fields}
    for point in points:
        with _blaming(point):
            cells.append(_cell(point, base, header.seed, folder, cap))
    chunks = sum(math.ceil(cell.replications / cell.chunk) for cell in cells)
    if chunks > MOST_CHUNKS:
        raise StudyError(
            f"{chunks:,} chunks are more than the limit of {MOST_CHUNKS:,}; "
            "lower it, or put more in each with `chunk`",
            ("replications",),
        )
    factors = list(dict.fromkeys(name for point in points for name in point.labels))
    for name in _TAKEN_NAMES.intersection(factors):
        raise StudyError(_TAKEN, ("grid", name))
    targets = dict.fromkeys(name for cell in cells for name in cell.truths)
    for name in header.plot:
        if name not in targets:
            raise StudyError(unknown("target", name, targets), ("plot",))
    own_notebook = [header.notebook] if header.notebook.endswith(".ipynb") else []
    for key, names in (("notebook", own_notebook), ("depends_on", header.depends_on)):
        for name in names:
            if not (folder / name).is_file():
                raise StudyError(f"there is no file {folder / name}", (key,))
    name = path.stem if path else "study"
    plan = Plan(
        name=name,
        title=header.title or name,
        description=header.description,
        seed=header.seed,
        notebook=header.notebook,
        factors=factors,
        code_folder=str(folder),
        cells=cells,
        origin=str(folder / path.name) if path else "",
        depends_on=header.depends_on,
        labels=header.labels,
        plot=header.plot,
        measures=resolve_measures(header.measures, folder),
    )
    if header.published:
        plan.published = read_published(folder / header.published, plan)
    return plan


@contextlib.contextmanager
def _blaming(point: Point) -> Iterator[None]:
    """Move a mistake in a cell's settings to the part of the grid that made it."""
    try:
        yield
    except StudyError as error:
        raise StudyError(error.problem, point.origin(error.place)) from error.__cause__


def _cell(point: Point, base: dict[str, Any], seed: int, folder: Path, cap: int | None) -> Cell:
    given = schema.checked(schema.CellSettings, point.settings(base))
    design, estimators = resolve_design(given, folder), resolve_estimators(given, folder)
    _check_varied_line(point, design)
    truths, heights = resolve_targets(given, design, folder)
    wanted = given.replications if isinstance(given.replications, schema.Precision) else None
    count = wanted.at_most if wanted else given.replications
    count = min(count, cap or count)
    size = _SECONDS_IN_A_CHUNK / seconds_per_replication(design, estimators.values())
    cell = Cell(
        labels=point.labels,
        seed=seed,
        design=design,
        estimators=estimators,
        level=given.level,
        efficiency_against=given.efficiency_against or list(estimators),
        replications=count,
        chunk=given.chunk or 10 ** min(6, max(0, round(math.log10(size)))),
        truths=truths,
        null=resolve_null(given, truths),
        heights=heights,
        precision=wanted.model_dump() | {"at_most": count} if wanted else None,
        packed=given.chunk is None,
    )
    _check_names(cell)
    if wanted:
        _check_precision(cell, wanted)
    return cell


def _check_varied_line(point: Point, design: Mapping[str, Any]) -> None:
    """A cell that the grid calls `slope: 0` must not have the data of another slope."""
    options = design.get("generator", {}).get("options", {})
    for name in COEFFICIENTS:
        varied = any(change.path == (name,) for change in point.changes)
        if varied and is_number(options.get(name)) and options[name] != design[name]:
            raise StudyError(
                f"has no effect, since the generator has the option {name}: {options[name]}; "
                f"remove that option, or vary generator.{name}",
                (name,),
            )


def _check_names(cell: Cell) -> None:
    taken = _TAKEN_NAMES | {name + end for name in cell.estimands for end in LIMITS + BOUNDS}
    for name in taken.intersection(cell.truths):
        raise StudyError(_TAKEN, ("targets", name))
    for label, estimator in cell.estimators.items():
        if (taken | {"slope", "intercept"}).intersection(estimator["keep"]):
            raise StudyError(_TAKEN, ("estimators", label, "keep"))


def _check_precision(cell: Cell, wanted: schema.Precision) -> None:
    kept = [name for estimator in cell.estimators.values() for name in estimator["keep"]]
    if wanted.measure == OF_DETAILS and wanted.target in kept:
        return
    if wanted.target not in cell.truths:
        raise StudyError(unknown("target", wanted.target, cell.truths), ("replications", "target"))
    offered = dict.fromkeys(name for each in cell.estimators.values() for name in measures_of(each))
    if wanted.measure not in offered:
        problem = unknown("measure of these estimators", wanted.measure, offered)
        raise StudyError(problem, ("replications", "measure"))
