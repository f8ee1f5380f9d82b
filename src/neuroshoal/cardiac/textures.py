"""Texture features of the myocardium, from its native and its unrolled picture."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np
from scipy import ndimage, stats

from neuroshoal.cardiac.rings import Ring, read_rings
from neuroshoal.cardiac.run_lengths import run_features
from neuroshoal.cardiac.views import native, unrolled
from neuroshoal.errors import InputError, ScanError

LEVELS = 32
ANGLES = (0, 45, 90, 135)
STEPS = (1, 2, 3)
PROPERTIES = (
    "contrast",
    "dissimilarity",
    "homogeneity",
    "ASM",
    "correlation",
    "entropy",
    "mean",
    "variance",
)
PATTERNS = 59  # the uniform patterns of 8 neighbours, and one bin for the rest
PERCENTILES = (1, 10, 25, 50, 75, 90)
Features = Iterator[tuple[str, float]]


def textures(image: Path, mask: Path) -> dict[str, float]:
    """422 features of one short-axis frame, whose names start `native_` or `unrolled_`.

    Raises ScanError if the scan cannot be used, and InputError if scikit-image is missing.
    """
    require_skimage()
    rings = [levelled(ring) for ring in read_rings(image, mask)]
    return {
        f"{view.__name__}_{name}": value
        for view in (native, unrolled)
        for name, value in describe(view(rings)).items()
    }


def require_skimage() -> ModuleType:
    """scikit-image's feature module, or an InputError that says how to get it."""
    try:
        from skimage import feature
    except ImportError as error:
        raise InputError(
            "`cohort.cardiac` needs scikit-image. Install neuroshoal with its `cardiac` extra, "
            "or run `pip install scikit-image` in the same environment."
        ) from error
    return feature


def levelled(ring: Ring) -> Ring:
    """The ring over its wall's mean: MR brightness differs by scanner and by slice."""
    return replace(ring, image=ring.image / np.abs(ring.image[ring.wall]).mean())


def describe(picture: np.ndarray) -> dict[str, float]:
    """211 features of a picture that is NaN outside the myocardium."""
    inside = np.isfinite(picture)
    values = picture[inside]
    if not len(values) or np.ptp(values) <= 1e-9 * np.abs(values).max():
        raise ScanError("the myocardium is too small or too even to have a texture")
    levels = quantise(picture)
    # Patterns and gradients at the wall's edge see its nearest pixel, not the background.
    nearest = tuple(ndimage.distance_transform_edt(~inside, return_indices=True)[1])
    families = {
        "glcm": cooccurrence(levels),
        "glrlm": run_lengths(levels),
        "lbp": binary_patterns(levels[nearest], inside),
        "histogram": histogram(picture[nearest], levels),
    }
    return {
        f"{family}_{name}": float(value)
        for family, features in families.items()
        for name, value in features
    }


def quantise(picture: np.ndarray) -> np.ndarray:
    """Levels 1 to 32 over the mean plus or minus 3 SD, and 0 where the picture is NaN."""
    z = (picture - np.nanmean(picture)) / np.nanstd(picture)
    levels = np.clip(np.floor((z + 3) / 6 * LEVELS), 0, LEVELS - 1) + 1
    return np.nan_to_num(levels).astype(np.uint8)


def cooccurrence(levels: np.ndarray) -> Features:
    feature = require_skimage()
    for angle in ANGLES:
        # scikit-image rounds a Euclidean distance, which would make diagonal steps 1 and 2 alike.
        distances = np.multiply(STEPS, np.sqrt(2) if angle % 90 else 1)
        counts = feature.graycomatrix(
            levels, distances, [np.radians(angle)], LEVELS + 1, symmetric=True
        )
        for name in PROPERTIES:
            values = feature.graycoprops(counts[1:, 1:], name)[:, 0]
            for step, value in zip(STEPS, values, strict=True):
                yield f"{name.lower()}_{angle}deg_{step}px", value


def run_lengths(levels: np.ndarray) -> Features:
    for angle in ANGLES:
        for name, value in run_features(levels, angle).items():
            yield f"{name}_{angle}deg", value


def binary_patterns(levels: np.ndarray, inside: np.ndarray) -> Features:
    padded = np.pad(levels, 1, mode="edge")
    codes = require_skimage().local_binary_pattern(padded, 8, 1, "nri_uniform")[1:-1, 1:-1]
    counts = np.bincount(codes[inside].astype(int), minlength=PATTERNS)
    for code, count in enumerate(counts):
        yield f"{code:02}", count / inside.sum()


def histogram(picture: np.ndarray, levels: np.ndarray) -> Features:
    inside = levels > 0
    values = picture[inside]
    shares = np.bincount(levels[inside]) / len(values)
    yield "variance", values.var()
    yield "skewness", stats.skew(values)
    yield "kurtosis", stats.kurtosis(values)
    yield "entropy", stats.entropy(shares, base=2)
    yield "uniformity", np.sum(shares**2)
    for percent in PERCENTILES:
        yield f"percentile_{percent}", np.percentile(values, percent)
    down, right = (slope[inside] for slope in np.gradient(picture))
    # Nine bins of direction, the first centred on the rows so that rounding cannot split it.
    direction = np.rint(np.arctan2(down, right) / np.pi * 9).astype(int) % 9
    oriented = np.bincount(direction, weights=np.hypot(down, right), minlength=9)
    yield "gradient_variance", float(np.var(oriented / len(values)))
