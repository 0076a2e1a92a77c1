import numpy as np


def wald(x, y):
    """The slope between the means of the points on either side of x = 5."""
    right = x > 5
    if min(right.sum(), (~right).sum()) < 3:
        raise ValueError("a group has fewer than 3 points")
    return (np.mean(y[right]) - np.mean(y[~right])) / (np.mean(x[right]) - np.mean(x[~right]))
