"""Keep the files that staff upload, for an ingest to read."""

import re
from hashlib import sha256
from typing import Any

from platformdirs import user_data_path

from fonds.dashboards.session import archive
from fonds.errors import naming


def _plain(name: str) -> list[str]:
    """The parts of a path that came from a browser. None can lead out of the folder that it is put in."""
    return [part for part in re.split(r"[/\\]", name.replace("\0", "")) if part.strip(". ")]


def kept(uploads: list[Any], batch: str) -> list[str]:
    """A file's path is its identity in the lake, so a corrected file must land where the first one did."""
    lake = sha256(archive().url.encode()).hexdigest()[:12]
    folder, paths = user_data_path("fonds") / "uploads" / lake / ("-".join(_plain(batch)) or "uploaded"), []
    for upload in uploads:
        with naming(upload.name):
            path = folder.joinpath(*_plain(upload.name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(upload.getbuffer())
        paths.append(str(path))
    return paths
