"""Partial-correlation, tangent and square-root edges, from rows of Pearson edges."""

from collections.abc import Callable, Iterator
from math import isqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from neuroshoal.connectome.vectors import count_regions, edge_places
from neuroshoal.errors import InputError

BATCH_ROWS = 16
ROOT_FLOOR = 0.1  # added to each eigenvalue: the root is steep at 0, where there is only noise
WHITENING = 0.4  # 0.5 would whiten fully, and let in more noise than signal


class _MatrixEdges(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Rebuilds each row's correlation matrix, converts it, and returns its upper triangle."""

    def __init__(self, shrinkage: float = 0.1) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        count_regions(validate_data(self, X).shape[1])
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        edges = validate_data(self, X, dtype=np.float64, reset=False)
        a, b = np.triu_indices(count_regions(edges.shape[1]), 1)
        converted = np.empty_like(edges)
        for rows, matrices in self._shrunk_matrices(edges):
            converted[rows] = self._converted(matrices)[:, a, b]
        return converted

    def _converted(self, matrices: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _shrunk_matrices(self, edges: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        if not 0 <= self.shrinkage < 1:
            raise InputError(f"shrinkage must be at least 0 and under 1; got {self.shrinkage}.")
        n_regions = count_regions(edges.shape[1])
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
        n_regions = count_regions(edges.shape[1])
        mean, mean_inverse = np.zeros((2, n_regions, n_regions))
        for _, matrices in self._shrunk_matrices(edges):
            mean += matrices.sum(axis=0) / len(edges)
            mean_inverse += np.linalg.inv(matrices).sum(axis=0) / len(edges)
        root = of_eigenvalues(np.sqrt, mean_inverse)
        inverse_reference = root @ of_eigenvalues(lambda v: v**-0.5, root @ mean @ root) @ root
        self.whitening_ = of_eigenvalues(np.sqrt, inverse_reference)
        return self

    def _converted(self, matrices: np.ndarray) -> np.ndarray:
        check_is_fitted(self, "whitening_")
        return of_eigenvalues(np.log, self.whitening_ @ matrices @ self.whitening_)


class MatrixRoot(TransformerMixin, BaseEstimator):
    """The square root of each correlation matrix: its upper triangle, with the diagonal.

    The root plays down the few strong patterns that all regions share. Each row is treated alone.
    Negative eigenvalues, as of a thresholded matrix, count as 0.
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        count_regions(validate_data(self, X).shape[1])
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        edges = validate_data(self, X, reset=False)
        n_regions = count_regions(edges.shape[1])
        a, b = np.triu_indices(n_regions, 1)
        kept = np.flatnonzero(np.tri(n_regions).T)
        roots = np.empty((len(edges), len(kept)), np.float32)
        for rows in gen_batches(len(edges), BATCH_ROWS):
            matrices = np.ones((rows.stop - rows.start, n_regions, n_regions))
            matrices[:, a, b] = matrices[:, b, a] = edges[rows]
            found = of_eigenvalues(lambda v: np.sqrt(v.clip(min=0) + ROOT_FLOOR), matrices)
            roots[rows] = found.reshape(len(found), -1)[:, kept]
        return roots

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class RootWhitening(TransformerMixin, BaseEstimator):
    """From `MatrixRoot`'s rows to a column an edge, partly whitened by the training rows' mean.

    It predicts as well as the tangent space, which needs a decomposition a person in every fold.

    Attributes
    ----------
    whitening_ : ndarray, regions by regions
    """

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        mean = X.mean(axis=0, dtype=np.float64)[_places_in_triangle(X.shape[1])]
        self.whitening_ = of_eigenvalues(lambda v: v**-WHITENING, mean).astype(np.float32)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        places = _places_in_triangle(X.shape[1])
        kept = edge_places(len(places))
        edges = np.empty((len(X), len(kept)))
        for rows in gen_batches(len(X), BATCH_ROWS):
            whitened = self.whitening_ @ X[rows].take(places, axis=1) @ self.whitening_
            edges[rows] = whitened.reshape(len(whitened), -1).take(kept, axis=1)
        return edges


def region_incidence(n_edges: int) -> csr_array:
    """Edges by regions: 1 at each edge's two ends."""
    ends = np.column_stack(np.triu_indices(count_regions(n_edges), 1))
    return csr_array((np.ones(ends.size), (np.repeat(np.arange(n_edges), 2), ends.ravel())))


def _places_in_triangle(n_values: int) -> np.ndarray:
    """For each cell of a symmetric matrix, its place in the upper triangle with the diagonal."""
    size = isqrt(2 * n_values)
    places = np.empty((size, size), np.intp)
    a, b = np.triu_indices(size)
    places[a, b] = places[b, a] = np.arange(n_values)
    return places


def of_eigenvalues(function: Callable, matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.mT
