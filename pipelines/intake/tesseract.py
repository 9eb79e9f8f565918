"""Have Tesseract read one page, whichever way up it was scanned."""

import os
import re
import shutil
import subprocess
import sys
import time
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fonds.errors import BadInputError
from fonds.models.types import Grey

_SMALL = 1500  # pixels along a page: with fewer it is enlarged
_SURE = 40  # Tesseract's confidence, of 100. Pages that it reads upside down get 20 to 30.
_MISSING = (
    "Tesseract is not installed. Get it with `make install`, `apt-get install tesseract-ocr`, `brew install tesseract` "
    "or `conda install -c conda-forge tesseract`"
)


class _Reading(NamedTuple):
    confidence: float  # the mean, over its letters
    text: str


def program() -> str | None:
    """`make install` may have put one inside the environment."""
    return shutil.which("tesseract", path=os.pathsep.join([f"{sys.prefix}/tesseract/bin", *os.get_exec_path()]))


def lacking(language: str) -> str | None:
    if not (found := program()):
        return _MISSING
    listed = subprocess.run([found, "--list-langs"], capture_output=True, text=True, errors="replace").stdout.split()
    if absent := next((name for name in language.split("+") if name not in listed), None):
        return f"Tesseract lacks the language {absent}. Get it, as with `apt-get install tesseract-ocr-{absent}`"
    return None


def _run(pixels: Grey, options: list[str], until: float) -> subprocess.CompletedProcess[bytes]:
    import cv2

    command = [str(program()), "stdin", "stdout", *options]
    image = cv2.imencode(".png", pixels)[1].tobytes()  # it takes in its input so slowly that packing pays
    seconds = max(0, until - time.monotonic())
    try:
        return subprocess.run(
            command, input=image, capture_output=True, timeout=seconds, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
    except subprocess.TimeoutExpired as error:
        raise BadInputError("Tesseract took longer than the setting file_seconds allows") from error


def _read(pixels: Grey, language: str, until: float) -> _Reading:
    done = _run(pixels, ["-l", language, "-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"], until)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-200:]
        raise BadInputError(f"Tesseract failed: {cause or done.returncode}")
    # A word's row has its block, paragraph and line in the columns 2 to 4, and ends with its confidence and text.
    rows = (line.split("\t") for line in done.stdout.decode(errors="replace").splitlines())
    words = [row for row in rows if row[0] == "5" and row[-1].strip()]
    lines = (" ".join(word[-1].strip() for word in line) for _, line in groupby(words, lambda word: word[2:5]))
    letters = sum(len(word[-1]) for word in words)
    return _Reading(sum(float(word[-2]) * len(word[-1]) for word in words) / max(1, letters), "\n".join(lines))


def _turns(pixels: Grey, until: float) -> int:
    """Quarter turns, clockwise, that would put it upright. Of a page with very few letters Tesseract says nothing."""
    found = re.search(rb"Rotate: (\d+)", _run(pixels, ["--psm", "0", "-c", "min_characters_to_try=10"], until).stdout)
    return int(found[1]) // 90 if found else 0


def text_of(pixels: Grey, language: str, seconds: float) -> str:
    import cv2

    if max(pixels.shape) < _SMALL:
        pixels = cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    # Tesseract would try every doubtful line as a negative too, which takes a fifth of its time. Once a page will do.
    _, ink = cv2.threshold(pixels[::4, ::4], 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    if ink[len(ink) // 4 : -len(ink) // 4, ink.shape[1] // 4 : -ink.shape[1] // 4].mean() > 0.6:
        pixels = 255 - pixels
    until = time.monotonic() + seconds  # for all its tries together
    reading = _read(pixels, language, until)
    if reading.confidence < _SURE and (turns := _turns(pixels, until)):
        reading = max(reading, _read(np.rot90(pixels, -turns), language, until))
    return reading.text
