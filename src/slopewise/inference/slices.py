"""A large batch solved slice by slice, since a kernel can neither show progress nor be stopped."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.data.interval import Interval
from slopewise.data.sample import Check, Sample, Solution, outcome
from slopewise.inference.limits import Limits, Request, contrasts_for
from slopewise.progress import progress

# The slowest estimators take about a second over this many, and the quickest barely notice.
_VALUES_IN_A_SLICE = 2**18


def is_large(sample: Sample) -> bool:
    """Whether the batch is worth slicing."""
    return sample.x.size > 2 * _VALUES_IN_A_SLICE and len(sample.x) > 1


def solve_in_slices(solve: Callable[[Sample], Solution], sample: Sample, label: str) -> Solution:
    """What `solve(sample)` gives, for a solver that treats each sample by itself."""
    parts = []
    with progress(len(sample), label) as advance:
        for part in sample.shared(_slices):
            parts.append(solve(part))
            advance(len(part))
    first, sizes = parts[0], [len(part.slope) for part in parts]

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(part, field) for part in parts])

    arrays = [name for name, each in first.details.items() if isinstance(each, np.ndarray)]
    scatters = [part.scatter_limits for part in parts]
    return Solution(
        joined("slope"),
        joined("intercept"),
        joined("status"),
        {name: np.concatenate([part.details[name] for part in parts]) for name in arrays},
        _joined_checks([part.unidentified for part in parts], sizes),
        _joined_checks([part.cautions for part in parts], sizes),
        controls=None if first.controls is None else joined("controls"),
        residual_sd=None if first.residual_sd is None else joined("residual_sd"),
        scatter_limits=first.scatter_limits and functools.partial(_joined_limits, scatters),
        slices=tuple(zip(sample.shared(_slices), parts, strict=True)),
    )


def limits_by_slice(rule: Callable[[Request], Limits], request: Request) -> Limits:
    """`rule(request)`, asked of each slice if there are any, since those have all the details."""
    if not request.solution.slices:
        return rule(request)
    parts, start = [], 0
    for sample, solution in request.solution.slices:
        own = contrasts_for(request.contrasts, slice(start, start + len(sample)))
        parts.append(rule(request._replace(sample=sample, solution=solution, contrasts=own)))
        start += len(sample)
    errors = [np.full_like(part.lower, np.nan) if part.se is None else part.se for part in parts]
    return Limits(
        np.concatenate([part.lower for part in parts]),
        np.concatenate([part.upper for part in parts]),
        np.concatenate(errors),
        [note for part in parts for note in part.notes],
    )


def _slices(sample: Sample) -> list[Sample]:
    step, columns = max(1, _VALUES_IN_A_SLICE // sample.n), sample.columns
    slices = []
    for start in range(0, len(sample), step):
        roles: dict[str, Any] = {role: each[start : start + step] for role, each in columns.items()}
        per_point = {name: roles.pop(name) for name in sample.per_point}
        slices.append(Sample(**roles, per_point=per_point, intercept=sample.intercept))
    return slices


def _joined_checks(parts: Sequence[Mapping[str, Check]], sizes: list[int]) -> dict[str, Check]:
    joined: dict[str, Check] = {}
    for sentence in dict.fromkeys(sentence for part in parts for sentence in part):
        checks = [
            part.get(sentence, np.zeros(n, bool)) for part, n in zip(parts, sizes, strict=True)
        ]
        joined[sentence] = functools.partial(_outcomes, checks)
    return joined


def _joined_limits(parts: Sequence[Any], level: float) -> Interval:
    return Interval(*np.concatenate([limits_at(level) for limits_at in parts], axis=1))


def _outcomes(deferred: Sequence[Any]) -> Any:
    return np.concatenate([outcome(each) for each in deferred])
