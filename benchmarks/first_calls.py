"""Time whole processes, as a new user meets them: with nothing compiled, and again afterwards.

The peers' processes fit the lines that they have, with intervals, to the same file. Both sides
print the least-squares or Theil–Sen slope, or its lower bound, and those must agree.
"""

import argparse
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import (
    GENERAL_TARGET,
    RSCRIPT,
    Cost,
    duration,
    in_turns,
    installed,
    markdown_table,
    parse_with_rows,
    process_cost,
    provenance,
    publish,
)

FIRST_COMMAND_SECONDS = 3
LOAD = "import numpy as np; x, y, *_ = np.loadtxt('data.csv', delimiter=',', skiprows=1).T; "
R_FITS = """
d <- read.csv("data.csv"); ols <- lm(y ~ x, d); robust <- robustbase::lmrob(y ~ x, d)
limits <- list(confint(ols), confint(robust), lmodel2::lmodel2(y ~ x, d, nperm = 0))
for (m in c("TS", "PaBa")) mcr::mcreg(d$x, d$y, method.reg = m, method.ci = "analytical")
cat("\n", format(coef(ols)[2], digits = 15))
"""
# No peer bounds the robust lines, so this one does far less than `slopewise bounds`.
R_BOUNDS = """
d <- read.csv("data.csv"); d$end <- ifelse(d$x > mean(d$x), d$lo, d$hi)
cat(format(coef(lm(end ~ x, d))[2], digits = 15))
"""


class Row(NamedTuple):
    """`ours` follows `python`, and prints a number, or JSON that has it under `key`."""

    name: str
    label: str
    sizes: tuple[int, ...]
    ours: list[str]
    key: str | None
    peer: str
    needs: set[str]
    code: str


def command(words: str) -> list[str]:
    return ["-m", "slopewise", *words.split(), "data.csv", "--x", "x", "--format", "json"]


def call(method: str) -> list[str]:
    return ["-c", f"{LOAD}import slopewise as sw; print(sw.{method}(x, y).slope)"]


ROWS = [
    Row(
        "fit",
        "`slopewise fit`",
        (30, 500, 1000, 4000, 20_000),
        command("fit --y y"),
        "slope",
        "lm, lmodel2, lmrob and mcr",
        {"R:robustbase", "R:lmodel2", "R:mcr"},
        R_FITS,
    ),
    Row(
        "bounds",
        "`slopewise bounds`",
        (30, 500, 1000, 4000, 20_000),
        command("bounds --y-lower lo --y-upper hi"),
        "slope",
        "lm, for one bound alone",
        {"R:base"},
        R_BOUNDS,
    ),
    Row(
        "ols",
        "`sw.ols`",
        (100,),
        call("ols"),
        None,
        "statsmodels OLS",
        {"statsmodels"},
        f"{LOAD}import statsmodels.api as sm; print(sm.OLS(y, sm.add_constant(x)).fit().params[1])",
    ),
    Row(
        "theil_sen",
        "`sw.theil_sen`",
        (100,),
        call("theil_sen"),
        None,
        "scipy theilslopes",
        {"scipy"},
        f"{LOAD}from scipy.stats import theilslopes; print(theilslopes(y, x).slope)",
    ),
]


def write_data(file: Path, n: int) -> None:
    rng = np.random.default_rng(n)
    truth = rng.uniform(10, 30, n)
    x, y = truth + rng.normal(size=(2, n))
    table = np.column_stack([x, y, y // 2 * 2, y // 2 * 2 + 2])
    np.savetxt(file, table, "%.3f", ",", header="x,y,lo,hi", comments="")


def measure(row: Row, n: int, with_peer: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(folder, "data.csv"), n)
        cache = Path(folder, "cache")
        run = partial(process_cost, folder=folder, NUMBA_CACHE_DIR=str(cache))

        def from_nothing() -> Cost:
            shutil.rmtree(cache, ignore_errors=True)
            return run(sys.executable, *row.ours)

        in_r = any(need.startswith("R:") for need in row.needs)
        peer = partial(run, *([RSCRIPT, "-e"] if in_r else [sys.executable, "-c"]), row.code)
        again = partial(run, sys.executable, *row.ours)
        first, (later, _, printed), *others = in_turns(from_nothing, again, *[peer] * with_peer)
    work = f"{row.label}, n = {n:,}"
    record = {"row": row.name, "work": work, "first": first.seconds, "later": later}
    if not with_peer:
        return record
    theirs, _, answer = others[0]
    ours = np.ravel(json.loads(printed)[0][row.key])[0] if row.key else float(printed)
    agrees = bool(np.isclose(ours, float(answer.split()[-1]), rtol=1e-9))
    return record | {"peer": row.peer, "peer_seconds": theirs, "agrees": agrees}


def shown(record: dict[str, Any]) -> dict[str, str]:
    """A record as a row of the Markdown table."""

    def ratio(run: str) -> str:
        if "peer" not in record:
            return ""
        times = record["peer_seconds"] / record[run]
        return f"{times:.2g}×" + (" **missed**" if times < GENERAL_TARGET else "")

    slow = record["first"] > FIRST_COMMAND_SECONDS
    return {
        "A new process": record["work"],
        "First run": duration(record["first"]) + f" **over {FIRST_COMMAND_SECONDS} s**" * slow,
        "Later runs": duration(record["later"]),
        "Peer": record.get("peer", "none installed"),
        "Its time": duration(record["peer_seconds"]) if "peer" in record else "",
        "Ratio, first": ratio("first"),
        "Ratio, later": ratio("later"),
        "Answers": {True: "same", False: "**DIFFER**", None: ""}[record.get("agrees")],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=20_000, help="leave out larger files")
    args = parse_with_rows(parser, [row.name for row in ROWS])
    rows = [row for row in ROWS if row.name in args.rows]
    versions = installed({need for row in rows for need in row.needs})
    records = [
        measure(row, n, row.needs <= versions.keys())
        for row in rows
        for n in row.sizes
        if n <= args.largest
    ]
    table = markdown_table([shown(each) for each in records])
    publish("first_calls", records, f"{table}\n\n{provenance(versions)}", args)
    return int(not all(each.get("agrees", True) for each in records))


if __name__ == "__main__":
    sys.exit(main())
