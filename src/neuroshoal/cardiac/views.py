"""The two pictures that textures are taken from: the rings unrolled, and the rings as they lie."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from neuroshoal.cardiac.rings import Ring

ANGLES = 201  # the circumference of the paper's 64 x 64 ring
PATCHES, PATCH_ROWS, PATCH_COLUMNS = 3, 12, 36
RAY_STEP = 0.05  # pixels
NATIVE_PIXEL = 1.5  # mm, the middle of ACDC's range
NATIVE_MARGIN = 3  # pixels, so that no pair of pixels in a texture spans two slices


def unrolled(rings: Sequence[Ring]) -> np.ndarray:
    """Three evenly spaced 12 x 36 patches of each ring, side by side; 60 x 108 for five rings."""
    starts = np.arange(PATCHES) * ANGLES // PATCHES
    columns = (starts[:, None] + np.arange(PATCH_COLUMNS)).ravel()
    return np.vstack([polar(ring)[:, columns] for ring in rings])


def polar(ring: Ring) -> np.ndarray:
    """12 x 201: rows run from the inner to the outer edge, and columns clockwise from the top."""
    centre = np.array(ndimage.center_of_mass(ring.cavity))[:, None, None]
    turn = 2 * np.pi * np.arange(ANGLES) / ANGLES
    pixels_a_mm = np.array([-np.cos(turn), np.sin(turn)])[:, None] / ring.spacing[:, None, None]

    reach = np.linalg.norm((np.argwhere(ring.wall) - centre.ravel()) * ring.spacing, axis=1).max()
    step = RAY_STEP * ring.spacing.min()
    radii = np.arange(0, reach + 2 * ring.spacing.max(), step)[:, None]
    inner, outer = _first_crossing(ring.cover(centre + pixels_a_mm * radii))

    depth = (np.arange(PATCH_ROWS)[:, None] + 0.5) / PATCH_ROWS
    return ring.sample(centre + pixels_a_mm * step * (inner - 0.5 + depth * (outer - inner)))


def _first_crossing(cover: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, a ray: the first step in the wall, and the first one after it outside."""
    # Where two pixels meet only at a corner, the cover may peak just under a half.
    inside = cover >= np.minimum(0.5, cover.max(axis=0))
    left = np.logical_or.accumulate(inside) & ~inside
    return inside.argmax(axis=0), left.argmax(axis=0)


def native(rings: Sequence[Ring]) -> np.ndarray:
    """The rings side by side at one pixel size for everyone, with NaN outside the myocardium."""
    pixels = [np.argwhere(ring.wall) for ring in rings]
    extent = max(
        (np.ptp(found, axis=0) * ring.spacing).max()
        for found, ring in zip(pixels, rings, strict=True)
    )
    half = int(np.ceil(extent / 2 / NATIVE_PIXEL)) + NATIVE_MARGIN
    grid = NATIVE_PIXEL * np.mgrid[-half : half + 1, -half : half + 1]
    tiles = []
    for found, ring in zip(pixels, rings, strict=True):
        # Nudged, or points exactly between two pixels would thicken the wall on both sides.
        middle = (found.min(axis=0) + found.max(axis=0)) / 2 + 1e-6
        points = middle[:, None, None] + grid / ring.spacing[:, None, None]
        tiles.append(np.where(ring.cover(points) >= 0.5, ring.sample(points), np.nan))
    return np.hstack(tiles)
