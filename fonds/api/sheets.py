"""Search handwritten sheets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from fonds.api.opened import Opened, Path
from fonds.search.answers import checked_limit


class Sheets(Opened):
    def cells(
        self, query: str | None = None, column: str | None = None, limit: int = 10, *, like: Any = None, **scope: Any
    ) -> pa.Table:
        """The cells that hold the words of `query`, or that say the same as `like`.

        `like` is a cell_id, or an image of one cell: a path, bytes, an array or a Pillow image. `scope` narrows
        the search by year, reel, state, county, township, district or sheet.
        """
        from fonds.search.cells import find_cells
        from fonds.search.methods import scorer_for
        from fonds.search.scope import Scope

        view, limit = self._newest(), checked_limit(limit)
        scorer, its_column = scorer_for(view, query, like, limit)
        return find_cells(view, scorer, column or its_column, Scope.of(scope), limit)

    def rows(
        self, query: Mapping[str, Any] | Iterable[Mapping[str, Any]] | Path, limit: int = 10, **scope: Any
    ) -> pa.Table:
        """The people who fit `query`: a value for any columns, or for surname, given_name, birth_year or living_with.

        Given several queries, or the path of a CSV file of them, it answers each with `limit` rows and adds the
        columns `query` and `note`. `scope` is as for `cells`, and its fields may stand in a query too.
        """
        from fonds.batch import find_each
        from fonds.search.rows import find_rows

        view, limit = self._newest(), checked_limit(limit)
        return (
            find_rows(view, query, scope, limit) if isinstance(query, Mapping) else find_each(view, query, scope, limit)
        )

    def image(self, identifier: int, *, columns: Sequence[str] | None = None, marked: Sequence[str] = ()) -> bytes:
        """A PNG of a cell_id's handwriting, or of `columns` of a person_id's row, with `marked` highlighted."""
        from fonds.search.images import picture

        return picture(self._newest(), int(identifier), columns, marked)

    def columns(self) -> list[str]:
        """The columns of the sheets that can be searched, in the order of their forms."""
        from fonds.search.layout import layout_of

        return layout_of(self._newest()).columns
