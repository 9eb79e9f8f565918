"""What another pen, another film and a slightly missed grid would have made of a cell."""

import cv2
import numpy as np

from fonds.models.handwriting.strip import FRAME, HEIGHT, Ink, ink_of


def _smooth_noise(shape: tuple[int, int], step: int, rng: np.random.Generator) -> Ink:
    coarse = rng.standard_normal((shape[0] // step + 2, shape[1] // step + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def warped(ink: Ink, strength: float, letters: int, rng: np.random.Generator) -> Ink:
    height, width = ink.shape
    # CTC needs a frame for each letter, and a blank between doubled ones.
    least = (1.25 * letters + 1) * FRAME * height / HEIGHT
    new = round(max(least, width * np.exp(rng.normal(-0.08, 0.17) * strength)))
    x = np.arange(new, dtype=np.float32) * (width / new)
    y = np.arange(height, dtype=np.float32)[:, None] - height / 2
    shear, zoom, lift = (rng.normal(0, (0.2 * min(1, width / height / 3), 0.08, 2.2)) * strength).tolist()
    wobble = strength * rng.uniform(0.3, 1.9)
    step = int(rng.integers(12, 28))
    across = x + shear * y + wobble * _smooth_noise((height, new), step, rng)
    down = y * (1 + zoom) + (height / 2 + lift) + wobble * _smooth_noise((height, new), step, rng)
    return cv2.remap(ink, across, down, cv2.INTER_LINEAR)


def repenned(ink: Ink, rng: np.random.Generator) -> Ink:
    """Thicken or thin the strokes."""
    chance = rng.random()
    kernel = np.ones(rng.integers(2, 4, 2), np.uint8)
    if chance < 0.5:
        return ink
    other = cv2.dilate(ink, kernel) if chance < 0.82 else cv2.erode(ink, kernel[:2, :2])
    return ink + (other - ink) * rng.uniform(0.3, 1)


def filmed(ink: Ink, strength: float, rng: np.random.Generator) -> Ink:
    """Shrink to the reader's size through a random exposure, focus and grain."""
    if rng.random() < 0.3 * strength**2:
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.5, 1.4))
    if rng.random() < 0.25:  # high-contrast film
        ink = np.clip((ink - rng.uniform(0.03, 0.25)) * rng.uniform(1.3, 3), 0, 1)
    size = (max(FRAME, ink.shape[1] * HEIGHT // ink.shape[0]), HEIGHT)
    ink = cv2.resize(ink, size, interpolation=cv2.INTER_AREA) ** float(np.exp(rng.normal(0, 0.2)))
    ink *= 1 + rng.uniform(0, 0.2) * _smooth_noise(ink.shape, 10, rng)
    ink += rng.uniform(0, 0.05) * _smooth_noise(ink.shape, 12, rng)
    ink += rng.uniform(0, 0.22 * strength) ** 2 * rng.standard_normal(ink.shape, np.float32)
    if rng.random() < 0.15 * strength:  # a blot, a scratch or a check mark
        ends = rng.integers(0, size, (2, 2))
        ends[1] = ends[0] + rng.integers(-9, 10, 2)
        cv2.line(ink, ends[0].tolist(), ends[1].tolist(), rng.uniform(0.3, 1), 1)
    grey = rng.uniform(170, 250) * (1 - rng.uniform(0.45, 1.05) * ink)
    return ink_of(np.clip(grey, 0, 255).astype(np.uint8))
