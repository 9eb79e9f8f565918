"""Read with Tesseract the pages that have no text of their own and no ALTO, hOCR or PAGE file."""

import os
import shutil
import subprocess
import sys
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
from fonds.pipelines.intake.reading import KILLED, deadline, original_of
from fonds.pipelines.records import Problem
from fonds.settings import Settings

_SIZE, _DPI, _SMALL = 5000, 300, 1500  # pixels along a page that are enough; and so few that it is enlarged
_STEP = "ocr"
_MISSING = (
    "Tesseract is not installed. Get it with `make install`, `apt-get install tesseract-ocr`, `brew install tesseract` "
    "or `conda install -c conda-forge tesseract`"
)


class Page(NamedTuple):
    file: str
    hash: str
    page: int
    original: str
    language: str


Outcome = tuple[str, str]  # "read" and the text, or a problem's severity and cause


def _program() -> str | None:
    """`make install` may have put one inside the environment."""
    return shutil.which("tesseract", path=os.pathsep.join([f"{sys.prefix}/tesseract/bin", *os.get_exec_path()]))


def _lacking(language: str) -> str | None:
    if not (program := _program()):
        return _MISSING
    listed = subprocess.run([program, "--list-langs"], capture_output=True, text=True, errors="replace").stdout.split()
    if absent := next((name for name in language.split("+") if name not in listed), None):
        return f"Tesseract lacks the language {absent}. Get it, as with `apt-get install tesseract-ocr-{absent}`"
    return None


def _recognised(data: bytes, page: Page, seconds: float) -> str:
    import cv2

    from fonds.models.pages import pixels_of

    with deadline(seconds):
        pixels = pixels_of(data, page.page - 1, _SIZE, _DPI)
    if max(pixels.shape) < _SMALL:
        pixels = cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    # Tesseract would try every doubtful line as a negative too, which takes a fifth of its time. Once a page will do.
    _, ink = cv2.threshold(pixels[::4, ::4], 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    is_negative = ink[len(ink) // 4 : -len(ink) // 4, ink.shape[1] // 4 : -ink.shape[1] // 4].mean() > 0.6
    image = cv2.imencode(".pgm", 255 - pixels if is_negative else pixels)[1].tobytes()
    command = [str(_program()), "stdin", "stdout", "-l", page.language, "-c", "tessedit_do_invert=0"]
    try:
        done = subprocess.run(
            command, input=image, capture_output=True, timeout=seconds, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
    except subprocess.TimeoutExpired as error:
        raise BadInputError("Tesseract took longer than the setting file_seconds allows") from error
    if done.returncode:
        raise BadInputError(
            f"Tesseract failed: {done.stderr.decode(errors='replace').strip()[-200:] or done.returncode}"
        )
    return "\n".join(filter(None, map(str.strip, done.stdout.decode(errors="replace").splitlines())))


def _read_pages(pages: list[Page], storage: Storage, seconds: float) -> list[Outcome]:
    lacking = lru_cache(_lacking)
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
    causes = {language: None if settings.scheduler else _lacking(language) for language in {p.language for p in pages}}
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
