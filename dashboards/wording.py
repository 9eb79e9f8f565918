"""Numbers, names and links as the pages write them."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode


def chance(probability: float) -> str:
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def amount(count: float | None, estimated: bool | None = False) -> str:
    if count is None:
        return "unknown"
    size, unit = (1e9, "billion") if count >= 1e9 else (1e6, "million")
    return "≈ " * bool(estimated) + (f"{count / size:,.1f} {unit}" if count >= size else f"{count:,.0f}")


def percent(share: float | None) -> str:
    return "unknown" if share is None else "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def heading(column: str) -> str:
    return column.replace("_", " ").capitalize()


def with_doubts(sheet: Mapping[str, Any]) -> dict[str, Any]:
    """The sheet, with the parts of its heading that may be misread marked as in a citation."""
    return {**sheet} | {part: f"{sheet[part]}[?]" for part in sheet["doubtful"] or () if sheet.get(part)}


def dotted(parts: Iterable[object], between: str = " · ") -> str:
    return between.join(str(part) for part in parts if part)


def verbatim(text: str) -> str:
    """For a label or a toast, which Streamlit reads as Markdown. Nothing in a code span is."""
    return f"`{' '.join(text.replace('`', ' ').split()) or ' '}`"


def link(page: str, /, **parameters: object) -> str:
    return f"{page}?{urlencode({name: value for name, value in parameters.items() if value})}"
