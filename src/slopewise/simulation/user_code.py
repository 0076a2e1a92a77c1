"""Import users' own functions, which a study names as `module:function`."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from slopewise.simulation.user_sources import sources_of
from slopewise.text import unknown


@dataclass
class _Scope:
    """The functions loaded so far, their top-level modules, and the modules that these displace."""

    functions: dict[tuple[str, Path], Callable[..., Any]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    displaced: dict[str, ModuleType] = field(default_factory=dict)


_scopes = [_Scope()]


@contextlib.contextmanager
def fresh_imports() -> Iterator[None]:
    """Within this, users' code comes from its files as they are now. It is forgotten afterwards.

    So one process can run a study again after an edit, or two that each have a mine.py.
    """
    path = list(sys.path)
    _scopes.append(_Scope())
    try:
        yield
    finally:
        scope = _scopes.pop()
        _unload(scope.names)
        sys.modules.update(scope.displaced)
        sys.path[:] = path


def load_function(reference: str, folder: Path) -> Callable[..., Any]:
    """Import the function, from the study file's `folder` or from wherever Python finds it."""
    scope = _scopes[-1]
    if (reference, folder) not in scope.functions:
        scope.functions[reference, folder] = _imported(reference, folder, scope)
    return scope.functions[reference, folder]


def describe(error: BaseException) -> str:
    """An exception in one line of bounded length."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return text[:500].encode(errors="backslashreplace").decode()


def _imported(reference: str, folder: Path, scope: _Scope) -> Callable[..., Any]:
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in [*module_name.split("."), name]):
        raise ValueError(f"{reference!r} must be module:function, such as mine:fit for mine.py")
    importlib.invalidate_caches()
    local = sources_of(reference, folder).local
    names = {path.parts[0].partition(".")[0] for path in local.values()}
    scope.displaced |= _unload(names - scope.names)
    scope.names |= names
    if sys.path[:1] != [str(folder)]:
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
        functions = [key for key, value in vars(module).items() if callable(value)]
        raise ValueError(f"{module_name}: {unknown('function', name, functions)}")
    return function


def _unload(names: set[str]) -> dict[str, ModuleType]:
    """Remove these top-level modules and their parts from Python's table, and return them."""
    found = [name for name in sys.modules if name.partition(".")[0] in names]
    return {name: sys.modules.pop(name) for name in found}
