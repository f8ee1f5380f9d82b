"""Partial-correlation and tangent edges, from rows of Pearson edges."""

from collections.abc import Callable, Iterator
from math import isqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from neuroshoal.errors import InputError

BATCH_ROWS = 16


class _MatrixEdges(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Rebuilds each row's correlation matrix, converts it, and returns its upper triangle."""

    def __init__(self, shrinkage: float = 0.1) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        _count_regions(validate_data(self, X).shape[1])
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        edges = validate_data(self, X, dtype=np.float64, reset=False)
        a, b = np.triu_indices(_count_regions(edges.shape[1]), 1)
        converted = np.empty_like(edges)
        for rows, matrices in self._shrunk_matrices(edges):
            converted[rows] = self._converted(matrices)[:, a, b]
        return converted

    def _converted(self, matrices: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _shrunk_matrices(self, edges: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        if not 0 <= self.shrinkage < 1:
            raise InputError(f"shrinkage must be at least 0 and under 1; got {self.shrinkage}.")
        n_regions = _count_regions(edges.shape[1])
        a, b = np.triu_indices(n_regions, 1)
        for rows in gen_batches(len(edges), BATCH_ROWS):
            matrices = np.ones((rows.stop - rows.start, n_regions, n_regions))
            matrices[:, a, b] = matrices[:, b, a] = (1 - self.shrinkage) * edges[rows]
            try:
                np.linalg.cholesky(matrices)
            except np.linalg.LinAlgError:
                raise InputError(
                    "Partial and tangent edges need whole Pearson matrices, but one is not positive"
                    " definite: it may be thresholded or transformed. Use Pearson edges."
                ) from None
            yield rows, matrices


class PartialEdges(_MatrixEdges):
    """The correlation of two regions, given all others. Each row is treated alone.

    Parameters
    ----------
    shrinkage : float
        The weight of the identity in each matrix. Short scans have no inverse without it.
    """

    def _converted(self, matrices: np.ndarray) -> np.ndarray:
        precision = np.linalg.inv(matrices)
        scale = np.sqrt(np.diagonal(precision, axis1=1, axis2=2))
        return -precision / (scale[:, :, None] * scale[:, None, :])


class TangentEdges(_MatrixEdges):
    """The logarithm of each matrix, whitened by a reference that is learned from training rows.

    The reference is the geometric midpoint of their arithmetic and harmonic means. It lies close
    to their geometric mean, and takes one pass to find.

    Parameters
    ----------
    shrinkage : float
        The weight of the identity in each matrix.

    Attributes
    ----------
    whitening_ : ndarray, regions by regions
        The inverse square root of the reference.
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        edges = validate_data(self, X, dtype=np.float64)
        n_regions = _count_regions(edges.shape[1])
        mean, mean_inverse = np.zeros((2, n_regions, n_regions))
        for _, matrices in self._shrunk_matrices(edges):
            mean += matrices.sum(axis=0) / len(edges)
            mean_inverse += np.linalg.inv(matrices).sum(axis=0) / len(edges)
        root = _of_eigenvalues(np.sqrt, mean_inverse)
        inverse_reference = root @ _of_eigenvalues(lambda v: v**-0.5, root @ mean @ root) @ root
        self.whitening_ = _of_eigenvalues(np.sqrt, inverse_reference)
        return self

    def _converted(self, matrices: np.ndarray) -> np.ndarray:
        check_is_fitted(self, "whitening_")
        return _of_eigenvalues(np.log, self.whitening_ @ matrices @ self.whitening_)


def _count_regions(n_edges: int) -> int:
    n_regions = isqrt(2 * n_edges) + 1
    if n_regions * (n_regions - 1) != 2 * n_edges:
        raise InputError(
            f"Partial and tangent edges need every pair of regions, but {n_edges} columns are not"
            " the pairs of any number of regions."
        )
    return n_regions


def _of_eigenvalues(function: Callable, matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.mT
