"""Search boxes, folders and documents, and list the boxes to pull."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pyarrow as pa

from fonds.api.opened import Opened
from fonds.search.answers import Years, checked_limit


class Boxes(Opened):
    def boxes(
        self,
        query: str,
        level: Literal["box", "folder"] = "box",
        year: Years | None = None,
        limit: int = 10,
        *,
        collection: str | None = None,
    ) -> pa.Table:
        """The boxes or folders likeliest to hold what `query` describes. `year` is a hint, never a filter."""
        from fonds.search.boxes.hits import find_boxes

        return find_boxes(self._newest(), query, level, year, collection, checked_limit(limit))

    def documents(self, query: str, limit: int = 10, *, collection: str | None = None) -> pa.Table:
        """The digitized documents that match `query`, with their links. They need no trip to the archive."""
        from fonds.search.boxes.hits import find_documents

        return find_documents(self._newest(), query, collection, checked_limit(limit))

    def page(self, document_id: int, page: int = 1, size: int = 1600) -> bytes:
        """A grey JPEG of a page of a scanned document, at most `size` pixels long. Pages count from 1."""
        from fonds.search.boxes.pages import page_picture

        return page_picture(self._newest(), int(document_id), int(page), size)

    def collections(self) -> list[str]:
        """Those whose boxes can be searched."""
        from fonds.search.boxes.pulling import collections_of

        return collections_of(self._newest())

    def document(self, document_id: int | str) -> dict[str, Any]:
        """A document's title, date, place, link and count of `scanned_pages`."""
        from fonds.search.boxes.pulling import document_of

        return document_of(self._newest(), document_id)

    def pull_list(self, picks: Iterable[Mapping[str, Any]]) -> pa.Table:
        """Call slips. A pick has a `box_id`, and the `query`, `year` and `collection` that it was found by.

        `list_probability` is the chance that any of the boxes picked for a query holds what it asks for.
        """
        from fonds.search.boxes.pulling import pull_list

        return pull_list(self._newest(), picks)
