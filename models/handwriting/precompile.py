"""Have Numba compile and cache its kernels at installation, so that the first ingest and search need not wait."""

import numpy as np

from fonds.models.handwriting.alphabet import CLASSES
from fonds.models.handwriting.frames import Packed, Pattern, pack
from fonds.models.handwriting.lexicon import chance_of
from fonds.models.handwriting.vectors import vector_of

if __name__ == "__main__":
    frames = np.full((4, CLASSES), 1 / CLASSES, np.float32)
    chance_of(frames, "a")
    vector_of(packed := pack(frames, np.zeros(len(frames))))
    Packed(packed, np.array([0, len(packed)])).score(Pattern(("a",)), np.arange(1))
