"""Put files into the lake, correct them and take them out."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fonds.api.opened import Opened, Path, listed
from fonds.lake.schema import Visibility

if TYPE_CHECKING:
    from fonds.pipelines.cluster import Progress
    from fonds.pipelines.records import Report


class Intake(Opened):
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
            return ingest(self._storage, listed(paths), options, self.settings, progress or shown)

    def remove(self, paths: Path | Iterable[Path], *, progress: "Progress | None" = None) -> list[str]:
        """Take files, folders or reels out of the tables and indices, with any copies of them. Returns the files."""
        from fonds.pipelines.removing import remove
        from fonds.progress import terminal_progress

        with terminal_progress() as shown:
            return remove(self._storage, listed(paths), self.settings, progress or shown)

    def correct(self, scans: Path, **heading: str) -> int:
        """Set the state, county, township, district or sheet of a scan, a folder or a reel. Returns how many sheets."""
        from fonds.pipelines.correcting import correct

        return correct(self._storage, scans, heading, self.settings)
