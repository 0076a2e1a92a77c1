"""One run of the workflow: its jobs, the outputs that it must make anew, and its first steps."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from slopewise.atomic import write_text
from slopewise.pipeline.orders import JOBS, write_order
from slopewise.pipeline.packing import Job, pack
from slopewise.reporting.notebook_outputs import damaged
from slopewise.simulation.folder import set_aside
from slopewise.simulation.plan import file_digest
from slopewise.simulation.records import hashes_of, is_ours
from slopewise.simulation.update import Update
from slopewise.text import printable

_PACKAGE = Path(__file__).parent.parent
_NOT_IN_SIMULATIONS = {"cli", "reading", "reporting", "plotting", "analysis", "pipeline"}


class Schedule:
    """What the rules ask about a run. Only `begin` writes anything.

    Parameters
    ----------
    out
        The result folder.
    updates
        Each study's difference from its folder, by that folder's path in the workflow.
    outputs, reports
        The names of the files in `out` that are made from the studies' tables: by a notebook for
        the second, and otherwise for the first.
    report_code
        A hash of the code that makes them. Snakemake watches it; here it only explains the run.
    """

    def __init__(
        self,
        out: Path,
        updates: Mapping[Path, Update],
        outputs: list[str],
        reports: list[str],
        report_code: str,
    ) -> None:
        self._out, self._updates, self._outputs = out, updates, outputs + reports
        # Snakemake takes a file that exists for finished work, so each run has names of its own.
        self._run = os.urandom(4).hex()
        self.jobs: dict[Path, Job] = {}
        self._report_code = out / JOBS / f"{report_code[:16]}.reports"
        self._changed = any(update.changed for update in updates.values())
        files = [f / name for f, each in updates.items() for name in each.plan.tables()]
        files += [out / name for name in self._outputs]
        found = {path: _fault(path, path.parent == out and path.name in reports) for path in files}
        self._faults = {path: fault for path, fault in found.items() if fault}

    def pack(self, slots: int, on_cluster: bool) -> None:
        """Divide the work among `jobs`, of which `slots` may run at once, if that is yet to do."""
        for folder, update in {} if self.jobs else self._updates.items():
            for number, job in enumerate(pack(update.tasks, slots, on_cluster), 1):
                self.jobs[folder / JOBS / f"{self._run}-{number}.done"] = job

    def marks(self) -> list[Path]:
        """The marks that this run has to make."""
        renewals = [self.renewal(f, each.plan.tables()) for f, each in self._updates.items()]
        renewals.append(self.renewal(self._out, self._outputs))
        return [*self.jobs, *(mark for each in renewals for mark in each)]

    def simulations(self, folder: Path) -> list[Path]:
        """The marks of the study's jobs. Finished ones stay, for the sake of Snakemake's report."""
        finished = [] if self._updates[folder].changed else sorted((folder / JOBS).glob("*.done"))
        return finished + [mark for mark in self.jobs if mark.parent.parent == folder]

    def kernels(self, mark: Path) -> list[Path]:
        """The mark of the job that compiles for this one."""
        return [mark.with_name(f"{self._run}.compiled")] if mark in self.jobs else []

    def renewal(self, folder: Path, names: Iterable[str]) -> list[Path]:
        """A new input, if these outputs must be made anew whatever their dates."""
        changed = self._updates[folder].changed if folder in self._updates else self._changed
        if changed or any(folder / name in self._faults for name in names):
            return [folder / JOBS / f"{self._run}.begun"]
        return []

    def statement(self) -> Iterator[str]:
        """Lines that say what the run will compute, and why."""
        for update in self._updates.values():
            yield from update.statement()
        work = any(update.tasks for update in self._updates.values())
        faults = {} if self._changed else self._faults
        for path, fault in faults.items():
            if not (work and fault == "is missing"):
                yield printable(f"{path} {fault}, and is made anew")
        if not (self._changed or work or faults):
            if self._report_code.exists():
                yield "Nothing to be done: every replication and output is there."
            else:
                yield "slopewise has changed: the reports are made anew from the stored results."

    def begin(self) -> None:
        """Set aside what is superseded or not as we wrote it, and write the jobs' orders."""
        asides = []
        for folder in {self._out, *self._updates}:
            changed = folder not in self._updates or self._updates[folder].changed
            for left in (folder / JOBS).glob("*"):
                if changed or left.suffix != ".done":
                    left.unlink()
        for folder, update in self._updates.items():
            asides.append(update.begin(self._outputs if folder == self._out else ()))
        stale = [self._out / name for name in self._outputs if self._changed]
        stale += [path for path in self._faults if not is_ours(path.parent, path)]
        for folder in dict.fromkeys(path.parent for path in stale):
            asides.append(set_aside(folder, {p.name for p in stale if p.parent == folder}))
        for aside in filter(None, asides):
            print(printable(f"Kept what this run replaces in {aside.resolve()}"), file=sys.stderr)
        write_text(self._report_code, "")
        library = _library_hashes() if self.jobs else {}
        for mark, job in self.jobs.items():
            study = self._updates[mark.parent.parent].study
            hashes = library | study.hashes_of_code()
            write_order(mark.with_suffix(".json"), job.tasks, study.plan.code_folder, hashes)


def _fault(path: Path, is_report: bool) -> str | None:
    """What is wrong with an output, if anything. A report has further files."""
    if not path.is_file():
        return "is missing"
    if not is_ours(path.parent, path):
        return "was edited or damaged" if hashes_of(path.parent, path.name) else "is unfinished"
    if is_report and (lost := damaged(path.parent, path.stem)):
        return f"has lost all or part of {lost[0]}"
    return None


def _library_hashes() -> dict[str, str]:
    files = _PACKAGE.rglob("[!.]*.py")
    used = (f for f in files if f.relative_to(_PACKAGE).parts[0] not in _NOT_IN_SIMULATIONS)
    return {str(file): file_digest(file) for file in used}
