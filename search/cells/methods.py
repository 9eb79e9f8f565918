"""Choose how cells are scored, from what was asked and the method in the settings."""

import numbers
import os
from pathlib import Path
from typing import Any

import numpy as np

from fonds.errors import BadInputError
from fonds.search.cells import examples
from fonds.search.cells.hits import Scorer, by_text, query_words
from fonds.search.cells.profiles import by_profile
from fonds.search.view import View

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


def scorer_for(view: View, query: str | None, like: Any, limit: int) -> tuple[Scorer, str | None]:
    """The scorer, and the column that an example cell comes from."""
    if (query is None) == (like is None):
        raise BadInputError("Give either words to find or an example (like), and not both.")
    by_reader = view.settings.method == "reader"
    if isinstance(like, numbers.Integral) or (isinstance(like, str) and like.isascii() and like.isdigit()):
        column, place = examples.locate_cell(view, int(like))
        if by_reader:
            return examples.by_cell(column, place, limit), column.name
        return by_profile(column.vector("profile", place), limit, int(like)), column.name
    if by_reader:
        return by_text(query, limit) if like is None else examples.by_image(view, _cell_image(like), limit), None
    from fonds.models.handwriting.profile import profile_of, profile_of_text

    profile = profile_of_text(" ".join(query_words(query))) if like is None else profile_of(_cell_image(like))
    return by_profile(profile, limit), None
