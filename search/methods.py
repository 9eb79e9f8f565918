"""Choose how cells are scored, from what was asked and the method in the settings."""

import numbers
import os
from pathlib import Path
from typing import Any

import numpy as np

from fonds.errors import BadInputError
from fonds.search.cells import Scorer, by_text, query_words
from fonds.search.view import View
from fonds.settings import Method

_WIDEST = 60  # times its height: more is not one cell


def _cell_image(like: Any) -> Any:
    from PIL import Image

    from fonds.models.handwriting.strip import to_height
    from fonds.models.images import decode, grey_of

    name = os.fspath(like) if isinstance(like, str | os.PathLike) else "The example"
    try:
        if isinstance(like, str | os.PathLike | bytes):
            pixels = decode(like if isinstance(like, bytes) else Path(like).read_bytes(), 2000).pixels
        else:
            pixels = grey_of(like if isinstance(like, Image.Image) else Image.fromarray(np.asarray(like)))
    except (OSError, TypeError, ValueError, IndexError) as error:
        raise BadInputError(
            f"{name} is not a cell_id or a readable image: {getattr(error, 'strerror', None) or error}"
        ) from error
    if not pixels.size or pixels.shape[1] > _WIDEST * pixels.shape[0]:
        raise BadInputError(
            f"{name} is {pixels.shape[1]} x {pixels.shape[0]} pixels, which is not the shape of a cell."
        )
    return to_height(pixels)


def scorer_for(view: View, method: Method, query: str | None, like: Any, limit: int) -> tuple[Scorer, str | None]:
    """The scorer, and the column that an example cell comes from."""
    if (query is None) == (like is None):
        raise BadInputError("Give either words to find or an example (like), and not both.")
    if like is None and method == "reader":
        return by_text(query), None
    from fonds.models.handwriting.profile import profile_of, profile_of_text
    from fonds.search import examples, profiles

    if like is None:
        return profiles.by_profile(view, profile_of_text(" ".join(query_words(query)))), None
    if isinstance(like, numbers.Integral) or (isinstance(like, str) and like.isascii() and like.isdigit()):
        cell = int(like)
        scorer = examples.by_cell(view, cell, limit) if method == "reader" else profiles.by_profile_of_cell(view, cell)
        return scorer, examples.locate_cell(view, cell)[0].name
    image = _cell_image(like)
    return examples.by_image(view, image, limit) if method == "reader" else profiles.by_profile(
        view, profile_of(image)
    ), None
