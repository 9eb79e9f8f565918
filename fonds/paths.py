"""What a file's path says about it. Every layer may import this module."""

from pathlib import PurePosixPath


def folder_of(file: str) -> str:
    """The name of a file's folder: a scan's reel, and an inventory's collection unless it is given one."""
    return PurePosixPath(file).parent.name


def short_name(file: str, page: int | None = None) -> str:
    """A scan's reel and name, which say which it is on any machine."""
    return "/".join(PurePosixPath(file).parts[-2:]) + (f", page {page}" if page else "")
