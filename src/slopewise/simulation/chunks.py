"""Divide each cell's replications among jobs, around the files that are already finished."""

import bisect
import re
from collections.abc import Iterable
from pathlib import Path

from slopewise.simulation.plan import Cell

CHUNK_NAME = re.compile(r"(\d+)-(\d+)\.parquet")


def assign_ranges(cells: Iterable[Cell], out: Path | None) -> None:
    """Set each cell's `ranges`. They stay the same as their files appear."""
    for cell in cells:
        files = (out / "replications" / cell.key).glob("*.parquet") if out else ()
        found = [CHUNK_NAME.fullmatch(path.name) for path in files]
        finished = [(int(match[1]), int(match[2])) for match in found if match]
        cell.ranges = tile(cell.replications, cell.chunk, finished)


def tile(total: int, chunk: int, finished: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Ranges that cover 0 … total − 1: finished ones where possible, and new ones in the gaps."""
    longest = {start: stop for start, stop in sorted(finished) if start < stop <= total}
    starts, ranges, start = [*longest, total], [], 0
    while start < total:
        following = starts[bisect.bisect_right(starts, start)]
        stop = longest.get(start) or min(following, (start // chunk + 1) * chunk)
        ranges.append([start, stop])
        start = stop
    return ranges
