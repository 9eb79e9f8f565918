"""What every part of the API stands on: a lake, and its newest release."""

import os
from collections.abc import Iterable

from fonds.lake.release import current_release, stamp
from fonds.lake.storage import Storage
from fonds.search.view import View
from fonds.settings import Settings

Path = str | os.PathLike[str]


def listed(paths: Path | Iterable[Path]) -> Iterable[Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


class Opened:
    def __init__(self, settings: Settings, *, staff: bool = False) -> None:
        self.settings, self._storage = settings, Storage(settings.lake)
        self._view = View(self._storage, current_release(self._storage), settings, staff=staff)
        self._stamp: object = None

    def __repr__(self) -> str:
        return f"<fonds archive at {self.url}, release {self.release}>"

    def _newest(self) -> View:
        if (now := stamp(self._storage, self._view.release)) != self._stamp:
            if (release := current_release(self._storage)) != self._view.release:
                self._view = View(self._storage, release, self.settings, staff=self._view.staff)
            self._stamp = now
        return self._view.lent()

    @property
    def url(self) -> str:
        return self._storage.url

    @property
    def release(self) -> int:
        """The number of the newest release: 0 before the first ingest."""
        return self._newest().release.number
