"""Sort what was given for a person into clues and a scope."""

import re
from collections.abc import Collection, Mapping

from fonds.errors import BadInputError
from fonds.search.sheets.columns import column_name
from fonds.search.sheets.scope import SCOPE_FIELDS, Scope

# What people also call a field, in its letters alone.
ALSO = {"lastname": "surname", "familyname": "surname", "firstname": "given_name", "forename": "given_name"}
ALSO |= {"fullname": "name", "born": "birth_year", "placeofbirth": "birthplace", "gender": "sex"}
_UNKNOWN = ("", "?", "??", "-", "unknown", "nan", "none given", "<na>")
# What may follow a name after a comma, as in "Estella Taylor, about 30, born in Kansas".
_CLAUSES = (
    ("living_with", re.compile(r"(?:living |lives )?with (.+)", re.IGNORECASE)),
    ("age", re.compile(r"(?:aged? )?(\D{0,20}\d.*)", re.IGNORECASE)),
    ("birthplace", re.compile(r"born in (.+)", re.IGNORECASE)),
)


def _clauses(sentence: str) -> dict[str, object]:
    name, *rest = (part.strip() for part in sentence.split(","))
    fields: dict[str, object] = {}
    for part in rest:
        clause = next(((key, found[1]) for key, pattern in _CLAUSES if (found := pattern.fullmatch(part))), None)
        if clause:
            fields[clause[0]] = clause[1]
        else:
            name += f", {part}"
    return fields | {"name": name}


def _field(typed: str, columns: Collection[str]) -> str:
    name = column_name(typed)
    return name if name in columns else ALSO.get(name.replace("_", ""), name)


def parse_query(
    query: Mapping[str, object], narrowing: Mapping[str, object], columns: Collection[str]
) -> tuple[dict[str, object], Scope]:
    if not isinstance(query, Mapping):
        raise BadInputError(f'A person is given as fields, such as {{"name": "Estella Taylor"}}, not as {query!r}.')
    given = {_field(key, columns): value for key, value in query.items() if value is not None}
    given = {key: value for key, value in given.items() if str(value).strip().lower() not in _UNKNOWN}
    if "name" in given:
        clauses = _clauses(str(given["name"]))
        given = clauses | given | {"name": clauses["name"]}
    scope = {key: value for key, value in narrowing.items() if value is not None}
    for key in [key for key in SCOPE_FIELDS if key in given and key not in columns]:
        if str(scope.setdefault(key, own := given.pop(key))).casefold() != str(own).casefold():
            raise BadInputError(f"{key} is given twice, as {scope[key]} and as {own}.")
    if not given:
        raise BadInputError('Give at least one field to search by, such as {"name": "Estella Taylor"}.')
    return given, Scope.of(scope)
