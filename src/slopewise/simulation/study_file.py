"""Read a study file, and say where in it a mistake lies."""

import itertools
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


def read_study_file(path: Path) -> Any:
    """The file's YAML as plain values."""
    from ruamel.yaml import YAML, YAMLError  # jobs use this module only for its errors

    try:
        # Merging keys copies them, so the size must be known before any value is built.
        if _size(YAML(typ="safe").compose(path.read_bytes()), {}, 0) <= _MOST_VALUES:
            return YAML(typ="safe").load(path.read_bytes())
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise StudyError(_syntax_problem(path, error) + _odd_spaces(path)) from None
    raise StudyError(f"{path}: too large or too deeply nested to be a study")


def _size(node: Any, known: dict[int, int], depth: int) -> int:
    """The values that a node stands for once its aliases are spelt out."""
    if node is None or node.id == "scalar":
        return 1
    if id(node) not in known:
        known[id(node)] = _MOST_VALUES + 1  # which stands if it is too deep, or holds itself
        if depth <= _DEEPEST:
            inner = node.value if node.id == "sequence" else itertools.chain(*node.value)
            known[id(node)] = 1 + sum(_size(each, known, depth + 1) for each in inner)
    return known[id(node)]


def with_null_named(settings: Any) -> Any:
    """The settings with the key `null` as text, since YAML reads it as no value."""
    if not isinstance(settings, dict):
        return settings
    return {"null" if key is None else key: with_null_named(v) for key, v in settings.items()}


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
