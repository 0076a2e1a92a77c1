"""The verdicts, ready to be set beside the published tables."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from slopewise.papers.runs import TABLE_TITLES, Key, Runs, key_of
from slopewise.reporting.markup import Markdown
from slopewise.reporting.page import Page
from slopewise.reporting.study import agreement
from slopewise.reporting.tables import Text
from slopewise.simulation.plan import VERDICTS_FILE
from slopewise.simulation.verdicts import Comparison, Estimate
from slopewise.text import typeset

_KEY_COLUMNS = ["table", "row", "column"]
# Why a value is or is not a test of the paper, from the weakest evidence to the strongest.
_EVIDENCE = {
    "exact": "Exact arithmetic, with no simulation",
    "constant": "Constant by definition: a fixed λ, or the best estimator's efficiency of 1",
    "derived": "An angle θ, which follows from the bias and λ in its row",
    "searched": "The target of our search for a reading of wwthl",
    "inferred": "Test that rests on a detail that we inferred",
    "stated": "Test of a design and an estimator as stated",
}
TESTS = ("inferred", "stated")


class Paper:
    """The verdicts on the paper `name`, or on both, and the studies behind them."""

    def __init__(self, name: str | None = None, folder: Path | str = ".") -> None:
        self.runs = Runs(folder)
        verdicts = pd.read_csv(self.runs.folder / VERDICTS_FILE, dtype={"published": str})
        self.verdicts = verdicts[verdicts["paper"] == name] if name else verdicts
        simulated = {key_of(row): each for row, each in self.runs.judged()}
        self._comparisons = {
            key_of(row): simulated.get(key_of(row))
            or Comparison(row["published"], Estimate(row["reproduced"], row["mcse"]))
            for row in self.verdicts.to_dict("records")
        }

    def __getitem__(self, key: Key) -> Comparison:
        return self._comparisons[key]

    def rows(self, *tables: str) -> pd.DataFrame:
        """The verdicts on these tables."""
        return self.verdicts[self.verdicts["table"].isin(tables)]

    def comparisons(self, *tables: str, columns: tuple[str, ...] = ()) -> list[Comparison]:
        """The comparisons in some tables and columns, or in all."""
        return [
            each
            for (table, _, column), each in self._comparisons.items()
            if table in (tables or [table]) and column in (columns or [column])
        ]

    def tally(self, *tables: str, columns: tuple[str, ...] = ()) -> str:
        """A phrase such as "9 of 10 values agree"."""
        return agreement.tally(self.comparisons(*tables, columns=columns))

    def pair(self, key: Key, heading: Any, spec: str) -> dict[Any, Text]:
        """The published and the reproduced cell, under a spanning heading."""
        return {
            (heading, "published"): agreement.printed(self[key]),
            (heading, "reproduced"): agreement.reproduced(self[key], spec),
        }

    def of_kind(self, *kinds: str) -> list[Comparison]:
        """The comparisons that are these kinds of evidence."""
        return [each for key, each in self._comparisons.items() if _kind(key, each) in kinds]

    def evidence(self) -> pd.DataFrame:
        """How many values there are of each kind, and how many of them agree."""
        kinds = {title: self.of_kind(kind) for kind, title in _EVIDENCE.items()}
        rows = [(k, len(v), sum(each.agrees for each in v)) for k, v in kinds.items() if v]
        return pd.DataFrame(rows, columns=["Kind of value", "Values", "Agree"])

    def evidence_in_words(self) -> str:
        """How many of the values are separate tests, and on how many simulations they rest."""
        tests = self.of_kind(*TESTS)
        # The rows of Tables 2 to 5 are estimators that share samples; elsewhere each is a design.
        designs = {
            table if re.fullmatch("table[2-5]", table) else (table, row)
            for (table, row, column), each in self._comparisons.items()
            if _kind((table, row, column), each) in TESTS
        }
        return (
            f"**{len(tests)} of the {len(self._comparisons)} values are independent tests, and "
            f"{sum(each.agrees for each in tests)} of those agree.** Such a value is simulated, no "
            "other printed value determines it, and it was not the target of our search. Values "
            "from one design share their samples, so their errors are correlated; there are "
            f"{len(designs)} separately simulated designs. {agreement.by_chance(tests)}"
        )

    def show_agreement(self, page: Page) -> None:
        """What the tally is worth, how far each value lies from ours, and those that differ."""
        page.text(self.evidence_in_words())
        page.table(self.evidence(), "evidence", "The printed values, by what they can show.")
        groups = {title: self.comparisons(table) for table, title in TABLE_TITLES.items()}
        if figure := agreement.agreement_figure(groups):
            page.figure(figure, "agreement", agreement.AGREEMENT_CAPTION)
        rows = self.verdicts[self.verdicts["verdict"] == "differs"]
        if rows.empty:
            page.text("No value differs.")
            return
        cells = [
            [
                Markdown(f"{TABLE_TITLES[table]}: {_in_symbols(row)}, {_in_symbols(column)}"),
                typeset(self[table, row, column].printed),
                agreement.reproduced(self[table, row, column]),
                note,
            ]
            for table, row, column, note in rows[[*_KEY_COLUMNS, "note"]].to_numpy()
        ]
        frame = pd.DataFrame(cells, columns=["Value", "Published", "Reproduced", "What is known"])
        page.table(frame, "differences", "The values that differ.", data=rows)


def _kind(key: Key, comparison: Comparison) -> str:
    table, row, column = key
    if not comparison.ours.mcse:
        return "constant" if comparison.replications else "exact"
    if column in ("theta", "wwthl"):
        return "derived" if column == "theta" else "searched"
    inferred = table in ("table6", "efficiency") or row in ("kap", "lam") or column == "lambda"
    return "inferred" if inferred else "stated"


def _in_symbols(label: str) -> str:
    label = re.sub(r"var_(\w+)=(\d+)", r"$\\sigma_\\\1^2 = \2$", label).replace(";", ", ")
    return re.sub("^(lambda|theta|kappa)$", r"$\\\1$", label)
