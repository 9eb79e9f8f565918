"""What is digitized, and what to scan next."""

from typing import TYPE_CHECKING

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
