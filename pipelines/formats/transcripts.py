"""The text of pages in ALTO, hOCR and PAGE files."""

from collections.abc import Iterable, Iterator
from typing import Any

Element = Any


def _lines(lines: Iterable[Iterable[str]]) -> str:
    return "\n".join(filter(None, (" ".join(" ".join(words).split()) for words in lines)))


def _alto_word(word: Element) -> str:
    """A word that is broken at the end of a line stands whole at its first part."""
    if whole := word.get("SUBS_CONTENT"):
        return "" if word.get("SUBS_TYPE") == "HypPart2" else str(whole)
    return str(word.get("CONTENT", ""))


def alto_pages(root: Element) -> Iterator[str]:
    for page in root.iter("Page"):
        yield _lines(map(_alto_word, line.iter("String")) for line in page.iter("TextLine"))


def _of_class(root: Element, *names: str) -> list[Element]:
    return [element for element in root.iterfind(".//*[@class]") if set(names) & set(element.get("class").split())]


def hocr_pages(root: Element) -> Iterator[str]:
    for page in _of_class(root, "ocr_page"):
        lines = _of_class(page, "ocr_line", "ocrx_line", "ocr_header", "ocr_caption", "ocr_textfloat") or [page]
        yield _lines(("".join(word.itertext()) for word in _of_class(line, "ocrx_word") or [line]) for line in lines)


def _page_text(element: Element) -> str:
    """From the coarsest level that has any: a region's own lines, a line, or its words."""
    parts = [_page_text(part) for part in element.iterchildren("TextLine", "Word")]
    own = element.findtext("TextEquiv/Unicode") or ""
    return "\n".join(parts) if element.tag == "TextRegion" and any(parts) else own or " ".join(parts)


def page_pages(root: Element) -> Iterator[str]:
    for page in root.iter("Page"):
        ordered = sorted(page.iter("RegionRefIndexed"), key=lambda reference: int(reference.get("index", 0)))
        order = {reference.get("regionRef"): place for place, reference in enumerate(ordered)}
        regions = sorted(page.iter("TextRegion"), key=lambda region: order.get(region.get("id"), len(order)))
        yield _lines([line] for region in regions for line in _page_text(region).splitlines())
