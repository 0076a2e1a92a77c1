"""Convex M-estimators: sharp bounds for precise x, and outer ones for interval x or controls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.boxes import Boxes, finite_span
from slopewise.data.sample import Sample
from slopewise.errors import DataError
from slopewise.estimators.registry import estimator_named
from slopewise.estimators.robust.quantile import checked_q
from slopewise.inference.confidence import chosen_rule, confidence_limits
from slopewise.inference.influence import Design
from slopewise.inference.limits import Request
from slopewise.inference.resampling import DEFAULT_RESAMPLES
from slopewise.intervals import solver
from slopewise.intervals.convex.cases import Case, IntervalX, Noise, Other, PreciseX, WithControls
from slopewise.intervals.convex.loss import Loss
from slopewise.intervals.convex.noise import pushes
from slopewise.intervals.convex.tuning import Scales, XWeights
from slopewise.intervals.extremes import Direction, Witness, witness_of
from slopewise.intervals.vertical import shared_x, shared_x_cause
from slopewise.numerics.basis import norm
from slopewise.numerics.random_stream import DEFAULT_SEED
from slopewise.progress import progress

# How many margins beyond a bound to look for a noisier line.
_RIVAL_MARGINS = 2.0
# The share of the rows' noise that is taken to come together with other options.
_TOGETHER = 0.5**0.5


class _Sampling(NamedTuple):
    """What `influence` learns of a bound in each sample."""

    x: Floats
    design: Design
    lever: Floats  # from the scores' sums to the bound, up to a factor
    scores: Floats


class Solver(solver.Solver):
    """The loss and the weights are fixed from the midpoints, and each sample is solved alone."""

    error_rule = "score test"
    _x_weights: Sequence[XWeights] = ()
    _scales: Scales | None = None

    def __init__(self, method: str, sample: Sample, options: Mapping[str, Any]) -> None:
        super().__init__(method, sample, options)
        self._middles = sample.shared(_middles)
        self._ones = np.broadcast_to(1.0, sample.x.shape)
        self._weights = self._ones if sample.weights is None else sample.weights
        self._losses = self._fix_the_loss()
        self._corners = np.array([loss.corner for loss in self._losses])
        precise_x, has_controls = self.boxes.precise_x, sample.controls is not None
        self.always_sharp = self.boxes.precise or (precise_x and not has_controls)
        self._case = WithControls if has_controls else PreciseX if precise_x else IntervalX
        self._sampling: dict[Direction, _Sampling] = {}
        if has_controls:
            self.error_rule = "sandwich"

    def support(self, directions: Sequence[Direction]) -> Floats:
        if self.boxes.precise:
            return self._fit(self._middles, slice(None)) @ np.transpose(directions)
        bounds = np.empty((len(self), len(directions)))
        with progress(bounds.size, f"{self.method} bounds") as advance:
            for row, column in np.ndindex(bounds.shape):
                bounds[row, column] = self._cases[row].bound(directions[column])
                advance(1)
        return bounds

    def witness(self, row: int, direction: Direction) -> Witness | None:
        one = self._middles.take([row])
        found = (one.x[0], one.y[0]) if self.boxes.precise else self._cases[row].data(direction)
        if found is None:
            return None
        x, y = found
        fit = self._fit(replace(one, x=x[None], y=y[None]), [row])[0]
        return witness_of(x.copy(), y.copy(), fit, direction) if np.isfinite(fit).all() else None

    def bounded(self, directions: Sequence[Direction]) -> Bools:
        return np.array([self.boxes.precise or self._cases[0].is_bounded(d) for d in directions])

    def causes(self, directions: Sequence[Direction]) -> list[str]:
        boxes = self.boxes.take(0)
        if shared_x(boxes):
            return [shared_x_cause(boxes)]
        count = np.count_nonzero(np.isinf(boxes.y_lower) | np.isinf(boxes.y_upper))
        if any(self.witness(0, direction) for direction in directions) or not count:
            return ["No finite bound could be proved, though the data found stay finite."]
        return [
            f"y has an open end in {count} of {boxes.n} rows, and at some x they outweigh the rest."
        ]

    def cautions(self) -> list[str]:
        return [_WIDE] if self._case is WithControls and not self.always_sharp else []

    def design(self, x: Floats | None = None) -> Design:
        if x is None or self.boxes.precise_x:
            return self._design
        return Design.of(self._weighted, x)

    def influence(self, direction: Direction) -> Floats:
        found = [case.residuals(direction) for case in self._cases]
        x = self._middles.x if self.boxes.precise_x else _filled(self._middles.x, found, 0)
        design, residuals = self.design(x), _finite(_filled(self._ones, found, 1))
        falls = np.array([c.falls(x[row], residuals[row]) for row, c in enumerate(self._cases)])
        curvature = design.u * (self._weights * falls)[:, None] @ design.u.mT
        contrast = np.array([direction]) @ design.to_user
        length = norm(contrast)[..., None]
        lever = contrast / length @ np.linalg.pinv(_finite(curvature), hermitian=True)
        if not (smooth := self._corners[0] > 0):  # a point on the line pulls as hard as it can
            residuals += np.sign(lever @ design.u)[:, 0] * 1e-9 / falls.max(axis=1, keepdims=True)
        scores = self._scores(residuals)
        if not all(case.is_smooth for case in self._cases):
            self._sampling[direction] = _Sampling(x, design, lever, scores)
        # Leverage shrinks a residual, but hardly its sign, so a quantile takes HC2 for HC3.
        effects = (length * (lever @ design.influence(scores, 1.0 if smooth else 0.5)))[:, 0]
        effects[[each is None for each in found]] = np.nan
        return effects

    def widened(
        self, directions: Sequence[Direction], errors: Floats, t: Floats, z: Floats
    ) -> Floats:
        """Or to where a score test ends, or to the limit under other options, if further."""
        from scipy.special import ndtr, stdtrit

        if self.sample.clusters is None and self._case is not WithControls:
            # The score test allows for leverage itself.
            tested = np.array([[not case.is_smooth] for case in self._cases])
            t = np.where(tested, np.minimum(t, stdtrit(self.sample.freedom, ndtr(z))), t)
        bounds, margins, steps = self.support(directions), errors * t, errors * z
        others = self._other_options(np.nan_to_num(np.fmin.reduce(z, axis=1)))
        for column, direction in enumerate(directions):
            bound, margin, step = bounds[:, column], margins[:, column], steps[:, column]
            rows = np.flatnonzero(np.isfinite(bound + margin) & (step > 0)).tolist()
            if self._case is WithControls:
                own = self._own_margins(direction) * np.minimum(t[:, column] / 1.96, 1)
                np.maximum(margin, own, out=margin)
            noises = self._noises(direction, step, z[:, column], rows)
            for row in rows:
                case, noise, together = self._cases[row], noises.get(row), _TOGETHER * margin[row]
                if noise is not None:
                    limit = case.widened(direction, step[row], noise)
                    margin[row] = max(margin[row], limit - bound[row])
                    noise = Noise(noise.x, _TOGETHER * noise.rows[:1])
                for other in others[row]:
                    # The noise is for the sample's own weights, and may outweigh the others.
                    shift = case.shift(direction, step[row], other, noise) if noise else np.inf
                    if shift == np.inf:
                        shift = case.shift(direction, step[row], other, None) + together
                    margin[row] = max(margin[row], shift)
        self._sampling.clear()
        vars(self).pop("_design", None)
        return bounds + margins

    def _noises(
        self, direction: Direction, steps: Floats, z: Floats, rows: list[int]
    ) -> dict[int, Noise]:
        """The noise at each bound that is to be tested, or on a line beyond it if that has more.

        Where most rows share a bracket, a witness can hug the bracket's edge and have almost no
        residuals. Its scores then say little about those of the lines that are to be ruled out.
        """
        if not (tested := [row for row in rows if not self._cases[row].is_smooth]):
            return {}
        x, design, lever, scores = self._sampling[direction]
        (q, corner), odds = self._losses[0], 1.0
        if not corner and self.sample.clusters is None:  # a sign's distribution is known
            scores, odds = np.full(x.shape, np.sqrt(q * (1 - q))), q / (1 - q)
        terms, rivals = [design.pulls(scores)], np.zeros(x.shape)
        if corner:
            for row in tested:
                found = self._cases[row].rival(direction, _RIVAL_MARGINS * steps[row])
                rivals[row] = 0 if found is None else found
            terms.append(design.pulls(self._scores(rivals)))
        moves = pushes(list(map(_finite, terms)), lever, z, odds) @ design.u
        moves *= (self._weights / self._weights.sum(axis=1, keepdims=True))[:, None]
        return {row: Noise(x[row], moves[row]) for row in tested}

    def _other_options(self, z: Floats) -> list[list[Other]]:
        stretches = self._scales.stretches(z) if self._scales else [[]] * len(self)
        others = [list(map(Other, each)) for each in stretches]
        for row, own in enumerate(self._x_weights):
            others[row] += [Other(weights=each) for each in own.others(z[row], self._weights[row])]
        return others

    def _scores(self, residuals: Floats) -> Floats:
        q, corner = self._losses[0]
        if not corner:
            return self._losses[0].score(residuals)
        return Loss(q, 1.0).score(residuals / self._corners[:, None])

    def _fit(self, sample: Sample, rows: Any) -> Floats:
        weights = None if self._weights is self._ones else self._weights[rows]
        return self._losses[0].fits(replace(sample, weights=weights), self._corners[rows])

    @cached_property
    def _weighted(self) -> Sample:
        return replace(
            self._middles, weights=None if self._weights is self._ones else self._weights
        )

    @cached_property
    def _design(self) -> Design:
        return Design.of(self._weighted, self._middles.x)

    def _own_margins(self, direction: Direction) -> Floats:
        """How far the estimator's own 95% interval reaches beyond each witness's fit."""
        method = estimator_named(self.method).method
        options, contrast = dict(self.options), np.array([[direction]])
        given = {"x_weights": options.pop("x_weights")} if "x_weights" in options else {}
        y = _filled(self._middles.y, [case.data(direction) for case in self._cases], 1)
        witness = replace(self._middles, y=y, per_point=given)
        fit = method.solve(witness, options)
        request = Request(witness, fit, 0.95, contrast, options)
        rule = chosen_rule(method, None, witness.is_survey)
        limits = confidence_limits(method, rule, request, DEFAULT_RESAMPLES, DEFAULT_SEED)
        return (limits.upper - fit.values(contrast))[:, 0]

    def _fix_the_loss(self) -> list[Loss]:
        """Complete the options and the weights, and give each sample's loss."""
        method, middles = estimator_named(self.method).method, self._middles
        options = {**method.defaults, **self.options}
        if "q" in options:
            self.options = options
            return [Loss(checked_q(options["q"]), 0.0)] * len(self)
        given = options.pop("x_weights", None)
        given = middles.per_point.get("x_weights") if given is None else given
        own = replace(middles, per_point={} if given is None else {"x_weights": given})
        found = method.solve(own, options)  # which also checks the options
        if "reach" in options:
            fixed = given
            if fixed is None:
                self._x_weights = [
                    XWeights(
                        middles.take(slice(row, row + 1)), self.boxes.take(row), options["reach"]
                    )
                    for row in range(len(self))
                ]
                fixed = np.array([each.own() for each in self._x_weights])
            self._weights = self._weights * fixed
            if given is not None or not self.boxes.precise_x:
                options["x_weights"] = fixed
        self.options = options
        if options["scale"] is None:
            self._scales = Scales(self.boxes, middles, found)
            options["scale"] = self._scales.values
        corners = np.broadcast_to(options["k"] * options["scale"], len(self))
        return [Loss(0.5, float(corner)) for corner in corners]

    @cached_property
    def _cases(self) -> list[Case]:
        return [
            self._case(self.sample, row, self._weights[row], loss)
            for row, loss in enumerate(self._losses)
        ]


class LeastSquares(Solver):
    """Least squares with interval x, and with weights or no intercept.

    It is Huber's estimate with a corner that no residual can reach.
    """

    def _fix_the_loss(self) -> list[Loss]:
        ends = np.abs(self.boxes[2:]).max(axis=(0, 2))
        if np.isinf(ends).any():
            raise DataError(
                "with an interval x, and weights or no intercept, ols cannot take an open end of "
                "y, which it would follow without limit; use huber, mallows or quantile"
            )
        spans = [finite_span(*self.boxes.take(row)[2:]) for row in range(len(self))]
        sizes = spans if self.sample.intercept else np.maximum(ends, spans)
        # The fit has no more loss than a level line has.
        corners = sizes * np.sqrt(self._weights.sum(axis=1) / self._weights.min(axis=1))
        return [Loss(0.5, float(corner)) for corner in corners]


solver_of = Solver
_WIDE = (
    "With controls these bounds are proved but not sharp: the true extremes usually lie near the "
    "witnesses. Those of ols are sharp."
)


def _middles(sample: Sample) -> Sample:
    boxes = Boxes.of(sample)
    return replace(sample, x=boxes.x_middle, y=boxes.y_middle, x_upper=None, y_upper=None)


def _finite(values: Floats) -> Floats:
    return values if np.isfinite(values).all() else np.nan_to_num(values)


def _filled(fallback: Floats, found: Sequence[Any], place: int) -> Floats:
    return np.array(
        [row if f is None else f[place] for row, f in zip(fallback, found, strict=True)]
    )
