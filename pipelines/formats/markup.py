"""XML and hOCR files. What they are is told by their root, and none may read another file or the network."""

import re
from dataclasses import dataclass
from typing import Any

from fonds.lake.storage import Storage
from fonds.pipelines.formats import transcripts
from fonds.pipelines.formats.access import restricts
from fonds.pipelines.formats.base import Format
from fonds.pipelines.records import Contents, ForeignError, Source, UnreadableError

VERSION = 1
_TRANSCRIPTS = {
    "alto": ("ALTO", transcripts.alto_pages),
    "html": ("hOCR", transcripts.hocr_pages),
    "PcGts": ("PAGE", transcripts.page_pages),
}


_UNFINISHED = re.compile(r"Premature end|find end of|not finished|expected")
_ACCESS_NOTE = re.compile(rb"<accessrestrict\b[^<>]*>(.{0,5000}?)(?:</accessrestrict|\Z)", re.DOTALL)


def _may_restrict(data: bytes) -> bool:
    """Of a finding aid that cannot be parsed."""
    notes = (re.sub(rb"<head\b.*?</head>|<[^<>]*>", b" ", note) for note in _ACCESS_NOTE.findall(data))
    is_internal = re.search(rb"audience\s*=\s*.internal", data)
    return bool(is_internal) or any(restricts(note.decode(errors="replace")) != "public" for note in notes)


def parsed(data: bytes, *, html: bool = False) -> Any:
    """The root, with no namespaces. libxml2 refuses entities that expand without bound, and nesting past 256."""
    from lxml import etree

    options = {"remove_comments": True, "remove_pis": True, "no_network": True}
    parser = (
        etree.HTMLParser(encoding="utf-8", **options)
        if html
        else etree.XMLParser(resolve_entities="internal", **options)
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", (see xml\w+|use XML_PARSE\w+ option|line \d+).*", "", error.msg or "", flags=re.DOTALL)
        if "not defined" in cause and "ntity" in cause:
            cause += "; entities in other files are never read, so write it out"
        elif data.lstrip()[:1] == b"<" and error.lineno > data.rstrip().count(b"\n") and _UNFINISHED.search(cause):
            cause += "; it seems to be cut short"
        failure = UnreadableError(f"it is not well-formed XML: {cause.strip()}", f"line {error.lineno}")
        raise failure.restricting() if _may_restrict(data) else failure from error
    if root is None:
        raise ForeignError("it holds no markup")
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2].rpartition(":")[2]
    return root


@dataclass(frozen=True)
class MarkupStep:
    recipe: str = f"markup {VERSION}"

    def read(self, data: bytes, source: Source, storage: Storage) -> Contents:
        from fonds.pipelines.formats.ead import read_ead

        root = parsed(data, html=not source.file.lower().endswith(".xml"))
        if (ead := next(root.iter("ead"), None)) is not None:  # a harvest wraps it
            if len(root.findall(".//ead")) > 1:
                raise UnreadableError("it holds several finding aids; save each as a file of its own")
            return read_ead(ead, source)
        name, pages_of = _TRANSCRIPTS.get(root.tag, ("", None))
        if not (pages := list(pages_of(root)) if pages_of else []):
            raise ForeignError(f"it is not EAD, ALTO, hOCR or PAGE: it has the root <{root.tag}> and no pages")
        if not any(pages):
            raise ForeignError(f"it is {name} with a layout and no text")
        return Contents(
            {
                "pages": [
                    {"hash": source.hash, "page": n, "text": text, "method": name} for n, text in enumerate(pages, 1)
                ]
            }
        )


MARKUP = Format(
    name="markup",
    doing="Reading finding aids and transcripts",
    portable=False,
    suffixes=(".xml", ".hocr", ".html", ".htm", ".xhtml"),
    tables=("entries", "pages"),
    max_bytes=2**28,
    batch=16,
    prepare=lambda record, settings, draft: MarkupStep(),
)
