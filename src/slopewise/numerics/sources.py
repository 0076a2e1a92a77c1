"""A hash of the code that a function really uses, read from our files without running them."""

import ast
import functools
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

_IMPORT_ROOT = Path(__file__).parents[2]
_IMPORTS = ast.Import, ast.ImportFrom
_NOT_CODE = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx"}
# How kernels are compiled and how progress is shown change no result.
_PLUMBING = ("slopewise.numerics.jit", "slopewise.progress")

_Name = tuple[str, str]  # a module and a name in it, or "" for all that it defines


def code_digest(*roots: str, leave_out: Iterable[str] = ()) -> str:
    """A hash of the top-level definitions that `roots` reach, at any depth.

    Comments, docstrings, annotations, layout, the file that a definition lives in and the version
    of Python do not count. A class counts whole.

    Parameters
    ----------
    *roots
        Each is ``"slopewise.some.module:name"``, or a module alone for all that it defines.
    leave_out
        Modules and packages not to enter, such as ``"slopewise.plotting"``.
    """
    skipped = tuple(f"{name}." for name in (*leave_out, *_PLUMBING))
    pending = [(module, name) for module, _, name in (root.partition(":") for root in roots)]
    for module, name in pending:
        if not _file_of(module) or (name and name not in _definitions(module)):
            raise LookupError(f"there is no source for {module}:{name}")
    reached: set[_Name] = set()
    texts = set()
    while pending:
        module, name = found = pending.pop()
        if found not in reached and not f"{module}.".startswith(skipped):
            reached.add(found)
            text, uses = _described(module, name)
            texts.add(text)
            pending += uses
    return hashlib.sha256("\0".join(sorted(texts - {""})).encode()).hexdigest()


def spelt_out(statements: list[ast.stmt]) -> str:
    """Any code as text in which, as in `code_digest`, only what runs counts."""
    parts = _walk(statements, [])
    words = (ast.unparse(each) if isinstance(each, _IMPORTS) else each for each in parts)
    return " ".join(each for each in words if isinstance(each, str))


class _Description(NamedTuple):
    text: str
    uses: list[_Name]


@functools.cache
def _described(module: str, name: str) -> _Description:
    definitions = _definitions(module)
    if not name:
        return _Description("", [(module, each) for each in definitions])
    if name not in definitions:
        return _Description("", [(f"{module}.{name}", "")] if _file_of(f"{module}.{name}") else [])
    words, uses = [], []
    for node in _walk(definitions[name], []):
        if isinstance(node, str):
            words.append(node)
        elif isinstance(node, ast.Name) and node.id in definitions:
            uses.append((module, node.id))
        elif isinstance(node, ast.ImportFrom) and node.module and _file_of(node.module):
            uses += [(node.module, alias.name) for alias in node.names]
            words += [ast.unparse(alias) for alias in node.names if alias.asname]
        elif isinstance(node, _IMPORTS):
            uses += [(alias.name, "") for alias in node.names]
            words.append(ast.unparse(node))
    return _Description(" ".join(words), uses)


def _walk(node: Any, found: list[Any]) -> list[Any]:
    """Add the nodes that run, each followed by words that spell it out. Imports are not entered."""
    if isinstance(node, _IMPORTS):
        found.append(node)
    elif isinstance(node, ast.Constant):
        found.append(repr(node.value))
    elif isinstance(node, list):
        for item in node:
            if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)):
                _walk(item, found)
    elif isinstance(node, ast.AST):
        found += node, f"{type(node).__name__}("
        for field in node._fields:
            if field not in _NOT_CODE and (value := getattr(node, field, None)) not in (None, []):
                found.append(f"{field}=")
                _walk(value, found)
        found.append(")")
    else:
        found.append(repr(node))
    return found


@functools.cache
def _definitions(module: str) -> dict[str, list[ast.stmt]]:
    """For each top-level name, the statements that bind it or may change it."""
    file = _file_of(module)
    found: dict[str, list[ast.stmt]] = {}
    for statement in ast.parse(file.read_bytes()).body if file else ():
        for name, part in _bound_by(statement):
            found.setdefault(name, []).append(part)
    return found


def _bound_by(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name, statement
    elif isinstance(statement, ast.ImportFrom):
        for alias in statement.names:
            yield alias.asname or alias.name, ast.ImportFrom(statement.module, [alias], 0)
    elif isinstance(statement, ast.Import):
        for alias in statement.names:
            yield alias.asname or alias.name.partition(".")[0], ast.Import([alias])
    elif not (isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"):
        changed = getattr(statement, "targets", None) or [getattr(statement, "target", statement)]
        nodes = [node for part in changed for node in ast.walk(part)]
        names = [node.id for node in nodes if isinstance(node, ast.Name)]
        names += [node.asname or node.name for node in nodes if isinstance(node, ast.alias)]
        names += [node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        for name in dict.fromkeys(names):
            yield name, statement


@functools.cache
def _file_of(module: str) -> Path | None:
    if module.partition(".")[0] != "slopewise":
        return None
    stem = _IMPORT_ROOT.joinpath(*module.split("."))
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)
