"""Array types used in annotations."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# A list, an array, a masked array, or a pandas or polars column.
Column: TypeAlias = Any
# A Python scalar for one sample, an array for a batch. A union would make users narrow every use.
PerSample: TypeAlias = Any
