"""Train the handwriting reader from files on disk."""

from collections.abc import Iterator
from pathlib import Path

from fonds.errors import BadInputError
from fonds.lake.storage import Storage
from fonds.models.forms.sheet import WORKING_SIZE
from fonds.models.handwriting.strip import Grey
from fonds.models.handwriting.training import recipe
from fonds.models.handwriting.training.trainer import Trainer, log
from fonds.models.images import decode
from fonds.paths import short_name
from fonds.pipelines.discovery import discover
from fonds.pipelines.formats.registry import format_of
from fonds.pipelines.formats.sheets import SHEETS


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
