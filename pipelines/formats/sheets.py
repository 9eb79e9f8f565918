"""Scans of handwritten forms."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePosixPath

from fonds.errors import BadInputError
from fonds.lake.draft import Draft
from fonds.lake.storage import Storage, digest
from fonds.models.forms.template import Template, find_templates
from fonds.pipelines.formats.base import Choices, Format
from fonds.pipelines.records import Contents, Source
from fonds.settings import Method, Settings

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".ptif", ".jp2", ".jpf", ".jpx")
VERSION = 2  # raise it when the same scan, template and reader would give other rows


@dataclass(frozen=True)
class SheetStep:
    templates: list[Template]
    reader: str  # its path in the lake
    method: Method
    dry: bool = False  # only tell whether it is the form

    @property
    def recipe(self) -> str:
        forms = digest(" ".join(template.fingerprint for template in self.templates).encode())[:12]
        return f"sheet {VERSION} forms {forms} {self.method} {PurePosixPath(self.reader).stem}"

    def read(self, data: bytes, source: Source, storage: Storage) -> Contents:
        from fonds.pipelines.formats.sheet_rows import read_scan  # only workers need the models

        return read_scan(data, source, storage, self)


def _prepare(choices: Choices, settings: Settings, draft: Draft) -> SheetStep:
    templates = find_templates(choices.form or "auto")
    try:
        model = (settings.reader or files("fonds.models.handwriting") / "reader.onnx").read_bytes()
    except OSError as error:
        raise BadInputError(f"The reader {settings.reader} cannot be read: {error.strerror}") from error
    draft.release.models["reader"] = draft.storage.keep("models", model, ".onnx")
    return SheetStep(templates, draft.release.models["reader"], settings.method)


SHEETS = Format(
    name="sheet",
    doing="Reading sheets",
    portable=True,
    suffixes=IMAGE_SUFFIXES,
    tables=("scans", "sheets", "headings", "cells"),
    max_bytes=2**30,
    batch=48,
    prepare=_prepare,
    gpu=True,
)
