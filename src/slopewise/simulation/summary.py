"""Summarise a study's per-replication files into summary.csv, failures.csv and verdicts.csv."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from slopewise.atomic import write_text
from slopewise.simulation.csv_files import write_csv
from slopewise.simulation.measures import Measure, cell_measures
from slopewise.simulation.own_measures import own_measures
from slopewise.simulation.plan import (
    FAILURES_FILE,
    NO_LIMITS,
    PLAN_FILE,
    SUMMARY_FILE,
    Plan,
    read_plan,
)
from slopewise.simulation.precision import replications_needed
from slopewise.simulation.records import record
from slopewise.simulation.storage import StoredCell
from slopewise.simulation.user_code import fresh_imports
from slopewise.simulation.verdicts import write_verdicts

FAILURE_COLUMNS = ["cell", "estimator", "message", "count", "first_replication"]

_MOST_MESSAGES = 20
_OTHER_MESSAGES = "other messages (each is in the per-replication files)"


def summarise(folder: Path) -> None:
    """Write the tables of the folder's study. No simulation runs."""
    plan = read_plan(folder)
    _settle_replications(plan, folder)
    failures: list[list[Any]] = []

    def lines() -> Iterator[list[Any]]:
        yield ["cell", *plan.factors, *Measure._fields]
        for number, cell in enumerate(plan.cells):
            stored = StoredCell(folder, cell)
            measures = cell_measures(cell, stored.windows)
            measures += own_measures(plan, cell, stored.windows)
            labels = [number, *map(cell.labels.get, plan.factors)]
            yield from ([*labels, *measure] for measure in measures)
            for label in cell.estimators:
                failures.extend([number, label, *each] for each in _tally(stored.faults(label)))
        write_csv(folder / FAILURES_FILE, [FAILURE_COLUMNS, *failures])

    with fresh_imports():
        write_csv(folder / SUMMARY_FILE, lines())
    write_verdicts(plan, folder)
    for name in plan.tables():
        record(folder, name)


def _settle_replications(plan: Plan, folder: Path) -> None:
    """Put the count that each wanted precision has led to in place of its ceiling."""
    if any(cell.precision for cell in plan.cells):
        saved = json.loads((folder / PLAN_FILE).read_bytes())
        for cell, fields in zip(plan.cells, saved["cells"], strict=True):
            fields["replications"] = cell.replications = replications_needed(folder, cell)
        write_text(folder / PLAN_FILE, json.dumps(saved))
        record(folder, PLAN_FILE)


def _tally(faults: Iterable[tuple[int, str]]) -> list[tuple[str, int, int]]:
    """Each message, its count, and the first replication with it."""
    counts: Counter[str] = Counter()
    firsts: dict[str, int] = {}
    for number, message in faults:
        rare = message not in counts and len(counts) >= _MOST_MESSAGES
        if rare and not message.startswith(NO_LIMITS):
            message = _OTHER_MESSAGES
        counts[message] += 1
        firsts.setdefault(message, number)
    return [(message, count, firsts[message]) for message, count in counts.items()]
