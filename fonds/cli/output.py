"""Print an answer as a table, CSV or JSON. Users' text stays text in each."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import fonds
from fonds.cli.options import Format
from fonds.spreadsheets import plain, rows_of, write_csv

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]
TABLE_ROWS, _TABLE_CELL = 1000, 600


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
    return printable(text[:_TABLE_CELL] + "…" * (len(text) > _TABLE_CELL))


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


def print_table(names: list[str], rows: list[tuple[Any, ...]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(names):
        numeric = any(isinstance(row[number], int | float) for row in rows)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_table_cell(name, value)) for name, value in zip(names, row, strict=True)))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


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
