"""Timing and output that the benchmark scripts share."""

import argparse
import csv
import datetime
import fnmatch
import math
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata, util
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
DOCS_PAGE = HERE.parent / "docs" / "performance.md"
TIMINGS_TITLE = """\
# Times of every function and command

The survey writes this file. [Performance](performance.md#every-function-and-command) explains it.

"""
THREAD_LIMITS = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")
# What is asked of a peer that has no target of its own.
GENERAL_TARGET = 2

Record = Mapping[str, Any]


def best_time(work: Callable[[], Any], seconds: float, rounds: int = 5) -> tuple[float, Any]:
    """The CPU time of `work()` in its best round, and its result.

    A round repeats the work for a share of `seconds`. Slow work gets fewer rounds.
    """
    best, first = float("inf"), time.process_time()
    for _ in range(rounds):
        start, calls = time.process_time(), 0
        while not calls or time.process_time() - start < seconds / rounds:
            result = work()
            calls += 1
        best = min(best, (time.process_time() - start) / calls)
        if time.process_time() - first > 4 * seconds:
            break
    return best, result


def in_turns(*contenders: Callable[[], Any], patience: float = math.inf) -> list[Any]:
    """Each contender's result with the least `seconds`, from three turns each.

    A shared machine's speed drifts, so they alternate. All stop after `patience` seconds.
    """
    turns, start = [], time.monotonic()
    while len(turns) < 3 and time.monotonic() - start < patience:
        turns.append([run() for run in contenders])
    return [min(found, key=lambda each: each.seconds) for found in zip(*turns, strict=True)]


class Cost(NamedTuple):
    """The CPU time of a process and all that it starts, their peak memory, and its output."""

    seconds: float
    mb: float
    printed: str


def process_cost(*words: object, folder: Path | str | None = None, **environment: str) -> Cost:
    """Run a command on one thread. A failure raises RuntimeError with the end of its message.

    A process's peak memory starts from its parent's, so only a small caller can use that figure.
    """
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        environment = os.environ | THREAD_LIMITS | environment
        process = subprocess.Popen(
            list(map(str, words)), cwd=folder, env=environment, stdout=printed, stderr=errors
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        printed.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(" ".join(errors.read().strip().splitlines()[-2:]))
        unit = 1 if sys.platform == "darwin" else 1024
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6, printed.read())


def installed(needs: set[str]) -> dict[str, str]:
    """The version of each package that is there."""
    distributions = metadata.packages_distributions()
    found = {
        name: metadata.version(distributions[name][0])
        for name in needs
        if not name.startswith("R:") and util.find_spec(name)
    }
    if RSCRIPT and any(name.startswith("R:") for name in needs):
        listing = (
            'p <- installed.packages(); cat(paste0("R:", p[, "Package"], "=", p[, "Version"]))'
        )
        listed = process_cost(RSCRIPT, "-e", listing).printed
        versions = dict(each.split("=") for each in listed.split())
        found |= {name: versions[name] for name in (needs | {"R:base"}) & versions.keys()}
    return found


def three_digits(number: float) -> str:
    """Rounded, without an exponent for thousands."""
    return f"{float(f'{number:.3g}'):g}"


def duration(seconds: float) -> str:
    """Three significant digits, in a unit that suits them."""
    factor, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{three_digits(seconds * factor)} {unit}"


def markdown_table(records: Sequence[Record]) -> str:
    """A table whose columns are the keys of the first record."""
    rows = [list(records[0]), ["---"] * len(records[0]), *(each.values() for each in records)]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def provenance(peers: Mapping[str, str] | None = None) -> str:
    """The command, date, hardware and versions, as a sentence or two."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    command = shlex.join(["python", f"benchmarks/{Path(sys.argv[0]).name}", *sys.argv[1:]])
    command = re.sub(r" --out[ =]('[^']*'|\S+)", "", command)  # a local path helps no reader
    versions = {name: metadata.version(name) for name in ("slopewise", "numpy", "numba")}
    for name, number in sorted((peers or {}).items()):
        versions["R" if name == "R:base" else name.removeprefix("R:")] = number
    return (
        f"Measured on {datetime.date.today()} by `{command}` on "
        f"{model[1] if model else platform.machine()} ({os.cpu_count()} cores, "
        f"{platform.system()}), with Python {platform.python_version()}, "
        f"{', '.join(map(' '.join, versions.items()))}."
    )


def parse_with_rows(parser: argparse.ArgumentParser, names: Sequence[str]) -> argparse.Namespace:
    """The arguments and output options, with the names that the user chose as `rows`."""
    parser.add_argument("rows", nargs="*", help="names or patterns such as '*_1000' (default: all)")
    parser.epilog = f"Rows: {', '.join(names)}."
    add_output_options(parser)
    args = parser.parse_args()
    for pattern in args.rows:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no row matches {pattern!r}; the rows are {', '.join(names)}")
    args.rows = [name for name in names if any(fnmatch.fnmatch(name, p) for p in args.rows or "*")]
    return args


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """The options that `publish` reads."""
    default = HERE.parent / "results" / "benchmarks"
    parser.add_argument("--out", type=Path, default=default, help="folder for the CSV and Markdown")
    parser.add_argument(
        "--update-docs", action="store_true", help="also rewrite the table in docs/performance.md"
    )


def publish(
    name: str, records: Sequence[Record], text: str, args: argparse.Namespace, summary: str = ""
) -> None:
    """Write NAME.csv and NAME.md, print the text, and on request put it into the docs.

    If there is a `summary`, that goes on the docs' page, and the text in a file of its own.
    """
    args.out.mkdir(parents=True, exist_ok=True)
    with (args.out / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({key: None for each in records for key in each}))
        writer.writeheader()
        writer.writerows(records)
    (args.out / f"{name}.md").write_text(text + "\n", encoding="utf-8")
    print(f"\n{text}\n\nSaved as {args.out / name}.csv and .md")
    if args.update_docs:
        if summary:
            DOCS_PAGE.with_name("timings.md").write_text(f"{TIMINGS_TITLE}{text}\n", "utf-8")
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        before, rest = DOCS_PAGE.read_text(encoding="utf-8").split(opening)
        page = f"{before}{opening}\n\n{summary or text}\n\n{closing}{rest.split(closing)[1]}"
        DOCS_PAGE.write_text(page, encoding="utf-8")
