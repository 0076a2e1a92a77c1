"""Time the commands on large files, and weigh them, against the targets that they have."""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import (
    duration,
    in_turns,
    markdown_table,
    parse_with_rows,
    process_cost,
    provenance,
    publish,
)

# The rows and further columns of each file.
FILES = {
    "large": (100_000, 0),
    "million": (1_000_000, 0),
    "wide": (7000, 1996),
}
BRACKETS = "--y-lower lo --y-upper hi"


class Wait(NamedTuple):
    """A command, less the file and `--x`, with the most seconds and MB that it should take."""

    command: str
    file: str
    seconds: float | None = None
    mb: float | None = None


WAITS = {
    "fit_all": Wait("fit --y y --method all", "large", seconds=5),
    "fit": Wait("fit --y y", "million"),
    "compare": Wait("compare --y y", "million"),
    "bounds": Wait(f"bounds {BRACKETS}", "million"),
    "wide": Wait("fit --y y", "wide", mb=500),
    "report": Wait(f"report {BRACKETS} --out report", "million", seconds=15, mb=1000),
}


def write_files(folder: Path, names: set[str]) -> None:
    """Two noisy measurements of skewed values, and the second in brackets."""
    # Imported here, in a process of its own, to keep the commands' parent small.
    import numpy as np
    import pandas as pd
    from cases import write_table

    for name in names:
        n, others = FILES[name]
        rng = np.random.default_rng(n)
        x, y = 10 + 3 * rng.standard_exponential(n) + rng.normal(size=(2, n))
        table = pd.DataFrame(rng.random((n, others))).add_prefix("other")
        table = table.assign(x=x, y=y, lo=y // 2 * 2, hi=y // 2 * 2 + 2)
        write_table(folder / f"{name}.csv", table)


def measure(wait: Wait, folder: Path) -> dict[str, float]:
    name, *options = wait.command.split()
    words = [sys.executable, "-m", "slopewise", name, f"{wait.file}.csv", "--x", "x", *options]
    (cost,) = in_turns(lambda: process_cost(*words, folder=folder))  # the first may compile
    size = (folder / f"{wait.file}.csv").stat().st_size / 1e6
    return {"file_mb": size, "seconds": cost.seconds, "mb": cost.mb}


def shown(wait: Wait, record: dict[str, float]) -> dict[str, str]:
    """A record as a row of the Markdown table."""
    n, others = FILES[wait.file]
    targets = [
        f"{most:,} {unit}" + " **missed**" * (record[key] > most)
        for key, unit in (("seconds", "s"), ("mb", "MB"))
        if (most := getattr(wait, key))
    ]
    return {
        "Command": f"`slopewise {wait.command}`",
        "File": f"{n:,} rows, {others + 4:,} columns, {record['file_mb']:.0f} MB",
        "CPU time": duration(record["seconds"]),
        "Peak MB": f"{record['mb']:,.0f}",
        "Target": ", ".join(targets),
    }


def main() -> None:
    args = parse_with_rows(argparse.ArgumentParser(description=__doc__), list(WAITS))
    waits = {name: WAITS[name] for name in args.rows}
    with tempfile.TemporaryDirectory() as folder:
        files = {wait.file for wait in waits.values()}
        writer = multiprocessing.Process(target=write_files, args=(Path(folder), files))
        writer.start()
        writer.join()
        found = {name: measure(wait, Path(folder)) for name, wait in waits.items()}
    table = markdown_table([shown(waits[name], record) for name, record in found.items()])
    records = [{"row": name} | record for name, record in found.items()]
    publish("waits", records, f"{table}\n\n{provenance()}", args)


if __name__ == "__main__":
    main()
