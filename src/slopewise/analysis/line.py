"""A fit together with the user's choice of intervals."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slopewise.analysis.choice import IntervalChoice
from slopewise.analysis.findings import digits_for, p_text
from slopewise.arrays import Column
from slopewise.data.interval import Interval
from slopewise.inference.confidence import ConfidenceIntervals
from slopewise.results.fit import Fit


@dataclass(frozen=True, eq=False)
class Line:
    """One method's fit, with intervals as the user chose them."""

    fit: Fit
    choice: IntervalChoice

    @cached_property
    def intervals(self) -> ConfidenceIntervals:
        """Those of the coefficients."""
        return self.fit.conf_int(self.choice.level, **self.choice.options_for(self.fit))

    def slope_interval(self, level: float) -> Interval:
        """The slope's interval at another level."""
        return self.fit.slope_interval(level, **self.choice.options_for(self.fit))

    def band(self, x_new: Column) -> Interval:
        """The pointwise band."""
        return self.fit.band(x_new, self.choice.level, **self.choice.options_for(self.fit))

    def p_value(self, slope: float) -> float:
        """For a stated slope."""
        return self.fit.test(slope, **self.choice.options_for(self.fit)).p_value

    @property
    def notes(self) -> list[str]:
        """What its reader should know."""
        fit, rule = self.fit, self.choice.rule
        notes = [*fit.notes, *self.intervals.notes]
        if np.isfinite(mswd := fit.details.get("mswd", np.nan)):
            p = f", p = {p_text(fit.p_value)}".replace("= <", "< ") if "p_value" in dir(fit) else ""
            notes.insert(0, f"MSWD = {mswd:.3g}{p} (near 1 if the stated errors are all there is).")
        if rule and rule != self.intervals.method:
            notes.append(f"There is no {rule} interval here, so this is the default one.")
        return notes


def slope_digits(lines: Iterable[Line]) -> str:
    """The number format of these lines' slopes."""
    return digits_for(line.intervals.slope for line in lines)
