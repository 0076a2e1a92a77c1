"""A fitted line, or a batch of them."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slopewise.arrays import Column, Floats, PerSample
from slopewise.data.container import Data
from slopewise.data.interval import Interval
from slopewise.data.sample import Sample, outcome
from slopewise.inference.confidence import (
    BOOTSTRAP,
    ConfidenceIntervals,
    check_level,
    chosen_rule,
    confidence_limits,
    offered_rules,
    p_value,
)
from slopewise.inference.limits import Limits, Request, slope_contrast
from slopewise.inference.method import Method
from slopewise.inference.resampling import DEFAULT_RESAMPLES
from slopewise.numerics.random_stream import DEFAULT_SEED
from slopewise.plotting.lines import draw_line, draw_points
from slopewise.results.result import Result, control_means
from slopewise.results.summary import Summary, value_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Printing skips the intervals above these numbers of rows, where they would keep a reader waiting.
_QUICK_ROWS, _QUICK_BOOTSTRAP_ROWS = 100_000, 500


class SlopeTest(NamedTuple):
    """A two-sided test that the slope is `null`, by the interval rule `method`."""

    null: float
    p_value: float
    method: str


class Fit(Result):
    """The line y = intercept + slope·x. Values are scalars for one sample and arrays for a batch.

    Attributes:
        method, options: the estimator's name and settings.
        slope, intercept: NaN in a batch where `status` is not `Status.OK`.
        coef: every coefficient by name: "intercept", that of x, and those of the controls.
        n, n_dropped: rows used, and rows left out for a missing value.
        identified: False where the data do not determine the slope; `notes` says why.
        details: what else the method found, such as `scale` or `mswd`. Each is an attribute too.
    """

    def __init__(self, method: Method, data: Data, options: Mapping[str, Any]) -> None:
        super().__init__(method.name, data, {**method.defaults, **options})
        self._method = method
        self._solutions = [method.solve(group.sample, self.options) for group in data.groups]
        status = self._gather((each.status for each in self._solutions), data.status)
        self._set_status(status, method.min_points)
        self.slope = self._gather(each.slope for each in self._solutions)
        self.intercept = self._gather(each.intercept for each in self._solutions)

    @cached_property
    def coef(self) -> dict[str, PerSample]:
        """Every coefficient, by name."""
        return self._by_name(each.coefficients for each in self._solutions)

    @cached_property
    def residuals(self) -> Floats:
        """y less the fitted value, for every row that was given; NaN for one that was left out."""
        pairs = zip(self.data.groups, self._solutions, strict=True)
        return self._by_row(solution.residuals(group.sample) for group, solution in pairs)

    @cached_property
    def weighted_residuals(self) -> Floats:
        """Each residual over the standard deviation that its stated errors and any scatter give."""
        sds = [each.residual_sd for each in self._solutions if each.residual_sd is not None]
        if len(sds) < len(self._solutions):
            raise AttributeError
        return self.residuals / self._by_row(sds)

    @cached_property
    def details(self) -> dict[str, PerSample]:
        """What the method found besides the line."""
        names = {name: None for each in self._solutions for name in each.details if name[0] != "_"}
        return {
            name: self._gather(
                _where_fitted(each.details.get(name), each.slope) for each in self._solutions
            )
            for name in names
        }

    @cached_property
    def identified(self) -> PerSample:
        """Whether the data determine the slope under this method's assumptions."""
        return self._gather(
            (
                ~np.any([np.isnan(s.slope), *map(outcome, s.unidentified.values())], axis=0)
                for s in self._solutions
            ),
            False,
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of this fit should know, in sentences."""
        return self._counted(
            (note, outcome(check) & ~np.isnan(each.slope))
            for each in self._solutions
            for note, check in {**each.unidentified, **each.cautions}.items()
        )

    @property
    def slope_se(self) -> PerSample:
        """The standard error behind the slope's default interval."""
        return self.conf_int().slope_se

    @property
    def intercept_se(self) -> PerSample:
        """The standard error behind the intercept's default interval."""
        return self.conf_int().intercept_se

    @property
    def interval_rules(self) -> list[str]:
        """The names that `conf_int` takes as its `method` for these data. The first is default."""
        return offered_rules(self._method, self._is_survey)

    def __getattr__(self, name: str) -> PerSample:
        if not name.startswith("_") and name != "details" and name in self.details:
            return self.details[name]
        raise AttributeError(f"this fit has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.details]

    def predict(self, x_new: Column, controls: Any = None) -> PerSample:
        """The line at `x_new`, and at the new `controls` or else at their means.

        For a batch, the axes of `x_new` follow those of the batch.
        """
        heights = self._heights(x_new, controls)
        pairs = zip(self.data.groups, self._solutions, strict=True)
        return heights.arranged(s.values(heights.contrasts(group.sample)) for group, s in pairs)

    def conf_int(
        self,
        level: float = 0.95,
        *,
        method: str | None = None,
        resamples: int = DEFAULT_RESAMPLES,
        seed: int = DEFAULT_SEED,
    ) -> ConfidenceIntervals:
        """Confidence intervals for all the coefficients.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.
        method : str, optional
            One of `interval_rules`. Whatever the rule, the intervals widen, to infinity if need be,
            where the data do not identify the slope.
        resamples, seed : int
            Those of the bootstrap.
        """
        rule = chosen_rule(self._method, method, self._is_survey)
        parts = self._limits(
            lambda sample: np.eye(2 + sample.k)[None], level, rule, resamples, seed
        )
        lower, upper, se = (
            self._by_name(getattr(part, end) for part in parts) for end in ("lower", "upper", "se")
        )
        coef = {name: Interval(lower[name], upper[name]) for name in lower}
        intercept, slope, *_ = coef
        notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
        errors, scatter = (se[slope], se[intercept]), self._scatter_limits(level)
        return ConfidenceIntervals(
            coef[slope], coef[intercept], level, rule, *errors, notes, coef, se, scatter
        )

    def slope_interval(
        self,
        level: float = 0.95,
        *,
        method: str | None = None,
        resamples: int = DEFAULT_RESAMPLES,
        seed: int = DEFAULT_SEED,
    ) -> Interval:
        """`conf_int(...).slope`, without the work that the other coefficients need."""
        rule = chosen_rule(self._method, method, self._is_survey)
        parts = self._limits(slope_contrast, level, rule, resamples, seed)
        ends = self._flat((np.c_[part.lower, part.upper] for part in parts), np.nan, 2)
        return Interval(*map(self._shaped, ends.T))

    def band(
        self,
        x_new: Column,
        level: float = 0.95,
        *,
        controls: Any = None,
        method: str | None = None,
        resamples: int = DEFAULT_RESAMPLES,
        seed: int = DEFAULT_SEED,
    ) -> Interval:
        """Pointwise confidence limits for `predict(x_new, controls)`, with `conf_int`'s options."""
        heights = self._heights(x_new, controls)
        rule = chosen_rule(self._method, method, self._is_survey)
        parts = self._limits(heights.contrasts, level, rule, resamples, seed)
        return Interval(
            heights.arranged(part.lower for part in parts),
            heights.arranged(part.upper for part in parts),
        )

    def test(self, slope: float = 0.0, **interval_options: Any) -> SlopeTest:
        """Test a stated slope, with `conf_int`'s options.

        The p-value is the least 1 − level at which the interval leaves that slope out, so the two
        never disagree. It goes down to 3e-12, or to 2 / (resamples + 1) for the bootstrap.
        """
        self.data.sample  # noqa: B018 (refuses a batch)
        if not np.isfinite(slope):
            raise ValueError(f"the slope to test must be a finite number, not {slope!r}")
        rule = chosen_rule(self._method, interval_options.get("method"), self._is_survey)
        p = p_value(lambda level: self.slope_interval(level, **interval_options), slope)
        if rule == BOOTSTRAP:
            p = max(p, 2 / (interval_options.get("resamples", DEFAULT_RESAMPLES) + 1))
        return SlopeTest(slope, p, rule)

    def to_frame(self, level: float = 0.95, **interval_options: Any) -> "pd.DataFrame":
        """One row for each sample: coefficients, their confidence limits, details and counts."""
        estimates = list(self.coef.values())
        found = self.conf_int(level, **interval_options)
        intervals = list(found.coef.values())
        columns, labels = {}, self._labels()
        taken = {"method", "identified", "n", "n_dropped", "status", *self.details}
        taken |= {f"{name}_{end}" for name in (*labels, "scatter") for end in ("lower", "upper")}
        for label, place in labels.items():
            name = f"{label} (control)" if label in taken else label
            columns[name] = estimates[place]
            columns[f"{name}_lower"], columns[f"{name}_upper"] = intervals[place]
        columns |= {"identified": self.identified, **self.details}
        if found.scatter is not None:
            columns["scatter_lower"], columns["scatter_upper"] = found.scatter
        return self._frame(columns)

    def adjusted_y(self) -> Floats:
        """y in the rows that are used, had the controls been at their means. Plots show this.

        Where y is an interval, this is its lower end, or its upper end if that is open.
        """
        sample, controls = self.data.sample, self._solutions[0].controls
        y = sample.y[0]
        if sample.y_upper is not None:
            y = np.where(y > -np.inf, y, sample.y_upper[0])
        if controls is None or sample.controls is None:
            return y
        return y - controls[0] @ (sample.controls[0] - control_means(sample).T)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        level: float | None = 0.95,
        points: bool = True,
        **line: Any,
    ) -> "Axes":
        """Draw the points, the line and its band (none if `level` is None); `line` styles it.

        With controls, the points and the line are at the controls' means. Stated errors are drawn
        as 95% ellipses, and intervals of y as bars.
        """
        x = self.data.sample.x[0]
        if points:
            ax = draw_points(ax, self.data, self.adjusted_y())
        grid = np.linspace(x.min(), x.max(), 61)
        band = None if level is None else self.band(grid, level)
        return draw_line(
            ax, self.data, grid, self.predict(grid), band, {"label": self.method} | line
        )

    @property
    def _is_survey(self) -> bool:
        return "weights" in self.data.columns or "clusters" in self.data.columns

    def _summary(self) -> Summary:
        most_rows = _QUICK_BOOTSTRAP_ROWS if self.interval_rules[0] == BOOTSTRAP else _QUICK_ROWS
        found = None if self.data.shape or self.n > most_rows else self.conf_int()
        rows = [["", "estimate"] + ([f"95% interval ({found.method})"] if found else [])]
        estimates, intervals = list(self.coef.values()), list(found.coef.values()) if found else []
        for label, place in self._labels().items():
            if place or self.data.intercept:
                rows.append([label, value_text(estimates[place])])
                rows[-1] += ["[{:.6g}, {:.6g}]".format(*intervals[place])] if found else []
        details = {} if self.data.shape else dict(self.details)
        if found and found.scatter is not None:
            scatter = value_text(details.pop("scatter"))
            rows.append(["scatter", scatter, "[{:.6g}, {:.6g}]".format(*found.scatter)])
        closing = found.notes if found else ("conf_int() gives the intervals.",)
        listed = ", ".join(f"{name} = {value_text(value, 4)}" for name, value in details.items())
        return self._summary_of(rows, [listed, *self.notes, *closing])

    def _limits(
        self,
        contrasts: Callable[[Sample], Floats],
        level: float,
        rule: str,
        resamples: int,
        seed: int,
    ) -> list[Limits]:
        check_level(level)
        requests = (
            Request(sample, solution, level, contrasts(sample), self.options)
            for (_, sample), solution in zip(self.data.groups, self._solutions, strict=True)
        )
        return [confidence_limits(self._method, rule, each, resamples, seed) for each in requests]

    def _scatter_limits(self, level: float) -> Interval | None:
        if not any(each.scatter_limits for each in self._solutions):
            return None
        with np.errstate(all="ignore"):
            parts = [
                np.where(np.isnan(s.slope), np.nan, s.scatter_limits(level)).T
                if s.scatter_limits
                else None
                for s in self._solutions
            ]
        return Interval(*map(self._shaped, self._flat(parts, np.nan, 2).T))

    def _by_name(self, parts: Iterable[Floats | None]) -> dict[str, PerSample]:
        names = self.data.coefficient_names
        table = self._flat(parts, np.nan, len(names))
        return {name: self._shaped(table[:, place]) for place, name in enumerate(names)}


def _where_fitted(detail: np.ndarray | None, slope: Floats) -> np.ndarray | None:
    failed = np.isnan(slope)
    return np.where(failed, np.nan, detail) if detail is not None and failed.any() else detail
