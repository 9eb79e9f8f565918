"""Self-training: cells of unlabelled sheets that the reader, with its vocabularies, is sure of."""

from collections.abc import Iterable, Iterator

from fonds.models.forms.cutting import flattened
from fonds.models.forms.registration import NotThisFormError, register
from fonds.models.forms.ruling import find_ruling
from fonds.models.forms.sheet import read_cells
from fonds.models.forms.template import shipped_templates
from fonds.models.handwriting.alphabet import DASH, DITTO, best_path, fold, words
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.reading import Reading
from fonds.models.handwriting.strip import MARGIN_ABOVE, MARGIN_BELOW, MARGIN_BESIDE, to_height
from fonds.models.handwriting.training.corpus import HELD_OUT, Example
from fonds.models.handwriting.training.synthesis import DRAWN, ROW
from fonds.models.types import Grey

_SURE, _SURE_OF_NAME = 0.9, 0.6


def _label(reading: Reading, holds: str) -> str | None:
    if holds == "text" or reading.confidence < (_SURE_OF_NAME if holds == "name" else _SURE):
        return None
    if holds != "name":
        return fold(reading.text)
    # A reading tidies a name's punctuation. The label must have only what is on the page.
    seen = best_path(reading.frames)
    name = words(reading.text)
    mark = seen[:1] if seen[:1] in (DASH, DITTO) else ""
    return " ".join([mark, "".join(name[:1]) + "," * ("," in seen and not mark), *name[1:]]).strip()


def self_labelled(sheets: Iterable[tuple[str, Grey]], reader: Reader) -> Iterator[Example]:
    """`sheets` are named as pages are in the labelled data, so that held-out writers stay out."""
    for page, scan in sheets:
        if page in HELD_OUT:
            continue
        try:
            registration = register(find_ruling(scan), list(shipped_templates().values()))
        except NotThisFormError:
            continue
        template = registration.template
        for cell in read_cells(scan, registration, reader):
            if (text := _label(cell.reading, template.columns[cell.column - 1].holds)) is not None:
                left, right = template.edges[cell.column - 1 : cell.column + 1]
                box = left - MARGIN_BESIDE, cell.row - 1 - MARGIN_ABOVE, right + MARGIN_BESIDE, cell.row + MARGIN_BELOW
                yield Example(to_height(flattened(scan, registration, box, ROW), DRAWN), text, page)
