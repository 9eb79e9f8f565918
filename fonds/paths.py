"""The names that files and boxes go by. Every layer may import this module."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

UNPLACED = "not given"  # the box of what the records put in none


def folder_of(file: str) -> str:
    """The name of a file's folder: a scan's reel, and an inventory's collection unless it is given one."""
    return PurePosixPath(file).parent.name


def short_name(file: str, page: int | None = None) -> str:
    """A scan's reel and name, which say which it is on any machine."""
    return "/".join(PurePosixPath(file).parts[-2:]) + (f", page {page}" if page else "")


def container_name(row: Mapping[str, Any]) -> str:
    """`Box 3`, `Offsite box 3` or `Reel 1`. A document's row has no `kind`."""
    box = str(row["box"])
    kind = row.get("kind") or ("box" if box[:1].isdigit() else "")
    return "No box given" if box == UNPLACED else box if kind in box.lower() else f"{kind.capitalize()} {box}"
