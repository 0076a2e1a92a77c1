"""A batch with gaps and faults, sorted into the clean batches that solvers take."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.data.sample import Sample
from slopewise.data.status import Status
from slopewise.numerics.basis import COLLINEAR, norm
from slopewise.numerics.jit import kernel

_SD = (0, np.inf, "a standard deviation cannot be negative")
# The columns whose values are limited: the least, the greatest, and the rule in words.
RANGES = {
    "sx": _SD,
    "sy": _SD,
    "control_errors": _SD,
    "correlation": (-1, 1, "it must lie from -1 to 1"),
    "weights": (0, np.inf, "a weight cannot be negative"),
    "x_weights": (0, np.inf, "a weight cannot be negative"),
}


class Group(NamedTuple):
    """The samples that have one number of complete rows, and their places in the batch."""

    places: Ints
    sample: Sample


def complete_rows(columns: Mapping[str, Floats]) -> Bools:
    """The rows that have every value, and some weight."""
    complete = np.ones(columns["x"].shape, bool)
    for values in columns.values():
        complete &= ~_by_row(np.isnan(values))
    return complete & (columns["weights"] != 0) if "weights" in columns else complete


def faults(columns: Mapping[str, Floats]) -> Iterator[tuple[Status, str, Bools]]:
    """For each kind of bad value and each column, the cells that hold one."""
    for role, values in columns.items():
        if role.endswith("_upper"):
            yield Status.INFINITE_VALUE, role, values == -np.inf
        elif f"{role}_upper" in columns:
            yield Status.INFINITE_VALUE, role, values == np.inf
        else:
            yield Status.INFINITE_VALUE, role, np.isinf(values)
    yield from _out_of_range(columns)


def sort_into_groups(
    columns: Mapping[str, Floats], intercept: bool = True, *, checked: bool = False
) -> tuple[Ints, Ints, list[Group]]:
    """Each sample's number of complete rows and its status, and the samples that can be fitted.

    Values that are `checked`, as those of a resample are, have no gaps or faults to look for.
    """
    size, length = columns["x"].shape
    status = np.zeros(size, np.int64)
    if (checked or _is_clean(columns)) and _all_vary(columns["x"]):
        n, groups = np.full(size, length), [Group(np.arange(size), Sample.of(columns, intercept))]
    else:
        complete = complete_rows(columns)
        n = complete.sum(axis=1)
        lowest = columns["x"].min(axis=1, where=complete, initial=np.inf)
        upper = columns.get("x_upper", columns["x"])
        status[lowest == upper.max(axis=1, where=complete, initial=-np.inf)] = Status.CONSTANT_X
        status[n < 2] = Status.TOO_FEW_POINTS
        for fault, _, cells in faults(columns):
            status[(_by_row(cells) & complete).any(axis=1)] = fault
        groups = []
        for count in np.unique(n[status == Status.OK]):
            places = np.flatnonzero((n == count) & (status == Status.OK))
            kept = {role: _kept(each[places], complete[places]) for role, each in columns.items()}
            groups.append(Group(places, Sample.of(kept, intercept)))
    if "controls" in columns or "clusters" in columns:
        groups = list(_with_sound_designs(groups, status))
    return n, status, groups


def x_is_explained(sample: Sample) -> Bools:
    """Where x is a combination of the intercept and the controls."""
    if sample.x_upper is not None:
        return np.zeros(len(sample), bool)
    centred = sample.x - sample.x.mean(axis=1, keepdims=True) * sample.intercept
    left = norm(sample.basis.project(sample.x)[0], sample.weights)
    return left <= np.sqrt(COLLINEAR) * norm(centred, sample.weights)


def _with_sound_designs(groups: list[Group], status: Ints) -> Iterator[Group]:
    """The groups, less the samples whose controls or clusters admit no fit. Those get a status."""
    for places, sample in groups:
        if sample.clusters is not None:
            status[places[sample.clusters.max(axis=1) == 0]] = Status.ONE_CLUSTER
        if sample.freedom < 0:
            status[places] = Status.TOO_FEW_POINTS
        elif sample.controls is not None and not _plainly_independent(sample, sample.controls):
            collinear = (sample.basis.weakest <= COLLINEAR) | x_is_explained(sample)
            status[places[collinear]] = Status.COLLINEAR
        if not status[places].any():
            yield Group(places, sample)
        elif (sound := status[places] == Status.OK).any():
            yield Group(places[sound], sample.take(sound))


def _plainly_independent(sample: Sample, controls: Floats) -> bool:
    """A quick way to clear ordinary regressors: the determinant of their correlations is no more
    than e times the variance of their weakest combination."""
    if sample.is_survey or sample.x_upper is not None or not sample.intercept:
        return False
    with np.errstate(all="ignore"):
        columns = np.empty((len(sample), sample.k + 1, sample.n))
        # Measured from its first value, a constant is exactly 0.
        np.subtract(controls, controls[..., :1], out=columns[:, 1:])
        np.subtract(sample.x, sample.x[:, :1], out=columns[:, 0])
        sums = np.einsum("skn->sk", columns)[..., None]
        products = columns @ columns.mT - sums * (sums.mT / sample.n)
        sizes = np.sqrt(products.diagonal(axis1=1, axis2=2))[..., None]
        return bool((np.linalg.det(products / (sizes * sizes.mT)) > 1e-6).all())


def _out_of_range(columns: Mapping[str, Floats]) -> Iterator[tuple[Status, str, Bools]]:
    for role, values in columns.items():
        if role in RANGES:
            least, greatest, _ = RANGES[role]
            yield Status.INVALID_VALUE, role, (values < least) | (values > greatest)


def _is_clean(columns: Mapping[str, Floats]) -> bool:
    return bool(
        all(_all_finite(_bounded(role, columns).reshape(-1)) for role in columns)
        and ("weights" not in columns or columns["weights"].all())
        and not any(cells.any() for *_, cells in _out_of_range(columns))
    )


def _bounded(role: str, columns: Mapping[str, Floats]) -> Floats:
    """A column that is finite if this one is, but for the open ends of intervals."""
    if role.endswith("_upper"):
        return np.minimum(columns[role], 0)
    return np.maximum(columns[role], 0) if f"{role}_upper" in columns else columns[role]


def _by_row(cells: Bools) -> Bools:
    return cells if cells.ndim == 2 else np.asarray(cells.any(axis=1))


def _kept(values: Floats, complete: Bools) -> Floats:
    """Each sample has as many complete rows as the others."""
    mask = complete if values.ndim == 2 else np.broadcast_to(complete[:, None], values.shape)
    return values[mask].reshape(*values.shape[:-1], -1)


@kernel(light=True)
def _all_finite(flat: Floats) -> bool:
    count = 0
    for i in range(len(flat)):
        count += abs(flat[i]) < np.inf
    return count == len(flat)


@kernel(light=True)
def _all_vary(x: Floats) -> bool:
    for row in range(len(x)):
        i = 1
        while i < x.shape[1] and x[row, i] == x[row, 0]:
            i += 1
        if i >= x.shape[1]:
            return False
    return len(x) > 0
