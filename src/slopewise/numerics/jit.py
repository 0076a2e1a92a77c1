"""Kernels: functions that numba compiles on their first call, and caches for later runs.

numba is not imported until then. The command line goes further, with `interpret_small_work`.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, overload

from slopewise.arrays import Floats
from slopewise.numerics.interpreter import MOST_ROWS, Interpreter, TooMuchWork

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise. Unlike full fast-math, it keeps NaN and infinity meaningful.
REORDER_SUMS = {"reassoc", "contract"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first call, like `numba.njit`. Division by zero gives inf or NaN, as in NumPy.

    The function must mean the same as plain Python: see `interpreter`. With `wraps_around=True` it
    may let unsigned integers overflow. `light=True` says that it makes only a few passes over the
    data, and so is worth interpreting on more rows. Those in kernels that are `hot=True` do not
    count: on so many rows they are compiled by themselves, which is far quicker than their callers.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    return Kernel(function, **options)


def plain(values: Floats) -> Floats:
    """The one kind of array that kernels are compiled for: contiguous and writable."""
    return values if values.flags.carray else values.copy()


def interpret_small_work() -> None:
    """From now on, run kernels as plain Python for as long as that is quicker than compiling.

    Sums may then round differently from compiled ones, so this is for one-off commands. A library
    call or a study must give the same bits whatever ran before it.
    """
    Kernel.interpreter = Interpreter()


@contextlib.contextmanager
def always_compiled() -> Iterator[None]:
    """For work that is known to be long, though it comes in small calls."""
    interpreter, Kernel.interpreter = Kernel.interpreter, None
    try:
        yield
    finally:
        Kernel.interpreter = interpreter


def in_parts(rows: int) -> contextlib.AbstractContextManager[None]:
    """For work on so many rows, part by part: the parts may look small where the whole is not."""
    return always_compiled() if rows > MOST_ROWS else contextlib.nullcontext()


class Kernel:
    """A function with its options. numba reads `py_func`, `targetoptions` and `_numba_type_`."""

    interpreter: Interpreter | None = None

    def __init__(
        self,
        function: Any,
        wraps_around: bool = False,
        light: bool = False,
        hot: bool = False,
        **options: Any,
    ) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options
        self.wraps_around, self.light, self.hot = wraps_around, light, hot

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self.interpreter is not None:
            try:
                return self.interpreter.run(self, arguments, keywords)
            except TooMuchWork:
                pass
        return self.compiled(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    @functools.cached_property
    def compiled(self) -> Any:
        """The numba dispatcher that Python calls."""
        from slopewise.numerics.compiler import dispatcher

        return dispatcher(self.py_func, self.targetoptions, from_python=True)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from slopewise.numerics.compiler import dispatcher

        # The type refers to its dispatcher only weakly.
        self._inner = dispatcher(self.py_func, self.targetoptions, from_python=False)
        return self._inner._numba_type_
