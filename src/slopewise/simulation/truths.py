"""A cell's targets: what is estimated, its true value, and the value that tests are against."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from slopewise.simulation import schema
from slopewise.simulation.generate import is_number, known_values
from slopewise.simulation.plan import COEFFICIENTS
from slopewise.simulation.study_file import StudyError
from slopewise.simulation.user_code import load_function
from slopewise.text import unknown


def resolve_targets(
    cell: schema.CellSettings, design: Mapping[str, Any], folder: Path
) -> tuple[dict[str, float], dict[str, float]]:
    """Each target's true value, the slope first, and the x of those that are heights."""
    line = _true_line(cell, design, folder)
    known = {k: v for k, v in known_values(design).items() if k not in COEFFICIENTS} | line
    stated, heights = {}, {}
    for name, target in (cell.targets or {}).items():
        if target is None or (target.truth is None and target.at is None):
            continue  # a grid's case has removed it
        place = ("targets", name)
        if target.at is not None:
            if name in COEFFICIENTS:
                raise StudyError("a height needs a name of its own", place)
            heights[name] = target.at
        if target.truth is not None:
            stated[name] = _number(target.truth, known, place)
        elif len(line) < len(COEFFICIENTS):
            raise StudyError("state its `truth`, or the study's `slope` and `intercept`", place)
        else:
            stated[name] = line["intercept"] + line["slope"] * heights[name]
    truths = line | stated
    if "slope" not in truths:
        raise StudyError(
            f"{design['generator']['function']} has no parameter `slope`, so the true slope is "
            "unknown; state it at the top of the study, as in `slope: 1`",
            ("generator",),
        )
    return {name: truths[name] for name in COEFFICIENTS if name in truths} | truths, heights


def resolve_null(cell: schema.CellSettings, truths: Mapping[str, float]) -> dict[str, float]:
    """The value that each target is tested against. A bare number is the slope's."""
    stated = cell.null if isinstance(cell.null, dict) else {"slope": cell.null}
    for name in stated.keys() - truths.keys():
        raise StudyError(unknown("target", name, truths), ("null", name))
    return dict.fromkeys(truths, 0.0) | stated


def _true_line(
    cell: schema.CellSettings, design: Mapping[str, Any], folder: Path
) -> dict[str, float]:
    """The coefficients that the data are made with, or else those that the study states."""
    if "generator" not in design:
        return {name: design[name] for name in COEFFICIENTS}
    options = design["generator"]["options"]
    takes = inspect.signature(load_function(design["generator"]["function"], folder)).parameters
    line = {}
    for name in COEFFICIENTS:
        if is_number(options.get(name)):
            line[name] = float(options[name])
        elif name in cell.model_fields_set or (name in takes and name not in options):
            line[name] = design[name]
    return line


def _number(value: Any, known: Mapping[str, float], place: tuple[str, ...]) -> float:
    if isinstance(value, str) and value.startswith("$"):
        if value[1:] not in known:
            raise StudyError(unknown("value", value, [f"${name}" for name in known]), place)
        value = known[value[1:]]
    if not is_number(value):
        raise StudyError(f"its true value must be a finite number or a $name, not {value!r}", place)
    return float(value)
