"""What every estimator's bounds have in common."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.intervals.boxes import Boxes, Direction, Witness
from slopewise.intervals.methods import METHODS, check_method


class Solver(ABC):
    """The extremes of one estimator over a batch of boxes, one sample in each row."""

    # Whether witnesses reach the bounds by construction, so that none is needed to know it.
    always_sharp = False
    region_kind = "outer"

    def __init__(self, method: str, boxes: Boxes) -> None:
        self.method = method
        self.boxes = boxes

    def __len__(self) -> int:
        return len(self.boxes.x_lower)

    @abstractmethod
    def support(self, directions: Sequence[Direction]) -> Floats:
        """The upper bound for each sample and direction; NaN if the estimator has no value."""

    @abstractmethod
    def witness(self, row: int, direction: Direction) -> Witness | None:
        """Data that come close to the bound. None if the maximum is known to be infinite."""

    def bounded(self, directions: Sequence[Direction]) -> Bools:
        """Whether the first sample has a finite bound in each direction."""
        return np.isfinite(self.support(directions)[0])

    def causes(self, directions: Sequence[Direction]) -> list[str]:
        """Why the first sample is unbounded in these directions, in sentences."""
        return []

    def cautions(self) -> list[str]:
        """What the bounds for these data do not promise, in sentences."""
        return []

    def resampled(self, row: int, draws: Ints) -> "Solver":
        """A solver for bootstrap samples of one sample. Each row of `draws` is sorted."""
        return type(self)(self.method, self.boxes.take(row).take(draws))


def solver_for(method: str, boxes: Boxes) -> Solver:
    """The solver of a named estimator."""
    check_method(method)
    return importlib.import_module(f"{__package__}.{METHODS[method].module}").Solver(method, boxes)
