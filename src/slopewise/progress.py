"""A progress bar that appears only when work turns out to be long."""

import contextlib
import time
from collections.abc import Callable, Iterator

_PATIENCE_SECONDS = 2.0


@contextlib.contextmanager
def progress(total: int, label: str) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished steps. The bar shows only on a terminal."""
    started, done, bar = time.monotonic(), 0, None

    def advance(steps: int) -> None:
        nonlocal done, bar
        done += steps
        if bar is not None:
            bar.update(steps)
        elif time.monotonic() - started > _PATIENCE_SECONDS:
            from tqdm import tqdm  # short work should not pay for the import

            bar = tqdm(total=total, initial=done, desc=label, leave=False, disable=None)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
