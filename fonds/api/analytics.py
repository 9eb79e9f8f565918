"""What is digitized, and what to scan next."""

from typing import Literal

import pyarrow as pa

from fonds.api.opened import Opened


class Analytics(Opened):
    def coverage(self, by: Literal["collection", "box", "reel"] = "collection") -> pa.Table:
        """What is held and what is digitized or read. Counts that nobody knows are null."""
        from fonds.search.coverage import coverage

        return coverage(self._newest(), by)
