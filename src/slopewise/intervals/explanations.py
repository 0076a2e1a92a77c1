"""Why a result is unbounded, and which methods would still answer."""

import numpy as np

from slopewise.intervals.boxes import EXTREMES
from slopewise.intervals.methods import METHODS
from slopewise.intervals.solver import Solver, solver_for

# Beyond this, printing a result should not start an all-pairs computation.
_MOST_POINTS_FOR_ALL_PAIRS = 100_000


def unbounded_notes(solver: Solver) -> list[str]:
    """Sentences about the solver's first sample; none if both coefficients are bounded."""
    directions = list(EXTREMES.values())
    bounded = solver.bounded(directions)
    if bounded.all():
        return []
    sides = {
        name: " and ".join(
            side for side, has in zip(("below", "above"), ends, strict=True) if not has
        )
        for name, ends in (("slope", bounded[:2]), ("intercept", bounded[2:]))
    }
    if sides["slope"] == sides["intercept"]:
        statement = f"Slope and intercept are unbounded {sides['slope']}."
    else:
        parts = [f"the {name} is unbounded {side}" for name, side in sides.items() if side]
        statement = ", and ".join(parts).capitalize() + "."
    causes = solver.causes([d for d, has in zip(directions, bounded, strict=True) if not has])
    return [" ".join([statement, *causes]), _alternatives(solver, bounded)]


def _alternatives(solver: Solver, bounded: np.ndarray) -> str:
    skipped = {solver.method, "mm"}
    if solver.boxes.n > _MOST_POINTS_FOR_ALL_PAIRS:
        skipped.add("theil_sen")
    others = {
        name: solver_for(name, solver.boxes).bounded(list(EXTREMES.values()))
        for name in METHODS
        if name not in skipped
    }
    for what, wanted in (
        ("both coefficients", slice(4)),
        ("the slope", slice(2)),
        ("the intercept", slice(2, 4)),
    ):
        able = [name for name, has in others.items() if has[wanted].all()]
        if able and not bounded[wanted].all():
            return f"These methods still bound {what}: {', '.join(able)}."
    untried = " (theil_sen was not tried)" * ("theil_sen" in skipped - {solver.method})
    partly = [name for name, has in others.items() if (has & ~bounded).any()]
    if partly:
        return f"No method bounds it on both sides{untried}; on one side, try {', '.join(partly)}."
    return f"No other method gives finite bounds there{untried}."
