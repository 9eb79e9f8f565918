"""What an ingest is asked, and the record that a file gets from that and from what the lake remembers of it."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fonds.errors import BadInputError
from fonds.lake.schema import VISIBILITIES, Visibility
from fonds.models.forms.template import find_templates
from fonds.pipelines.catalogue.filings import collection_folder, is_boxed
from fonds.pipelines.formats.inventory import checked_map
from fonds.pipelines.formats.registry import format_of
from fonds.pipelines.intake.discovery import Found
from fonds.pipelines.intake.ledger import UNREAD, Record


@dataclass(frozen=True)
class Options:
    """What is not given stays as it was for a known file, so a second ingest never makes anything public."""

    form: str | None = None
    collection: str | None = None
    visibility: Visibility | None = None
    map: Mapping[str, str] | None = None  # columns, by the keys of headings
    language: str | None = None
    in_place: bool | None = None
    watched: bool = False  # by a schedule: files may still be being written, and failures are not news
    restore: bool = False  # what was removed
    afresh: bool = False  # read even what is unchanged

    @classmethod
    def checked(
        cls,
        form: str | os.PathLike[str] | None = None,
        collection: str | None = None,
        visibility: Visibility | None = None,
        map: Mapping[str, str | None] | None = None,
        language: str | None = None,
        **flags: Any,
    ) -> "Options":
        if visibility not in (None, *VISIBILITIES):
            raise BadInputError(f"visibility must be one of {', '.join(VISIBILITIES)}, not {visibility!r}.")
        if language and not re.fullmatch(r"[\w/]+(\+[\w/]+)*", language):
            raise BadInputError(
                f"language must be Tesseract's name for one or more, such as eng+fra, not {language!r}."
            )
        if form is not None:
            find_templates(form := os.fspath(form))
            form = os.path.abspath(form) if form.lower().endswith(".toml") else form.lower()
        return cls(form, collection and collection.strip(), visibility, checked_map(map or {}), language, **flags)

    def _format(self, file: str, old: Record | None, *, transcribed: bool) -> str:
        format = format_of(file)
        assert format, "a file of no known format has been refused"
        if format.name not in ("sheet", "document"):
            return format.name
        if old and old.status not in UNREAD:
            return old.format if self.form in (None, old.form) else "sheet"
        if self.form or (old and old.form not in (None, "auto")):
            return "sheet"
        return "document" if self.collection or (old and old.named) or transcribed or is_boxed(file) else format.name

    def record(self, found: Found, old: Record | None, *, transcribed: bool = False) -> Record:
        """The one that a file will have if its bytes are as before."""
        record = old or Record(found.file, "public", "read", "", None, None, "", "", "", 0, 0)
        record = replace(record, format=self._format(found.file, old, transcribed=transcribed))
        if record.format == "sheet":
            record = replace(record, form=self.form or record.form or "auto")
        elif record.format == "inventory" and self.map:
            record = replace(record, map=json.dumps(json.loads(record.map or "{}") | dict(self.map), sort_keys=True))
        return replace(
            self.housed(record) if record.format != "sheet" else record,
            visibility=self.visibility or record.visibility,
            size=found.size,
            modified=found.modified,
        )

    def housed(self, record: Record) -> Record:
        """With the collection and language of what is not a sheet."""
        return replace(
            record,
            collection=self.collection or record.collection or collection_folder(record.file),
            named=bool(self.collection) or record.named,
            language=self.language or record.language if record.format == "document" else None,
        )

    def leaves_in_place(self, record: Record) -> bool:
        if record.format not in ("sheet", "document"):
            return False
        return record.is_in_place if self.in_place is None else self.in_place
