"""Run a study in this process, for small studies and exploration."""

import contextlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from slopewise.progress import progress
from slopewise.simulation.failures import check_estimators
from slopewise.simulation.folder import STUDY, claim
from slopewise.simulation.results import Results
from slopewise.simulation.run import Runner
from slopewise.simulation.study import Study
from slopewise.simulation.summary import summarise
from slopewise.simulation.update import Update
from slopewise.simulation.user_code import fresh_imports

_KIND = f"{STUDY} run from Python"


def simulate(
    study: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    replications: int | None = None,
) -> Results:
    """Run a study on one core and without a report. The numbers are those of `slopewise simulate`.

    Nothing is resumed, because this process may hold other code and state than its files do.

    Parameters
    ----------
    study
        A study file, or a dict of the same settings.
    out
        A folder for the results. Earlier results in it are kept, as superseded ones. The default
        is a temporary folder that lasts as long as the results.
    replications
        A cap for every cell.

    Returns
    -------
    Results

    Examples
    --------
    >>> import slopewise as sw
    >>> results = sw.simulate({"format": 1, "replications": 20, "n": 9, "estimators": ["ols"]})
    >>> len(results.replications())
    20
    """
    if replications is not None and replications < 1:
        raise ValueError(f"replications must be at least 1, not {replications!r}")
    checked = Study(study, replications, environment=os.urandom(16).hex())
    checked.rehearse()
    plan = checked.plan
    folder = Path(tempfile.mkdtemp(prefix="slopewise-") if out is None else out).absolute()
    with contextlib.ExitStack() as unless_finished:
        if out is None:
            unless_finished.callback(shutil.rmtree, folder, ignore_errors=True)
        lock = claim(folder, _KIND)
        try:
            update = Update(checked, folder)
            update.begin()
            runner = Runner(folder, Path(plan.code_folder))
            total = sum(task.stop - task.start for task in update.tasks)
            with fresh_imports(), progress(total, plan.title) as advance:
                for task in update.tasks:
                    runner.do(*task)
                    advance(task.stop - task.start)
            summarise(folder)
        finally:
            lock.release()
        unless_finished.pop_all()
    try:
        check_estimators(folder)
    except RuntimeError as error:  # raising would take the other results from the caller
        warnings.warn(str(error), stacklevel=2)
    return Results(folder, temporary=out is None)
