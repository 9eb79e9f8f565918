"""`fonds sql`: answer one query, or many in a shell, on the screen or in a file."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa

from fonds.cli.options import Format
from fonds.cli.output import TABLE_ROWS, show, tell
from fonds.errors import BadInputError, FondsError
from fonds.lake.sql import NAMES, Session
from fonds.saving import save
from fonds.spreadsheets import write_csv

_HELP = """End each statement with a semicolon. Temporary tables last until you leave.
.tables            list the tables
.schema TABLE      list a table's columns
.format FORMAT     print answers as table, csv or json
.out FILE          write the next answer to a .parquet, .csv, .jsonl or .xlsx file
.quit              leave, as Ctrl-D does"""


def _show_first(rows: pa.RecordBatchReader) -> None:
    """The others are only counted, so an answer need not fit in memory."""
    first, count = [], 0
    for batch in rows:
        first += [batch.slice(0, TABLE_ROWS - count)] if count < TABLE_ROWS else []
        count += len(batch)
    show(pa.Table.from_batches(first, rows.schema), Format.table)
    if count > TABLE_ROWS:
        tell(f"These are the first {TABLE_ROWS:,} of {count:,} rows. --out FILE, or --format csv, gives them all.")


def _is_complete(text: str) -> bool:
    """Whether it ends in a semicolon that is in no string or comment."""
    tokens = duckdb.tokenize(text)
    return bool(tokens) and text.encode()[tokens[-1][0] :].startswith(b";")


@dataclass
class Shell:
    session: Session
    format: Format
    out: Path | None

    def answer(self, query: str) -> None:
        if self.format is Format.json and not self.out:
            show(self.session.table(query), self.format)
        elif not (rows := self.session.stream(query)).schema.names:  # a statement with no answer
            return
        elif out := self.out:
            self.out = None
            tell(f"Wrote {save(rows, out, overwrite=True):,} rows to {out}.")
        elif self.format is Format.csv:
            write_csv(rows, sys.stdout)
        else:
            _show_first(rows)

    def _obey(self, line: str) -> None:
        match line.removesuffix(";").split(maxsplit=1):
            case [".quit" | ".exit"]:
                raise EOFError
            case [".tables"]:
                print(*sorted(NAMES), sep="\n")
            case [".schema", table]:
                self.answer(f"SELECT column_name, column_type FROM (DESCRIBE {table})")
            case [".format", name] if name in tuple(Format):
                self.format = Format(name)
            case [".out", file]:
                self.out = Path(file).expanduser()
            case [".help"]:
                print(_HELP)
            case _:
                raise BadInputError(f"{line} is not understood.\n{_HELP}")

    def _converse_once(self, prompts: tuple[str, str]) -> None:
        text = ""
        while not _is_complete(text):
            try:
                line = input(prompts[bool(text)])
            except EOFError:
                if not text:
                    raise
                break
            if not text and line.lstrip().startswith("."):
                return self._obey(line.strip())
            text = f"{text}{line}\n" if text or duckdb.tokenize(line) else ""
        for statement in self.session.statements(text):
            if statement.type in (duckdb.StatementType.CREATE, duckdb.StatementType.INSERT):
                self.session.table(statement.query)  # its count of rows is no answer
            else:
                self.answer(statement.query)
        return None

    def converse(self) -> None:
        """At a terminal, an error or Ctrl-C ends only the statement. A script stops at its first error."""
        if is_typed := sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 (it gives `input` editing and a history)
            print("DuckDB SQL over the lake. End statements with a semicolon; .help lists commands.")
        with suppress(EOFError):
            while True:
                try:
                    self._converse_once(("fonds> ", "  ...> ") if is_typed else ("", ""))
                except (FondsError, KeyboardInterrupt) as error:
                    if not is_typed:
                        raise
                    tell(error)
