"""The one machine instruction that kernels need and Python lacks before 3.13."""


def fused_multiply_add(a: float, b: float, c: float) -> float:
    """a·b + c with a single rounding. In compiled kernels it is one instruction."""
    try:
        (p, q), (r, s), (t, u) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
        return (p * r * u + t * q * s) / (q * s * u)
    except (OverflowError, ValueError):  # an infinity or NaN, which has no rounding
        return a * b + c
