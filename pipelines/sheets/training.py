"""Train the handwriting reader from files on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fonds.errors import BadInputError, naming
from fonds.lake.storage import Storage
from fonds.models.forms.sheet import WORKING_SIZE
from fonds.models.handwriting.training import adapting, recipe
from fonds.models.handwriting.training.corpus import Example
from fonds.models.handwriting.training.trainer import Trainer, log
from fonds.models.images import decode
from fonds.models.types import Grey
from fonds.paths import short_name
from fonds.pipelines.formats.registry import format_of
from fonds.pipelines.formats.sheets import SHEETS
from fonds.pipelines.intake.discovery import discover

_FEWEST = 20


def train_reader(data: Path, unlabelled: Path | None, out: Path, steps: int | None) -> Path:
    """Returns the path of the reader."""
    found, problems = discover([unlabelled] if unlabelled else [])
    if problems:
        raise BadInputError("\n".join(map(str, problems)))

    def sheets() -> Iterator[tuple[str, Grey]]:
        for file in (file for file in found if format_of(file.file) is SHEETS):
            try:
                yield short_name(file.file), decode(file.read(), WORKING_SIZE).pixels
            except (OSError, BadInputError) as error:
                log.warning("%s is left out: %s", file.file, error)

    try:
        out.mkdir(parents=True, exist_ok=True)
        model = Trainer(data, out / "checkpoint.pt", steps or recipe.STEPS).run(sheets())
        Storage(out).write("reader.onnx", model)
    except OSError as error:
        raise BadInputError(f"{error.filename or out}: {error.strerror or error}") from error
    return out.absolute() / "reader.onnx"


@dataclass(frozen=True)
class Adapted:
    reader: Path
    cells: int
    before: float  # the share of characters misread in the fifth of the cells that it did not learn from
    after: float


def adapt_reader(model: bytes, taught: list[Example], others: list[Grey], out: Path, steps: int | None) -> Adapted:
    """A reader that does worse on the cells held out is not written."""
    if len(taught) < _FEWEST or not others:
        raise BadInputError(
            f"Adapting the reader takes {_FEWEST} approved corrections, and the lake has {len(taught)}."
        )
    held = taught[::5]
    learned = [cell for n, cell in enumerate(taught) if n % 5]
    new = adapting.adapted(model, learned, others, steps or adapting.STEPS)
    before = adapting.misread(model, held)
    after = adapting.misread(new, held)
    if after > before:
        raise BadInputError(
            f"The adapted reader misreads {after:.1%} of the held-out characters, and the present one {before:.1%}. "
            "Nothing was written. Try again when more corrections are approved."
        )
    with naming(out):
        Storage(out).write("reader.onnx", new)
    return Adapted(out.absolute() / "reader.onnx", len(taught), before, after)
