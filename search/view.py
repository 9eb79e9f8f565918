"""One release as the public or the staff see it, with whatever searches have loaded from it."""

import json
import threading
from collections.abc import Callable, Hashable
from copy import copy as shallow
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import pyarrow.compute as pc

from fonds.lake.readers import pin
from fonds.lake.release import Release
from fonds.lake.snapshot import PUBLIC, Snapshot
from fonds.lake.storage import Storage
from fonds.settings import Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class View(Snapshot):
    def __init__(self, storage: Storage, release: Release, settings: Settings, *, staff: bool) -> None:
        super().__init__(storage, release)
        self.settings, self.staff = settings, staff
        self.loaded = dict[Hashable, Any]()
        self.lock = threading.RLock()
        self.lender: View | None = None

    def lent(self) -> "View":
        """The same view for one call. Clean-up spares its release until the call lets go of it."""
        loan = shallow(self)
        loan.lender = self
        pin(loan)
        return loan

    @cached_property
    def _copies(self) -> Path:
        """Where a lake that is not on this machine has its indices mapped from. Those of other releases are deleted."""
        folder = self.storage.copies
        if not self.storage.is_local:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            pinned = json.dumps(self.release.indices)
            for copy in folder.glob("[!.]*"):
                if copy.name not in pinned:
                    copy.unlink(missing_ok=True)
        return folder

    def on_disk(self, path: str) -> str:
        return self.storage.on_disk(path, (self.lender or self)._copies)

    @property
    def readable(self) -> pc.Expression:
        """The rows whose text and images may be shown."""
        return pc.scalar(True) if self.staff else PUBLIC


def per_release(load: Callable[Concatenate[View, Arguments], Result]) -> Callable[Concatenate[View, Arguments], Result]:
    """Load once for each view and arguments. A new release is a new view, so nothing goes stale."""

    @wraps(load)
    def remembered(view: View, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        key = load, arguments, tuple(options.items())
        if key not in view.loaded:
            with view.lock:
                if key not in view.loaded:
                    view.loaded[key] = load(view.lender or view, *arguments, **options)
        return view.loaded[key]

    return remembered
