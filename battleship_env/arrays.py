"""Names for the array types that signatures use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.int8]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Records = NDArray[Any]
