"""Say what a run will compute, and why it is not there already."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from slopewise.simulation.keys import fit_settings
from slopewise.simulation.plan import Cell, Plan, Task, digest
from slopewise.text import counted, printable

_MOST_REASONS, _MOST_LABELS = 12, 6


def explained(tasks: list[Task], plan: Plan, previous: Plan | None) -> Iterator[str]:
    """A heading, and a line for each reason with its estimators and its number of cells."""
    earlier = previous and _Earlier(previous)
    cells: dict[str, set[int]] = defaultdict(set)
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    fits: Counter[str] = Counter()
    for task in tasks:
        for label in task.labels:
            why = earlier.reason(task, label, plan) if earlier else "the first run"
            cells[why].add(id(task.cell))
            labels[why][label] = None
            fits[why] += task.stop - task.start
    work = counted(fits.total(), "fit")
    if any(task.cell.precision for task in tasks):
        work = "these, and then all that the wanted precision takes"
    yield printable(f"{plan.name}: computing {work}")
    for why, _ in fits.most_common(_MOST_REASONS):
        few = len(labels[why]) <= _MOST_LABELS
        which = ", ".join(labels[why]) if few else counted(len(labels[why]), "estimator")
        yield "  " + printable(f"{which} in {counted(len(cells[why]), 'cell')}: {why}")
    if len(fits) > _MOST_REASONS:
        yield f"  and others, for {len(fits) - _MOST_REASONS} more reasons"


class _Earlier:
    """What the folder's previous plan asked for."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._counts: Counter[str] = Counter()
        self._labels: dict[str, set[str]] = defaultdict(set)
        self._settings: dict[str, set[str]] = defaultdict(set)
        for cell in plan.cells:
            data = _data(cell)
            for label, key in cell.keys.items():
                self._counts[key] = max(self._counts[key], cell.replications)
                self._labels[data].add(label)
                self._settings[data].add(_settings(cell, label))

    def reason(self, task: Task, label: str, plan: Plan) -> str:
        cell, data = task.cell, _data(task.cell)
        if self._plan.format == 1:
            return "the stored results are from an earlier slopewise"
        if count := self._counts[cell.keys[label]]:
            more = task.stop > count and plan.fingerprint != self._plan.fingerprint
            return "more replications" if more else "unfinished, or files are missing or damaged"
        if data not in self._labels:
            return "new or changed data"
        if _settings(cell, label) not in self._settings[data]:
            return "changed settings" if label in self._labels[data] else "a new estimator"
        for name in cell.user_functions([label]):
            if self._plan.code.get(name) != plan.code[name]:
                return f"{name}, or a file that it uses, was edited"
        return "slopewise or another package has changed"


def _data(cell: Cell) -> str:
    return digest([cell.seed, cell.design])


def _settings(cell: Cell, label: str) -> str:
    return digest(fit_settings(cell, cell.estimators[label]))
