"""What is particular to each scan: the logarithm of its correlation matrix.

The logarithm evens out the few large components that everyone shares. What is left tells people
apart, and left from right.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from sklearn.utils import gen_batches

from neuroshoal.connectome.edge_kinds import of_eigenvalues
from neuroshoal.parallel import in_threads

MAX_REGIONS = 100  # more add time and memory, and are not needed to recognise a scan
SHRINKAGE = 0.1  # short scans have no logarithm without it
BATCH_ROWS = 64


@dataclass(frozen=True)
class Fingerprints:
    """A row a scan.

    Attributes
    ----------
    regions : ndarray
        The atlas's regions that were used.
    logs : ndarray, scans by pairs of `regions`
    global_share : ndarray
        The size of the regions' mean correlations, over the size of all correlations. It is near
        1 where one signal runs through the whole brain, and near 0 once that is regressed out.
    """

    regions: np.ndarray
    logs: np.ndarray
    global_share: np.ndarray

    @classmethod
    def of(cls, edges: np.ndarray, regions: np.ndarray, jobs: int = 1) -> "Fingerprints":
        """`edges` holds Pearson's r for every pair of the atlas's regions."""
        size = len(regions)
        columns = _edge_numbers(isqrt(2 * edges.shape[1]) + 1)[np.ix_(regions, regions)]
        a, b = np.triu_indices(size, 1)
        logs, global_share = np.empty((len(edges), len(a)), np.float32), np.empty(len(edges))

        def fill(rows: slice) -> None:
            matrices = edges[rows][:, columns]
            matrices[:, np.arange(size), np.arange(size)] = 1
            global_share[rows] = np.sqrt(
                np.square(matrices.mean(axis=2)).mean(axis=1) / np.square(matrices).mean((1, 2))
            )
            logs[rows] = of_eigenvalues(_shrunk_log, matrices)[:, a, b]

        in_threads(fill, gen_batches(len(edges), BATCH_ROWS), jobs)
        return cls(regions, logs, global_share)


def telling_regions(counterpart: np.ndarray, set_aside: np.ndarray) -> np.ndarray:
    """The usable regions; of a large atlas, an even spread that keeps counterparts together."""
    usable = np.setdiff1d(np.arange(len(counterpart)), set_aside)
    if len(usable) <= MAX_REGIONS:
        return usable
    first_of_pair = np.minimum(usable, counterpart[usable])
    pairs = np.unique(first_of_pair)
    kept = np.linspace(0, len(pairs) - 1, len(pairs) * MAX_REGIONS // len(usable)).astype(int)
    return usable[np.isin(first_of_pair, pairs[kept])]


def mirrored_columns(regions: np.ndarray, counterpart: np.ndarray) -> np.ndarray:
    """For each column of the logarithms, the one that it becomes when left and right are swapped.

    A region whose counterpart is not among `regions` stays where it is.
    """
    place = {region: number for number, region in enumerate(regions)}
    swapped = np.array([place.get(counterpart[region], place[region]) for region in regions])
    a, b = np.triu_indices(len(regions), 1)
    return _edge_numbers(len(regions))[swapped[a], swapped[b]]


def _shrunk_log(eigenvalues: np.ndarray) -> np.ndarray:
    # A ready matrix that was thresholded can have negative eigenvalues.
    return np.log((1 - SHRINKAGE) * eigenvalues.clip(min=0) + SHRINKAGE)


def _edge_numbers(n_regions: int) -> np.ndarray:
    """A symmetric matrix of each pair's place in the upper triangle."""
    numbers = np.zeros((n_regions, n_regions), int)
    numbers[np.triu_indices(n_regions, 1)] = np.arange(n_regions * (n_regions - 1) // 2)
    return numbers + numbers.T
