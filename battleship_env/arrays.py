"""Names for the array types that signatures use, and for the two values that mean "none"."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.int8]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Records = NDArray[Any]

NOBODY = -1
"""No index: of a ship, a player or a cell."""
WATER = 0
"""In a map of a fleet, where ship `i` is `i + 1`, a cell with no ship."""

ONLY = np.zeros(1, np.int64)
"""The indices of a batch of one game."""
