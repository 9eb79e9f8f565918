"""Search what archives have not transcribed or even scanned.

archive = fonds.open("fonds-lake")
archive.ingest(["scans"], form="us-1940")
archive.rows({"name": "Estella Taylor", "age": "about 30"})
"""

import os
from typing import TYPE_CHECKING, Any

from fonds.errors import BadInputError, FondsError, LakeError

if TYPE_CHECKING:
    import pyarrow as pa

    from fonds.archive import Archive

__version__ = "0.1.0"
__all__ = ["BadInputError", "FondsError", "LakeError", "note", "open"]


def open(lake: str | os.PathLike[str] | None = None, *, staff: bool = False, **settings: Any) -> "Archive":
    """Open a lake: a folder or an `s3://` URL. The first ingest creates it.

    Searches show the public view unless `staff` is set. `settings` override those of `fonds.toml`.
    """
    from fonds.archive import Archive
    from fonds.settings import load_settings

    return Archive(load_settings(lake=None if lake is None else os.fspath(lake), **settings), staff=staff)


def note(answer: "pa.Table") -> str | None:
    """What should be said beside an answer, such as "Not found in 6 sheets"."""
    from fonds.search.answers import note_of

    return note_of(answer)
