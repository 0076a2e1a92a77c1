"""The points that stand out from the line through the others.

Outliers hide by pulling a line toward themselves, so the search starts from the MM line. Each point
is then judged by how well the points that are not flagged predict it, until the flags settle.

The spread may change along the line. We try many profiles: a standard deviation or a variance that
is linear in the level, on top of any stated errors. Under each, a point's prediction error is
Student's t, and its p-value is the mean of theirs, weighted by how well each fits the other points.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.analysis.choice import fit_with, one_sample
from slopewise.analysis.residuals import stated_spread
from slopewise.arrays import Bools, Column, Floats, Ints
from slopewise.data.container import Data
from slopewise.errors import DataError
from slopewise.inference.influence import Design
from slopewise.results.fit import Fit

# Residuals within this many standard deviations are never suspect.
_ORDINARY = 2.5
_FEWEST_SPARE_POINTS = 6
_MOST_REFERENCE_POINTS = 2000
_MOST_ROUNDS = 20
_VALUES_AT_ONCE = 2**19
# Two or three chance extremes, left out together, make the rest look tight, so they must do more.
_STRICTER = {2: 10, 3: 10}
# The logarithm of the standard deviation at the top of the line over that at the bottom.
_TILTS = np.linspace(-7, 7, 141)
# The variance about the line, in units of the typical stated variance.
_EXCESSES = np.r_[1e-6, np.logspace(-1, 3, 9)]


@dataclass(frozen=True, eq=False)
class Outliers:
    """The verdict on each row that is used.

    Attributes:
        fit: the MM line from which the search started.
        scores: each point's distance from the line through the others, in standard deviations.
        p_values: the chance of so large a distance; NaN for a point that is plainly ordinary.
        flagged: the points whose p-value is too small, by Bonferroni's rule.
    """

    data: Data
    fit: Fit
    scores: Floats
    p_values: Floats
    flagged: Bools

    @property
    def worst_first(self) -> Ints:
        """The places of the flagged points."""
        places = np.flatnonzero(self.flagged)
        return places[np.argsort(-np.abs(self.scores[places]), kind="stable")]

    @property
    def rows(self) -> Ints:
        """The numbers of the flagged rows, farthest first: in the file, or else from 1."""
        return self.data.rows[self.worst_first]

    def others(self) -> Data:
        """The data without the flagged points."""
        return self.data.take(np.flatnonzero(self.data.complete[0])[~self.flagged])

    def __repr__(self) -> str:
        return f"Outliers(rows={self.rows.tolist()}, of {len(self.scores)})"


def find_outliers(
    x: Column, y: Column = None, *, false_alarm: float = 0.05, **roles: Any
) -> Outliers:
    """Flag the points that lie too far from the line through the others.

    It allows for stated errors, and for a spread that rises or falls along the line. It assumes
    that errors are normal, so heavy tails raise flags too.

    Parameters
    ----------
    x, y : columns, or `Data` alone
    false_alarm : float
        The chance that data without outliers get any flag.
    **roles
        Such as `controls`, `sx` and `sy`.

    Returns
    -------
    Outliers

    Examples
    --------
    >>> import slopewise as sw
    >>> sw.find_outliers(range(10), [0.1, 0.9, 2.1, 3, 9, 4.9, 6.1, 7, 7.9, 9.1]).rows.tolist()
    [5]
    """
    from scipy.special import ndtri  # slow to import

    if not 0 < false_alarm < 1:
        raise ValueError(f"false_alarm must lie between 0 and 1, not {false_alarm!r}")
    data = one_sample(x, y, roles)
    sample = data.sample
    if sample.freedom < _FEWEST_SPARE_POINTS:
        fewest = sample.n - sample.freedom + _FEWEST_SPARE_POINTS
        raise DataError(f"it takes at least {fewest} points to tell")
    fit = fit_with("mm", data, roles)
    screen = _Screen(fit)
    # Few points cannot tell the profiles apart, and the likelier ones then get too much weight.
    threshold = false_alarm / sample.n * sample.freedom / (sample.freedom + 10)
    suspect = min(_ORDINARY, -ndtri(threshold / 2))
    clean = np.abs(screen.residuals) <= max(_ORDINARY, np.quantile(np.abs(screen.residuals), 0.6))
    rounds: list[Outliers] = []
    starts: list[bytes] = []
    while clean.tobytes() not in starts and len(starts) < _MOST_ROUNDS:
        starts.append(clean.tobytes())
        scores, p_values = screen.against(clean, suspect)
        stricter = np.where(clean, 1, _STRICTER.get(int(np.sum(~clean)), 1))
        clean = ~(p_values < threshold / stricter)
        rounds.append(Outliers(data, fit, scores, p_values, ~clean))
    # The flags may come round in a cycle. Its most lenient round then gives the verdict.
    first = starts.index(clean.tobytes()) if clean.tobytes() in starts else -1
    return min(rounds[first:], key=lambda each: each.flagged.sum())


class _Screen:
    """The residuals from a robust line, in units of its scale, and their regressors."""

    def __init__(self, fit: Fit) -> None:
        sample = fit.data.sample
        x, y = sample.x[0], sample.y[0]
        residuals = fit.residuals[fit.data.complete[0]]
        # The spread is never less than rounding explains: the computer's, or that of tied values.
        distinct = np.unique(y)
        step = np.diff(distinct).min() if 1 < len(distinct) < 0.9 * len(y) else 0.0
        rounding = 1e-13 * np.median(np.abs(y) + np.abs(fit.slope * x)) + np.finfo(float).tiny
        unit = max(fit.scale, step / 2, rounding)
        self.residuals = np.clip(residuals, -1e100 * unit, 1e100 * unit) / unit
        self.floor = max(step / np.sqrt(12), rounding) / unit
        self.u = Design.of(sample).u[0]
        self.level = y - residuals if sample.k else x
        spread = stated_spread(sample, fit.slope)
        self.stated = None if spread is None else (spread / np.median(spread[spread > 0])) ** 2

    def against(self, clean: Bools, suspect: float) -> tuple[Floats, Floats]:
        """Every point's score and p-value, when the `clean` points set the line and the spread."""
        reference = np.flatnonzero(clean)
        if len(reference) > _MOST_REFERENCE_POINTS:
            ranks = np.linspace(0, len(reference) - 1, _MOST_REFERENCE_POINTS).astype(int)
            reference = reference[np.argsort(self.level[reference])[ranks]]
        profiles = _Profiles(self, reference)
        scores, p_values = profiles.best_scores(), np.full(len(clean), np.nan)
        # In a small sample an outlier inflates the spread, so there every point is looked at.
        doubtful = np.flatnonzero(~(np.abs(scores) < suspect) | (len(clean) <= 200))
        step = _VALUES_AT_ONCE // profiles.inverses[..., 0].size + 1
        for first in range(0, len(doubtful), step):
            points = doubtful[first : first + step]
            scores[points], p_values[points] = profiles.test(points, np.isin(points, reference))
        return scores, p_values


class _Profiles:
    """Weighted least squares on the reference points, under each plausible profile of variances."""

    def __init__(self, screen: _Screen, reference: Ints) -> None:
        self.screen = screen
        level = screen.level[reference]
        self.place = (screen.level - level.min()) / (np.ptp(level) or 1)
        tilts, excesses = (_TILTS, [1.0]) if screen.stated is None else (_TILTS[::5], _EXCESSES)
        # A tilt, the power of the SD that is linear, how far it is continued, and its prior.
        shapes = [(0.0, 1, 0.0, 1.0)]
        shapes += [(tilt, power, 0.0, 0.5 / len(tilts)) for tilt in tilts for power in (1, 2)]
        if level.min() > 0:  # a constant CV
            shapes.append((np.log(level.max() / level.min()), 1, np.inf, 1.0))
        table = np.array([(*shape, excess) for shape in shapes for excess in excesses])
        self.tilts, self.powers, self.reaches, priors, self.excesses = table.T[..., None]

        u, y, variances = (
            screen.u[:, reference],
            screen.residuals[reference],
            self._variances(reference),
        )
        pairs = (u[:, None] * u).reshape(-1, len(reference))
        products = (1 / variances @ pairs.T).reshape(-1, len(u), len(u))
        products += 1e-12 * np.trace(products, axis1=1, axis2=2)[:, None, None] * np.eye(len(u))
        self.inverses = np.linalg.inv(products)
        self.lines = np.einsum("mij,mj->mi", self.inverses, y / variances @ u.T)
        self.freedom = len(reference) - len(u)
        self.floors = self.freedom * screen.floor**2 / variances.min(axis=1, keepdims=True)
        self.squares = np.sum((y - self.lines @ u) ** 2 / variances, axis=1, keepdims=True)
        volume = np.log(variances).sum(axis=1) + np.linalg.slogdet(products)[1]
        self.evidence = np.log(priors) - volume[:, None] / 2
        support = (
            self.evidence - self.freedom / 2 * np.log(np.maximum(self.squares, self.floors))
        )[:, 0]
        # The best first. In a small sample, leaving out one point may revive any of the others.
        kept = np.argsort(-support)[: np.sum(support > support.max() - 2000 / len(reference) - 12)]
        for name in (
            "tilts",
            "powers",
            "reaches",
            "excesses",
            "inverses",
            "lines",
            "floors",
            "squares",
            "evidence",
        ):
            setattr(self, name, getattr(self, name)[kept])

    def best_scores(self) -> Floats:
        """Residuals in standard deviations, under the best profile."""
        scale = np.maximum(self.squares, self.floors)[0] / self.freedom
        spread = np.sqrt(self._variances(slice(None), slice(1))[0] * scale)
        return (self.screen.residuals - self.lines[0] @ self.screen.u) / spread

    def test(self, points: Ints, inside: Bools) -> tuple[Floats, Floats]:
        """Scores and p-values. A point `inside` the reference is first taken out of it."""
        from scipy.special import softmax, stdtr

        u, variances = self.screen.u[:, points], self._variances(points)
        errors = self.screen.residuals[points] - self.lines @ u
        of_line = np.einsum("mpc,pc->mc", self.inverses @ u, u)
        total = np.maximum(variances + np.where(inside, -of_line, of_line), 1e-12 * variances)
        squares = np.maximum(self.squares - inside * errors**2 / total, self.floors)
        freedom = self.freedom - inside
        t = errors / np.sqrt(total * squares / freedom)
        support = self.evidence + inside * np.log(variances**2 / total) / 2
        weights = softmax(support - freedom / 2 * np.log(squares), axis=0)
        return np.sum(weights * t, axis=0), np.sum(weights * 2 * stdtr(freedom, -np.abs(t)), axis=0)

    def _variances(self, points: Any, profiles: slice = slice(None)) -> Floats:
        power, reach = self.powers[profiles], self.reaches[profiles]
        top, place = (
            np.exp(power * self.tilts[profiles]),
            np.clip(self.place[points], -reach, 1 + reach),
        )
        linear = np.maximum(1 + (top - 1) * place, np.minimum(top, 1)) / ((1 + top) / 2)
        stated = 0.0 if self.screen.stated is None else self.screen.stated[points]
        return stated + self.excesses[profiles] * np.where(power == 1, linear**2, linear)
