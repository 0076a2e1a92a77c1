"""Convex polygons, which may be unbounded, a segment or a point. Coordinates are of order one."""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats, Ints

_AXES = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]])
_NO_RAYS = np.empty((0, 2))
_ROUNDING = 1e-13
_VALUES_AT_ONCE = 2**22
_CORNERS_DRAWN, _EDGES_DRAWN = 1000, 200
_FAR_SQUARE = 1000 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


class Polygon(NamedTuple):
    """The hull of `corners` plus any sum of `rays`; equally, where normals·p ≤ offsets.

    A polygon with many corners has `turns`: the rising angles at which each stops being outermost.
    """

    corners: Floats
    rays: Floats
    normals: Floats
    offsets: Floats
    turns: Floats | None = None

    def support(self, directions: Floats) -> Floats:
        """The greatest d·p for each row d."""
        lengths = np.abs(directions).max(axis=1)
        runs_off = (directions @ self.rays.T).max(axis=1, initial=0) > _ROUNDING * lengths
        if self.turns is None:
            return np.where(runs_off, np.inf, _greatest(directions, self.corners, 0))
        angles = self.turns[0] + (_angle(directions) - self.turns[0]) % (2 * np.pi)
        outermost = self.corners[np.searchsorted(self.turns, angles) % len(self.turns)]
        return np.where(runs_off, np.inf, np.vecdot(directions, outermost))

    def excess(self, points: Floats) -> Floats:
        """How far each row lies beyond the edges; at most 0 inside."""
        return _greatest(points, self.normals, self.offsets)


def _greatest(rows: Floats, others: Floats, less: Floats | float) -> Floats:
    pieces = np.array_split(rows, 1 + len(rows) * len(others) // _VALUES_AT_ONCE)
    return np.concatenate([(p @ others.T - less).max(axis=1, initial=-np.inf) for p in pieces])


def circle(count: int) -> Floats:
    """Equally spaced unit vectors, with exact zeros on the axes."""
    angles = 2 * np.pi * np.arange(count) / count
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.where(np.abs(vectors) < 1e-15, 0, vectors)


def finite_arc(support: Floats) -> Ints:
    """The directions that can limit a convex set: all, or a run of at most half a turn."""
    count, finite = len(support), np.isfinite(support)
    if finite.all():
        return np.arange(count)
    order = np.roll(np.arange(count), -finite.argmin())
    runs = np.split(order, np.flatnonzero(~finite[order]))
    longest = max((run[1:] for run in runs), key=len)
    surplus = max(0, len(longest) - (count // 2 + 1))
    return longest[surplus // 2 :][: count // 2 + 1]


def from_support(support: Floats) -> Polygon:
    """The intersection of the half-planes on `circle(len(support))`."""
    arc = finite_arc(support)
    normals, offsets = circle(len(support))[arc], support[arc]
    if not len(arc):
        return Polygon(np.zeros((1, 2)), _AXES, normals, offsets)
    closed = len(arc) == len(support)
    first = np.arange(len(arc) - (not closed))
    pairs = np.column_stack([first, (first + 1) % len(arc)])
    corners: Floats = np.linalg.solve(normals[pairs], offsets[pairs, None])[..., 0].astype(float)
    if closed:
        return Polygon(hull(corners), _NO_RAYS, normals, offsets)
    rays = np.array([-_left(normals[0]), _left(normals[-1]), -normals[len(arc) // 2]])
    return Polygon(corners if len(corners) else normals * offsets, rays, normals, offsets)


def tightened(polygon: Polygon, normals: Floats, offsets: Floats) -> Polygon:
    """A bounded polygon cut down to its own half-planes and these, all of which hold its set."""
    normals = np.concatenate([polygon.normals, normals[np.isfinite(offsets)]])
    offsets = np.concatenate([polygon.offsets, offsets[np.isfinite(offsets)]])
    corners = polygon.corners if len(polygon.rays) else clipped(polygon.corners, normals, offsets)
    return Polygon(corners, polygon.rays, normals, offsets)


def clipped(corners: Floats, normals: Floats, offsets: Floats) -> Floats:
    """The part of a convex outline within the half-planes. One that would leave none is ignored."""
    for normal, offset in zip(normals, offsets, strict=True):
        beyond = corners @ normal - offset
        if beyond.max() > _ROUNDING * np.abs(corners).max() and beyond.min() <= 0:
            crossing = np.flatnonzero((beyond > 0) != np.roll(beyond > 0, -1))
            following = (crossing + 1) % len(corners)
            share = beyond[crossing] / (beyond[crossing] - beyond[following])
            cuts = corners[crossing] + share[:, None] * (corners[following] - corners[crossing])
            corners = hull(np.concatenate([corners[beyond <= 0], cuts]))
    return corners


def in_view(polygon: Polygon) -> tuple[Floats, Floats]:
    """An outline to draw, cut off far away if unbounded, and points that a view should hold."""
    corners = polygon.corners[:: 1 + len(polygon.corners) // _CORNERS_DRAWN]
    if not len(polygon.rays):
        return corners, corners
    reach = 1 + np.ptp(corners, axis=0).max()
    view = np.r_[corners, corners.mean(axis=0) + reach * np.r_[polygon.rays, -polygon.rays / 4]]
    edges = slice(None, None, 1 + len(polygon.normals) // _EDGES_DRAWN)
    window = view.mean(axis=0) + reach * _FAR_SQUARE
    return clipped(window, polygon.normals[edges], polygon.offsets[edges]), view


def from_points(points: Floats) -> Polygon:
    """The convex hull."""
    corners = hull(points)
    edges = np.roll(corners, -1, axis=0) - corners
    normals = np.concatenate([_unit(-_left(edges[edges.any(axis=1)])), _AXES])
    return Polygon(corners, _NO_RAYS, normals, _greatest(normals, corners, 0))


def zonotope(origin: Floats, generators: Floats, least: Floats, most: Floats) -> Polygon:
    """origin + Σ tᵢ·generatorᵢ for tᵢ from `least` ≤ 0 to `most` ≥ 0, either possibly infinite."""
    generators, least, most = _in_turn(generators, least, most)
    rays = [
        sign * generators[np.flatnonzero(np.isinf(ends))[[0, -1]]]
        for sign, ends in ((-1, least), (1, most))
        if np.isinf(ends).any()
    ]
    least, most = (np.where(np.isinf(ends), 0, ends) for ends in (least, most))
    # There may be millions of corners, so each half of these is filled in place.
    corners, normals = np.empty((2, len(least), 2)), np.empty((2, len(least), 2))
    corners[0, :1] = 0
    np.cumsum(((most - least)[:, None] * generators)[:-1], axis=0, out=corners[0, 1:])
    np.subtract(origin + most @ generators, corners[0], out=corners[1])
    corners[0] += origin + least @ generators
    normals[1] = _left(generators)
    np.negative(normals[1], out=normals[0])
    all_corners, all_normals = corners.reshape(-1, 2), normals.reshape(-1, 2)
    offsets = np.einsum("ij,ij->i", all_normals, all_corners)
    unit_rays = _unit(np.concatenate([_NO_RAYS, *rays]))
    limiting = (all_normals @ unit_rays.T).max(axis=1) <= _ROUNDING if rays else slice(None)
    polygon = Polygon(all_corners[:1], unit_rays, all_normals[limiting], offsets[limiting])
    if not (real := most > least).any():
        return polygon
    kept = slice(None) if real.all() else real
    turns = _angle(generators[kept]) + np.array([[-np.pi / 2], [np.pi / 2]])
    return polygon._replace(corners=corners[:, kept].reshape(-1, 2), turns=turns.ravel())


def _in_turn(generators: Floats, least: Floats, most: Floats) -> tuple[Floats, Floats, Floats]:
    """The same sum, of unit generators that point to the right and turn counter-clockwise."""
    across, up = generators.T
    scales = np.hypot(across, up)
    scales[(across < 0) | ((across == 0) & (up < 0))] *= -1
    with np.errstate(invalid="ignore"):
        angles = np.arctan2(up / scales, across / scales)
    order = angles.argsort()[: np.count_nonzero(scales)]  # a zero has NaN, which goes last
    starts = np.flatnonzero(np.diff(angles[order], prepend=-4) > _ROUNDING)
    scales = scales[order]
    least, most = least[order] * scales, most[order] * scales
    least, most = (np.add.reduceat(f(least, most), starts) for f in (np.minimum, np.maximum))
    return generators[order[starts]] / scales[starts, None], least, most


def hull(points: Floats) -> Floats:
    """The corners of the convex hull, counter-clockwise, less those that only rounding made."""
    ordered = np.unique(points, axis=0).tolist()
    corners: list[list[float]] = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[list[float]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (x0, y0), (x1, y1) = chain[-2:]
                if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                    break
                chain.pop()
            chain.append([x, y])
        corners += chain[:-1]
    found = np.array(corners or ordered)
    apart = np.abs(found - np.roll(found, 1, axis=0)).max(axis=1) > _ROUNDING * np.abs(found).max()
    return found[apart] if apart.any() else found[:1]


def _left(vectors: Floats) -> Floats:
    """Each vector after a quarter turn counter-clockwise."""
    return vectors[..., ::-1] * [-1, 1]


def _angle(vectors: Floats) -> Floats:
    return np.arctan2(vectors[:, 1], vectors[:, 0])


def _unit(vectors: Floats) -> Floats:
    return vectors / np.hypot(*vectors.T)[:, None]
