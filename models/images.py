"""Turn an image file's bytes into grey pixels."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, Jpeg2KImagePlugin, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from fonds.errors import BadInputError
from fonds.models.handwriting.strip import Grey

MAX_PIXELS = 400_000_000
# Opened through its own class, an image is held to our limit and not to Pillow's process-wide one.
_KINDS: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"\x89P": PngImagePlugin.PngImageFile,
    b"II": TiffImagePlugin.TiffImageFile,
    b"MM": TiffImagePlugin.TiffImageFile,
    b"\x00\x00": Jpeg2KImagePlugin.Jpeg2KImageFile,
}


@dataclass(frozen=True)
class Decoded:
    pixels: Grey
    width: int  # of the file, which `pixels` may have been shrunk from
    height: int

    @property
    def shrink(self) -> float:
        return max(self.width, self.height) / max(self.pixels.shape)


def _pages(image: Image.Image) -> int:
    """A pyramid's smaller copies are not pages."""
    first, pages = image.size, 0
    for frame in range(getattr(image, "n_frames", 1)):
        image.seek(frame)
        pages += max(image.size) > 0.6 * max(first)
    image.seek(0)
    return pages


def grey_of(image: Image.Image) -> Grey:
    if image.mode.startswith(("I", "F")):
        return cv2.normalize(np.asarray(image).astype(np.float32), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def decode(data: bytes, enough: int) -> Decoded:
    """Decode one page, shrunk by a whole factor as long as its longer side keeps `enough` pixels."""
    if data[:2] not in _KINDS:
        raise BadInputError("it is not a JPEG, PNG, TIFF or JPEG 2000 image")
    try:
        with warnings.catch_warnings(action="ignore"), _KINDS[data[:2]](io.BytesIO(data)) as image:
            (width, height), factor = image.size, max(1, max(image.size) // enough)
            if width * height > MAX_PIXELS:
                raise BadInputError(f"it has {width} x {height} pixels; the limit is {MAX_PIXELS // 10**6} million")
            if (pages := _pages(image)) > 1:
                raise BadInputError(f"it holds {pages} pages; save each as a file of its own")
            image.draft("L", (max(1, width // factor), max(1, height // factor)))
            pixels = grey_of(image)
    except BadInputError:
        raise
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise BadInputError(f"the image is damaged: {error}") from error
    if (factor := min(max(pixels.shape) // enough, *pixels.shape)) > 1:
        pixels = cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return Decoded(pixels, width, height)
