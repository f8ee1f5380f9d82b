"""The linear least-squares SVM for two classes, which learns from differences within sites."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator

from neuroshoal.evaluation.svm import by_class, mean_and_scale
from neuroshoal.selection.sites import Sites, centred_products

# In units of the number of rows or of columns, whichever is larger.
PENALTIES = (0.2, 1.0, 5.0)

Equations = Iterator[tuple[np.ndarray, np.ndarray]]  # for each subset: the matrix and its targets


class Ridge:
    """Ridge regressions on z-scored columns, with a free intercept for each site.

    Any subset of the rows can be fitted, to several penalties and several columns of labels at
    once. The cost grows with the square of the table's shorter side, and in proportion to the
    longer. The penalties keep the equations well conditioned, so single precision will do.

    Parameters
    ----------
    X : ndarray
    site : ndarray
    n_training : int or None
        Rows past so many are only ever tested, and have no part in the z-scores.
    """

    def __init__(self, X: np.ndarray, site: np.ndarray, n_training: int | None = None) -> None:
        self.site, training = site, X[:n_training]
        self.mean, self.scale = mean_and_scale(training)
        self.Z = np.subtract(X, self.mean, out=np.empty(X.shape, np.float32))
        self.Z /= self.scale.astype(np.float32)
        self.unit, self.wide = max(training.shape), len(training) <= X.shape[1]

    def fits(
        self,
        subsets: Sequence[np.ndarray],
        labels: np.ndarray,
        penalties: Sequence[float] = PENALTIES,
    ) -> Iterator["RidgeFit"]:
        """One for each subset of the training rows. `labels` is those rows by runs."""
        equations = self._by_rows if self.wide else self._by_columns
        for rows, (products, targets) in zip(subsets, equations(subsets, labels), strict=True):
            solved = []
            for penalty in penalties:
                system = products.copy()
                system[np.diag_indices_from(system)] += penalty * self.unit
                factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
                solved.append(cho_solve(factor, targets, check_finite=False))
            yield RidgeFit(self, rows, np.stack(solved, axis=1))

    @cached_property
    def kernel(self) -> np.ndarray:
        return self.Z @ self.Z.T

    def _by_rows(self, subsets: Sequence[np.ndarray], labels: np.ndarray) -> Equations:
        for rows in subsets:
            sites = Sites(self.site[rows])
            products = sites.centred(sites.centred(self.kernel[rows][:, rows]).T)
            yield products, sites.centred(labels[rows].astype(np.float32))

    def _by_columns(self, subsets: Sequence[np.ndarray], labels: np.ndarray) -> Equations:
        site = self.site[: len(labels)]
        targets = Sites(site).centred(labels.astype(np.float32))
        products = (centred_products(self.Z, other, site, subsets) for other in (self.Z, targets))
        return zip(*products, strict=True)


class RidgeFit(NamedTuple):
    """`solved` weighs the `rows` of a wide table, or the columns of a tall one."""

    ridge: Ridge
    rows: np.ndarray
    solved: np.ndarray

    def weights(self) -> np.ndarray:
        """Columns by penalties by runs."""
        if self.ridge.wide:
            return np.tensordot(self.ridge.Z[self.rows].T, self.solved, axes=1)
        return self.solved

    def margins(self, tested: np.ndarray) -> np.ndarray:
        """Of these rows of the table: rows by penalties by runs."""
        ridge = self.ridge
        seen = ridge.kernel[tested][:, self.rows] if ridge.wide else ridge.Z[tested]
        return np.tensordot(seen, self.solved, axes=1)


class LinearSVM(BaseEstimator):
    """A weight for each z-scored column, and nothing of any training row.

    Attributes
    ----------
    mean_, scale_, weights_ : ndarray
    """

    def fit(self, solution: RidgeFit, blend: np.ndarray) -> Self:
        """`blend` weighs the solutions for the PENALTIES."""
        self.mean_, self.scale_ = solution.ridge.mean, solution.ridge.scale
        self.weights_ = solution.weights()[:, :, 0] @ blend
        return self

    def margins(self, X: np.ndarray) -> np.ndarray:
        """A column a class."""
        return by_class((X - self.mean_) @ (self.weights_ / self.scale_)[:, None])

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """Each column's part in class 1's margin, which is 0 at the training mean."""
        return (X - self.mean_) * (self.weights_ / self.scale_)
