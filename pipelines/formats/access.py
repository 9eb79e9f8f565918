"""What an archivist's words say about who may see a record. Doubt restricts."""

import re
from functools import lru_cache

from fonds.lake.schema import Visibility
from fonds.pipelines.formats.shelfmarks import numbers_in

YES = frozenset(("yes", "y", "true", "t", "1", "x"))
NO = frozenset(("no", "n", "false", "f", "0"))
_DENIAL = re.compile(
    r"\bunrestricted|\b(without|no|not|free (of|from)) ((any|known|special|access|legal) )*restrict\w*", re.IGNORECASE
)
_ON_COPYING = re.compile(
    r"""\bcopyright\ (and\ other\ )?restrictions | restrictions\ (to|on)\ (use|copying|reproduction|publication)
    | \b(do|does)\ not\ circulate | \bin-house\ only | \bprior\ to\ (patron|visiting|use)""",
    re.VERBOSE | re.IGNORECASE,
)
_CLOSED = re.compile(
    r"""restrict | \bclosed | \bseal | confidential | permission | embargo | classified | \bprivate | privacy
    | \b(not|no|non|cannot|until|unless|only|but|however|after|years|pending|limited|some|will\ open)\b | n\Wt\b
    | \b(most|mostly|largely|generally|otherwise|partly|partially|remainder|remaining|rest|bulk|majority)\b
    | sensitive | unavailable | approv | screen | ferpa | hipaa | consent | authori[sz] | withh[eo]ld | prohibit
    | \bexcept | exclu | exempt | redact | disclos | denied | forbid | data\ protection | discretion
    | unprocessed | (?-i:\breview|\bdonor) | \bopen\w*\ (in|on|from)\ (\w+\ ){0,2}\d | \bopens\b""",
    re.VERBOSE | re.IGNORECASE,
)
_OPEN = re.compile(r"\b(open|public|available)\b", re.IGNORECASE)
_FETCHING = re.compile(r"advance notice|off-?site|(viewing|listening|use) cop(y|ies)", re.IGNORECASE)
# What a sentence is about if it only says how to order, handle or cite the records.
_PRACTICAL = re.compile(
    r"""notice | off-?\ ?site | \bstor(?:ed|age) | retriev | \bcontact | consult\ with | appointment | reading\ room
    | advance | \bcop(?:y|ies|ying|yright)\b | reformat | digiti[sz] | microfilm | playback | equipment | fragile
    | gloves | \bcit(?:e|ation) | more\ information | \bonline | \bhours | (?:business|working)\ days | \be-?mail
    | \bregist(?:er|ration)\b""",
    re.VERBOSE | re.IGNORECASE,
)
# All that may follow "open" without narrowing it, besides the name of a place.
_FOR_ALL = re.compile(
    r"""open | public | available | for | to | in | at | on | of | by | with | under | and | or | the | this | these
    | an? | all | any(one)? | everyone | general | regular | normal | usual | fully? | entirety | its | research(ers)?
    | scholarly | use(rs|d)? | readers | patrons | access(ible)? | inspection | consultation | view(ing|ed) | study
    | purposes | appl(y|ies) | is | are | be | may | collections? | materials? | records? | papers | items? | files?
    | series | documents? | domain | library | archives | site | known | please""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})[.!?;]\s+")  # but for "P." and "Inc."
_WORDS = ("restricted", "closed", "sealed", "embargoed")
_WORD = f"(?:{'|'.join(_WORDS)})"
_BRACKETED = re.compile(rf"[\[(]\s*(?:access\s+|partially\s+|some\s+\w+\s+)?{_WORD}\b[^\])]*[\])]?", re.IGNORECASE)
_SET_OFF = re.compile(
    rf"""^restricted\b(?!\ (?:trade|area|data|zone)) | [-–—:,;*]\s*{_WORD}\W*$ | \brestricted\W*$ | \baccess\ {_WORD}\b
    | \b{_WORD}\ (?:until|till|through|for\ \d+\ years|(?:to|for)\ (?:the\ )?(?:research\w*|public|staff|readers))\b
    | \brestricted\ (?:access|materials?|files?|folders?|records?|items?|content)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_SHOUTED = re.compile(rf"\b{_WORD.upper()}\b")
_POINTING = re.compile(r"\b(label+ed|marked|noted|indicated|identified|designated)\b (as|in|below|with)", re.IGNORECASE)
_BESIDES = re.compile(
    r"\b(except|other|apart from|remain|rest\b|only|includ|such as|as well|and (all|any|some|the)\b)", re.IGNORECASE
)
_BOXES = re.compile(r"\bbox(?:es)?\s+((?:[A-Z]{0,3}-?\d+[A-Z]?(?:\s*(?:[-–,&]|and)\s*)*)+)", re.IGNORECASE)


def _is_harmless(sentence: str) -> bool:
    """Whether it opens the records to everyone, or is practical advice. Anything else may be a restriction."""
    before, *practical = _PRACTICAL.split(sentence, maxsplit=1)
    if not (opening := _OPEN.search(before)):
        return bool(practical) or not any(map(str.isalpha, sentence))
    rest = re.findall(r"\w+", before[opening.end() :])
    return all(_FOR_ALL.fullmatch(word.lower()) or (word.istitle() and ("in" in rest or "at" in rest)) for word in rest)


@lru_cache(maxsize=4096)
def restricts(note: str) -> Visibility:
    """A flag, or prose. It is public only if it says so, or speaks only of how to order the records."""
    text = " ".join(note.split()).rstrip(".")
    if text.lower() in NO or text.lower() in ("", "-", "none"):
        return "public"
    if re.search(r"\binternal\b(?! revenue)", text, re.IGNORECASE):
        return "internal"
    text, on_copying = _ON_COPYING.subn(" copying ", _DENIAL.sub(" open ", text))
    is_open = (on_copying or _OPEN.search(text) or _FETCHING.search(text)) and not _CLOSED.search(text)
    return "public" if is_open and all(map(_is_harmless, _SENTENCE_END.split(text))) else "restricted"


def names_a_restriction(text: str) -> bool:
    return any(word in text.lower() for word in _WORDS)


def restriction_in(title: str, *, label: bool = True) -> str | None:
    """The words of a title that restrict it. A document's own title restricts only in brackets."""
    if not names_a_restriction(title):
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
    """The boxes that a note restricts. None, unless each of its restricting sentences is about some, and no more."""
    sentences = [part for part in re.split(r"(?<=[.!?])\s+", note) if restricts(part) != "public"]
    named = [[n for found in _BOXES.findall(part) for n in numbers_in(found.strip(" ,&-–"))] for part in sentences]
    is_turned = _BESIDES.search(note) or any(_OPEN.search(_DENIAL.sub("open", part)) for part in sentences)
    return [box for boxes in named for box in boxes] if all(named) and not is_turned else []
