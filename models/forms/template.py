"""A form's template: where its ruled lines are and what its columns hold. Templates are TOML files.

Lengths are in row heights. x runs from the left edge of the first column, y down from the top of the first row.
"""

import hashlib
import json
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from fonds.errors import BadInputError
from fonds.models.handwriting.vocabulary import vocabularies

SHIPPED = Path(__file__).with_name("templates")
MAX_ROWS, MAX_COLUMNS = 255, 255  # a cell_id has one byte for each
RESERVED = ("file", "row", "probability", "household", "citation", "person_id", "query", "note")
HeadingField = Literal["state", "county", "township", "district", "sheet"]
Length = Annotated[float, Field(ge=-500, le=500)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Column(_Strict):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    right: Length
    holds: str = "text"

    @field_validator("name")
    @classmethod
    def _free(cls, name: str) -> str:
        if name in RESERVED:
            raise ValueError(f"{name!r} is a name that searches use for something else")
        return name

    @field_validator("holds")
    @classmethod
    def _known(cls, holds: str) -> str:
        if holds not in (known := ["text", "name", "print", *vocabularies()]):
            raise ValueError(f"{holds!r} is not one of {', '.join(known)}")
        return holds


class Template(_Strict):
    name: str = Field(pattern=r"^[\w.-]+$")
    title: str = ""
    year: int | None = None
    rows: int = Field(ge=3, le=MAX_ROWS)
    back_starts_at: int | None = None  # the printed number of the first line on side B
    line_numbers: tuple[Length, Length] | None = None  # the left and right of where those numbers stand
    rules: tuple[Length, ...] = ()  # lines across the form above and below the rows
    columns: tuple[Column, ...] = Field(min_length=3, max_length=MAX_COLUMNS)
    heading: dict[HeadingField, tuple[Length, Length, Length, Length]] = {}

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        names = [column.name for column in self.columns]
        for column, width in zip(self.columns, np.diff(self.edges), strict=True):
            if width < 0.2:
                raise ValueError(f"column {column.name} must end at least 0.2 to the right of the one before")
            if names.count(column.name) > 1:
                raise ValueError(f"two columns are named {column.name}")
        for field, (left, top, right, bottom) in self.heading.items():
            if right - left < 0.2 or bottom - top < 0.2:
                raise ValueError(f"heading.{field} must be [left, top, right, bottom]")
        return self

    @property
    def edges(self) -> NDArray[np.float64]:
        return np.array([0, *(column.right for column in self.columns)], np.float64)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def to_toml(self) -> str:
        scalars = self.model_dump(exclude={"columns", "heading"}, exclude_none=True)
        lines = ["# Lengths are in row heights, from the top left corner of the first row."]
        lines += [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in scalars.items()]
        lines += ["columns = ["]
        lines += [f'    {{ name = "{c.name}", right = {c.right}, holds = "{c.holds}" }},' for c in self.columns]
        lines += ["]", "", "# state, county, township, district or sheet = [left, top, right, bottom]", "[heading]"]
        return "\n".join([*lines, *(f"{field} = {list(box)}" for field, box in self.heading.items()), ""])


def read_template(path: Path) -> Template:
    try:
        return Template.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise BadInputError(f"{path}: {place or 'template'}: {first['msg']}") from error
    except (OSError, ValueError) as error:
        raise BadInputError(f"{path}: {error}") from error


@cache
def shipped_templates() -> dict[str, Template]:
    return {path.stem: read_template(path) for path in sorted(SHIPPED.glob("*.toml"))}


def find_templates(form: str | Path) -> list[Template]:
    """The templates that `form` stands for: a shipped name, a TOML file, or all shipped ones for `auto`."""
    shipped = shipped_templates()
    if str(form).lower() == "auto":
        return list(shipped.values())
    if str(form).lower() in shipped:
        return [shipped[str(form).lower()]]
    if Path(form).suffix.lower() == ".toml":
        return [read_template(Path(form))]
    raise BadInputError(f"There is no form {str(form)!r}. Give auto, {', '.join(shipped)} or a template's .toml file.")
