"""The sentence encoder, as the lake keeps it: an ONNX model and its tokenizer."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from fonds.models.runtime import session_of

Embeddings = NDArray[np.floating]
Encode = Callable[[Sequence[str]], Embeddings]
MAX_TOKENS = 128
MAX_CHARACTERS = 12 * MAX_TOKENS  # more than those tokens can cover


class Encoder:
    def __init__(self, model: bytes, tokenizer: bytes) -> None:
        self._session = session_of(model, threads=1)
        self._tokenizer = Tokenizer.from_str(tokenizer.decode())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def encode(self, texts: Sequence[str]) -> Embeddings:
        """Unit vectors. Texts go one by one: 8-bit rounding would otherwise depend on what shares their batch."""
        vectors = []
        for text in texts:
            ids = np.array([self._tokenizer.encode(text[:MAX_CHARACTERS]).ids], np.int64)
            vectors.append(self._session.run(None, {"ids": ids})[0][0])
        return np.array(vectors, np.float16)
