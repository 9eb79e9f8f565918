"""Names for the kinds of array that models and searches pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Numbers = NDArray[np.int32]
Ids = NDArray[np.int64]  # of cells, people or sheets
Places = NDArray[np.intp]  # in another array
Mask = NDArray[np.bool_]
Grey = NDArray[np.uint8]  # an image
