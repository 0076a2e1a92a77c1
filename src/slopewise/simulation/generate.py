"""A cell's data, in seeded blocks of replications.

A block's seed derives from the study's seed, the cell's design and the block's number, and its size
from the design alone. So no replication depends on the jobs, the estimators or the other cells.
"""

import contextlib
import inspect
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.arrays import Floats
from slopewise.simulation.distributions import DIRECT, draw
from slopewise.simulation.plan import Cell, digest
from slopewise.simulation.user_code import describe, load_function

# A block is always drawn whole, and some of SciPy's distributions are very slow.
_POINTS_DIRECT, _POINTS_OTHERWISE = 2**18, 2**14
# Each use of randomness has a stream of its own.
_BLOCK, _GENERATOR, ESTIMATOR = range(3)
_DRAWN = ("x", "x_error", "y_error")

Columns = dict[str, Floats]


class Source:
    """The data of one cell. Columns have a row for each replication."""

    def __init__(self, cell: Cell, code_folder: Path) -> None:
        self.design, self.code_folder = cell.design, code_folder
        self._entropy = int(digest([cell.seed, cell.design])[:32], 16)
        direct = all(self.design[name]["dist"] in DIRECT for name in _DRAWN if name in self.design)
        self._rows = max(1, (_POINTS_DIRECT if direct else _POINTS_OTHERWISE) // self.design["n"])

    def batches(self, start: int, stop: int) -> Iterator[tuple[int, Columns]]:
        """Replications `start` to `stop` − 1 in batches, each with the number of its first."""
        while start < stop:
            end = min(stop, (start // self._rows + 1) * self._rows)
            yield start, self._batch(start, end)
            start = end

    def rng_for_user(self, stream: int, replication: int) -> np.random.Generator:
        """One replication's generator. The global ones are seeded too, for code that uses them."""
        rng = self._rng(stream, replication)
        seed = int(rng.integers(2**32))
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        return rng

    def _rng(self, stream: int, number: int) -> np.random.Generator:
        seed = np.random.SeedSequence(self._entropy, spawn_key=(stream, number))
        return np.random.Generator(np.random.PCG64(seed))

    def _batch(self, start: int, stop: int) -> Columns:
        block, first = divmod(start, self._rows)
        rng, size = self._rng(_BLOCK, block), (self._rows, self.design["n"])
        wanted = slice(first, first + stop - start)
        if "generator" in self.design:
            with contextlib.chdir(self.code_folder):
                columns = self._generated(start, stop)
        else:
            names = [name for name in _DRAWN if name in self.design]
            columns = self._on_line({k: draw(self.design[k], rng, size)[wanted] for k in names})
        for name in "xy":
            columns[f"clean_{name}"] = columns[name]
            if outliers := self.design.get("contamination", {}).get(name):
                columns[name] = _contaminated(columns[name], rng.random(size)[wanted], **outliers)
            if brackets := self.design.get("coarsening", {}).get(name):
                place = rng.random(size)[wanted] if brackets["kind"] == "random" else 0.5
                lower, upper = _bracketed(columns[name], place, **brackets)
                columns |= {f"{name}_lower": lower, f"{name}_upper": upper}
                columns[name] = _midpoints(lower, upper)
        return columns

    def _on_line(self, drawn: Columns) -> Columns:
        true_x = drawn["x"]
        true_y = true_x if self.design["slope"] == 1 else true_x * self.design["slope"]
        if self.design["intercept"]:
            true_y = true_y + self.design["intercept"]
        columns = {"x": true_x, "y": true_y, "true_x": true_x, "true_y": true_y}
        for name in "xy":
            if (error := drawn.get(f"{name}_error")) is not None:
                columns[name] = np.add(error, columns[name], out=error)
        return columns

    def _generated(self, start: int, stop: int) -> Columns:
        name, n = self.design["generator"]["function"], self.design["n"]
        function = load_function(name, self.code_folder)
        takes = inspect.signature(function).parameters
        truth = {key: self.design[key] for key in ("slope", "intercept") if key in takes}
        options = truth | self.design["generator"]["options"]
        columns: Columns = {}
        for replication in range(start, stop):
            try:
                made = _named(function(self.rng_for_user(_GENERATOR, replication), n, **options), n)
                if columns and made.keys() != columns.keys():
                    raise ValueError("it must return the same columns every time")
            except Exception as error:
                problem = f"{name} failed in replication {replication}: {describe(error)}"
                raise RuntimeError(problem) from error
            columns = columns or {key: np.empty((stop - start, n)) for key in made}
            for key, values in made.items():
                columns[key][replication - start] = values
        return columns


def _named(made: Any, n: int) -> Columns:
    if not hasattr(made, "keys"):
        if not hasattr(made, "__len__") or len(made) != 2:
            raise ValueError("it must return (x, y), or a dict of columns with x and y")
        made = dict(zip("xy", made, strict=True))
    columns = {key: np.asarray(made[key], float) for key in made}
    for name in "xy":
        if name not in columns and {f"{name}_lower", f"{name}_upper"} <= columns.keys():
            columns[name] = _midpoints(columns[f"{name}_lower"], columns[f"{name}_upper"])
        if name not in columns:
            raise ValueError(f"it returned no {name}")
    for key, values in columns.items():
        if values.shape != (n,) and (values.ndim or key in ("x", "y")):
            raise ValueError(f"its {key} has shape {values.shape}, where n is {n}")
    return columns


def _contaminated(
    values: Floats, lottery: Floats, share: float, multiply: float, add: float
) -> Floats:
    count = int(share * values.shape[1] + 0.5)
    if not count:
        return values
    chosen = lottery <= np.partition(lottery, count - 1, axis=1)[:, count - 1, None]
    return np.where(chosen, values * multiply + add, values)


def _bracketed(
    values: Floats,
    place: Floats | float,
    kind: str,
    origin: float,
    width: float = 0.0,
    breaks: list[float] | None = None,
) -> tuple[Floats, Floats]:
    """Intervals that hold the values. Off a grid, each lies at `place` (0 to 1) within its own."""
    if breaks:
        ends = np.array([-np.inf, *breaks, np.inf])
        index = np.searchsorted(breaks, values, side="right")
        lower, upper = ends[index], ends[index + 1]
    elif kind == "grid" and width:
        step = np.floor((values - origin) / width)
        lower, upper = origin + step * width, origin + (step + 1) * width
    else:
        lower, upper = values - place * width, values + (1 - place) * width
    # Rounding must not put a value outside its interval, and a missing one stays missing.
    return np.minimum(lower, values), np.maximum(upper, values)


def _midpoints(lower: Floats, upper: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return lower / 2 + upper / 2


def known_values(design: Mapping[str, Any]) -> dict[str, float]:
    """The numbers that an option may name with `$`, where the design determines them."""
    known = {name: design[name] for name in ("n", "slope", "intercept")}
    if "generator" not in design:
        sd = {name: design[name]["sd"] if name in design else 0.0 for name in _DRAWN[1:]}
        known |= {f"{name}_sd": value for name, value in sd.items() if value is not None}
        if None not in sd.values() and any(sd.values()):
            known["error_ratio"] = (sd["y_error"] / sd["x_error"]) ** 2 if sd["x_error"] else np.inf
    return known
