"""Put files into the lake, correct them and take them out."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from fonds.api.opened import Opened, Path, listed
from fonds.lake.schema import Visibility
from fonds.progress import Progress, shown

if TYPE_CHECKING:
    from fonds.pipelines.records import Report


class Intake(Opened):
    def ingest(
        self,
        paths: Path | Iterable[Path],
        *,
        form: Path | None = None,
        collection: str | None = None,
        visibility: Visibility | None = None,
        map: Mapping[str, str | None] | None = None,
        language: str | None = None,
        in_place: bool | None = None,
        restore: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> "Report":
        """Read files and folders, and publish them. Files that fail are in the report, not raised.

        `form` is a shipped template's name, a template file, or `auto`. `collection` names the collection of whatever
        has no such column. `map` gives the column, or "ignore", for a table's headings. `language` is Tesseract's.
        `in_place` leaves scans where they are, and `restore` takes back what was removed. `dry_run` reports what would
        be read and writes nothing. `progress(doing, done, total)` is called as work goes on.
        """
        from fonds.pipelines.ingest import ingest, rehearse
        from fonds.pipelines.intake.options import Options

        options = Options.checked(form, collection, visibility, map, language, in_place=in_place, restore=restore)
        with shown(progress) as progress:
            return (rehearse if dry_run else ingest)(self._storage, listed(paths), options, self.settings, progress)

    def retry(self, *, progress: Progress | None = None) -> "Report":
        """Read again just the files that failed or had something rejected, and the pages that wait for OCR."""
        from fonds.pipelines.ingest import retry

        with shown(progress) as progress:
            return retry(self._storage, self.settings, progress)

    def inventory_columns(self) -> list[str]:
        """What `ingest` can map a heading to, besides "ignore"."""
        from fonds.pipelines.formats.tables.box_lists import COLUMNS

        return list(COLUMNS)

    def remove(
        self, paths: Path | Iterable[Path], *, purge: bool = False, progress: Progress | None = None
    ) -> list[str]:
        """Withdraw files, folders, reels or collections, with any copies of them, for good. Returns the files.

        `purge` erases the lake's copies of them too, and with those every older release.
        """
        from fonds.pipelines.care.removing import remove

        with shown(progress) as progress:
            return remove(self._storage, listed(paths), self.settings, progress, erase=purge)

    def set_access(
        self,
        collection: str,
        access: Visibility | None,
        *,
        series: str | None = None,
        box: str | None = None,
        folder: str | None = None,
        note: str | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Overrule the description, or with `None` go by it again. Returns how many boxes and folders that covers."""
        from fonds.pipelines.care.withholding import set_access

        scope = {"collection": collection, "series": series, "box": box, "folder": folder}
        with shown(progress) as progress:
            return set_access(self._storage, scope, access, note, self.settings, progress)

    def correct(self, scans: Path, pages: int | str | None = None, **heading: str) -> int:
        """Set the state, county, township, district or sheet of a scan, a folder or a reel. Returns how many sheets.

        `pages`, such as `"3-40"`, chooses among those of one file.
        """
        from fonds.pipelines.sheets.correcting import correct

        return correct(self._storage, scans, pages, heading, self.settings)
