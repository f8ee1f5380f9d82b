"""The paper's two extraction rivals, which mix the columns and so name no edges."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.manifold import LocallyLinearEmbedding


class Principal(TransformerMixin, BaseEstimator):
    """The first `n_features` principal components, or as many as the rows allow."""

    def __init__(self, n_features: int = 20, random_state: int | None = None) -> None:
        self.n_features = n_features
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        size = max(1, min(self.n_features, len(X) - 2, X.shape[1]))
        self.projection_ = self._projection(size, len(X)).fit(X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.projection_.transform(X)

    def _projection(self, size: int, rows: int) -> BaseEstimator:
        return PCA(size, random_state=self.random_state)


class LocallyLinear(Principal):
    """Locally linear embedding, with more neighbours than dimensions as the method needs."""

    def _projection(self, size: int, rows: int) -> BaseEstimator:
        neighbours = min(size + 10, rows - 1)
        return LocallyLinearEmbedding(
            n_neighbors=neighbours, n_components=size, eigen_solver="dense"
        )
