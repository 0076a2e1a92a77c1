"""What fits and bounds share: batches, notes, tables and printing."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.arrays import Bools, Column, Floats, PerSample
from slopewise.data.columns import DATE, DURATION, new_x
from slopewise.data.container import Data
from slopewise.data.sample import Sample
from slopewise.data.status import Status
from slopewise.errors import DataError
from slopewise.numerics.basis import weighted
from slopewise.results.summary import Summary

if TYPE_CHECKING:
    import pandas as pd

UNIT_NOTES = {
    DATE: "x is a date: the slope is per day, and the intercept is the value on 1970-01-01.",
    DURATION: "x is a duration: the slope is per day.",
}
_BATCH = (
    "Each sample of a batch gets its own line. For one line with several regressors, pass the "
    "others as controls=; for repeated measurements, use Replicates."
)


class Result(ABC):
    """One method's answer for some data. Values are scalars for one sample and arrays for a batch.

    Attributes:
        method, options: the estimator's name and settings.
        n, n_dropped: rows used, and rows left out for a missing value.
        status: `Status.OK`, or why a sample of a batch has no answer.
    """

    status: PerSample

    def __init__(self, method: str, data: Data, options: Mapping[str, Any]) -> None:
        self.method = method
        self.data = data
        self.options = dict(options)

    @property
    def n(self) -> PerSample:
        """Rows used."""
        return self._shaped(self.data.n)

    @property
    def n_dropped(self) -> PerSample:
        """Rows left out because a value is missing."""
        return self._shaped(self.data.n_dropped)

    @abstractmethod
    def _summary(self) -> Summary:
        """What is printed."""

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()

    def _summary_of(self, rows: list[list[str]], remarks: Iterable[str], what: str = "") -> Summary:
        """A table and remarks, under a title that names the method and the data."""
        chosen = {k: v for k, v in self.options.items() if v is not None and v is not False}
        shown = (
            f"{k}={v:.6g}" if isinstance(v, float) else f"{k}={v}"
            for k, v in chosen.items()
            if not np.ndim(v)
        )
        title = f"{self.method}({options})" if (options := ", ".join(shown)) else self.method
        remarks = [*filter(None, remarks), *[_BATCH] * bool(self.data.shape)]
        return Summary(f"{title} {what}".strip() + f": {self.data.description}", rows, remarks)

    def _labels(self) -> dict[str, int]:
        """The coefficients as tables name and order them, with their places."""
        controls = enumerate(self.data.control_names, 2)
        named = {f"{name} (control)" if name == "slope" else name: j for j, name in controls}
        return {"slope": 1, "intercept": 0, **named}

    def _frame(self, columns: Mapping[str, PerSample]) -> "pd.DataFrame":
        """A row for each sample: the method, `columns`, the counts and the status."""
        import pandas as pd

        status = [Status(code).name.lower() for code in np.ravel(self.status)]
        table = {**columns, "n": self.n, "n_dropped": self.n_dropped, "status": status}
        return pd.DataFrame({"method": self.method, **{k: np.ravel(v) for k, v in table.items()}})

    def _set_status(self, status: PerSample, least: int = 2) -> None:
        """Keep each sample's status. A single sample without an answer raises `DataError`."""
        self.status = status if self.data.shape else Status(status)
        if not self.data.shape and self.status:
            raise DataError(f"{self.method}: {self.data.cause(self.status, least)}")

    def _counted(self, findings: Iterable[tuple[str, Bools | int]]) -> tuple[str, ...]:
        """Notes, from sentences and the samples that each applies to. A batch gets their counts."""
        counts: Counter[str] = Counter()
        for note, applies in findings:
            counts[note] += int(np.sum(applies))
        if self.data.shape:
            counts.update(f"No fit: {Status(c).cause}." for c in self.status[self.status != 0])
        share = f" ({{}} of {len(self.data.n)} samples)" if self.data.shape else ""
        notes = [note + share.format(count) for note, count in counts.items() if count]
        return (*notes, *filter(None, [UNIT_NOTES.get(self.data.x_kind)]))

    def _gather(self, parts: Iterable[np.ndarray | None], elsewhere: Any = np.nan) -> PerSample:
        """`_flat`, in the shape of the batch."""
        return self._shaped(self._flat(parts, elsewhere))

    def _flat(
        self, parts: Iterable[np.ndarray | None], elsewhere: Any = np.nan, *width: int
    ) -> np.ndarray:
        """A value for each sample of the batch, or `width` values, from an array for each group."""
        found = [
            (g.places, p) for g, p in zip(self.data.groups, parts, strict=True) if p is not None
        ]
        if found and len(found[0][1]) == len(self.data.n):
            return found[0][1]
        values = np.full((len(self.data.n), *width), elsewhere)
        for places, part in found:
            values[places] = part
        return values

    def _by_row(self, parts: Iterable[Floats]) -> Floats:
        """A value for every row given, from each group's for the rows used; NaN for the rest."""
        data = self.data
        values = np.full(data.complete.shape, np.nan)
        for (places, _), part in zip(data.groups, parts, strict=True):
            used = np.zeros_like(data.complete)
            used[places] = data.complete[places]
            values[used] = part.ravel()
        return values.reshape(*data.shape, data.length)

    def _shaped(self, values: np.ndarray) -> PerSample:
        return values.reshape(self.data.shape) if self.data.shape else values.item()

    def _heights(self, x_new: Column, controls: Any) -> "Heights":
        at = new_x(x_new, self.data.x_kind)
        if controls is None:
            return Heights(self, at, None)
        if self.data.coding is None:
            raise ValueError(f"this {self.method} line has no controls")
        return Heights(self, at, self.data.coding.of_new(controls, at.shape))


class Heights:
    """The places at which a line is wanted. Controls that are not given are at their means."""

    def __init__(self, result: Result, at: Floats, controls: Floats | None) -> None:
        self._result, self._shape = result, at.shape
        parts = [np.ones(at.size), at.ravel(), *([] if controls is None else [controls])]
        given = np.column_stack(parts)
        self._known = np.isfinite(given).all(axis=1)
        self._given = given[self._known][None]

    def contrasts(self, sample: Sample) -> Floats:
        """Those that give the line's heights, for a group of the data."""
        if self._given.shape[2] == 2 + sample.k:
            return self._given
        contrasts = np.empty((len(sample), self._given.shape[1], 2 + sample.k))
        contrasts[..., :2], contrasts[..., 2:] = self._given, control_means(sample)[:, None]
        return contrasts

    def arranged(self, parts: Iterable[Floats]) -> PerSample:
        """Each group's values at its contrasts, as one array: the batch's axes, then those of x."""
        data = self._result.data
        values = np.full((len(data.n), len(self._known)), np.nan)
        values[:, self._known] = self._result._flat(parts, np.nan, self._given.shape[1])
        return values.reshape(data.shape + self._shape)[()]


def control_means(sample: Sample) -> Floats:
    """Under the weights, of shape (samples, k)."""
    if sample.controls is None:
        return np.empty((len(sample), 0))
    return weighted(sample.controls, sample.weights).mean(axis=2)
