"""Learn a template from scans on disk, and draw one over a scan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from fonds.errors import BadInputError, naming
from fonds.models.forms.learning import learn
from fonds.models.forms.picture import draw_template
from fonds.models.forms.registration import NotThisFormError, Registration, register
from fonds.models.forms.ruling import find_ruling
from fonds.models.forms.sheet import WORKING_SIZE
from fonds.models.forms.template import Template, find_templates
from fonds.models.images import decode
from fonds.models.types import Grey
from fonds.paths import folder_of
from fonds.pipelines.formats.registry import format_of
from fonds.pipelines.formats.sheets import SHEETS
from fonds.pipelines.intake.discovery import discover
from fonds.pipelines.records import Problem

MOST_SHEETS = 12  # more teach nothing new, so a larger folder is sampled


@dataclass(frozen=True)
class Learned:
    template: Template
    path: Path
    picture: Path
    problems: list[Problem]


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise BadInputError(f"{path} cannot be written: {error.strerror}") from error


def _draw(scan: Grey, registration: Registration, path: Path) -> None:
    _write(path, cv2.imencode(".png", draw_template(scan, registration))[1].tobytes())


def learn_template(
    paths: Sequence[str], name: str | None, out: Path | None, rows: int | None, *, overwrite: bool
) -> Learned:
    found, problems = discover(paths)
    found = [file for file in found if format_of(file.file) is SHEETS]
    scans = {}
    for each in found[:: max(1, -(-len(found) // MOST_SHEETS))]:
        try:
            scans[each.file] = decode(each.read(), WORKING_SIZE).pixels
        except (OSError, BadInputError) as error:
            problems.append(Problem(each.file, "failed", str(error)))
    if not scans:
        raise BadInputError("\n".join([f"There are no readable scans in {', '.join(paths)}.", *map(str, problems)]))
    name = re.sub(r"[^\w.-]+", "-", name or (out.stem if out else folder_of(found[0].file)) or "form")
    out = out or Path(f"{name}.toml")
    if out.suffix.lower() != ".toml":
        raise BadInputError(f"{out}: a template's name ends in .toml.")
    picture = out.with_name(f"{out.stem}-check.png")
    if out.exists() and not overwrite:
        raise BadInputError(f"{out} exists, and may hold your edits. Give another --out, or --overwrite.")
    rulings = {file: find_ruling(scan) for file, scan in scans.items()}
    template, fits = learn(list(rulings.values()), name, rows), {}
    for file, ruling in rulings.items():
        try:
            fits[file] = register(ruling, [template])
        except NotThisFormError as reason:
            problems.append(Problem(file, "set aside", str(reason)))
    if not fits:
        raise BadInputError(
            "These scans agree on no grid. Give clear sheets of one form, or say how many --rows it has."
        )
    best = max(fits, key=lambda file: fits[file].fit)
    _write(out, template.to_toml().encode())
    _draw(scans[best], fits[best], picture)
    return Learned(template, out, picture, problems)


def check_template(form: str, scan: Path, picture: Path) -> Template:
    templates = find_templates(form)
    if picture.resolve() == scan.resolve():
        raise BadInputError(f"{picture} is the scan itself. Give another --out.")
    with naming(scan, NotThisFormError):
        pixels = decode(scan.read_bytes(), WORKING_SIZE).pixels
        registration = register(find_ruling(pixels), templates)
    _draw(pixels, registration, picture)
    return registration.template
