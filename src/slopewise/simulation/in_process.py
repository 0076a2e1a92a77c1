"""Run a study in this process, for small studies and exploration."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from slopewise.progress import progress
from slopewise.simulation.folder import STUDY, adopt, check_same_study, claim, prune
from slopewise.simulation.results import Results
from slopewise.simulation.run import simulate_range
from slopewise.simulation.storage import write_groups
from slopewise.simulation.study import plan_study
from slopewise.simulation.summary import summarise

_KIND = f"{STUDY} run from Python"


def simulate(
    study: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    replications: int | None = None,
) -> Results:
    """Run a study file, or a dict of the same settings, on one core and without a report.

    The numbers are those of `slopewise simulate`. `replications` caps every cell. Files go to
    `out`, or to a temporary folder that lasts as long as the results. Nothing is resumed, because
    this process may hold older code than the files that it was imported from.
    """
    if replications is not None and replications < 1:
        raise ValueError(f"replications must be at least 1, not {replications!r}")
    plan = plan_study(study, replications=replications, rehearsed=True)
    folder = Path(tempfile.mkdtemp(prefix="slopewise-") if out is None else out)
    if out is None:
        cleanup = weakref.finalize(plan, shutil.rmtree, folder, ignore_errors=True)
    lock = claim(folder, _KIND)
    try:
        check_same_study(folder, plan)
        adopt(folder, plan)
        with progress(sum(cell.replications for cell in plan.cells), plan.title) as advance:
            for cell in plan.cells:
                for start, stop in cell.ranges:
                    groups = simulate_range(cell, Path(plan.code_folder), start, stop)
                    write_groups(groups, folder / cell.file(start, stop))
                    advance(stop - start)
        summarise(plan, folder)
        prune(folder, plan)
    finally:
        lock.release()
    results = Results(folder)
    if out is None:
        cleanup.detach()
        weakref.finalize(results, shutil.rmtree, folder, ignore_errors=True)
    return results
