"""What an archivist's words say about who may see a record. Doubt restricts."""

import re
from functools import lru_cache

from fonds.lake.schema import Visibility
from fonds.pipelines.formats.shelfmarks import numbers_in

YES = frozenset(("yes", "y", "true", "t", "1", "x"))
NO = frozenset(("no", "n", "false", "f", "0"))
# These name a restriction in order to deny it, or restrict only copying.
_HARMLESS = re.compile(
    r"""\bunrestricted | \b(without|no|not|free\ (of|from))\ ((any|known|special|access|legal)\ )*restrict\w*
    | \bcopyright\ (and\ other\ )?restrictions | restrictions\ (to|on)\ (use|copying|reproduction|publication)
    | \b(do|does)\ not\ circulate | \bin-house\ only | \bprior\ to\ (patron|visiting|use)""",
    re.VERBOSE,
)
_CLOSED = re.compile(
    r"""restrict | \bclosed | \bseal | confidential | permission | embargo | classified | \bprivate | privacy
    | \b(not|no|until|except|excepting|only|but|however|after|years|partly|partially|limited|some|will\ open)\b
    | sensitive | unavailable | approval | screen | ferpa | hipaa
    | \bopen\w*\ (in|on|from)\ (\w+\ ){0,2}\d | \bopens\b""",
    re.VERBOSE,
)
_OPEN = re.compile(r"\bopen\b|\bpublic\b|\bavailable\b|advance notice|off-?site|(viewing|listening|use) cop(y|ies)")
_WORDS = ("restricted", "closed", "sealed")
_WORD = f"(?:{'|'.join(_WORDS)})"
_BRACKETED = re.compile(rf"[\[(]\s*(?:access\s+|partially\s+|some\s+\w+\s+)?{_WORD}\b[^\])]*[\])]?", re.IGNORECASE)
_SET_OFF = re.compile(rf"(?i:^restricted\b(?! (?:trade|area|data|zone))|[-–—:,;*]\s*{_WORD}\W*$|\b{_WORD} until\b)")
_SHOUTED = re.compile(rf"\b{_WORD.upper()}\b")
_POINTING = re.compile(r"\b(label+ed|marked|noted|indicated|identified|designated)\b (as|in|below|with)", re.IGNORECASE)
_BOXES = re.compile(r"\bbox(?:es)?\s+((?:[A-Z]{0,3}-?\d+[A-Z]?(?:\s*(?:[-–,&]|and)\s*)*)+)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def restricts(note: str) -> Visibility:
    """A flag, or prose. It is public only if it says so, or speaks only of how to order the records."""
    text = " ".join(note.lower().split()).rstrip(".")
    if text in NO or text in ("", "-", "none"):
        return "public"
    if re.search(r"\binternal\b(?! revenue)", text):
        return "internal"
    rest, denied = _HARMLESS.subn(" ", text)
    return "public" if (denied or _OPEN.search(rest)) and not _CLOSED.search(rest) else "restricted"


def restriction_in(title: str, *, label: bool = True) -> str | None:
    """The words of a title that restrict it. A document's own title restricts only in brackets."""
    if not any(word in title.lower() for word in _WORDS):
        return None
    found = _BRACKETED.search(title)
    if not label and found and found[0] == title:  # it stands for a title that is withheld, on a record that is not
        return None
    if label and not found:
        found = _SET_OFF.search(title) or (None if title.isupper() else _SHOUTED.search(title))
    return found[0].strip(" []()-–—:,;*.").capitalize() if found else None


def points_below(note: str) -> bool:
    """Whether a collection's note says that its restricted parts are each marked as such."""
    return bool(_POINTING.search(note))


def boxes_restricted(note: str) -> list[str]:
    """The boxes that a note restricts. None, unless each of its restricting sentences names some."""
    sentences = [part for part in re.split(r"(?<=[.!?])\s+", note) if restricts(part) != "public"]
    named = [[n for found in _BOXES.findall(part) for n in numbers_in(found.strip(" ,&-–"))] for part in sentences]
    is_turned = re.search(r"\b(except|other than|apart from|all other|remain)", note, re.IGNORECASE)
    return [box for boxes in named for box in boxes] if all(named) and not is_turned else []
