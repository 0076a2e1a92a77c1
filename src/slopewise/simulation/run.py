"""Run a range of one cell's replications."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.simulation.analyse import Batch, failure_messages, value_columns
from slopewise.simulation.generate import Source
from slopewise.simulation.plan import Cell
from slopewise.simulation.storage import row_group

_ROWS_IN_GROUP = 2**17


def simulate_range(cell: Cell, code_folder: Path, start: int, stop: int) -> Iterator[Any]:
    """Arrow tables of replications `start` to `stop` − 1, in memory that does not grow."""
    # After freeing an array this large, glibc keeps freed memory for the next block, instead of
    # returning it and faulting it in again. That saves a fifth of a simple cell's time.
    np.empty(30 * 2**20, np.uint8)
    source, names = Source(cell, code_folder), value_columns(cell)
    step = max(1, _ROWS_IN_GROUP // len(cell.estimators))
    for first, last in itertools.pairwise([*range(start, stop, step), stop]):
        shape = (len(cell.estimators), last - first)
        status, messages = np.zeros(shape, np.int8), {}
        values = {name: np.empty(shape) for name in names}
        for number, columns in source.batches(first, last):
            batch = Batch(cell, source, number, columns)
            rows = slice(number - first, number - first + len(columns["x"]))
            for index, estimator in enumerate(cell.estimators.values()):
                outcome = batch.analyse(estimator)
                status[index, rows] = outcome["status"]
                for name, table in values.items():
                    table[index, rows] = outcome.get(name, np.nan)
                for row, message in failure_messages(outcome).items():
                    messages[index * shape[1] + rows.start + row] = message
        yield row_group(list(cell.estimators), first, status, messages, values)
