"""Each column's class means and spread, found without a copy of the table."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

BATCH_VALUES = 2**16  # a batch of rows that stays in the processor's cache


class Moments(NamedTuple):
    sizes: np.ndarray  # rows in each class
    means: np.ndarray  # classes by columns
    within: np.ndarray  # squared deviations from the class means, summed
    between: np.ndarray  # squared deviations of the class means from the overall mean, summed
    varies: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return self.sizes @ self.means / self.sizes.sum()

    @property
    def unit_scale(self) -> np.ndarray:
        """What gives a centred column length 1; 0 for a constant one."""
        length = np.sqrt(self.within + self.between)
        return np.divide(1, length, out=np.zeros_like(length), where=self.varies)

    @property
    def f_ratio(self) -> np.ndarray:
        """The F statistic of a one-way ANOVA; 0 for a constant column."""
        n_rows, n_classes = self.sizes.sum(), len(self.sizes)
        explained = self.between * self.unit_scale**2
        unexplained = np.maximum(1 - explained, np.finfo(float).eps)
        return explained / unexplained * max(n_rows - n_classes, 1) / (n_classes - 1)


def class_moments(X: np.ndarray, y: np.ndarray) -> Moments:
    """`y` holds class numbers from 0."""
    sizes = np.bincount(y)
    means = (np.eye(len(sizes))[y] / sizes).T @ X
    within = np.zeros(X.shape[1])
    varies = np.zeros(X.shape[1], dtype=bool)
    for rows in gen_batches(len(X), max(BATCH_VALUES // X.shape[1], 1)):
        deviations = X[rows] - means[y[rows]]
        within += np.einsum("ij,ij->j", deviations, deviations)
        if not varies.all():
            varies |= (X[rows] != X[0]).any(axis=0)
    between = sizes @ (means - sizes @ means / len(X)) ** 2
    return Moments(sizes, means, within, between, varies & (within + between > 0))


def best_first(scores: np.ndarray) -> np.ndarray:
    """Positions by falling score; ties go to the earlier one."""
    return np.argsort(-scores, kind="stable")
