"""A finding aid's tree, whatever file it came in, and the entries that it makes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fonds.lake.schema import BETWEEN_FILES, BETWEEN_SERIES, VISIBILITIES, Visibility
from fonds.lake.snapshot import Row
from fonds.pipelines.formats.access import boxes_restricted, points_below, restriction_in, restricts
from fonds.pipelines.formats.shelfmarks import (
    NOWHERE,
    SWOLLEN,
    Mark,
    Numbering,
    Place,
    is_boxlike,
    is_loose,
    most_entries,
)
from fonds.pipelines.records import UnreadableError

MAX_DEPTH = 100
_SUMMARY = 1500  # characters of a series' notes that stand with each of its boxes
_UNSPOKEN = "Restricted"  # in place of a note that is itself internal


@dataclass
class Component:
    line: int
    title: str = ""
    date: str = ""
    identifier: str = ""
    marks: list[Mark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    staff_notes: list[str] = field(default_factory=list)
    access: str = ""
    closed: bool = False  # by a flag, or by a note that is internal
    internal: bool = False
    extent: str = ""
    location: str = ""
    people: list[str] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    more: Row = field(default_factory=dict)  # other columns of its container's entry
    scanned: Row = field(default_factory=dict)  # other columns of its document's entry
    children: list["Component"] = field(default_factory=list)

    def walk(self, depth: int = 0) -> Iterator["Component"]:
        if depth > MAX_DEPTH:
            raise UnreadableError(f"its parts are nested more than {MAX_DEPTH} deep", f"line {self.line}")
        yield self
        for child in self.children:
            yield from child.walk(depth + 1)

    @property
    def name(self) -> str:
        return self.title or self.date or self.identifier

    @property
    def restriction(self) -> str | None:
        if self.access and restricts(self.access) != "public":
            return self.access
        telling = [self.title] if self.children else [self.title, *self.notes]  # a series' notes may be of any part
        return _UNSPOKEN if self.closed else next(filter(None, map(restriction_in, telling)), None)


@dataclass(frozen=True)
class _Above:
    """What a component gets from its ancestors."""

    series: tuple[str, ...] = ()
    places: tuple[Place, ...] = ()
    access: str = ""
    restriction: str | None = None
    internal: bool = False
    location: str = ""
    closed: dict[str, str] = field(default_factory=dict)  # the notes that restrict single boxes

    def at(self, place: Place) -> "_Above":
        return replace(self, restriction=self.closed[place.box]) if place.box in self.closed else self

    @property
    def name(self) -> str:
        """For a part that has none of its own."""
        return self.series[-1] if self.series else "Untitled"

    @property
    def columns(self) -> Row:
        row = {"audience": "internal" if self.internal else "public", "restricted": self.restriction or self.access}
        return row | {"restricts": "restricted" if self.restriction else "public"}

    @property
    def level(self) -> Visibility:
        return "internal" if self.internal else "restricted" if self.restriction else "public"


Reached = dict[tuple[Place, tuple[str, ...]], Visibility]  # by box and top series: the most open thing in it


class _Flattening:
    def __init__(self, root: Component, shared: Row) -> None:
        every = list(root.walk())
        self.entries = list[Row]()
        self.shared = shared
        self.numbering = Numbering(part.marks for part in every)
        self.is_shelved = any(part.marks for part in every)
        self.last: Place | None = None
        self.most = most_entries(len(every))

    def add(self, part: Component, place: Place, above: _Above, audience: str, **columns: object) -> None:
        if len(self.entries) >= self.most:
            raise UnreadableError(SWOLLEN, f"line {part.line}")
        row = self.shared | vars(place) | {"line": part.line, "series": BETWEEN_SERIES.join(above.series)}
        row |= {"location": place.location or above.location, "audience": audience, "restricts": "public"}
        self.entries.append({name: value for name, value in (row | columns).items() if value})

    def _carried(self, part: Component) -> Place | None:
        """Many lists write a box once, where it starts. In one that numbers folders, a tape with none is not in it."""
        last = self.last
        if last and (not part.extent or (is_boxlike(last.kind) and not last.folder)):
            return replace(last, folder=None)
        return None

    def _places(self, part: Component, above: _Above) -> tuple[Place, ...]:
        if part.marks:
            around = above.places[0] if len(above.places) == 1 else None
            if is_loose(part.marks) and self.last:
                follows = (len(part.marks[0].text), part.marks[0].text) > (
                    len(self.last.folder or ""),
                    self.last.folder or "",
                )
                around = self.last if above.places or follows else None
            if places := self.numbering.places(part.marks, around):
                first = [place for place in places if place.kind == places[0].kind]
                self.last = None if part.children and len(first) > 1 else first[-1]
                return tuple(places)
        if above.places and all(place.folder for place in above.places):
            return above.places
        if part.children:
            return above.places
        if carried := self._carried(part):
            return (carried,)
        if part.identifier and not self.is_shelved:  # its reference is what a reader orders it by
            return (Place(part.identifier, "file"),)
        return above.places or (NOWHERE,)

    def _describe(self, part: Component, places: tuple[Place, ...], above: _Above) -> None:
        own = {"folder_label": part.name or above.name, "folder_date": part.date, "folder_code": part.identifier}
        own |= {"folder_note": " ".join([*part.notes, *part.people]), "url": next(iter(part.urls), "")}
        own |= {"extent": part.extent * (len(places) == 1)}
        for place in places:
            self.add(part, place, above, **above.at(place).columns | own | part.more)

    def _narrowed(self, part: Component) -> dict[str, str] | None:
        """Where its note says which of its parts are restricted, the rest are open. Gives the note by box."""
        if not (part.children and part.access and part.restriction == part.access) or part.closed:
            return None
        below = list(part.walk())[1:]
        known = {place.box for each in below for place in self.numbering.places(each.marks)}
        if (boxes := boxes_restricted(part.access)) and known.issuperset(boxes):
            return dict.fromkeys(boxes, part.access)
        return {} if points_below(part.access) and any(each.restriction for each in below) else None

    def _inherited(self, part: Component, above: _Above, places: tuple[Place, ...]) -> _Above:
        narrowed = self._narrowed(part)
        restriction = part.restriction if narrowed is None else restriction_in(part.title)
        return _Above(
            above.series,
            places,
            part.access or above.access,
            restriction or above.restriction,
            part.internal or above.internal,
            part.location or above.location,
            above.closed | narrowed if narrowed else above.closed,
        )

    def visit(self, part: Component, above: _Above, *, top: bool = False) -> Reached:
        if part.children and not part.marks and not above.series and not top:
            self.last = above.places[0] if len(above.places) == 1 else None  # a new series is not in the last one's box
        own = self._inherited(part, above, places := self._places(part, above))
        if top and own.level != "public":  # it holds too for whatever another file puts in the collection
            audience = "internal" if own.internal else "public"
            self.add(part, Place("", ""), _Above(), audience, restricted=own.restriction, restricts=own.level)
        reached: Reached = {}
        is_folder = not part.children or bool(part.marks and all(place.folder for place in places))
        inside = own if top else replace(own, series=tuple(filter(None, (*own.series, part.name))))
        if is_folder:
            self._describe(part, places, own)
            reached = {(replace(place, folder=None), own.series[:1]): own.at(place).level for place in places}
        for child in part.children:
            for box, level in self.visit(child, inside).items():
                reached[box] = min(level, reached.get(box, level), key=VISIBILITIES.index)
        if not is_folder:
            self._summarise(part, reached, inside, top=top)
        place, series = (places[0], own.series) if is_folder else next(iter(reached), (NOWHERE, ()))
        named = {"folder_label": part.name or own.name, "folder_date": part.date} if is_folder else {}
        if part.urls or part.files or part.scanned:
            document = {"title": part.name or own.name, "date": part.date, "people": "; ".join(part.people)}
            document |= {"document": part.identifier, "url": next(iter(part.urls), "")}
            document |= {"document_file": BETWEEN_FILES.join(part.files)}
            self.add(
                part, place, replace(own, series=series), **own.at(place).columns | document | named | part.scanned
            )
        if part.staff_notes:
            self.add(part, place, replace(own, series=series), "staff", folder_note=" ".join(part.staff_notes), **named)
        return reached

    def _summarise(self, part: Component, reached: Reached, own: _Above, *, top: bool) -> None:
        """A series speaks for each of its boxes, and alone for those that none of its parts is in."""
        named = {box.box for box, _ in reached}
        for place in (place for place in own.places if part.marks and place.box not in named):
            self._describe(replace(part, urls=[], extent=""), (place,), own)
            reached[replace(place, folder=None), own.series[:1]] = own.at(place).level
        if note := ". ".join(filter(None, [part.title * top, " ".join(part.notes)]))[:_SUMMARY]:
            for (box, series), level in reached.items():
                self.add(part, box, replace(own, series=own.series or series), level, folder_note=note)


def entries_of(root: Component, shared: Row) -> list[Row]:
    """`root` is the collection, and `shared` has the columns that hold for all of it."""
    (flattening := _Flattening(root, shared)).visit(root, _Above(), top=True)
    return flattening.entries
