"""The one resampler, of rows or of whole clusters, for fits and for bounds.

Every sample of a batch is resampled with the same draws, so it gets what it would get alone.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.numerics.jit import always_compiled, kernel
from slopewise.numerics.random_stream import checked_seed, random_index
from slopewise.options import checked_whole
from slopewise.progress import progress

DEFAULT_RESAMPLES = 999
# Fewer cannot reach a 5% tail, and more would change no printed digit.
FEWEST_RESAMPLES, MOST_RESAMPLES = 19, 1_000_000
_VALUES_IN_CACHE = 2**17


def check_resamples(resamples: int) -> None:
    """Refuse a number of resamples that makes no sense."""
    checked_whole("resamples", resamples, FEWEST_RESAMPLES, MOST_RESAMPLES)


def resampled(
    statistic: Callable[[int, Ints], Floats],
    samples: Sequence[int],
    n: int,
    clusters: Ints | None,
    resamples: int,
    seed: int,
    label: str = "bootstrap",
) -> Iterator[Floats]:
    """For each of `samples`, the statistic of every resample, of shape (resamples, m).

    `statistic(sample, draws)` gets a row of row numbers for each of several resamples, and returns
    a row of m values for each. `clusters` has a row of codes for each sample of the batch.
    """
    check_resamples(resamples)
    seed, step = checked_seed(seed), max(1, _VALUES_IN_CACHE // n)
    with progress(len(samples) * resamples, label) as advance:
        for sample in samples:
            draw = _row_draws(n) if clusters is None else _cluster_draws(clusters[sample])
            found = None
            with always_compiled():
                for first in range(0, resamples, step):
                    for places, draws in draw(seed, first, min(step, resamples - first)):
                        values = statistic(sample, draws)
                        if found is None:
                            found = np.empty((resamples, values.shape[1]))
                        found[first + places] = values
                        advance(len(draws))
            yield found  # type: ignore[misc]


def effective_units(n: int, weights: Floats | None, clusters: Ints | None) -> float:
    """How many equal, independent units one sample is worth, by Kish's formula."""
    if weights is None and clusters is None:
        return n
    sizes = weights if clusters is None else np.bincount(clusters, weights)
    return np.sum(sizes) ** 2 / np.sum(np.square(sizes))  # type: ignore[arg-type]


Draws = Callable[[int, int, int], Iterator[tuple[Ints, Ints]]]


def _row_draws(n: int) -> Draws:
    def draw(seed: int, first: int, count: int) -> Iterator[tuple[Ints, Ints]]:
        yield np.arange(count), _picks(seed, first, count, n)

    return draw


def _cluster_draws(clusters: Ints) -> Draws:
    """Resamples differ in length, so those of each length go together."""
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    starts = np.cumsum(sizes) - sizes

    def draw(seed: int, first: int, count: int) -> Iterator[tuple[Ints, Ints]]:
        picks = _picks(seed, first, count, len(sizes))
        lengths = sizes[picks].sum(axis=1)
        for length in np.unique(lengths):
            places = np.flatnonzero(lengths == length)
            chosen = picks[places].ravel()
            jumps = np.repeat(
                starts[chosen] - (np.cumsum(sizes[chosen]) - sizes[chosen]), sizes[chosen]
            )
            yield places, order[np.arange(len(jumps)) + jumps].reshape(-1, length)

    return draw


@kernel
def _picks(seed: int, first: int, count: int, size: int) -> Ints:
    picks = np.empty((count, size), np.int64)
    for resample in range(count):
        for i in range(size):
            picks[resample, i] = random_index(seed, (first + resample) * size + i, size)
    return picks
