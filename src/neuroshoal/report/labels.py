"""Placing text in a drawing so that no two labels overlap."""

import numpy as np

_ANGLES = np.radians([0, 180, 270, 90, 315, 225, 45, 135, 338, 202, 22, 158, 292, 248, 68, 112])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_DIRECTIONS /= np.abs(_DIRECTIONS).max(axis=1, keepdims=True)  # onto a square, as labels are boxes


def text_size(text: str, font_size: float) -> tuple[float, float]:
    """A box that holds `text` in bold Arial, or in a font with its metrics."""

    def em(letter: str) -> float:
        if letter in "MWmw@%" or not letter.isascii():
            return 1.0
        if letter in "Iijl.,' ":
            return 0.3
        return 0.76 if letter.isupper() or letter == "&" else 0.62

    return font_size * sum(map(em, text)) + 2, font_size * 1.25


def place_labels(
    points: np.ndarray, sizes: np.ndarray, radius: float, bounds: np.ndarray, ink: np.ndarray
) -> np.ndarray:
    """Centres for a label of each size: the nearest spot that is clear of points and labels.

    Points are discs of `radius`, and `bounds` holds each label's left, top, right and bottom limit.
    Of equally near spots, the one that hides the fewest points of `ink` wins. A label that fits
    nowhere is NaN, and is left out rather than drawn over another.
    """
    centres = np.concatenate([points, np.full_like(points, np.nan)])
    halves = np.concatenate([np.full_like(points, radius), sizes / 2])
    for number, (point, half) in enumerate(zip(points, sizes / 2, strict=True)):
        low, high = bounds[number].reshape(2, 2)
        for gap in np.arange(radius + 0.5, (high - low).max(), radius):
            spots = point + _DIRECTIONS * (half + gap)
            inside = ((spots - half >= low) & (spots + half <= high)).all(axis=1)
            covered = (np.abs(spots[:, None] - centres) < halves + half).all(axis=2).any(axis=1)
            if (free := spots[inside & ~covered]).size:
                hidden = (np.abs(free[:, None] - ink) < half).all(axis=2).sum(axis=1)
                centres[len(points) + number] = free[hidden.argmin()]
                break
    return centres[len(points) :]


def spread(positions: np.ndarray, gap: float, highest: float) -> np.ndarray:
    """Move rising positions until they are `gap` apart, with none above `highest`."""
    steps = gap * np.arange(len(positions))
    pushed = np.maximum.accumulate(positions - steps)
    return np.minimum(pushed, highest - steps[-1]) + steps
