"""The Python API. Each call imports only what it uses, so a search never starts Dask or loads torch."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from fonds.lake.release import current_release, stamp
from fonds.lake.schema import Visibility
from fonds.lake.storage import Storage
from fonds.search.answers import Years, checked_limit
from fonds.search.view import View
from fonds.settings import Settings

if TYPE_CHECKING:
    from fonds.pipelines.cluster import Progress
    from fonds.pipelines.records import Report

Path = str | os.PathLike[str]


def _listed(paths: Path | Iterable[Path]) -> Iterable[Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


class Archive:
    """A lake. Every call answers from its newest release."""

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
        return self._view

    @property
    def url(self) -> str:
        return self._storage.url

    @property
    def release(self) -> int:
        """The number of the newest release: 0 before the first ingest."""
        return self._newest().release.number

    def ingest(
        self,
        paths: Path | Iterable[Path],
        *,
        form: Path | None = None,
        collection: str | None = None,
        visibility: Visibility | None = None,
        progress: "Progress | None" = None,
    ) -> "Report":
        """Read files and folders, and publish them. Files that fail are in the report, not raised.

        `form` is a shipped template's name, a template file, or `auto`. `collection` names the collection of
        inventories that have no such column. `progress(doing, done, total)` is called as work goes on.
        """
        from fonds.pipelines.ingest import ingest
        from fonds.pipelines.staging import Options
        from fonds.progress import terminal_progress

        options = Options.checked(form, collection, visibility)
        with terminal_progress() as shown:
            return ingest(self._storage, _listed(paths), options, self.settings, progress or shown)

    def remove(self, paths: Path | Iterable[Path], *, progress: "Progress | None" = None) -> list[str]:
        """Take files, folders or reels out of the tables and indices, with any copies of them. Returns the files."""
        from fonds.pipelines.removing import remove
        from fonds.progress import terminal_progress

        with terminal_progress() as shown:
            return remove(self._storage, _listed(paths), self.settings, progress or shown)

    def correct(self, scans: Path, **heading: str) -> int:
        """Set the state, county, township, district or sheet of a scan, a folder or a reel. Returns how many sheets."""
        from fonds.pipelines.correcting import correct

        return correct(self._storage, scans, heading, self.settings)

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

    def coverage(self, by: Literal["collection", "box", "reel"] = "collection") -> pa.Table:
        """What is held and what is digitized or read. Counts that nobody knows are null."""
        from fonds.search.coverage import coverage

        return coverage(self._newest(), by)

    def sql(self, query: str, parameters: Sequence[Any] = ()) -> pa.Table:
        """Run DuckDB SQL, with `parameters` for its question marks. SQL is for staff: it sees every row."""
        from fonds.lake.sql import run_sql

        return run_sql(self._newest(), query, parameters)
