"""Time every public function and command on many sizes and kinds of data, and flag what grows.

Parts: `functions`; `commands`; `compile`, each first call with an empty cache.
"""

import argparse
import itertools
import math
import multiprocessing
import os
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from cases import KINDS, OPTIONS, all_cases, data_of_kind, table_of, write_table
from common import (
    THREAD_LIMITS,
    best_time,
    duration,
    markdown_table,
    parse_with_rows,
    process_cost,
    provenance,
    publish,
)
from numba.core import event
from survey_report import BATCH_SHAPE, Record, function_tables, summary_table

PARTS = ("functions", "commands", "compile")
SIZES = (10, 1000, 100_000, 10_000_000)
# One estimator for each family of kernels.
COMPILED = ("ols", "structural", "quantile", "huber", "mm", "lts", "theil_sen", "paired_wwthl")
# Each is given a file of every size, but the slow ones only that of 1,000 rows.
COMMANDS = ("fit", "fit --by group", "fit --controls z group", "compare", "bounds --y-precision 1")
SLOW_COMMANDS = ("report --out report",)
# Compiling may come first, and then a call may take this many times what was predicted.
_PATIENCE_SECONDS, _OVERRUN = 120, 10
_ROUND_SECONDS = 0.005
# From this limit on, the largest size and the slow commands are included.
_THOROUGH_LIMIT = 2

Shape = tuple[int, ...]


def _plans(batches: bool, limit: float, clean: dict[int, float]) -> Iterator[tuple[str, Shape]]:
    """The kinds and shapes of data within the limit. The caller adds each clean time to `clean`."""
    for smaller, n in itertools.pairwise([0, *SIZES]):
        if smaller:
            # Assume linear growth, with the time at the first size as a fixed cost.
            growth = max(clean[smaller] - clean[SIZES[0]], 0) * n / smaller
            if clean[SIZES[0]] + growth > limit or (n == SIZES[-1] and limit < _THOROUGH_LIMIT):
                return
        yield "clean", (n,)
        if n not in clean:
            return
        if clean[n] * 3 <= limit:
            yield from ((kind, (n,)) for kind in KINDS[1:])
        if n == SIZES[1] and batches and clean[n] * BATCH_SHAPE[0] / 10 <= limit:
            yield "clean", BATCH_SHAPE


def _measure_case(name: str, limit: float, sender: Connection) -> None:
    """Send each measurement's plan and then its outcome."""
    case = all_cases()[name]
    clean: dict[int, float] = {}
    for kind, shape in _plans(case.batches, limit, clean):
        n = shape[-1]
        sender.send({"name": name, "kind": kind, "n": n, "samples": math.prod(shape[:-1])})
        work = partial(case.work, *case.inputs(*data_of_kind(kind, shape)))
        try:
            modules = len(sys.modules)
            with event.install_recorder("numba:compiler_lock") as loading:
                outcome: Record = {"seconds": best_time(work, _ROUND_SECONDS, rounds=3)[0]}
            if loading.buffer or len(sys.modules) > modules:  # code was loaded on the way
                outcome = {"seconds": best_time(work, _ROUND_SECONDS, rounds=3)[0]}
        except ValueError as error:
            sender.send({"refused": str(error)})
            continue
        if kind == "clean" and len(shape) == 1:
            clean[n] = outcome["seconds"]
            if n > SIZES[0] and clean[n] <= limit:
                tracemalloc.start()
                work()
                outcome["mb"] = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
        sender.send(outcome)


def _measure_cases(names: list[str], limit: float, sender: Connection) -> None:
    for name in names:
        print(name, file=sys.stderr, flush=True)
        _measure_case(name, limit, sender)


def survey_functions(names: list[str], limit: float) -> Iterator[Record]:
    """A record for each case, size and kind, all measured in one other process.

    A case that hangs or crashes ends with that fact, and a new process takes those after it.
    """
    context = multiprocessing.get_context("spawn")
    while names:
        receiver, sender = context.Pipe(duplex=False)
        worker = context.Process(target=_measure_cases, args=(names, limit, sender), daemon=True)
        worker.start()
        sender.close()
        plan = None
        try:
            while receiver.poll(_PATIENCE_SECONDS + _OVERRUN * limit):
                message = receiver.recv()
                if plan:
                    yield plan | message
                plan = None if plan else message
            problem = "timed out"
        except EOFError:
            problem = "crashed"
            worker.join()
        worker.kill()
        if not plan:
            if worker.exitcode != 0:
                raise RuntimeError(f"the survey's process {problem} between two measurements")
            return
        yield plan | {"failed": problem}
        names = names[names.index(plan["name"]) + 1 :]


def _timed(words: list[str], folder: Path, **environment: str) -> Record:
    try:
        return {"seconds": process_cost(sys.executable, *words, folder=folder, **environment)[0]}
    except RuntimeError as error:
        return {"failed": str(error)}


def survey_commands(folder: Path, limit: float) -> Iterator[Record]:
    """CPU times, once the functions have been surveyed and so compiled."""
    commands = ["--help", "examples examples", "init study.yaml"]
    for n in SIZES if limit >= 10 else SIZES[:-1]:
        x, y = data_of_kind("clean", (n,))
        write_table(folder / f"{n}.csv", table_of(x + 1, np.abs(y) + 1))
        slow = n == SIZES[1] or limit >= _THOROUGH_LIMIT
        for name, *options in map(str.split, COMMANDS + SLOW_COMMANDS * slow):
            commands.append(" ".join([name, f"{n}.csv --x x --y y", *options]))
    commands += ["simulate study.yaml --out study --cores 1", "prune study"]
    for command in commands:
        print(f"slopewise {command}", file=sys.stderr, flush=True)
        yield {"name": f"slopewise {command}"} | _timed(
            ["-m", "slopewise", *command.split()], folder
        )


def survey_compiling(folder: Path) -> Iterator[Record]:
    """The CPU time of a new process's first fit, with an empty cache and then with a full one."""
    for name in COMPILED:
        print(f"compiling {name}", file=sys.stderr, flush=True)
        options = OPTIONS.get(name, {})
        code = f"import slopewise as sw; sw.{name}([1, 2, 3, 5, 8], [2, 3, 7, 9, 17], **{options})"
        run = partial(_timed, ["-c", code], folder, NUMBA_CACHE_DIR=str(folder / name))
        yield {"name": name} | run() | {"cached_seconds": run().get("seconds", math.nan)}


def _shown(record: Record) -> str:
    return f"**failed:** {record['failed']}" if "failed" in record else duration(record["seconds"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, help="default: all, or just the cases")
    parser.add_argument(
        "--limit",
        type=float,
        default=0.3,
        help="skip calls expected to take more seconds than this; n = 10,000,000 needs 2 or more",
    )
    known = list(all_cases())
    args = parse_with_rows(parser, known)
    parts = args.parts or (PARTS if args.rows == known else PARTS[:1])
    os.environ.update(THREAD_LIMITS)

    found: dict[str, list[Record]] = {}
    sections: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        if "functions" in parts:
            found["functions"] = list(survey_functions(args.rows, args.limit))
            sections += function_tables(found["functions"], SIZES)
        if "commands" in parts:
            found["commands"] = list(survey_commands(Path(folder), args.limit))
            rows = [{"Command": f"`{r['name']}`", "CPU time": _shown(r)} for r in found["commands"]]
            sections.append(markdown_table(rows))
        if "compile" in parts:
            found["compile"] = list(survey_compiling(Path(folder)))
            rows = [
                {
                    "A new process's first fit": f"`{r['name']}`",
                    "Empty cache": _shown(r),
                    "Cached": duration(r["cached_seconds"]),
                }
                for r in found["compile"]
            ]
            sections.append(markdown_table(rows))
    records = [{"part": part} | each for part in found for each in found[part]]
    summary = summary_table(found.get("functions", []), SIZES)
    publish("survey", records, "\n\n".join([*sections, provenance()]), args, summary)
    return int(any("failed" in each for each in records))


if __name__ == "__main__":
    sys.exit(main())
