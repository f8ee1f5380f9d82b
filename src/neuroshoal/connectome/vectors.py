"""Edges as neuroshoal orders them, as matrices, and as nilearn orders them.

Ours run along the rows of the upper triangle, and nilearn's along those of the lower one. Each
function takes one connectome or a stack of them.
"""

from functools import cache
from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from neuroshoal.errors import InputError

LARGEST_R = 0.9999  # keeps the Fisher z of two identical series finite


def matrix_to_edges(matrices: ArrayLike) -> np.ndarray:
    """The upper triangle, without the diagonal."""
    values = np.asarray(matrices)
    if values.ndim < 2 or values.shape[-1] != values.shape[-2]:
        raise InputError(f"Connectivity matrices are square, and these have shape {values.shape}.")
    return values[..., *np.triu_indices(values.shape[-1], 1)]


def edges_to_matrix(edges: ArrayLike, diagonal: float = 1.0) -> np.ndarray:
    """Symmetric matrices of regions by regions."""
    values = np.asarray(edges)
    size = count_regions(values.shape[-1])
    a, b = np.triu_indices(size, 1)
    matrices = np.full((*values.shape[:-1], size, size), diagonal, float)
    matrices[..., a, b] = matrices[..., b, a] = values
    return matrices


def edges_to_nilearn(edges: ArrayLike) -> np.ndarray:
    """As `ConnectivityMeasure(vectorize=True, discard_diagonal=True)` gives them."""
    values = np.asarray(edges)
    return values[..., _nilearn_order(values.shape[-1])]


def edges_from_nilearn(vectors: ArrayLike) -> np.ndarray:
    """The inverse of `edges_to_nilearn`."""
    values = np.asarray(vectors)
    if values.size and np.ptp(values[..., [0, 2, -1]]) < 1e-9:  # where a kept diagonal would be
        raise InputError("These vectors hold the diagonal. Make them with discard_diagonal=True.")
    return values[..., np.argsort(_nilearn_order(values.shape[-1]))]


def fisher_z(r: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    return np.arctanh(r.clip(-LARGEST_R, LARGEST_R, out=out), out=out)


@cache
def edge_places(n_regions: int) -> np.ndarray:
    """Where the edges lie in a flattened matrix."""
    return np.flatnonzero(np.tri(n_regions, k=-1).T)


def count_regions(n_edges: int) -> int:
    n_regions = isqrt(2 * n_edges) + 1
    if n_regions * (n_regions - 1) != 2 * n_edges:
        raise InputError(f"{n_edges} columns are not the pairs of any number of regions.")
    return n_regions


def _nilearn_order(n_edges: int) -> np.ndarray:
    return np.lexsort(np.triu_indices(count_regions(n_edges), 1))
