"""Read a published table, and find the cell and the measure that each of its rows speaks of."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from slopewise.simulation.generate import is_number, known_values
from slopewise.simulation.measures import MEASURES, OF_DETAILS, measures_of
from slopewise.simulation.plan import Cell, Plan
from slopewise.simulation.study_file import StudyError
from slopewise.text import nearest, unknown

_NEEDED = ("estimator", "measure", "published", "replications")
_OPTIONAL = ("target", "scale")
_ADDED = ("reproduced", "mcse", "verdict")
_SETTING_ROUNDING = 0.005  # as in an sd of 1.73 for a variance of 3
_PRINTED = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?", re.IGNORECASE)


def read_published(path: Path, plan: Plan) -> list[dict[str, Any]]:
    """The table's rows as plain values. A row that matches no result raises `StudyError`.

    Each has the `cell`, `estimator`, `target` and `measure` that it names, the `printed` number,
    its `scale`, the paper's `replications` (None if not stated), and the row as it was `given`.
    """
    where, rows = path.name, []
    try:
        header, width, lines = _read(path)
        cells = _Cells(plan, header)
        for number, line in lines:
            where = f"{path.name}, line {number}"
            # Even an empty one: a decimal comma pushes each later field into the wrong column.
            if any(line[len(header) :]) or len(line) > width:
                raise ValueError(f"it has {len(line)} fields, but the header has {len(header)}")
            given = dict(zip(header, line + [""] * len(header), strict=False))
            rows.append(_row(given, cells, plan))
    except (ValueError, csv.Error) as error:
        raise StudyError(f"{where}: {error}", ("published",)) from None
    return rows


def _read(path: Path) -> tuple[list[str], int, list[tuple[int, list[str]]]]:
    """The names, the header's count of fields, and the other lines with their numbers."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as CSV UTF-8") from None
    reader = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    lines = [(reader.line_num, [field.strip() for field in line]) for line in reader]
    lines = [(number, line) for number, line in lines if any(line)]
    if len(lines) < 2:
        raise ValueError("it needs a header and a row for each published value")
    header = [name.lower() if name.lower() in _NEEDED + _OPTIONAL else name for name in lines[0][1]]
    while not header[-1]:
        header.pop()
    if len(header) == 1:
        raise ValueError("its columns must be separated by commas")
    for name in header:
        if header.count(name) > 1:
            raise ValueError(f"two columns are called {name!r}")
        if name in _ADDED:
            raise ValueError(f"the verdicts add a column {name!r}; rename yours to 'paper_{name}'")
    for name in _NEEDED:
        if name not in header:
            raise ValueError(f"it has no column {name!r}, only {', '.join(header)}")
    return header, len(lines[0][1]), lines[1:]


class _Cells:
    """The study's cells, by their levels on the axes that the table has."""

    def __init__(self, plan: Plan, header: list[str]) -> None:
        self._plan = plan
        # The column `replications` is always the paper's count.
        self.axes = [name for name in plan.factors if name in header and name not in _NEEDED]
        absent = [name for name in (*plan.factors, *_OPTIONAL) if name not in header]
        # Other columns are the user's own, but a misspelt one would change a verdict unseen.
        for name in header:
            meant = nearest(name, absent, likeness=0.8)
            if meant and name not in (*self.axes, *_NEEDED, *_OPTIONAL):
                raise ValueError(f"unknown column {name!r}; did you mean {meant!r}?")
        self._numbers = defaultdict(list)
        for number, cell in enumerate(plan.cells):
            self._numbers[tuple(_level(cell.labels.get(name)) for name in self.axes)].append(number)

    def find(self, given: dict[str, str]) -> int:
        """The number of the one cell that the row describes."""
        numbers = self._numbers.get(tuple(_level(given[name]) for name in self.axes), [])
        if len(numbers) > 1:
            first, second = (self._plan.cells[number].labels for number in numbers[:2])
            axis = next(name for name in self._plan.factors if first.get(name) != second.get(name))
            raise ValueError(f"it matches {len(numbers)} cells, which differ in the axis {axis!r}")
        if numbers:
            return numbers[0]
        for name in self.axes:
            levels = dict.fromkeys(cell.labels.get(name) for cell in self._plan.cells)
            if _level(given[name]) not in map(_level, levels):
                shown = [str(level) for level in levels if level is not None]
                listed = ", ".join(shown[:20]) + ", …" * (len(shown) > 20)
                raise ValueError(f"no cell has {name} = {given[name]!r}; the grid has {listed}")
        levels_given = " and ".join(f"{name} = {given[name]!r}" for name in self.axes)
        raise ValueError(f"no cell has {levels_given}")


def _level(label: Any) -> float | str:
    """A level in a form that is the same for 0.5 and "0.50". An axis that does not apply is ""."""
    text = "" if label is None else str(label)
    try:
        number = float(_hyphenated(text))
    except ValueError:
        return text.lower() if text in ("TRUE", "FALSE", "True", "False") else text
    return text if math.isnan(number) else number


def _row(given: dict[str, str], cells: _Cells, plan: Plan) -> dict[str, Any]:
    number = cells.find(given)
    _check_settings(plan.cells[number], {k: v for k, v in given.items() if k not in cells.axes})
    named = {name: given[name] for name in ("estimator", "measure")}
    named["target"] = given.get("target") or "slope"
    _check_names(plan, plan.cells[number], **named)
    printed = _hyphenated(given["published"])
    scale = "" if "scale" in cells.axes else given.get("scale", "")
    if printed.endswith("%"):
        printed, scale = printed[:-1].strip(), scale or "percent"
        if abs(_scale(scale)) != 100:
            raise ValueError(f"{given['published']} is in percent, but its scale is {scale}")
    if not _PRINTED.fullmatch(printed):
        raise ValueError(
            f"published must be a number as printed, such as 0.950, not {given['published']!r}"
        )
    return {
        "cell": number,
        **named,
        "printed": printed,
        "scale": _scale(scale),
        "replications": _count(given["replications"]),
        "given": given,
    }


def _check_settings(cell: Cell, others: dict[str, str]) -> None:
    """A column such as `n` describes the row's cell even where it is no axis of the grid."""
    settings = dict(_numbers(cell.design)) | known_values(cell.design) | {"level": cell.level}
    settings |= dict(_numbers(cell.estimators, "estimators."))
    for name, text in others.items():
        stated, ours = _level(text), settings.get(name)
        if ours is not None and isinstance(stated, float) and name not in _NEEDED + _OPTIONAL:
            stated /= 100 if name == "level" and stated > 1 else 1
            if not math.isclose(stated, ours, rel_tol=_SETTING_ROUNDING):
                raise ValueError(
                    f"no cell has {name} = {text!r}: the study has {ours:g} here. Make it an axis "
                    "of the grid, or rename the column if it means something else"
                )


def _numbers(settings: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, float]]:
    """The numeric settings, by the dotted paths that a grid would give them."""
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _numbers(value, path if name in ("options", "shapes") else f"{path}{name}.")
        elif is_number(value):
            yield path + name, value
            if name == "sd":
                yield f"{path}variance", value**2


def _check_names(plan: Plan, cell: Cell, estimator: str, target: str, measure: str) -> None:
    _check_known("estimator", estimator, cell.estimators)
    _check_known("measure", measure, dict.fromkeys([*MEASURES, *plan.measures]))
    settings = cell.estimators[estimator]
    if measure == OF_DETAILS:
        if target not in settings["keep"]:
            raise ValueError(
                f"'mean' is that of a kept detail, and {estimator!r} keeps no {target!r}; "
                "the mean error of an estimate is 'bias'"
            )
    elif measure not in MEASURES:
        _check_known("target", target, plan.measures[measure]["targets"])
    elif measure not in measures_of(settings):
        raise ValueError(
            f"{estimator!r} has no {measure!r} in this cell, only "
            f"{', '.join(measures_of(settings))}"
        )
    else:
        _check_known("target", target, cell.truths)


def _check_known(what: str, name: str, known: Iterable[str]) -> None:
    if name not in known:
        raise ValueError(unknown(what, name, known))


def _hyphenated(text: str) -> str:
    """A typeset minus sign comes along when a number is copied from a paper."""
    return text.replace("−", "-").replace("–", "-")


def _scale(text: str) -> float:
    if text.lower() in ("", "percent", "%"):
        return 100.0 if text else 1.0
    if not _PRINTED.fullmatch(text) or not float(text):
        raise ValueError(f"scale must be 'percent' or a factor such as 1000, not {text!r}")
    return float(text)


def _count(text: str) -> int | None:
    if not text:
        return None
    digits = re.sub(r"[,_\s](?=[0-9]{3})", "", text)
    # "1.000" may be a thousand, and read as 1 it would make any value agree.
    if not _PRINTED.fullmatch(digits) or float(digits) < 2 or float(digits) % 1 or ".000" in text:
        raise ValueError(
            f"replications must be the paper's count, such as 1000, or empty, not {text!r}"
        )
    return int(float(digits))
