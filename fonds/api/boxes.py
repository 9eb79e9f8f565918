"""Search boxes, folders and documents."""

from typing import Literal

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
        from fonds.search.boxes import find_boxes

        return find_boxes(self._newest(), query, level, year, collection, checked_limit(limit))

    def documents(self, query: str, limit: int = 10, *, collection: str | None = None) -> pa.Table:
        """The digitized documents that match `query`, with their links. They need no trip to the archive."""
        from fonds.search.boxes import find_documents

        return find_documents(self._newest(), query, collection, checked_limit(limit))

    def page(self, document_id: int, page: int = 1, size: int = 1600) -> bytes:
        """A grey JPEG of a page of a scanned document, at most `size` pixels long. Pages count from 1."""
        from fonds.search.pages import page_picture

        return page_picture(self._newest(), int(document_id), int(page), size)
