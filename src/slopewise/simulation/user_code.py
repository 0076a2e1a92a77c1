"""Users' own functions, named as `module:function`, and the files that they depend on."""

import ast
import contextlib
import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def is_reference(name: str) -> bool:
    """Whether `name` is meant as `module:function`."""
    return ":" in name


def load_function(reference: str, folder: Path) -> Callable[..., Any]:
    """Import the function, from the study file's `folder` or from wherever Python finds it."""
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in [*module_name.split("."), name]):
        raise ValueError(f"{reference!r} must be module:function, such as mine:fit for mine.py")
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    # Cached bytecode would hide an edit made within the same second.
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with contextlib.chdir(folder):
            module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == module_name:
            raise ValueError(f"there is no {module_name}.py in {folder}") from None
        raise ValueError(f"importing {module_name} raised {describe(error)}") from error
    finally:
        sys.dont_write_bytecode = writes
    own = folder / f"{module_name}.py"
    if own.is_file() and Path(getattr(module, "__file__", None) or "") != own:
        raise ValueError(f"another module is already called {module_name}; rename {own}")
    if not callable(function := getattr(module, name, None)):
        from slopewise.simulation.study_file import unknown

        functions = [key for key, value in vars(module).items() if callable(value)]
        raise ValueError(f"{module_name}: {unknown('function', name, functions)}")
    return function


def describe(error: BaseException) -> str:
    """An exception in one line of bounded length."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return text[:500].encode(errors="backslashreplace").decode()


def dependencies(reference: str) -> tuple[list[Path], dict[str, str]]:
    """The source files that a loaded function can reach by imports, and the installed packages.

    Imports are read from the source, so those inside functions count too.
    """
    from importlib.metadata import version

    entry = reference.partition(":")[0].partition(".")[0]
    files: list[Path] = []
    versions: dict[str, str] = {}
    seen, pending = {"slopewise", *sys.stdlib_module_names}, [entry]
    seen.discard(entry)
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        found = _files_of(name)
        installed = any({"site-packages", "dist-packages"} & set(path.parts) for path in found[:1])
        if installed:
            versions |= {each: version(each) for each in _distributions().get(name, ())}
        if name == entry or not installed:
            files += found
        if not installed:
            pending += [imported for path in found for imported in _imports(path)]
    return sorted(files), versions


@functools.cache
def _distributions() -> Any:
    from importlib.metadata import packages_distributions

    return packages_distributions()


def _files_of(top_level: str) -> list[Path]:
    try:
        spec = importlib.util.find_spec(top_level)
    except ValueError:  # __main__ has no spec
        return []
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        return [path for folder in folders for path in folder.rglob("*.py")]
    return [Path(spec.origin)] if spec and spec.origin and spec.has_location else []


def _imports(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # a compiled module, or a file that nothing imports
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
