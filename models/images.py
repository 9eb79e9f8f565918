"""Turn an image file's bytes into grey pixels, without ever holding all of a very large one."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, Jpeg2KImagePlugin, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from fonds.errors import BadInputError
from fonds.models.types import Grey

MAX_PIXELS, MAX_PAGES = 400_000_000, 20_000
# Opened through its own class, an image is held to our limit and not to Pillow's process-wide one.
_KINDS: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"\x89P": PngImagePlugin.PngImageFile,
    b"II": TiffImagePlugin.TiffImageFile,
    b"MM": TiffImagePlugin.TiffImageFile,
    b"\x00\x00": Jpeg2KImagePlugin.Jpeg2KImageFile,
    b"\xffO": Jpeg2KImagePlugin.Jpeg2KImageFile,
}
# For each EXIF orientation: whether to mirror, and then how many quarter turns anticlockwise.
_UPRIGHT = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}


@dataclass(frozen=True)
class Decoded:
    pixels: Grey
    width: int  # of the file, which `pixels` may have been shrunk from
    height: int

    @property
    def shrink(self) -> float:
        return max(self.width, self.height) / max(self.pixels.shape)


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    if data[:2] not in _KINDS:
        raise BadInputError("it is not a JPEG, PNG, TIFF or JPEG 2000 image")
    try:
        with warnings.catch_warnings(action="ignore"), _KINDS[data[:2]](io.BytesIO(data)) as image:
            yield image
    except BadInputError:
        raise
    except (OSError, SyntaxError, ValueError, TypeError, KeyError, EOFError, Image.DecompressionBombError) as error:
        raise BadInputError(f"the image is damaged: {error}") from error


def _pages(image: Any) -> list[int]:
    """The frames that are pages. A pyramid's smaller copies are not: they say so, or are each half the one before."""
    if image.format != "TIFF":
        return [0]
    pages, before = [], (0, 0)
    for frame in range(min(image.n_frames, 8 * MAX_PAGES)):
        image.seek(frame)
        size = image.tag_v2[256], image.tag_v2[257]
        is_half = any(all(abs(new - old / by) <= 1 for new, old in zip(size, before, strict=True)) for by in (2, 4))
        pages += [frame] * (not frame or not (image.tag_v2.get(254, 0) & 5 or is_half))
        before = size
    if len(pages) > MAX_PAGES:
        raise BadInputError(f"it has more than {MAX_PAGES:,} pages")
    return pages


def count_pages(data: bytes) -> int:
    with _opened(data) as image:
        return len(_pages(image))


def checked_pages(data: bytes) -> int:
    """How many there are. A file that is cut short fails now, and as a whole."""
    with _opened(data) as image:
        pages = len(_pages(image))
        if image.format == "PNG" and image.width * image.height <= MAX_PIXELS:
            image.verify()  # by its checksums, which is far quicker than inflating it
            return pages
    decode(data, 64, page=pages - 1)
    return pages


def _stretched(pixels: np.ndarray) -> Grey:
    """Scanners often fill only 12 bits of 16. A page with no contrast is left white."""
    if not np.ptp(pixels):
        return np.full(pixels.shape, 255, np.uint8)
    return cv2.normalize(pixels.astype(np.float32), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def grey_of(image: Image.Image) -> Grey:
    if image.mode.startswith(("I", "F")):
        return _stretched(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _streamed(data: bytes, frame: int | None, factor: int) -> Grey:
    """libvips shrinks a TIFF or a PNG as it reads it, which Pillow cannot. `frame` is for a TIFF."""
    import pyvips

    pyvips.cache_set_max(0)
    source = pyvips.Source.new_from_memory(data)
    options = {"access": "sequential", "fail_on": "error", "unlimited": True}
    try:
        image = (
            pyvips.Image.pngload_source(source, **options)
            if frame is None
            else pyvips.Image.tiffload_source(source, page=frame, **options)
        )
        if image.interpretation in ("cmyk", "lab", "labs", "labq"):
            image = image.colourspace("srgb")
        is_deep = image.format != "uchar"
        if image.hasalpha():
            image = image.flatten(background=65535 if is_deep else 255)
        if factor > 1:
            image = image.shrink(min(factor, image.width), min(factor, image.height))
        pixels = (image if image.bands == 1 else image.bandmean()).numpy().reshape(image.height, image.width)
    except pyvips.Error as error:
        raise BadInputError(
            f"the image is damaged: {(error.detail or error.message).strip().splitlines()[0]}"
        ) from error
    return _stretched(pixels) if is_deep else pixels


def _reduced(data: bytes, halvings: int) -> Grey:
    """A JPEG 2000 file holds some number of halved copies, which only trying tells."""
    try:
        with _opened(data) as image:
            image.reduce = halvings
            image.load()
            return grey_of(image)
    except BadInputError:
        if not halvings:
            raise
        return _reduced(data, halvings - 1)


def decode(data: bytes, enough: int, *, page: int | None = None, upright: bool = False) -> Decoded:
    """Decode one page, shrunk by a whole factor as long as its longer side keeps `enough` pixels.

    With no `page`, the file must have just one. Only `upright` heeds EXIF: a sheet's bounds are in the stored pixels.
    """
    with _opened(data) as image:
        if len(pages := _pages(image)) > 1 and page is None:
            raise BadInputError(f"it holds {len(pages)} pages; save each as a file of its own")
        image.seek(frame := pages[page or 0])
        is_tiff = image.format == "TIFF"
        width, height = (image.tag_v2[256], image.tag_v2[257]) if is_tiff else image.size
        if width * height > MAX_PIXELS:
            raise BadInputError(f"it has {width} x {height} pixels; the limit is {MAX_PIXELS // 10**6} million")
        # A PNG would be decoded whole in looking for EXIF that it does not have.
        has_exif = upright and (image.format != "PNG" or "exif" in image.info)
        mirrored, turns = _UPRIGHT.get(has_exif and image.getexif().get(ExifTags.Base.Orientation), (False, 0))
        factor = max(1, max(width, height) // enough)
        if image.format == "JPEG":
            image.draft("L", (max(1, width // factor), max(1, height // factor)))
            pixels = grey_of(image)
        elif image.format == "JPEG2000":
            pixels = _reduced(data, min(5, factor.bit_length() - 1))
        else:
            pixels = _streamed(data, frame if is_tiff else None, factor)
    if (factor := min(max(pixels.shape) // enough, *pixels.shape)) > 1:
        pixels = cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return Decoded(np.ascontiguousarray(np.rot90(pixels[:, ::-1] if mirrored else pixels, turns)), width, height)
