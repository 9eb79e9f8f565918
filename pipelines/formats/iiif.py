"""IIIF manifests, of versions 2 and 3: each is one digitized document."""

import posixpath
from typing import Any

from fonds.lake.snapshot import Row
from fonds.pipelines.formats.components import Component, entries_of
from fonds.pipelines.formats.shelfmarks import marks_in
from fonds.pipelines.records import Source


def is_manifest(value: Any) -> bool:
    return isinstance(value, dict) and (value.get("type") or value.get("@type")) in ("Manifest", "sc:Manifest")


def _text(value: Any) -> str:
    """In the first language that it is given in."""
    if isinstance(value, dict):
        return _text(value.get("@value") or next(iter(value.values()), ""))
    return "; ".join(map(_text, value)) if isinstance(value, list) else str(value or "")


def manifest_entries(manifest: dict[str, Any], source: Source) -> list[Row]:
    facts = {_text(each.get("label")).lower(): _text(each.get("value")) for each in manifest.get("metadata", [])}
    canvases = manifest.get("items") or (manifest.get("sequences") or [{}])[0].get("canvases", [])
    part = Component(
        1, facts.get("title") or _text(manifest.get("label")), facts.get("date") or manifest.get("navDate", "")[:10]
    )
    part.marks = marks_in(
        " ".join(
            f"{label} {value}" for label, value in facts.items() if label in ("box", "folder", "container", "location")
        )
    )
    part.notes = [*filter(None, [_text(manifest.get("summary") or manifest.get("description"))])]
    part.urls = [manifest.get("id") or manifest["@id"]]
    part.scanned = {"pages": len(canvases)}
    names = (_text(canvas.get("label")) for canvas in canvases)
    part.files = [source.beside(name) for name in names if posixpath.splitext(name)[1][1:].isalnum()]
    providers = (_text(provider.get("label")) for provider in manifest.get("provider", []))
    return entries_of(
        Component(1, children=[part]), {"collection": source.collection, "repository": next(providers, None)}
    )
