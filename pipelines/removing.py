"""Take files, folders or reels out of the lake."""

import os
from collections.abc import Iterable
from dataclasses import replace

from fonds.errors import BadInputError
from fonds.lake.draft import writing
from fonds.lake.snapshot import among
from fonds.lake.storage import Storage
from fonds.paths import folder_of
from fonds.pipelines.cluster import Cluster, Progress
from fonds.pipelines.discovery import file_name
from fonds.pipelines.ledger import Ledger, load_ledger, save_ledger
from fonds.pipelines.reading import Harvest
from fonds.pipelines.replacing import replace_rows
from fonds.settings import Settings


def named_files(ledger: Ledger, name: str | os.PathLike[str]) -> set[str]:
    """Those at or under a path, or else the scans of the reel of that name."""
    path = file_name(name)
    found = {file for file in ledger if f"{file}/".startswith(f"{path}/")}
    found = found or {file for file, record in ledger.items() if record.format == "sheet" and folder_of(file) == name}
    if not found:
        raise BadInputError(f"No file, folder or reel in the lake is named {os.fspath(name)}. Nothing was removed.")
    return found


def remove(
    storage: Storage, names: Iterable[str | os.PathLike[str]], settings: Settings, progress: Progress
) -> list[str]:
    with writing(storage, settings.lease_wait_seconds) as draft, Cluster(settings, progress) as cluster:
        before = load_ledger(draft)
        present = {file: record for file, record in before.items() if record.status != "removed"}
        if not (removed := {file for name in names for file in named_files(present, name)}):
            return []
        # A copy under another path would keep the same pages searchable.
        contents = {before[file].content for file in removed}
        removed |= {file for file, record in present.items() if record.content in contents}
        # Their records stay, so that what was withheld is withheld again if it is ever ingested again.
        after = before | {file: replace(before[file], status="removed") for file in removed}
        replace_rows(draft, before, after, {}, Harvest()).refresh(draft, settings, cluster)
        save_ledger(draft, before, after)
        draft.delete("problems", among("file", removed))
        draft.publish()
    return sorted(removed)
