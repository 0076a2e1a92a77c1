"""Time slopewise beside its peers on the same data, one thread each, and compare the answers.

R peers run if Rscript has them: it is taken from $RSCRIPT, or else from the PATH. The exit status
is 1 if a contender fails or an answer disagrees. A missed speed target is only reported.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import design_rows
import numpy as np
import robust_rows
import rows
import structural_rows
from common import (
    GENERAL_TARGET,
    HERE,
    RSCRIPT,
    duration,
    in_turns,
    installed,
    markdown_table,
    parse_with_rows,
    process_cost,
    provenance,
    publish,
    three_digits,
)
from rows import Peer, Row

from slopewise.arrays import Floats

ROWS = [*rows.ROWS, *design_rows.ROWS, *robust_rows.ROWS, *structural_rows.ROWS]
_PATIENCE_SECONDS = 12


class Measurement(NamedTuple):
    """CPU seconds for one sample, the process's peak memory, and answers (samples, answers)."""

    seconds: float
    megabytes: float
    answers: Floats


def measure(task: str, in_r: bool, data: Floats, file: Path, seconds: float) -> Measurement:
    """Run one contender in a process of its own."""
    data.tofile(file)
    program = (RSCRIPT, HERE / "peers.R") if in_r else (sys.executable, HERE / "contenders.py")
    printed = process_cost(*program, task, file, *data.shape, seconds).printed.splitlines()[-1]
    elapsed, kilobytes, *answers = map(float, printed.split())
    return Measurement(elapsed / len(data), kilobytes / 1000, np.reshape(answers, (len(data), -1)))


def compare(row: Row, peers: list[Peer], file: Path, seconds: float) -> list[dict[str, Any]]:
    """One record for each peer, or one for slopewise alone."""
    data = np.stack(row.draw(np.random.default_rng(row.n), row.samples, row.n), axis=1)
    measure(row.task, False, data[:1, :, :200], file, 0)  # compiling must not count as memory
    tasks = [(row.task, False), *((peer.task, peer.needs[0].startswith("R:")) for peer in peers)]
    runs = (partial(measure, *task, data, file, seconds / 3) for task in tasks)
    ours, *others = in_turns(*runs, patience=_PATIENCE_SECONDS)
    record = {"row": row.name, "work": row.label, "seconds": ours.seconds, "mb": ours.megabytes}
    records = []
    for peer, theirs in zip(peers, others, strict=True):
        agrees, agreement = peer.check(ours.answers, theirs.answers)
        ratio, target = theirs.seconds / ours.seconds, peer.target or GENERAL_TARGET
        records.append(
            record
            | {"peer": peer.label, "peer_seconds": theirs.seconds, "peer_mb": theirs.megabytes}
            | {"ratio": ratio, "target": target, "met": ratio >= target}
            | {"agrees": agrees, "agreement": agreement}
        )
    return records or [record]


def shown(record: dict[str, Any]) -> dict[str, str]:
    """A record as a row of the Markdown table."""
    ours = {"Work": record["work"], "slopewise": duration(record["seconds"])}
    columns = ("Peer", "Its time", "Ratio", "Target", "Peak MB, ours / its", "Answers")
    if "peer" not in record:
        cells = ("none installed", "", "", "", f"{record['mb']:.0f}", "")
    else:
        cells = (
            record["peer"],
            duration(record["peer_seconds"]),
            f"{three_digits(record['ratio'])}×",
            f"{three_digits(record['target'])}×" + ("" if record["met"] else " **missed**"),
            f"{record['mb']:.0f} / {record['peer_mb']:.0f}",
            ("" if record["agrees"] else "**DIFFER:** ") + record["agreement"],
        )
    return ours | dict(zip(columns, cells, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="time to spend on each contender")
    parser.add_argument("--no-r", action="store_true", help="run the Python peers alone")
    args = parse_with_rows(parser, [row.name for row in ROWS])
    chosen = [row for row in ROWS if row.name in args.rows]

    needs = {name for row in chosen for peer in row.peers for name in peer.needs}
    try:
        versions = installed({name for name in needs if not (args.no_r and name[:2] == "R:")})
    except (OSError, RuntimeError) as error:
        parser.error(f"cannot run {RSCRIPT}: {error}")
    if absent := sorted(needs - versions.keys()):
        print(f"Left out: {', '.join(absent)}. See docs/performance.md.", file=sys.stderr)
    records, failures = [], []
    with tempfile.TemporaryDirectory() as folder:
        for number, row in enumerate(chosen, 1):
            print(f"[{number}/{len(chosen)}] {row.name}", file=sys.stderr, flush=True)
            peers = [peer for peer in row.peers if versions.keys() >= set(peer.needs)]
            try:
                records += compare(row, peers, Path(folder, "data"), args.seconds)
            except RuntimeError as error:
                failures.append(f"**{row.name} failed:** {error}")
    table = [markdown_table([shown(each) for each in records])] if records else []
    publish("peers", records, "\n\n".join([*table, *failures, provenance(versions)]), args)
    return int(bool(failures) or not all(each.get("agrees", True) for each in records))


if __name__ == "__main__":
    sys.exit(main())
