"""Read with Tesseract the pages that have no text of their own and no ALTO, hOCR or PAGE file."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.draft import Draft
from fonds.lake.snapshot import among
from fonds.lake.storage import Storage
from fonds.pipelines.execution.cluster import Cluster, Crash
from fonds.pipelines.execution.resuming import keep_batch, kept_batches, key_of
from fonds.pipelines.intake import tesseract
from fonds.pipelines.intake.reading import KILLED, deadline, original_of
from fonds.pipelines.records import Problem
from fonds.settings import Settings

_SIZE, _DPI = 5000, 300  # pixels along a page that are enough
_STEP = "ocr"


class Page(NamedTuple):
    file: str
    hash: str
    page: int
    original: str
    language: str


Outcome = tuple[str, str]  # "read" and the text, or a problem's severity and cause


def _recognised(data: bytes, page: Page, seconds: float) -> str:
    from fonds.models.pages import pixels_of

    with deadline(seconds):
        pixels = pixels_of(data, page.page - 1, _SIZE, _DPI)
    return tesseract.text_of(pixels, page.language, seconds)


def _read_pages(pages: list[Page], storage: Storage, seconds: float) -> list[Outcome]:
    lacking = lru_cache(tesseract.lacking)
    data_of = lru_cache(maxsize=1)(lambda original: original_of(storage, original))

    def outcome(page: Page) -> Outcome:
        try:
            if cause := lacking(page.language):
                return "waiting", cause
            return "read", _recognised(data_of(page.original), page, seconds)
        except BadInputError as error:
            return "rejected", str(error)

    return [*map(outcome, pages)]


def _waiting(draft: Draft, settings: Settings) -> list[Page]:
    if not (pages := draft.rows("pages", ["file", "hash", "page"], pc.field("waiting"))):
        return []
    paired = draft.rows(
        "filings", ["hash", "transcript"], pc.field("hash").is_valid() & pc.field("transcript").is_valid()
    )
    transcribed = draft.rows("pages", ["hash", "page"], among("hash", {pair["transcript"] for pair in paired}))
    lengths = Counter(hash for hash, _ in {(row["hash"], row["page"]) for row in transcribed})
    covered = {pair["hash"]: lengths[pair["transcript"]] for pair in paired}
    files = draft.rows("files", ["file", "original", "language"], among("file", {page["file"] for page in pages}))
    of_file = {row["file"]: (row["original"], row["language"] or settings.language) for row in files}
    return sorted(
        Page(p["file"], p["hash"], p["page"], *of_file[p["file"]])
        for p in pages
        if p["page"] > covered.get(p["hash"], 0)
    )


def _ready(pages: list[Page], settings: Settings) -> dict[Page, str | None]:
    """What each is kept waiting by. Workers on other machines must find that out for themselves."""
    languages = {page.language for page in pages}
    causes = {language: None if settings.scheduler else tesseract.lacking(language) for language in languages}
    return {page: causes[page.language] for page in pages}


def _told(kept_waiting: dict[Page, str | None]) -> Iterator[Problem]:
    for (file, cause), count in Counter((page.file, cause) for page, cause in kept_waiting.items() if cause).items():
        pages = "1 page waits" if count == 1 else f"{count:,} pages wait"
        yield Problem(
            file, "waiting", f"{pages} for OCR: {cause}. The next ingest will read {'it' if count == 1 else 'them'}"
        )


def obstacles(draft: Draft, settings: Settings) -> list[Problem]:
    return list(_told(_ready(_waiting(draft, settings), settings)))


def is_due(draft: Draft, settings: Settings) -> bool:
    return not all(_ready(_waiting(draft, settings), settings).values())


def _outcomes(pages: list[Page], draft: Draft, settings: Settings, cluster: Cluster) -> Iterator[tuple[Page, Outcome]]:
    def key(page: Page) -> str:
        return key_of(page.hash, page.page, page.language)

    kept = (
        {key: text for _, texts in kept_batches(draft.storage, _STEP) for key, text in texts.items()} if pages else {}
    )
    yield from ((page, ("read", kept[key(page)])) for page in pages if key(page) in kept)
    pages = [page for page in pages if key(page) not in kept]
    for batch, results in cluster.batches("Reading pages", _read_pages, pages, 8, draft.storage, settings.file_seconds):
        pairs = list(zip(batch, [("rejected", KILLED)] if isinstance(results, Crash) else results, strict=True))
        texts = {key(page): text for page, (outcome, text) in pairs if outcome == "read"}
        keep_batch(draft.storage, _STEP, texts, texts)
        yield from pairs


def read_waiting(draft: Draft, settings: Settings, cluster: Cluster) -> tuple[set[str], list[Problem]]:
    """Returns the files whose text has changed."""
    waits = _ready(_waiting(draft, settings), settings)
    done = dict[tuple[str, int], str]()
    problems = []
    for page, (outcome, text) in _outcomes(
        [page for page, cause in waits.items() if not cause], draft, settings, cluster
    ):
        if outcome == "waiting":
            waits[page] = text
        else:
            done[page.file, page.page] = text if outcome == "read" else ""
            problems += [Problem(page.file, "rejected", text, f"page {page.page}")] * (outcome == "rejected")

    def change(table: pa.Table) -> pa.Table:
        rows = table.to_pylist()
        for row in rows:
            if (text := done.get((row["file"], row["page"]))) is not None:
                row |= {"waiting": False} | (
                    {"text": text, "method": "OCR"} if len(text) > len(row["text"] or "") else {}
                )
        return pa.Table.from_pylist(rows, table.schema)

    if files := {file for file, _ in done}:
        draft.update("pages", among("file", files), change)
    return files, [*problems, *_told(waits)]
