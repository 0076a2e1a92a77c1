"""Runs kernels' own source as plain Python, which for a small file ends long before numba would.

Work is counted in turns of `range`, not in seconds, so a command always takes the same
path. A call that outgrows the allowance is undone and left to the compiler. So is one that raises
where compiled code would go on, as on overflow. One difference is silent, and
kernels must avoid it: NumPy adds two booleans as `or`.
"""

import itertools
import operator
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

_STEPS = 3_000_000  # two or three seconds
# Of a kernel's first array, which holds its data. Later ones may be scratch space.
MOST_ROWS, _MOST_VALUES = 512, 4096
# Light kernels take more, for less long: every later run pays for this, where it could load them.
_MOST_LIGHT_VALUES, _LIGHT_STEPS = 5000, 1_800_000


class TooMuchWork(Exception):
    """The kernel should be compiled. Its arguments are as they were."""


class Interpreter:
    """One allowance of work, and a plain Python twin of each kernel that spends it."""

    def __init__(self) -> None:
        self._left = itertools.repeat(True, _STEPS)
        self._turns = itertools.chain(self._left, iter(_give_up, None))
        self.left_to_compiler: set[Any] = set()
        self._twins: dict[Any, Any] = {}
        self._many_rows = False

    def run(self, kernel: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """What the kernel returns."""
        arrays = list(_arrays_in((*arguments, *keywords.values())))
        self._many_rows = bool(arrays) and not _is_small(arrays[0])
        too_many = self._many_rows and not self._affords(kernel, arrays[0])
        if too_many or kernel in self.left_to_compiler:
            self.left_to_compiler.add(kernel)
            raise TooMuchWork
        saved = [(array, array.copy()) for array in arrays if array.flags.writeable]
        widened: list[tuple[Any, Any]] = []
        arguments = _as_numba_reads(arguments, widened)
        try:
            with np.errstate(all="ignore", over="raise"):
                result = self._twin(kernel)(*arguments, **keywords)
        except Exception as error:
            for array, content in saved:
                array[...] = content
            self.left_to_compiler.add(kernel)
            raise TooMuchWork from error
        for array, wide in widened:
            if array.flags.writeable:
                array[...] = wide
        return _as_numba_returns(result)

    def _affords(self, kernel: Any, data: Any) -> bool:
        spent = _STEPS - operator.length_hint(self._left)
        return kernel.light and data.size <= _MOST_LIGHT_VALUES and spent < _LIGHT_STEPS

    def _twin(self, kernel: Any) -> Any:
        if kernel not in self._twins:
            source = kernel.py_func
            scope = source.__globals__ | {"range": self._range}
            code = source.__code__.replace(co_consts=_as_numba_reads(source.__code__.co_consts, []))
            plain = FunctionType(code, scope, None, source.__defaults__, source.__closure__)
            if kernel.wraps_around:
                plain = np.errstate(over="ignore")(plain)

            def either(*arguments: Any) -> Any:
                if self._many_rows:
                    return _as_numba_reads(kernel.compiled(*arguments), [])
                return plain(*arguments)

            self._twins[kernel] = either if kernel.hot else plain
            for name in source.__code__.co_names:
                if isinstance(scope.get(name), type(kernel)):
                    scope[name] = self._twin(scope[name])
        return self._twins[kernel]

    def _range(self, *ends: int) -> Iterator[int]:
        """Takes a step from the allowance for each turn, with no Python code between turns."""
        return itertools.compress(range(*ends), self._turns)


def _give_up() -> bool:
    raise TooMuchWork


def _is_small(data: Any) -> bool:
    return data.size <= _MOST_VALUES and max(data.shape, default=0) <= MOST_ROWS


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _arrays_in(item)


def _as_numba_reads(value: Any, widened: list[tuple[Any, Any]]) -> Any:
    """Floats that may be divided by zero, and integers that are added in 64 bits."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_as_numba_reads(item, widened) for item in value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8:
        widened.append((value, value.astype(f"{value.dtype.kind}8")))
        return widened[-1][1]
    return np.float64(value) if isinstance(value, float) else value


def _as_numba_returns(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_as_numba_returns, value))
    return value.item() if isinstance(value, np.generic) else value
