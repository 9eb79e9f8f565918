"""What is digitized, what to scan next, and what the reading room and its staff need."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fonds.api.opened import Opened

if TYPE_CHECKING:
    from fonds.search.coverage import By


class Analytics(Opened):
    def coverage(self, by: "By" = "collection", *, collection: str | None = None) -> pa.Table:
        """What is held and what is digitized or read. Counts that nobody knows are null.

        `by` is total, collection, series, box, year, curve, unscanned, pace, forecast, reel, column or missed.
        """
        from fonds.search.coverage import coverage

        return coverage(self._newest(), by, collection)

    def plan(self, pages: int, *, collection: str | None = None) -> pa.Table:
        """A work order: the folders to sample so that the most becomes findable for that many pages."""
        from fonds.search.planning import plan

        return plan(self._newest(), pages, collection)

    def collections(self) -> list[str]:
        """Those whose boxes can be searched."""
        from fonds.search.pulling import collections_of

        return collections_of(self._newest())

    def document(self, document_id: int | str) -> dict[str, Any]:
        """A document's title, date, place, link and count of `scanned_pages`."""
        from fonds.search.pulling import document_of

        return document_of(self._newest(), document_id)

    def pull_list(self, picks: Iterable[Mapping[str, Any]]) -> pa.Table:
        """Call slips. A pick has a `box_id`, and the `query`, `year` and `collection` that it was found by.

        `list_probability` is the chance that any of the boxes picked for a query holds what it asks for.
        """
        from fonds.search.pulling import pull_list

        return pull_list(self._newest(), picks)

    def select(self, query: str) -> pa.Table:
        """Like `sql`, for a query from a web page: it cannot write, read files or take much time or memory."""
        from fonds.lake.guarded import run_guarded

        return run_guarded(self._newest(), query)
