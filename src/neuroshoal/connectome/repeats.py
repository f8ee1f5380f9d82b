"""What a series shows of how a repeat scan would differ from it."""

from collections.abc import Iterable, Mapping

import numpy as np

from neuroshoal.connectome.vectors import edge_places, fisher_z

BLOCKS = 8  # long enough to hold the slow fluctuations, which make neighbouring volumes alike
MAX_HALVED = 100  # scans; they give the repeat range to about 7%


def edge_noise(series: np.ndarray) -> float:
    """The sampling variance of a scan's edges, as a share of their variance across the brain.

    It is a jackknife over blocks of volumes, so it grows as a scan gets shorter, slower or less
    steady. NaN for a ready matrix, which has no series.
    """
    if len(series) < 2 * BLOCKS:
        return np.nan
    varying = series[:, ~np.isnan(series[0])]
    with np.errstate(invalid="ignore", divide="ignore"):
        scaled = ((varying - varying.mean(axis=0)) / varying.std(axis=0)).astype(np.float32)
        products = np.array([block.T @ block for block in np.array_split(scaled, BLOCKS)])
        without = products.sum(axis=0) - products
        size = np.sqrt(np.einsum("kii->ki", without))
        without /= size[:, :, None] * size[:, None]
        r = without.reshape(BLOCKS, -1).take(edge_places(size.shape[1]), axis=1)
        z = fisher_z(r)
        # Models see each scan relative to its own level and spread.
        z = (z - z.mean(axis=1, keepdims=True)) / z.std(axis=1, keepdims=True)
    return float((BLOCKS - 1) * z.var(axis=0).mean()) if z.size > BLOCKS else np.nan


def repeat_arrays(all_series: Iterable[np.ndarray], count: int) -> dict[str, np.ndarray]:
    """For the matrix file, from each of a cohort's `count` scans.

    `noise` has a row a scan. An even spread of them, the rows `halved`, are cut in two: `halves`
    holds the edges of each half, and `halves_noise` their noise.
    """
    noise, halved, halves, halves_noise = [], [], [], []
    chosen = set(np.linspace(0, count - 1, MAX_HALVED).round().tolist())
    for row, series in enumerate(all_series):
        noise.append(edge_noise(series))
        if row in chosen and noise[-1] > 0:
            parts, pairs = np.array_split(series, 2), edge_places(series.shape[1])
            halved.append(row)
            halves_noise.append([edge_noise(part) for part in parts])
            with np.errstate(invalid="ignore", divide="ignore"):
                halves.append([np.corrcoef(part.T).take(pairs).astype("f4") for part in parts])
    return {
        "noise": np.array(noise),
        "halved": np.array(halved, int),
        "halves": np.array(halves),
        "halves_noise": np.array(halves_noise),
    }


def repeats_of(arrays: Mapping[str, np.ndarray], rows: np.ndarray) -> dict[str, np.ndarray]:
    """`repeat_arrays` for the scans where `rows` is true, numbered among themselves."""
    kept = rows[arrays["halved"]]
    return {
        "noise": arrays["noise"][rows],
        "halved": (np.cumsum(rows) - 1)[arrays["halved"][kept]],
        "halves": arrays["halves"][kept],
        "halves_noise": arrays["halves_noise"][kept],
    }
