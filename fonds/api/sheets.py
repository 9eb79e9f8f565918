"""Search handwritten sheets."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from fonds.api.opened import Opened, Path
from fonds.search.answers import checked_limit
from fonds.search.feedback.heard import listening


class Sheets(Opened):
    def cells(
        self, query: str | None = None, column: str | None = None, limit: int = 10, *, like: Any = None, **scope: Any
    ) -> pa.Table:
        """The cells that hold the words of `query`, or that say the same as `like`.

        `like` is a cell_id, or an image of one cell: a path, bytes, an array or a Pillow image. `scope` narrows
        the search by year, reel, state, county, township, district or sheet.
        """
        from fonds.search.cells.hits import find_cells
        from fonds.search.cells.methods import scorer_for
        from fonds.search.sheets.scope import Scope

        view = listening(self._newest())
        limit = checked_limit(limit)
        scorer, its_column = scorer_for(view, query, like, limit)
        return find_cells(view, scorer, column or its_column, Scope.of(scope), limit, like if its_column else query)

    def rows(
        self, query: Mapping[str, Any] | Iterable[Mapping[str, Any]] | Path, limit: int = 10, **scope: Any
    ) -> pa.Table:
        """The people who fit `query`: a value for any columns, or for surname, given_name, birth_year or living_with.

        A text is the name, as on the command line. Given several queries, or the path of a CSV file of them, it answers
        each with `limit` rows and adds the columns `query` and `note`. `scope` is as for `cells`, and its fields may
        stand in a query too.
        """
        from fonds.search.people.hits import find_rows

        view = listening(self._newest())
        limit = checked_limit(limit)
        if isinstance(query, str) and not (query.lower().endswith((".csv", ".tsv", ".txt")) or os.path.exists(query)):
            query = {"name": query}
        if isinstance(query, Mapping):
            return find_rows(view, query, scope, limit)
        from fonds.batch import find_each

        return find_each(view, query, scope, limit)

    def image(self, identifier: int, *, columns: Sequence[str] | None = None, marked: Sequence[str] = ()) -> bytes:
        """A PNG of a cell_id's handwriting, or of `columns` of a person_id's row, with `marked` highlighted."""
        from fonds.search.sheets.grids import checked_id
        from fonds.search.sheets.images import picture

        return picture(self._newest(), checked_id(identifier), columns, marked)

    def images(self, identifiers: Iterable[int | str], *, columns: Sequence[str] | None = None) -> pa.Table:
        """JPEGs of many cells, or of `columns` of many people's rows: `of` whom, `cell_id`, `column` and `image`."""
        from fonds.search.sheets.grids import checked_id
        from fonds.search.sheets.images import pictures

        return pictures(self._newest(), [*map(checked_id, identifiers)], columns)

    def sheet_image(self, identifier: int | str, size: int = 2800) -> bytes:
        """A JPEG of a whole sheet, at most `size` pixels long. Given a person_id or a cell_id, it marks the row."""
        from fonds.search.sheets.grids import checked_id
        from fonds.search.sheets.images import sheet_picture

        return sheet_picture(self._newest(), checked_id(identifier), size)

    def sheet(self, identifier: int | str) -> dict[str, Any]:
        """The sheet of a sheet_id, person_id or cell_id: its heading, its `people`, the sheet_ids `before` and `after`
        it on its reel, and the `cells` of the row."""
        from fonds.search.sheets.browsing import sheet_of
        from fonds.search.sheets.grids import checked_id

        return sheet_of(listening(self._newest()), checked_id(identifier))

    def reels(self) -> pa.Table:
        """Each reel, with its count of `sheets` and their `years` and `states`."""
        from fonds.search.sheets.browsing import reels_of

        return reels_of(self._newest())

    def sheets(self, reel: str) -> pa.Table:
        """A reel's sheets in the order of their files, with their headings."""
        from fonds.search.sheets.browsing import sheets_in

        return sheets_in(self._newest(), reel)

    def forms(self) -> list[str]:
        """The names of the forms that fonds ships."""
        from fonds.models.forms.template import shipped_templates

        return list(shipped_templates())

    def columns(self) -> list[str]:
        """The columns of the sheets that can be searched, in the order of their forms."""
        from fonds.search.sheets.layout import layout_of

        return layout_of(self._newest()).columns
