"""The `filings` table: which collection and box each scanned document is in, and which transcript goes with it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import pyarrow.compute as pc
from natsort import natsorted

from fonds.lake.draft import Draft
from fonds.lake.schema import BETWEEN_FILES, RELEASED, strictest
from fonds.lake.snapshot import Row
from fonds.pipelines.formats.shelfmarks import NOWHERE, Numbering, marks_in
from fonds.pipelines.formats.tabular import heading_key
from fonds.pipelines.records import MAY_RESTRICT

# Folders that only sort a document's files by their kind.
_BY_KIND = re.compile(r"(/(alto|hocr|ocr|page|xml|jpe?g|p?tiff?|jp2|png|pdf|images?|masters?|access))+$", re.IGNORECASE)
_SUFFIXES = re.compile(
    r"([._-](alto|hocr|ocr))?(\.(xml|hocr|x?html?|jpe?g|p?tiff?|jp[2fx]|png|pdf|page))+$", re.IGNORECASE
)
_BOX_FOLDER = re.compile(
    r"(?:^|[\W_])(?:box|carton)[\s_.#-]*(?:no\.?\s*)?[a-z]{0,3}[ -]?\d|^(?:volume|vol\.?)[\s_-]*\d", re.IGNORECASE
)
_BRIEF = re.compile(r"(?<![^\W_])bx?(\d{1,4})[_-]f(\d{1,4})(?![^\W_])", re.IGNORECASE)


def page_key(file: str) -> tuple[str, str]:
    """An image and its transcript have the same."""
    folder, name = posixpath.split(file)
    return _BY_KIND.sub("", folder), _SUFFIXES.sub("", name).lower()


def _split(file: str) -> tuple[list[str], list[str]]:
    """The folders above a file's box, and those from its box down."""
    folders = page_key(file)[0].split("/")
    start = max((n for n, name in enumerate(folders) if _BOX_FOLDER.search(name)), default=len(folders))
    return folders[:start], folders[start:]


def is_boxed(file: str) -> bool:
    return bool(_split(file)[1])


def collection_folder(file: str) -> str:
    """The name of the folder that a file is in, or that its box is in."""
    above, below = _split(file)
    return (above[-1] if below else posixpath.basename(posixpath.dirname(file))) or "unnamed"


def _place(file: str) -> Row:
    """By its folders, or else by its name, as in `box3_folder2_001.tif` or `ms12_b003_f002_001.tif`."""
    below = _split(file)[1]
    name = _BRIEF.sub(r"box \1 folder \2", posixpath.splitext(posixpath.basename(file))[0])
    marks = marks_in("/".join(below) or name * bool(_BOX_FOLDER.search(name)))
    marks = [each._replace(text=re.sub(r"(?i)[-.]?folder.*", "", each.text)) for each in marks]
    (place, *_) = Numbering((), wary=True).places(marks) or [NOWHERE]
    label = below[1] if len(below) > 1 and not place.folder else None
    return {"box": place.box, "kind": place.kind, "folder": place.folder, "folder_label": label}


class _Filer:
    def __init__(self, draft: Draft) -> None:
        transcripts = draft.distinct("pages", "file", pc.field("method").isin(["ALTO", "hOCR", "PAGE"]))
        present = pc.field("status").isin(["read", "duplicate"]) & pc.field("format").isin(["document", "markup"])
        files = sorted(draft.rows("files", where=present), key=lambda row: row["file"])
        texts = {page_key(row["file"]): row for row in files if row["file"] in transcripts}
        images = [row for row in files if row["format"] == "document"]
        paired = {page_key(row["file"]) for row in images}
        self.scans = [(image, texts.get(page_key(image["file"]))) for image in images]
        self.scans += [
            (row, row) for row in files if row["file"] in transcripts and page_key(row["file"]) not in paired
        ]
        self.described = defaultdict[str, set[str]](set)  # by folder, the collections that its files describe
        self.names = defaultdict[str, set[str]](set)
        for row in draft.distinct_rows("entries", ["file", "collection", "call_number"]) if self.scans else ():
            self.described[posixpath.dirname(row["file"])].add(row["collection"])
            stem = posixpath.splitext(posixpath.basename(row["file"]))[0]
            for name in filter(None, (row["collection"], row["call_number"], stem)):
                self.names[heading_key(name)].add(row["collection"])
        naming = pc.field("document_file").is_valid()
        self.listed = draft.rows("entries", ["file", "collection", "document_file"], naming) if self.scans else []
        unread = draft.distinct("problems", "file", pc.ends_with(pc.field("cause"), MAY_RESTRICT))
        self.doubted = set(map(posixpath.dirname, unread))

    def is_in_doubt(self, file: str) -> bool:
        """Whether the nearest description above it could not be read, and seems to restrict."""
        above = _split(file)[0]
        for folder in ("/".join(above[:depth]) for depth in range(len(above), max(0, len(above) - 4), -1)):
            if folder in self.doubted or folder in self.described:
                return folder in self.doubted
        return False

    def collection(self, scan: Row) -> str:
        """That which is given, or that a folder on its path is named for or has the only description of.

        A collection is also known by its call number, and by the name of the file that describes it.
        """
        if scan["named"] and len(meant := self.names.get(heading_key(scan["collection"]), ())) == 1:
            return next(iter(meant))
        above = _split(scan["file"])[0]
        for depth in range(len(above), 0, -1) if not scan["named"] else ():
            named = self.names.get(heading_key(above[depth - 1]))
            described = self.described.get("/".join(above[:depth]))
            if len(found := named or described or ()) == 1:
                return next(iter(found))
            if found or depth <= len(above) - 3:
                break
        return str(scan["collection"])

    def _listings(self, collections: list[str]) -> dict[int, set[tuple[str, str]]]:
        """For each scan, the collections whose inventories name it, each with the name used."""
        exact = {}
        by_key = defaultdict(list)
        by_name = defaultdict(list)
        listings = defaultdict(set)
        for number, (scan, _) in enumerate(self.scans):
            exact[scan["file"]] = [number]
            by_key[page_key(scan["file"])].append(number)
            by_key[posixpath.dirname(scan["file"]), ""].append(number)
            by_name[posixpath.basename(scan["file"]).lower()].append(number)
        named = {
            (row["collection"], row["file"], name)
            for row in self.listed
            for name in row["document_file"].split(BETWEEN_FILES)
        }
        paths = defaultdict(set)
        for collection, _, name in named:
            paths[collection, posixpath.basename(name).lower()].add(name)
        for collection, inventory, name in named:
            found = exact.get(name) or by_key.get(page_key(name)) or by_key.get((name, ""))
            base = posixpath.basename(name).lower()
            if not found and len(paths[collection, base]) == 1:  # by its name alone, if that can mean just one
                near = f"{posixpath.dirname(inventory)}/"
                found = [
                    n
                    for n in by_name.get(base, ())
                    if collections[n] == collection or self.scans[n][0]["file"].startswith(near)
                ]
                found = found * (len(found) == 1)
            for number in found or ():
                listings[number].add((collection, name))
        return listings

    def filings(self) -> Iterator[Row]:
        collections = [self.collection(scan) for scan, _ in self.scans]
        listings = self._listings(collections)
        for number, (scan, text) in enumerate(self.scans):
            row: Row = dict.fromkeys(RELEASED["filings"].names) | {
                "file": scan["file"],
                "transcript": text and text["hash"],
            }
            row["visibility"] = strictest(scan["visibility"], (text or scan)["visibility"])
            row |= {} if scan is text else {"hash": scan["hash"], "original": scan["original"]}
            for collection, name in sorted(listings.get(number, ())):
                yield row | {"collection": collection, "listed_as": name}
            if number not in listings:
                if self.doubted and self.is_in_doubt(scan["file"]):
                    row["visibility"] = strictest(row["visibility"], "restricted")
                yield row | {"collection": collections[number]} | _place(scan["file"])


def refresh_filings(draft: Draft, changed: Collection[str]) -> set[str]:
    """Returns the collections whose scans are not as they were. `changed` are files whose text may be new."""
    old = draft.rows("filings")
    new = natsorted(_Filer(draft).filings(), key=lambda row: row["file"])
    before, after = ({tuple(row.items()) for row in rows} for rows in (old, new))
    if before != after:
        draft.replace("filings", new)
    hashes = draft.distinct("files", "hash", pc.field("file").isin(list(changed))) if new else set()
    return {dict(row)["collection"] for row in before ^ after} | {
        row["collection"] for row in new if row["hash"] in hashes
    }
