from types import SimpleNamespace

import numpy as np
import pytest

import slopewise as sw


def random_boxes(rng, n):
    """Narrow, wide, ragged, bracketed or rounded boxes about lines of either sign and near zero."""
    shapes = rng.normal(size=n), rng.exponential(size=n), rng.uniform(-2, 2, n)
    x = shapes[rng.integers(3)] + rng.choice([0, 0, 3, 50])
    slope = rng.choice([-2, -0.5, -0.02, 0, 0.02, 0.5, 2])
    y = slope * x + rng.choice([0.1, 1]) * rng.normal(size=n)
    style = rng.integers(4)

    def coarsened(values, size):
        if style == 2 and size:
            return sw.Interval(np.floor(values / size) * size, (np.floor(values / size) + 1) * size)
        values = np.round(values) if style == 3 else values
        below, above = size * 2 * rng.random((2, n)) if style == 1 else (size, size)
        return sw.Interval(values - below, values + above)

    x_size, y_size = rng.choice([0.01, 0.1, 0.5, 1]), rng.choice([0, 0.01, 0.3, 1.5])
    return coarsened(x, x_size), coarsened(y, y_size)


def separated_boxes(rng, n):
    """The same, drawn again until the x intervals share no point."""
    while True:
        x, y = random_boxes(rng, n)
        if x.lower.max() > x.upper.min():
            return x, y


def inside(rng, interval, count):
    """Rows of values in the intervals, two in three at an end. Open ends reach up to 10⁶ out."""
    lower, upper = (np.asarray(end, float) for end in interval)
    far = 10 ** rng.uniform(-1, 6, (count, len(lower)))
    start = np.where(np.isinf(lower), np.where(np.isinf(upper), 0, upper) - far, lower)
    stop = np.where(np.isinf(upper), np.where(np.isinf(lower), 0, lower) + far, upper)
    share = np.clip(rng.uniform(-1, 2, far.shape), 0, 1)
    return np.clip((1 - share) * start + share * stop, lower, upper)


def assert_within(bounds, fit, slack=1e-11):
    for name in ("slope", "intercept"):
        values, (lower, upper) = getattr(fit, name), getattr(bounds, name)
        values = values[np.isfinite(values)]
        allowed = slack * (1 + np.abs(values))
        assert (lower - allowed <= values).all(), name
        assert (values <= upper + allowed).all(), name


def assert_witnesses_are_inside(bounds, x, y):
    for witness in bounds.witnesses.values():
        assert np.isfinite([witness.x, witness.y]).all()
        assert x.contains(witness.x).all()
        assert y.contains(witness.y).all()


def bound_named(bounds, name):
    coefficient, side = name.split("_")
    return getattr(getattr(bounds, coefficient), side)


@pytest.fixture(scope="session")
def kit():
    """The helpers above, which test modules cannot import."""
    helpers = random_boxes, separated_boxes, inside, assert_within, assert_witnesses_are_inside
    return SimpleNamespace(**{each.__name__: each for each in (*helpers, bound_named)})
