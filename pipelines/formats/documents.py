"""Scanned documents: their pages, with the text that they already have. `pipelines/intake/ocr.py` reads the others."""

from dataclasses import dataclass

from fonds.lake.storage import Storage
from fonds.pipelines.formats.base import Format
from fonds.pipelines.formats.sheets import IMAGE_SUFFIXES
from fonds.pipelines.records import Contents, Source

VERSION = 1


@dataclass(frozen=True)
class DocumentStep:
    language: str

    @property
    def recipe(self) -> str:
        return f"document {VERSION} {self.language}"

    def read(self, data: bytes, source: Source, storage: Storage) -> Contents:
        from fonds.models.pages import text_layers

        pages = [
            {"hash": source.hash, "page": number, "text": text, "method": "text layer" if text else None}
            | {"waiting": not is_whole}
            for number, (text, is_whole) in enumerate(text_layers(data), 1)
        ]
        return Contents({"pages": pages})


DOCUMENTS = Format(
    name="document",
    doing="Reading documents",
    portable=True,
    suffixes=(".pdf", *IMAGE_SUFFIXES),
    tables=("pages",),
    max_bytes=2**30,
    batch=64,
    prepare=lambda choices, settings, draft: DocumentStep(choices.language or settings.language),
)
