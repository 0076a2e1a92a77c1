"""The range of the MM estimator that a search can find. It is not monotone, so this is inner."""

from collections.abc import Sequence

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.robust.mm import mm
from slopewise.intervals import solver
from slopewise.intervals.boxes import Boxes, Direction, Witness
from slopewise.intervals.ols_unbounded import shared_x, shared_x_cause
from slopewise.intervals.search import OPEN_END_SPANS, Search
from slopewise.progress import progress

# The share of a coefficient's effort that each of a region's many directions gets.
_EFFORT_IN_A_SWEEP = 0.2


class Solver(solver.Solver):
    """Every bound is the value of a witness."""

    region_kind = "inner"

    def __init__(self, method: str, boxes: Boxes) -> None:
        super().__init__(method, boxes)
        self._found: dict[int, list[Witness]] = {}

    def support(self, directions: Sequence[Direction]) -> Floats:
        values = np.full((len(self), len(directions)), np.nan)
        with progress(values.size, "mm search") as advance:
            for row in range(len(self)):
                search, found = Search(mm.method, self.boxes.take(row)), []
                for direction in directions:
                    found.append(search.maximise(direction))
                    advance(1)
                self._found[row] = [witness for witness in found if witness]
                for column, direction in enumerate(directions):
                    if witness := self.witness(row, direction):
                        values[row, column] = witness.value
                if self.runs_off(row, np.array([each.slope for each in self._found[row]])):
                    values[row], self._found[row] = np.inf, []
        return values

    def witness(self, row: int, direction: Direction) -> Witness | None:
        found = [
            each._replace(value=direction[0] * each.intercept + direction[1] * each.slope)
            for each in self._found[row]
        ]
        return max(found, key=lambda each: each.value, default=None)

    def runs_off(self, row: int, slopes: Floats) -> bool:
        """Whether a sloping fit can be squeezed, either way round, into x that all rows allow."""
        shared = shared_x(self.boxes.take(row))
        return bool(shared and shared[0] < shared[1] and slopes.any())

    def causes(self, directions: Sequence[Direction]) -> list[str]:
        return [shared_x_cause(self.boxes.take(0))]

    def attained_fits(self, directions: Sequence[Direction], chief: Sequence[Direction]) -> Floats:
        """Rows of (intercept, slope) met in searching the first sample; `chief` get full effort."""
        fits = []
        with progress(len(directions) + len(chief), "mm search") as advance:
            for effort, wanted in ((1.0, chief), (_EFFORT_IN_A_SWEEP, directions)):
                search = Search(mm.method, self.boxes.take(0), effort)
                for direction in wanted:
                    search.maximise(direction)
                    advance(1)
                fits += search.fits
        met = np.concatenate(fits)
        return met[np.isfinite(met).all(axis=1)]

    def cautions(self) -> list[str]:
        if self.boxes.precise:
            return []
        cautions = [
            "MM is not monotone, so these limits come from a search. Data inside the intervals "
            "attain them, but other data may go further."
        ]
        if np.isinf(self.boxes).any():
            cautions.append(
                f"It follows an open end only to {OPEN_END_SPANS} times the data's range."
            )
        return cautions
