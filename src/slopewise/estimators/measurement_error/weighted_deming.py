"""Linnet's weighted Deming line, for errors in proportion to the level.

A row's weight is 1 / level², where the level is an average of its x and y once they are moved onto
the line. That is a linear form in (1, x, y), whose coefficients follow from the line, and the line
follows from the weighted sums of the products of (1, x, y). The two are repeated until they agree.
Points that follow no line may never agree at positive levels, and then keep their measured ones.

Leaving a unit out takes its terms off those sums and nudges all the other weights. The sums are
smooth in the linear form, so their derivatives give every refit in linear time. Only a unit that
moves some weight noticeably is refitted in full.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample
from slopewise.inference.influence import Design

_MOST_STEPS, _NUDGE_STEPS, _CONVERGED = 50, 12, 1e-11
_SHORTEST_STEP, _LONGEST_STEP = 0.02, 3.0
# A unit's influence errs by less than the largest relative change that it makes in a level. Refits
# cost more as n grows and each matters less, so the change allowed grows too, within these limits.
_NUDGE_PER_ROW, _NUDGES = 2e-5, (1e-3, 0.05)
_VALUES_AT_ONCE = 2**18


class Points(NamedTuple):
    """A batch, with x and y divided by `unit` and less `centre`, where the weights are greatest.

    `terms` holds each row's 1, x, y, x², xy and y², and has shape (samples, 6, n). `on_y` and
    `on_x` are the shares of the error variance. Levels are the measured ones where they do not
    `follow` the line. Lines have shape (samples, m, 2).
    """

    terms: Floats
    sampling: Floats
    on_y: Floats
    on_x: Floats
    centre: Floats
    unit: Floats
    intercept: Bools
    follow: Bools

    @classmethod
    def of(cls, sample: Sample, ratio: Floats) -> "Points":
        """For a ratio of error variances for each sample."""
        on_y, on_x = 1 / (1 + 1 / ratio[:, None]), 1 / (1 + ratio[:, None])
        levels = on_y * sample.x + on_x * sample.y
        unit = levels.min(axis=1, keepdims=True)
        shares = (unit / levels) ** 2
        both = np.stack([sample.x, sample.y], axis=1) / unit[..., None]
        centre = np.vecdot(both, shares[:, None]) / shares.sum(axis=1, keepdims=True)
        centre *= sample.intercept
        x, y = (both - centre[..., None]).swapaxes(0, 1)
        terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
        sampling = terms[:, 0] if sample.weights is None else sample.weights
        intercept, follow = (np.full(unit.shape, each) for each in (sample.intercept, True))
        return cls(terms, sampling, on_y, on_x, centre, unit, intercept, follow)

    def take(self, samples: Any) -> "Points":
        """Some of the samples."""
        return Points(*(values[samples] for values in self))

    def lines(self, sums: Floats) -> Floats:
        """Deming's, from weighted sums of the terms, of shape (samples, m, 6)."""
        _, x, y, xx, xy, yy = (sums / sums[..., :1]).transpose(2, 0, 1)
        x, y = x * self.intercept, y * self.intercept
        xy, gap = xy - x * y, self.on_x * (yy - y * y) - self.on_y * (xx - x * x)
        root = np.hypot(gap, 2 * xy * np.sqrt(self.on_x * self.on_y))
        slope = np.where(
            gap > 0, (root + gap) / (2 * xy * self.on_x), 2 * xy * self.on_y / (root - gap)
        )
        return np.stack([y - slope * x, slope], axis=-1)

    def forms(self, lines: Floats) -> Floats:
        """The coefficients of the level on (1, x, y)."""
        a, b, on_y, on_x = lines[..., 0], lines[..., 1], self.on_y, self.on_x
        gain = self.follow * on_x * on_y * (b - 1) / (on_y + on_x * b * b)
        base = on_y * self.centre[:, :1] + on_x * self.centre[:, 1:]
        return np.stack([base - gain * a, on_y - gain * b, on_x + gain], axis=-1)

    def levels(self, lines: Floats) -> Floats:
        """Of shape (samples, m, n)."""
        return self.forms(lines) @ self.terms[:, :3]

    def settled(self, sampling: Floats, lines: Floats) -> "Weighting":
        """The lines that their own weights give back, from a start with one line for each sample.

        Aitken's rule sets each step's length from the last two changes, so swings die out.
        """
        lines, moving, follow = lines.copy(), np.arange(len(lines)), self.follow.copy()
        points, shares = self, sampling[:, None]
        length, last = np.ones((len(lines), 1, 1)), np.full(lines.shape, np.nan)
        for _ in range(_MOST_STEPS):
            levels = points.levels(lines[moving])
            change = points.lines(shares / levels**2 @ points.terms.mT) - lines[moving]
            turn = change - last
            length *= (-np.vecdot(last, turn) / np.vecdot(turn, turn))[..., None]
            length = np.where(length > 0, np.clip(length, _SHORTEST_STEP, _LONGEST_STEP), 1.0)
            lines[moving] += length * change
            last = change
            still = (np.abs(change) > _CONVERGED * (1 + np.abs(lines[moving]))).any(axis=(1, 2))
            if not still.all():
                follow[moving[~still]] &= levels[~still].min(axis=2) > 0
                moving, shares, length, last = (v[still] for v in (moving, shares, length, last))
                if not len(moving):
                    break
                points = points.take(still)
        follow[moving] = False
        follow &= np.isfinite(lines).all(axis=2)
        found = self._replace(follow=follow)
        if not follow.all():
            levels = found.levels(np.zeros_like(lines))
            measured = found.lines(sampling[:, None] / levels**2 @ found.terms.mT)
            lines = np.where(follow[..., None], lines, measured)
        return Weighting(found, lines)


class Weighting(NamedTuple):
    """The points, and the line at which their weights settle."""

    points: Points
    lines: Floats

    @classmethod
    def of(cls, sample: Sample, ratio: Floats) -> "Weighting":
        """Starts from the identity line, about which the levels are those of the raw values."""
        points = Points.of(sample, ratio)
        return points.settled(points.sampling, np.tile([0.0, 1.0], (len(sample), 1, 1)))

    @property
    def weights(self) -> Floats:
        """1 / level², in any unit."""
        return self.points.levels(self.lines)[:, 0] ** -2.0

    def influence(self, sample: Sample) -> tuple[Floats, Floats, Design]:
        """Each unit's effect, the map from that to the user's coefficients, and the design."""
        points, weights = self.points, self.weights
        design = Design.of(sample, weights=np.nan_to_num(weights, nan=1.0)).of_precisions()
        lines, trusted = self._nudged(sample, design.totals)
        units = np.arange(sample.n)[None] if sample.clusters is None else sample.clusters
        units = np.broadcast_to(units, sample.x.shape)
        redo = np.argwhere(~trusted & np.isfinite(self.lines[..., 1]))
        step = max(1, _VALUES_AT_ONCE // sample.n)
        for first in range(0, len(redo), step):
            samples, left_out = redo[first : first + step].T
            sampling = points.sampling[samples] * (units[samples] != left_out[:, None])
            refits = points.take(samples).settled(sampling, self.lines[samples])
            lines[samples, left_out] = refits.lines[:, 0]
        to_user = np.zeros((len(sample), 2, 2))
        to_user[:, 0, :1], to_user[:, 0, 1:] = points.unit, -points.unit * points.centre[:, :1]
        to_user[:, 1, 1] = 1
        return (self.lines - lines).mT, to_user, design

    def _nudged(self, sample: Sample, totals: Callable[[Floats], Floats]) -> tuple[Floats, Bools]:
        """The line without each unit, to first order in the weights, and where that will do."""
        largest = np.clip(_NUDGE_PER_ROW * sample.n, *_NUDGES)
        points, form = self.points, self.points.forms(self.lines)
        levels = points.levels(self.lines)
        terms = points.terms * (points.sampling[:, None] / levels**2)
        relative = points.terms[:, :3] / levels
        whole, falls = terms.sum(axis=2)[:, None], 2 * relative @ terms.mT
        feedback = self._feedback(whole, falls)
        lines = self.lines + (points.lines(whole - totals(terms).mT) - self.lines) @ feedback
        for _ in range(_NUDGE_STEPS):
            moved = by_row = points.forms(lines) - form
            nudges = np.vecdot(np.abs(moved), np.abs(relative).max(axis=2)[:, None])
            if sample.clusters is not None:
                by_row = np.take_along_axis(moved, sample.clusters[..., None], axis=1)
            own = totals(terms * (1 - 2 * np.einsum("snk,skn->sn", by_row, relative))[:, None])
            change = (points.lines(whole - moved @ falls - own.mT) - lines) @ feedback
            lines += change
            unsettled = np.abs(change) > 1e-6 * np.abs(lines - self.lines).max(1)[:, None]
            unsettled = unsettled.any(axis=2) & (nudges <= largest)
            if not unsettled.any():
                break
        return lines, (nudges <= largest) & ~unsettled

    def _feedback(self, whole: Floats, falls: Floats) -> Floats:
        """What a small push to the line comes to once the weights have followed it: (I − J)⁻¹.

        With outliers the weights overreact, and plain repetition would swing ever wider.
        """
        points, steps = self.points, 1e-6 * (1 + np.abs(self.lines))
        moved = points.forms(self.lines + steps * np.eye(2)) - points.forms(self.lines)
        jacobian = (points.lines(whole - moved @ falls) - points.lines(whole)) / steps.mT
        (a, b), (c, d) = np.moveaxis(np.eye(2) - jacobian, 0, -1)
        return np.moveaxis(np.array([[d, -b], [-c, a]]) / (a * d - b * c), -1, 0)
