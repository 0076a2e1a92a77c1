"""What every estimator's bounds have in common."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.data.boxes import Boxes
from slopewise.data.sample import Sample
from slopewise.estimators.bounded import BOUNDED
from slopewise.inference.confidence import BOOTSTRAP
from slopewise.inference.influence import Design
from slopewise.intervals.extremes import Direction, Witness


class Solver(ABC):
    """The extremes of one estimator over a batch of boxes, one sample in each row.

    `options` are the estimator's, with whatever the solver fixed beforehand. An array among them
    has an entry, or a row of entries, for each sample.
    """

    # Whether witnesses reach the bounds by construction, so that none is needed to know it.
    always_sharp = False
    # What bounds are while a gap is open, and what the region is.
    kind = region_kind = "outer"
    # Where its sampling errors come from. Any other rule needs `influence`.
    error_rule = BOOTSTRAP
    # Whether moving the origin of x and y leaves the set of lines as it is.
    ignores_origin = True

    def __init__(self, method: str, sample: Sample, options: Mapping[str, Any]) -> None:
        self.method, self.sample, self.options = method, sample, dict(options)
        self.boxes = Boxes.of(sample)

    def __len__(self) -> int:
        return len(self.sample)

    @abstractmethod
    def support(self, directions: Sequence[Direction]) -> Floats:
        """The upper bound for each sample and direction; NaN if the estimator has no value."""

    @abstractmethod
    def witness(self, row: int, direction: Direction) -> Witness | None:
        """Data that come close to the bound. None if the maximum is known to be infinite."""

    def bounded(self, directions: Sequence[Direction]) -> Bools:
        """Whether the first sample has a finite bound in each direction."""
        return np.isfinite(self.support(directions)[0])

    def conditional(self) -> Bools:
        """The samples whose bounds hold only for pairs that were fixed beforehand."""
        return np.zeros(len(self), bool)

    def causes(self, directions: Sequence[Direction]) -> list[str]:
        """Why the first sample is unbounded in these directions, in sentences."""
        return []

    def cautions(self) -> list[str]:
        """What the bounds for these data do not promise, in sentences."""
        return []

    def region_cautions(self) -> list[str]:
        """Those of `cautions` that a region's kind does not already say."""
        return []

    def design(self) -> Design:
        """That of the midpoints, whose leverages set the degrees of freedom."""
        return Design.of(self.sample, self.boxes.x_middle)

    def influence(self, direction: Direction) -> Floats:
        """The effect on the bound of leaving out each row or cluster, for each sample."""
        raise NotImplementedError

    def widened(
        self, directions: Sequence[Direction], errors: Floats, t: Floats, z: Floats
    ) -> Floats:
        """The bounds, each moved out by t of its errors, or z if they were known exactly."""
        return self.support(directions) + errors * t

    def resampled_support(self, row: int, draws: Ints, directions: Sequence[Direction]) -> Floats:
        """`support` for bootstrap samples of one sample, given the row numbers of each."""
        columns = {role: each[row][draws] for role, each in self.sample.columns.items()}
        return type(self)(self.method, Sample.of(columns), self.options).support(directions)

    def projected(self) -> "Solver":
        """The solver for the talk's projected region."""
        raise ValueError(f"only paired estimators have a projected region, not {self.method}")

    def alone(self, row: int) -> "Solver":
        """A solver for one of the samples."""
        options = options_at(self.options, [row])
        return type(self)(self.method, self.sample.take([row]), options)

    def padded(self, directions: Iterable[Direction]) -> list[Direction]:
        """Directions (d₀, d₁), with no weight on the controls."""
        return [(*direction, *[0.0] * self.sample.k) for direction in directions]


def solver_for(method: str, sample: Sample, options: Mapping[str, Any]) -> Solver:
    """The solver of a named estimator."""
    module = importlib.import_module(f"{__package__}.{BOUNDED[method].module}")
    return module.solver_of(method, sample, options)


def options_at(options: Mapping[str, Any], samples: Any) -> dict[str, Any]:
    """The options of some samples of a batch."""
    return {name: each[samples] if np.ndim(each) else each for name, each in options.items()}
