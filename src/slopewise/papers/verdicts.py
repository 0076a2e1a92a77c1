"""The reproduction's verdicts.csv: the studies' verdicts in the papers' own terms, with causes."""

from pathlib import Path

from slopewise.papers.linear_values import linear_values
from slopewise.papers.notes import explanation
from slopewise.papers.runs import TABLE_TITLES, Runs, key_of
from slopewise.simulation.csv_files import read_csv
from slopewise.simulation.plan import VERDICTS_FILE
from slopewise.simulation.verdicts import Comparison, write_rows


def write_verdicts(results_dir: Path, linear_forms: Path, quick: bool = False) -> None:
    """Gather the verdicts of the studies in `results_dir`, and judge the table `linear_forms`."""
    ours, rows = dict(linear_values()), read_csv(linear_forms)
    judged = [(row, Comparison(row["published"], ours[key_of(row)])) for row in rows]
    judged += Runs(results_dir).judged()
    judged.sort(key=lambda pair: list(TABLE_TITLES).index(pair[0]["table"]))
    comparisons = {key_of(row): each for row, each in judged}
    lines = []
    for row, each in judged:
        paper = "measurement_error" if row["table"].startswith("table") else "interval_data"
        line = {"paper": paper} | {k: row[k] for k in ("table", "row", "column", "published")}
        line |= each.columns(row.get("note", ""), explanation(key_of(row), comparisons))
        lines.append(line | {"note": f"{'Quick run. ' * quick}{line['note']}".strip()})
    write_rows(results_dir / VERDICTS_FILE, lines)
