"""Count what is searched for, so that staff can see what people fail to find."""

import atexit
import logging
import threading

import pyarrow as pa

from fonds.errors import LakeError
from fonds.lake.snapshot import Row
from fonds.search.answers import note_of
from fonds.search.view import View

_WAIT = 10  # seconds for which searches gather: one commit each would cost more than the search
_FAIR = 0.1  # the least probability of a good hit
_MOST_WAITING, _LONGEST = 10_000, 200


class SearchLog:
    def __init__(self) -> None:
        self._waiting = list[Row]()
        self._lock = threading.Lock()
        self._view: View | None = None
        atexit.register(self.flush)

    def add(self, view: View, kind: str, query: str, answer: pa.Table) -> None:
        """An answer has a note when it found nothing good: no likely hit, or no label with any of the words."""
        best = answer["probability"][0].as_py() if len(answer) else 0
        good = best >= _FAIR and not note_of(answer)
        with self._lock:
            if not self._waiting:
                timer = threading.Timer(_WAIT, self.flush)
                timer.daemon, self._view = True, view
                timer.start()
            if len(self._waiting) < _MOST_WAITING:
                typed = " ".join(query.casefold().encode(errors="replace").decode().split())[:_LONGEST]
                self._waiting.append({"kind": kind, "query": typed, "best": best, "good": good})

    def flush(self) -> None:
        with self._lock:
            rows, view, self._waiting, self._view = self._waiting, self._view, [], None
        if view:
            from fonds.search.feedback.giving import append

            try:  # sorted, so that their order does not tie one visitor's searches together
                append(view, "searches", sorted(rows, key=lambda row: row["query"]))
            except LakeError as error:
                logging.getLogger(__name__).warning("%d searches were not counted. %s", len(rows), error)
