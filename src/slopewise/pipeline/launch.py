"""Run the workflow in a result folder, for `simulate` and `reproduce`."""

import argparse
import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from slopewise.pipeline import surroundings
from slopewise.pipeline.dag import SNAKEFILE, planned
from slopewise.pipeline.options import Options, workflow_options
from slopewise.reporting.notebook_outputs import edited_copies
from slopewise.text import printable

_BAD_OPTION = 2  # argparse's exit status


def launch(
    args: argparse.Namespace,
    kind: str,
    config: list[str],
    prepare: Callable[[bool], object] | None = None,
) -> bool:
    """Run Snakemake, and say whether the results are now complete. A failure raises.

    `config` holds KEY=VALUE settings. `prepare` is told whether the jobs use conda, and runs
    before anything is written.
    """
    from slopewise.simulation.folder import STUDY, check_folder, claim

    check_folder(args.out, kind)
    options = workflow_options(args, config)
    planned.cache_clear()
    if prepare:
        prepare(options.conda)
    aside = edited_copies(args.out)
    with contextlib.ExitStack() as stack:

        def lock() -> None:
            if not options.only_looks:
                stack.callback(claim(args.out, kind).release, force=True)

        run_snakemake(options, args.out, lock)
    for path in sorted(edited_copies(args.out) - aside):
        print(printable(f"Kept the version that was there as {path}"), file=sys.stderr)
    report = args.out / ("report.html" if kind == STUDY else "index.html")
    return not options.only_looks and report.exists()


def run_snakemake(options: Options, out: Path, on_start: Callable[[], object]) -> None:
    """Run Snakemake's command line in this process. A failure raises, with its reason."""
    from slopewise.pipeline.narration import narrated

    words = surroundings.prepare(out.resolve(), options.slurm and not options.only_looks)
    words += ["--snakefile", str(SNAKEFILE), "--directory", str(out.absolute())]

    from snakemake.cli import main

    status: Any = 0
    with _passing_on_ctrl_c(), narrated(out.absolute(), not options.in_full, on_start) as story:
        try:
            main([*words, *options.words, *options.targets])
        except SystemExit as ended:
            status = ended.code
    if status == _BAD_OPTION:
        raise ValueError(f"{story.reason().rpartition('error: ')[2]} (see snakemake --help)")
    if status:
        raise RuntimeError(story.reason())


@contextlib.contextmanager
def _passing_on_ctrl_c() -> Iterator[None]:
    """Snakemake stops its jobs on Ctrl-C, but then ends as if it had merely failed."""
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if pressed:
        raise KeyboardInterrupt
