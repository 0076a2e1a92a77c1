"""Compiled kernels, cached outside the package and never stale.

numba checks only the file that defines a function, so it would serve old code after an edit to a
callee elsewhere. Here the cache folder is named after a hash of the defining module and all that it
imports. It lies in the user's cache folder, or under NUMBA_CACHE_DIR, so installs may be read-only.
"""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs
from numba.core import event

from slopewise.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise. Unlike full fast-math, it keeps NaN and infinity meaningful.
REORDER_SUMS = {"reassoc", "contract"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first call, like `numba.njit`. Division by zero gives inf or NaN, as in NumPy."""
    if function is None:
        return lambda function: kernel(function, **options)
    configured = numba.config.CACHE_DIR
    root = Path(configured or platformdirs.user_cache_dir("slopewise"))
    numba.config.CACHE_DIR = str(root / source_digest(Path(function.__code__.co_filename))[:16])
    try:
        return numba.njit(
            function, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
        )
    finally:
        numba.config.CACHE_DIR = configured


class _CompileNotice(event.Listener):
    """Explains the pause of a first call, once in a process."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("slopewise."):
            self.given = True
            logging.getLogger("slopewise").warning(
                "slopewise: compiling for this machine; later runs reuse the result."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
