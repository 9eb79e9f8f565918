"""Print an answer as a table, CSV or JSON. Users' text stays text in each."""

import json
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

import fonds
from fonds.cli.options import Format
from fonds.spreadsheets import plain, rows_of, write_csv

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]
TABLE_ROWS, _TABLE_CELL = 1000, 600
_GAP = "   "


def printable(text: object) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", str(text))


def tell(text: object) -> None:
    print(printable(text), file=sys.stderr)


def percent(probability: float) -> str:
    """Rounding must not pass for certainty."""
    return ">99.9%" if probability > 0.999 else "<0.1%" if probability < 0.001 else f"{probability:.1%}"


def _table_cell(name: str, value: Any) -> str:
    match value:
        case None:
            return ""
        case float():
            return percent(value) if name == "probability" else f"{value:.6g}"
        case bytes():
            return f"({len(value)} bytes)"
    text = json.dumps(plain(value), ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return printable(text[:_TABLE_CELL] + "…" * (len(text) > _TABLE_CELL)).expandtabs(4)


def _print_json(answer: "pa.Table") -> None:
    seen, keys = Counter[str](), []
    for name in answer.column_names:  # a join can give two columns one name
        keys.append(f"{name}_{seen[name]}" if seen[name] else name)
        seen[name] += 1
    print("[", end="")
    for number, row in enumerate(rows_of(answer)):
        line = json.dumps(plain(dict(zip(keys, row, strict=True))), ensure_ascii=False)
        print(",\n" if number else "\n", line, sep="", end="")
    print("\n]")


def _widths(columns: list[list[str]]) -> list[int]:
    """On a terminal, the widest give way until all fit."""
    widths = [max(cell_len(line) for text in texts for line in text.split("\n")) for texts in columns]
    room = shutil.get_terminal_size().columns - len(_GAP) * (len(widths) - 1) if sys.stdout.isatty() else sum(widths)
    most = next((n for n in range(max(widths), 4, -1) if sum(min(n, width) for width in widths) <= room), 4)
    return [min(most, width) for width in widths]


def _cell_lines(text: str, width: int, *, right: bool) -> list[str]:
    lines = [part for line in text.split("\n") for part in ([line] if len(line) <= width else wrap(line, width))]
    return [(" " * (width - cell_len(line))).join(("", line) if right else (line, "")) for line in lines]


def print_table(names: list[str], rows: list[tuple[Any, ...]]) -> None:
    """Rich's own tables take three seconds for a thousand rows."""
    columns = [[printable(name), *(_table_cell(name, row[n]) for row in rows)] for n, name in enumerate(names)]
    numeric = [any(isinstance(row[n], int | float) for row in rows) for n in range(len(names))]
    widths = _widths(columns)
    for number, texts in enumerate(zip(*columns, strict=True)):
        cells = [_cell_lines(text, widths[n], right=numeric[n]) for n, text in enumerate(texts)]
        for line in zip_longest(*cells):
            print(_GAP.join(part or " " * width for part, width in zip(line, widths, strict=True)).rstrip())
        if not number:
            print("─" * (sum(widths) + len(_GAP) * (len(widths) - 1)))


def show(answer: "pa.Table", format: Format, brief: Callable[[Row], Row] | None = None) -> None:
    """`brief` picks what the table shows of each row. CSV and JSON have it all."""
    names = answer.column_names
    if format is Format.csv:
        write_csv(answer, sys.stdout)
    elif format is Format.json:
        _print_json(answer)
    elif brief and len(answer):
        rows = [brief(row) for row in answer.slice(0, TABLE_ROWS).to_pylist()]
        used = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        print_table(used, [tuple(row[name] for name in used) for row in rows])
    elif names and not brief:
        print_table(names, list(rows_of(answer.slice(0, TABLE_ROWS))))
    if format is Format.table and len(answer) > TABLE_ROWS:
        tell(f"These are the first {TABLE_ROWS:,} of {len(answer):,} rows. --format csv or json prints them all.")
    if note := fonds.note(answer):
        tell(note)
