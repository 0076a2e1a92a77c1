"""Compute and store the replications that a cell lacks."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from slopewise.numerics.memory import keep_freed_memory
from slopewise.simulation.analyse import Batch
from slopewise.simulation.estimates import Outcome
from slopewise.simulation.generate import Source
from slopewise.simulation.plan import Cell
from slopewise.simulation.precision import replications_needed
from slopewise.simulation.ranges import cut, file_of, missing_ranges
from slopewise.simulation.storage import write_fits

_MOST_IN_A_FILE = 100_000


@dataclasses.dataclass
class Runner:
    """Saves in `folder`, in memory that does not grow. If `check` raises, nothing more is saved."""

    folder: Path
    code_folder: Path
    check: Callable[[], object] = lambda: None

    def __post_init__(self) -> None:
        keep_freed_memory()

    def do(self, cell: Cell, labels: list[str], start: int, stop: int) -> None:
        """Compute what these estimators lack of the range, or all that a wanted precision takes."""
        if cell.precision is None:
            self._fill(cell, labels, start, stop)
            return
        done = 0
        while (count := replications_needed(self.folder, cell)) > done:
            self._fill(cell, list(cell.estimators), done, count)
            done = count

    def _fill(self, cell: Cell, labels: list[str], start: int, stop: int) -> None:
        keys = {label: cell.keys[label] for label in labels}
        for gap, lacking in missing_ranges(self.folder, keys, start, stop, cell.chunk).items():
            for part in cut(*gap, _MOST_IN_A_FILE):
                outcomes = simulate_range(cell, lacking, self.code_folder, *part)
                self.check()
                for label, outcome in outcomes.items():
                    write_fits(file_of(self.folder, keys[label], part), label, part[0], *outcome)


def simulate_range(
    cell: Cell, labels: list[str], code_folder: Path, start: int, stop: int
) -> dict[str, Outcome]:
    """These estimators' results in replications `start` to `stop` − 1."""
    source = Source(cell.seed, cell.design, code_folder)
    outcomes = {label: Outcome({}, {}) for label in labels}
    for first, columns in source.batches(start, stop):
        batch = Batch(cell, source, first, columns)
        rows = slice(first - start, first - start + len(columns["x"]))
        for label, whole in outcomes.items():
            whole.put(rows, batch.analyse(cell.estimators[label]), stop - start)
    return outcomes
