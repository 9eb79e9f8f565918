"""The people and the date that a document's own text names, and people's names in one form."""

import re
from functools import cache

from anyascii import anyascii

from fonds.models.handwriting.vocabulary import frequencies
from fonds.models.years import Span, years_in

_MOST_NAMES = 12
_TITLES = "mr mrs miss ms dr sir rev gen general col colonel lt capt captain senator governor president ambassador"
_NO_SURNAME = frozenset(
    f"""{_TITLES} jr sr ii iii a an and as at by for from has in is of on or re the to was who with street avenue
    county city university hotel""".split()
)
_ALSO_WORDS = "april august june may will mark bill ray rose guy frank pat don sue san santa in"
_NO_GIVEN_NAME = frozenset(_ALSO_WORDS.split())
_WORD = r"(?:[OD]')?[A-Z][A-Za-z]+(?:-[A-Z][A-Za-z]+)?"
_NAME = re.compile(
    rf"\b(?:(?i:{_TITLES.replace(' ', '|')})\.?|(?P<initials>(?:[A-Z]\. ?){{1,3}})|(?P<given>{_WORD}))"
    rf"(?=(?:(?<=[ .])| )(?P<middle>(?:[A-Z]\.? )*)(?P<surname>{_WORD}))"
)
_TURNED = re.compile(rf"\b({_WORD}), ({_WORD}(?: [A-Z]\b)?)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"\b{_MONTH},? (?:\d\d?(?:st|nd|rd|th)?,? )?(\d{{4}})\b|\b\d\d?[/.]\d\d?[/.](\d{{4}})\b", re.IGNORECASE
)


def normalised(name: str) -> str:
    """Initials and surname: `Balet, John F.` and `Mr. John F. Balet Jr.` are `J.F. Balet`. So too for a body."""
    before, _, after = anyascii(re.sub(r"\(.*?\)", " ", name)).partition(",")
    parts = [re.findall(r"[A-Za-z][A-Za-z'-]*", part) for part in (after, before)]
    words = [word for word in parts[0] + parts[1] if word.lower() not in _NO_SURNAME or len(word) == 1]
    if not words:
        return name.strip()
    return " ".join(filter(None, ["".join(f"{word[0].upper()}." for word in words[:-1]), words[-1].title()]))


@cache
def _given_names() -> frozenset[str]:
    return (
        frozenset(name for name, share in frequencies("given_name").items() if share > 5e-5 and len(name) > 2)
        - _NO_GIVEN_NAME
    )


def people_in(text: str) -> list[str]:
    """A name is known by a title, initials or a common given name before it, or by one after its comma."""
    text = " ".join(anyascii(text).split())
    found = list[str]()
    end = 0
    for match in _NAME.finditer(text):
        given = match["given"]
        initials = match["initials"]
        surname = match["surname"].lower()
        if initials:  # as often a country, or a paragraph's letter
            is_name = surname in frequencies("surname") and not initials.replace(" ", "").endswith(("U.S.", "P.O."))
        else:
            is_name = not given or given.lower() in _given_names()
        if is_name and surname not in _NO_SURNAME and len(surname) > 2:
            if found and match.start() == end:  # what seemed to end the last name begins this one
                found.pop()
            found.append(f"{given or initials or ''} {match['middle']} {surname}")
            end = match.start("surname")
    turned = (match for match in _TURNED.finditer(text) if match[1].lower() not in _NO_SURNAME and len(match[1]) > 2)
    found += [match[0] for match in turned if match[2].split()[0].lower() in _given_names()]
    names = list(dict.fromkeys(map(normalised, found)))
    return [name for name in names if not any(other.endswith((f" {name}", f".{name}")) for other in names)][
        :_MOST_NAMES
    ]


def year_in(title: str, text: str) -> Span | None:
    """That of the first whole date, or else any in the title. A bare number in a text is too often something else."""
    dated = (years_in(match[1] or match[2]) for match in _DATE.finditer(" ".join(f"{title} {text}".split())))
    return next(filter(None, dated), None) or years_in(title)
