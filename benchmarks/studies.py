"""Time whole simulation studies, report included, beside the same studies in SimDesign.

Times are the CPU time of the command and of all that it starts. The exit status is 1 if the biases
of least squares disagree. A missed speed target is only reported.
"""

import argparse
import functools
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import (
    HERE,
    RSCRIPT,
    duration,
    installed,
    markdown_table,
    parse_with_rows,
    process_cost,
    provenance,
    publish,
)

import slopewise as sw

REPLICATIONS = 1000
# Chance alone passes this many Monte Carlo errors in one of 1,000 cells once in 1,700 runs.
LARGEST_GAP = 5


class Row(NamedTuple):
    """A grid of the errors' standard deviations, and the ratio that is asked for."""

    functions: str
    x_levels: int
    y_levels: int
    target: float

    @property
    def name(self) -> str:
        return f"{self.functions}_{self.x_levels * self.y_levels}"


ROWS = [
    Row("built_in", 10, 10, 1),
    Row("built_in", 20, 20, 2),
    Row("built_in", 40, 25, 3),
    Row("plain", 10, 10, 1),
    Row("plain", 20, 20, 1),
    Row("batched", 20, 20, 2),
]
LABELS = {
    "built_in": "`ols` and `orthogonal`",
    "plain": "A user's generator and estimator",
    "batched": "The same, batched",
}


def study_of(row: Row, replications: int) -> dict[str, Any]:
    x_sd, y_sd = ([5 * k / levels for k in range(1, levels + 1)] for levels in row[1:3])
    study = {"format": 1, "replications": replications, "n": 50}
    if row.functions == "built_in":
        return study | {
            "x": {"dist": "uniform", "scale": 20},
            "estimators": ["ols", "orthogonal"],
            "grid": {"x_error.sd": x_sd, "y_error.sd": y_sd},
        }
    batched = row.functions == "batched"
    return study | {
        "generator": {"function": "own_study:generate", "batched": batched},
        "estimators": {"ols": {"method": "own_study:least_squares", "batched": batched}},
        "grid": {"generator.x_sd": x_sd, "generator.y_sd": y_sd},
    }


def ours(row: Row, folder: Path) -> tuple[float, pd.DataFrame]:
    """The time, and the bias of least squares in each cell."""
    file, out = folder / f"{row.name}.yaml", folder / row.name
    file.write_text(json.dumps(study_of(row, REPLICATIONS)))
    seconds = process_cost(
        sys.executable, "-m", "slopewise", "simulate", file, "--out", out
    ).seconds
    wanted = "estimator == 'ols' and target == 'slope' and measure == 'bias'"
    return seconds, sw.load_results(out).summary.query(wanted)


@functools.cache
def theirs(task: str, x_levels: int, y_levels: int, folder: Path) -> tuple[float, pd.DataFrame]:
    file = folder / "simdesign.csv"
    script = HERE / "simdesign.R"
    seconds = process_cost(RSCRIPT, script, task, x_levels, y_levels, REPLICATIONS, file).seconds
    return seconds, pd.read_csv(file).sort_values(["x_sd", "y_sd"])


def compare(row: Row, folder: Path, with_peer: bool) -> dict[str, Any]:
    seconds, bias = ours(row, folder)
    record = {"row": row.name, "work": LABELS[row.functions], "cells": len(bias)}
    record |= {"seconds": seconds, "target": row.target}
    if not with_peer:
        return record
    task = "built_in" if row.functions == "built_in" else "own"
    peer_seconds, peer = theirs(task, row.x_levels, row.y_levels, folder)
    error = np.hypot(bias["mcse"].to_numpy(), peer["sd.ols"].to_numpy() / REPLICATIONS**0.5)
    gap = np.abs((bias["value"].to_numpy() - peer["bias.ols"].to_numpy()) / error).max()
    return record | {"peer_seconds": peer_seconds, "ratio": peer_seconds / seconds, "gap": gap}


def shown(record: dict[str, Any]) -> dict[str, str]:
    """A record as a row of the Markdown table."""
    cells = {"Study": record["work"], "Cells": f"{record['cells']:,}"}
    cells["slopewise"] = duration(record["seconds"])
    if "ratio" not in record:
        return cells | {"SimDesign": "not run"}
    differ = "**DIFFER:** " * bool(record["gap"] > LARGEST_GAP)
    return cells | {
        "SimDesign": duration(record["peer_seconds"]),
        "Ratio": f"{record['ratio']:.2f}×",
        "Target": f"{record['target']:g}×" + " **missed**" * (record["ratio"] < record["target"]),
        "Answers": f"{differ}biases within {record['gap']:.1f} Monte Carlo errors",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-r", action="store_true", help="leave SimDesign out")
    args = parse_with_rows(parser, [row.name for row in ROWS])
    versions = {} if args.no_r else installed({"R:SimDesign"})
    with tempfile.TemporaryDirectory() as name:
        folder, records = Path(name), []
        shutil.copy(HERE / "own_study.py", folder)
        sw.simulate(study_of(Row("built_in", 1, 1, 0), 2))  # compiling is timed elsewhere
        for row in (row for row in ROWS if row.name in args.rows):
            print(row.name, file=sys.stderr, flush=True)
            records.append(compare(row, folder, "R:SimDesign" in versions))
    table = markdown_table([shown(each) for each in records])
    publish("studies", records, f"{table}\n\n{provenance(versions)}", args)
    return int(any(each.get("gap", 0) > LARGEST_GAP for each in records))


if __name__ == "__main__":
    sys.exit(main())
