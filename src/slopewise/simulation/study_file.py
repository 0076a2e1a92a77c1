"""Read a study file, and say where in it a mistake lies."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

# Keys and list positions, from the top of the file.
Place: TypeAlias = tuple[Any, ...]

# Aliases let a short file stand for a vast or endless one.
_MOST_VALUES = 2_000_000
_DEEPEST = 50


class StudyError(ValueError):
    """A mistake in a study, at `place`."""

    def __init__(self, problem: str, place: Place = ()) -> None:
        super().__init__(problem)
        self.problem, self.place = problem, place


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """A message about a name that is not `known`, with the likely fix."""
    known = list(known)
    close = difflib.get_close_matches(str(name).lower(), known, n=1)
    if close:
        return f"unknown {what} {name!r}; did you mean {close[0]!r}?"
    choices = f"; choose from {', '.join(known)}" if 0 < len(known) <= 25 else ""
    return f"unknown {what} {name!r}{choices}"


def read_study_file(path: Path) -> Any:
    """The file's YAML as plain values."""
    from ruamel.yaml import YAML, YAMLError  # jobs use this module only for its errors

    try:
        content = YAML(typ="safe").load(path.read_bytes())
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise StudyError(_syntax_problem(path, error) + _odd_spaces(path)) from None
    pending, count = [(content, 0)], 0
    while pending:
        value, depth = pending.pop()
        if (count := count + 1) > _MOST_VALUES or depth > _DEEPEST:
            raise StudyError(f"{path}: too large or too deeply nested to be a study")
        if isinstance(value, dict | list):
            inner = value.values() if isinstance(value, dict) else value
            pending += [(each, depth + 1) for each in inner]
    return content


def located(error: StudyError, path: Path | None) -> StudyError:
    """`error` with its file, line and keys spelt out."""
    where = [f"{path}{_line(path, error.place)}"] if path else []
    keys = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in error.place)
    problem = error.problem + (_odd_spaces(path) if path else "")
    return StudyError(": ".join(filter(None, [*where, keys.lstrip("."), problem])))


def _odd_spaces(path: Path) -> str:
    """Text copied from a web page can hold these, and they cause mistakes that nobody can see."""
    found = "\N{NO-BREAK SPACE}".encode() in path.read_bytes()
    return " (the file has no-break spaces, which YAML does not count as spaces)" if found else ""


def _syntax_problem(path: Path, error: Exception) -> str:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        if hasattr(error, "encoding"):
            return f"{path}: not UTF-8 text; save it as UTF-8"
        return f"{path}: not valid YAML: {error}"
    problem = str(getattr(error, "problem", "")).split(" with value")[0]
    if "'\\t'" in problem:
        problem = "found a tab; indent with spaces"
    elif problem.startswith("mapping values are not allowed"):
        problem += '; check the indentation, and put text that holds ": " in quotes'
    elif opened := getattr(error, "context_mark", None):
        problem += f" ({getattr(error, 'context', '')} from line {opened.line + 1})"
    return f"{path}, line {mark.line + 1}: not valid YAML: {problem}"


def _line(path: Path, place: Place) -> str:
    """The line of the deepest part of `place` that the file holds."""
    from ruamel.yaml import YAML

    node, line = YAML(typ="safe").compose(path.read_bytes()), ""
    for key in place:
        if node.id == "mapping":
            found = [(name, value) for name, value in node.value if name.value == str(key)]
        elif node.id == "sequence" and isinstance(key, int):
            found = [(item, item) for item in node.value[key : key + 1]]
        else:
            found = [(item, item) for item in node.value if getattr(item, "value", None) == key]
        if not found:
            break
        start, node = found[0]
        line = f", line {start.start_mark.line + 1}"
    return line
