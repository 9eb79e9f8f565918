"""Print hits of boxes and people for the eye. They have too much text for the columns of a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import fonds
from fonds.cli.options import Format
from fonds.cli.output import TABLE_ROWS, Row, percent, printable, show, tell
from fonds.paths import container_name

if TYPE_CHECKING:
    import pyarrow as pa

Card = Callable[[Row], Iterator[str]]  # a hit's lines, of which the first is its title
_INDENT, _LONGEST = 8, 160
_PERSON = {"name": "{}", "relation": "{}", "sex": "{}", "age": "age {}", "birthplace": "born in {}", "occupation": "{}"}
_SLIP = {"repository": "repository", "collection": "collection", "call_number": "call number"}
_SLIP |= {"record_group": "record group", "entry": "entry", "naid": "NAID", "series": "series", "date": "dates"}
_SLIP |= {"shelf_label": "shelf label", "location": "location", "barcode": "barcode", "restriction": "access"}
_SLIP |= {"likely_folders": "likely folders", "url": "online at"}
_NEGLIGIBLE, _ALWAYS_SHOWN = 0.001, 3


def _joined(*parts: object, by: str = " · ") -> str:
    return by.join(str(part) for part in parts if part)


def _cut(text: str) -> str:
    return text[:_LONGEST] + "…" * (len(text) > _LONGEST)


def _title(hit: Row) -> str:
    place = _joined(container_name(hit), hit.get("folder") and f"folder {hit['folder']}", by=", ")
    access = hit.get("visibility") or hit["access"]
    return _joined(place, hit["label"], access != "public" and access.upper())


def slip_card(slip: Row) -> Iterator[str]:
    yield _title(slip)
    yield from (f"{name}: {_cut(slip[column])}" for column, name in _SLIP.items() if slip[column])


def box_card(hit: Row) -> Iterator[str]:
    yield _title(hit)
    yield _joined(hit["collection"], hit["series"], hit["date"], hit["location"])
    if hit["restriction"]:
        yield f"access: {_cut(hit['restriction'])}"
    if folders := [f"{_joined(f['folder'], f['label'], by=' ')} ({f['probability']:.0%})" for f in hit["folders"]]:
        yield f"likely folders: {'; '.join(folders)}"
    for item in hit["evidence"]:
        yield f"{item['kind']}: {_cut(item['text'])}"


def person_card(hit: Row) -> Iterator[str]:
    """A form that has no census columns is shown by its first few."""
    from fonds.models.forms.template import RESERVED

    forms = {name: form for name, form in _PERSON.items() if hit.get(name)}
    forms = forms or dict.fromkeys([name for name in hit if hit[name] and name not in RESERVED][:4], "{}")
    yield _joined(*(form.format(hit[name]) for name, form in forms.items()))
    others = [m["name"] for m in hit.get("household") or () if m["person_id"] != hit["person_id"] and m["name"]]
    if others:
        yield "with " + _joined(*others[:6], "…" * (len(others) > 6), by="; ")
    yield hit["citation"]


def _print_card(hit: Row, card: Card) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    start = f"{percent(hit['probability'] or 0):>{_INDENT - 2}}  "
    for line in filter(None, card(hit)):
        print(
            textwrap.fill(printable(line), max(width, 40), initial_indent=start, subsequent_indent=" " * (_INDENT + 2))
        )
        start = " " * _INDENT
    print()


def _show(hits: "pa.Table", format: Format, card: Card, most: int) -> None:
    if format is not Format.table:
        show(hits, format)
        return
    for hit in (shown := hits.slice(0, min(most, TABLE_ROWS))).to_pylist():
        _print_card(hit, card)
    if rest := len(hits) - len(shown):
        tell(f"… and {rest:,} less likely. --format csv or json prints them all.")
    if note := fonds.note(hits):
        tell(note)


def show_boxes(hits: "pa.Table", format: Format) -> None:
    _show(hits, format, box_card, len(hits))


def show_slips(slips: "pa.Table", format: Format) -> None:
    _show(slips, format, slip_card, len(slips))
    if format is Format.table and len(slips):
        print(f"The chance that one of these is the box: {percent(slips['list_probability'][0].as_py())}.")


def show_people(hits: "pa.Table", format: Format) -> None:
    """Past the few who fit at all, the list is of strangers."""
    fitting = sum(probability >= _NEGLIGIBLE for probability in hits["probability"].to_pylist())
    _show(hits, format, person_card, fitting or _ALWAYS_SHOWN)


def brief_person(hit: Row) -> Row:
    """A row of a table, for one of many queries."""
    shown = {name: hit.get(name) for name in ("query", "probability")}
    person = next(person_card(hit)) if hit["file"] else None
    return shown | {"person": person, "citation": hit.get("citation"), "note": hit["note"]}
