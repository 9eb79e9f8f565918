"""Finding aids in EAD 2002 and EAD3."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from fonds.pipelines.formats.access import restricts
from fonds.pipelines.formats.components import Component, entries_of
from fonds.pipelines.formats.shelfmarks import Mark, mark
from fonds.pipelines.records import Contents, Problem, Source, UnreadableError

Element = Any
_COMPONENT = re.compile(r"c(0[1-9]|1[0-2])?")
_NOTES = ("abstract", "scopecontent", "note", "didnote", "odd", "bioghist", "controlaccess")
_GROUPS = ("did", "descgrp", "admininfo", "add", "daogrp", "daoset")
_INLINE = ("emph", "title", "ref", "extref", "abbr", "expan", "num", "quote", "foreign")
_ACCESS_HEAD = re.compile(
    r"\b(access(?! (terms|points|headings))|restrictions|openbaarheid|zugang\w*|accès)\b", re.IGNORECASE
)
_MATERIAL = re.compile(
    r"[\[(]\w*\d{5}|materials?\W*$|^(moving images|electronic records|computer disks|\w+ box)\W*$", re.IGNORECASE
)
_MACHINE_ID = re.compile("aspace|ehri_(int|str)|barcode|uri")


def _is_internal(element: Element) -> bool:
    return (element.get("audience") or "").strip().lower() == "internal"


def _pieces(element: Element, internal: bool) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag not in ("head", "address") and (internal or not _is_internal(child)):
            gap = "" if child.tag in _INLINE else " "
            yield from (gap, *_pieces(child, internal), gap)
        yield child.tail or ""


def _text(element: Element, *, internal: bool = False) -> str:
    """Without its heading, and unless `internal` is set without what is for staff alone."""
    return re.sub(r" (?=[,.;:])", "", " ".join("".join(_pieces(element, internal)).split()))


def _kind(element: Element) -> str:
    return str(element.get("type") or element.get("localtype") or "").strip()


def _own(element: Element, hidden: bool = False) -> Iterator[tuple[Element, bool]]:
    """What describes a component itself, each with whether it is internal."""
    for child in element:
        if child.tag in _GROUPS:
            yield from _own(child, hidden or _is_internal(child))
        elif child.tag != "dsc" and not _COMPONENT.fullmatch(child.tag):
            yield child, hidden or _is_internal(child)


def _is_about_access(element: Element) -> bool:
    """Some lists put it in another note, under a heading that says so."""
    heads = element.iter("head") if element.tag in ("odd", "note", "scopecontent") else ()
    return element.tag == "accessrestrict" or any(_ACCESS_HEAD.search(_text(head)) for head in heads)


def _date(element: Element) -> str:
    if element.tag == "unitdatestructured":
        dates = element.iter("daterange", "datesingle")
        spans = ((_text(end) or end.get("standarddate") for end in (date if len(date) else [date])) for date in dates)
        return ", ".join("-".join(filter(None, span)) for span in spans)
    text = _text(element).rstrip(" ,")
    normal = element.get("normal") or ""
    is_usable = normal and not re.search(r"(?<!\d)0+/|9999", normal)
    return (
        f"{text} ({normal})"
        if text and is_usable and not re.search(r"\d{4}", text)
        else text or normal * bool(is_usable)
    )


def _link(element: Element) -> str:
    return next((value.strip() for name, value in element.attrib.items() if name.rpartition("}")[2] == "href"), "")


class _Reader:
    def __init__(self, root: Element, source: Source) -> None:
        self.source, self.problems = source, list[Problem]()
        self.by_id = {element.get("id"): element for element in root.iterfind(".//*[@id]")}

    def _container(self, element: Element, depth: int = 0) -> Iterator[Mark]:
        """With whatever it lies in or points to, if that is described elsewhere."""
        siblings = element.getparent()
        parents = (element.get("parent") or "").split()
        for name in [*parents, *(pointer.get("target") for pointer in element.iter("ptr", "ref"))] if depth < 5 else ():
            if (other := self.by_id.get(name)) is None:
                cause = f"a container refers to the id {name!r}, which nothing has"
                self.problems.append(Problem(self.source.file, "note", cause, f"line {element.sourceline}"))
            elif other.getparent() is not siblings:
                for outer in [other] if other.tag == "container" else other.iterfind("did/container"):
                    yield from self._container(outer, depth + 1)
        if text := _text(element):
            label = element.get("label") or ""
            is_holding = siblings.getparent().get("otherlevel") == "physicalitem"
            barcodes = [*re.findall(r"[\[(](\w*\d{5,}\w*)[\])]\s*$", label), element.get("containerid")]
            barcodes += [_text(each) for each in siblings.iterfind("unitid") if _kind(each).lower() == "barcode"]
            where = (_text(each) for each in siblings.iterfind("physloc") if is_holding and not _is_internal(each))
            kind = _kind(element) or (label if len(label.split()) == 1 else "")
            yield mark(kind, text)._replace(
                inside=bool(parents), barcode=next(filter(None, barcodes), None), location=", ".join(where) or None
            )

    def _take(self, part: Component, element: Element, found: dict[str, list[str]]) -> None:
        tag = element.tag
        if tag == "container":
            part.marks += self._container(element)
            label = element.get("label") or ""  # usually a kind of material, but some lists keep the title there
            found["label"] += [label] * (" " in label.strip() and not _MATERIAL.search(label))
        elif tag in ("unitdate", "unitdatestructured"):
            found[tag].append(_date(element))
        elif tag in ("dao", "daoloc"):
            part.urls += filter(None, [_link(element)])
        elif tag == "origination":
            names = [_text(name) for name in element if not _is_internal(name)] if len(element) else [_text(element)]
            part.people += filter(None, names)
        elif tag in _NOTES:
            part.notes += filter(None, [_text(element)])
        elif tag == "unitid":
            found[tag] += [] if _MACHINE_ID.search(f"{_kind(element)} {element.get('label')}") else [_text(element)]
        elif tag in ("unittitle", "physloc") or tag.startswith("physdesc"):
            found["physdesc" if tag.startswith("physdesc") else tag].append(_text(element))
            found["unitdate"] += (_date(date) for date in element.iterfind("unitdate") if not _is_internal(date))

    def component(self, element: Element) -> Component:
        part = Component(element.sourceline, internal=_is_internal(element))
        found = defaultdict[str, list[str]](list)
        for child, hidden in _own(element):
            is_essential = child.tag in ("container", "unittitle")
            part.internal |= hidden and is_essential
            if _is_about_access(child):
                found["access"].append(shown := "" if hidden else _text(child))
                part.closed |= restricts(shown) == "public" != restricts(_text(child, internal=True))
            elif is_essential or not hidden:
                self._take(part, child, found)
            if hidden or (len(child) and any(map(_is_internal, child.iterdescendants()))):
                part.staff_notes += filter(None, [_text(child, internal=True) or _link(child)])

        def joined(name: str, between: str = ", ") -> str:
            return between.join(dict.fromkeys(filter(None, found[name])))

        part.title = joined("unittitle").rstrip(" ,") or joined("label")
        part.identifier = next(filter(None, found["unitid"]), "")
        part.date = joined("unitdate") or joined("unitdatestructured")
        part.access = joined("access", " ")
        part.extent = joined("physdesc")
        part.location = joined("physloc")
        part.children = list(self._children(element, hidden=False))
        return part

    def _children(self, elements: Iterable[Element], *, hidden: bool) -> Iterator[Component]:
        for child in elements:
            if child.tag == "dsc":
                yield from self._children(child, hidden=hidden or _is_internal(child))
            elif _COMPONENT.fullmatch(child.tag):
                part = self.component(child)
                part.internal |= hidden
                # A list of the boxes themselves describes nothing: the parts that lie in them point to it.
                if child.get("otherlevel") != "physicalitem" or part.title or part.children:
                    yield part


def _first_public(root: Element, *paths: str) -> str:
    found = (
        e for path in paths for e in root.iterfind(path) if not any(map(_is_internal, [e, *e.iterancestors()][:-1]))
    )
    return next(filter(None, map(_text, found)), "")


def read_ead(root: Element, source: Source) -> Contents:
    if (description := root.find("archdesc")) is None:
        raise UnreadableError("it has no <archdesc>, which holds a finding aid's description")
    whole = (reader := _Reader(root, source)).component(description)
    whole.internal |= _is_internal(root)
    header_id = _first_public(root, "eadheader/eadid", "control/recordid")
    # A title's own dates stand after it, and are no part of the collection's name.
    title = whole.title.partition(whole.date.partition(",")[0] or "\0")[0].rstrip(" ,(.") or whole.title
    whole.title = title or _first_public(root, "*/filedesc/titlestmt/titleproper") or header_id or source.stem
    if " " not in whole.title and whole.people:  # "Records" alone names nothing
        whole.title = f"{whole.people[0].rstrip('.')} {whole.title}"
    whole.notes = whole.notes[:2]
    shared = {
        "collection": source.collection_or(whole.title),
        "call_number": whole.identifier or header_id * ("://" not in header_id),
        "repository": _first_public(root, "archdesc/did/repository", "*/filedesc/publicationstmt/publisher"),
        "numbering": f"{whole.identifier} {header_id or whole.title}".strip(),
    }
    return Contents({"entries": entries_of(whole, shared)}, list(dict.fromkeys(reader.problems))[:20])
