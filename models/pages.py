"""The pages of a PDF or an image file: the text that they carry, and their pixels."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fonds.errors import BadInputError
from fonds.models.images import MAX_PAGES, Decoded, checked_pages, count_pages, decode
from fonds.models.types import Grey

_STAMP = 200  # letters: so few on a scanned page are a stamp or a header, not its text
_SHEET = 4000  # pixels along the longer side of a PDF's page, whose size in inches is often made up
_PDFIUM = threading.Lock()  # which is not safe on two threads


def _is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import pypdfium2

    with _PDFIUM:
        try:
            with pypdfium2.PdfDocument(data) as document:
                if len(document) > MAX_PAGES:
                    raise BadInputError(f"it has {len(document):,} pages; the limit is {MAX_PAGES:,}")
                yield document
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower() or "security" in str(error).lower():
                raise BadInputError("it is encrypted; save a copy with no password") from error
            raise BadInputError(f"the PDF is damaged or cut short: {error}") from error


def _pictured(page: Any) -> float:
    """The share of it that images cover."""
    import pypdfium2.raw as raw

    pictures = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    width, height = page.get_size()
    return float(sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in pictures) / (width * height))


def _drawn(page: Any, scale: float) -> Grey:
    return page.render(scale, grayscale=True).to_numpy().squeeze().copy()


def _text_layer(page: Any) -> tuple[str, bool]:
    import pypdfium2.raw as raw

    lines = page.get_textpage().get_text_bounded().replace("\x02", "").replace("\0", "").splitlines()
    text = "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
    modes = (raw.FPDFTextObj_GetTextRenderMode(each) for each in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    # Text that is not drawn is someone's OCR.
    if (letters := sum(map(str.isalnum, text))) >= _STAMP or (letters and raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes):
        return text, True
    return text, _pictured(page) < 0.5 if letters else not raw.FPDFPage_CountObjects(page)


def text_layers(data: bytes) -> list[tuple[str, bool]]:
    """Each page's text, and whether that is all that the page says."""
    if not _is_pdf(data):
        return [("", False)] * checked_pages(data)
    with _opened(data) as document:
        layers = []
        for page in document:
            layers.append(_text_layer(page))
            page.close()
        return layers


def pixels_of(data: bytes, page: int, size: int, dpi: float) -> Grey:
    """`page` counts from 0. A PDF is drawn at `dpi` and an image is shrunk, to a longer side under twice `size`."""
    if not _is_pdf(data):
        return decode(data, size, page=page, upright=True).pixels
    with _opened(data) as document:
        drawn = document[page]
        return _drawn(drawn, min(dpi / 72, 1.5 * size / max(drawn.get_size())))


def pages_in(data: bytes) -> int:
    if not _is_pdf(data):
        return count_pages(data)
    with _opened(data) as document:
        return len(document)


def is_scanned(data: bytes, page: int) -> bool:
    """`page` counts from 1."""
    if not _is_pdf(data):
        return True
    with _opened(data) as document:
        return _pictured(document[page - 1]) > 0.25


def scan_of(data: bytes, page: int | None, enough: int) -> Decoded:
    """A sheet as it is stored. `page` counts from 1, and is None in a file of one."""
    if not _is_pdf(data):
        return decode(data, enough, page=page and page - 1)
    with _opened(data) as document:
        drawn = document[(page or 1) - 1]
        pixels = _drawn(drawn, _SHEET / max(drawn.get_size()))
    return Decoded(pixels, pixels.shape[1], pixels.shape[0])
