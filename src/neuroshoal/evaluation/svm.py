"""The RBF SVM of the papers' methods, tuned on its own training rows."""

from itertools import groupby
from typing import Literal, Self

import numpy as np
from scipy.special import erf
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from neuroshoal.evaluation.metrics import auc, mean_of_known, positive_classes
from neuroshoal.evaluation.splits import inner_splits
from neuroshoal.selection.sites import Sites

# (gamma x columns, C), from nearly linear to local. Ties go to the first.
QUICK_GRID = ((0.1, 1.0), (0.1, 4.0), (0.1, 32.0), (0.5, 0.5), (0.5, 4.0), (2.0, 1.0))
MAX_TUNING_ROWS = 1500
BATCH_VALUES = 2**16  # a batch of rows that stays in the processor's cache
LEAST_WEIGHT = 1e-3  # libsvm drops rows of weight 0, and then misreads a precomputed kernel


class TunedSVM(ClassifierMixin, BaseEstimator):
    """A class-weighted RBF SVM on z-scored columns; one against the rest for three or more classes.

    Distances are computed once and shared by every setting and inner fold.

    Parameters
    ----------
    grid : {"quick", "full"} or a (gamma x columns, C) pair
        Six settings over three inner folds, libsvm's 110 over five, or one fixed setting.
    random_state : int
        Seed of the inner folds.
    """

    def __init__(
        self, grid: Literal["quick", "full"] | tuple[float, float] = "quick", random_state: int = 0
    ) -> None:
        self.grid = grid
        self.random_state = random_state

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        site: np.ndarray | None = None,
    ) -> Self:
        """Tune and train. Rows of one group stay on one side of each inner split.

        The classes weigh the same within each `site`, so that knowing the site is of no use.
        """
        self.classes_, y = np.unique(y, return_inverse=True)
        site = np.zeros(len(y)) if site is None else site
        self.mean_, self.scale_ = mean_and_scale(X)
        Z = self._standardised(X)
        distances = _squared_distances(Z, Z)
        if isinstance(self.grid, str):
            person = np.arange(len(y)) if groups is None else groups
            self.setting_ = self._best_setting(distances, y, person, site)
        else:
            self.setting_ = self.grid
        self.gamma_, self.C_ = self.setting_[0] / X.shape[1], self.setting_[1]

        kernel = _rbf(distances, self.gamma_)
        weights = _dual_weights(kernel, y, site, self.C_)
        # Margins are centred between the classes and scaled on the training rows, so that
        # neither the intercept nor C tells folds apart.
        margins = kernel @ weights
        row_weights = balancing_weights(y)
        centre = row_weights @ margins
        scale = np.maximum(np.sqrt(row_weights @ (margins - centre) ** 2), 1e-9)
        support = weights.any(axis=1)
        self.support_, self.weights_ = Z[support], weights[support] / scale
        self.intercept_ = -centre / scale
        return self

    def margins(self, X: np.ndarray) -> np.ndarray:
        """A column a class, in standard deviations of the training rows' margins."""
        kernel = _rbf(_squared_distances(self._standardised(X), self.support_), self.gamma_)
        return by_class(kernel @ self.weights_ + self.intercept_)

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """Each column's part in class 1's margin, less the margin at the training mean.

        It is the column's gradient, integrated along the straight path from that mean to the row
        (Sundararajan et al. 2017). Along the path each support vector's kernel is a Gaussian.
        """
        Z, support, gamma = self._standardised(X), self.support_, self.gamma_
        length = np.maximum(np.linalg.norm(Z, axis=1, keepdims=True), 1e-9)
        along = Z @ support.T / length
        norms = np.einsum("ij,ij->i", support, support)
        start, end = np.exp(-gamma * norms), _rbf(_squared_distances(Z, support), gamma)
        area = erf(gamma**0.5 * (length - along)) + erf(gamma**0.5 * along)
        area *= np.exp(-gamma * (norms - along**2)) * np.sqrt(np.pi / gamma) / 2
        weights, direction = self.weights_[:, 0], Z / length
        pull = 2 * gamma * (area * weights) @ support * direction
        # What the pull towards the support vectors leaves is due to moving outwards.
        outwards = (end - start) @ weights - pull.sum(axis=1)
        return pull + outwards[:, None] * direction**2

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        margins = self.margins(X)
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.margins(X).argmax(axis=1)]

    def _standardised(self, X: np.ndarray) -> np.ndarray:
        Z = X - self.mean_
        Z /= self.scale_
        return Z

    def _best_setting(
        self, distances: np.ndarray, y: np.ndarray, person: np.ndarray, site: np.ndarray
    ) -> tuple[float, float]:
        columns = len(self.mean_)
        full = [(2.0**g * columns, 2.0**c) for g in range(-15, 4, 2) for c in range(-5, 16, 2)]
        settings = full if self.grid == "full" else QUICK_GRID
        rng = np.random.default_rng(self.random_state)
        splits = inner_splits(y, person, 5 if self.grid == "full" else 3, rng)

        aucs = np.zeros((len(splits), len(settings)))
        for fold, (train, test) in enumerate(splits):
            train = thinned(train, y, rng)
            within, across = distances[np.ix_(train, train)], distances[np.ix_(test, train)]
            found = []
            for width, same_gamma in groupby(settings, key=lambda setting: setting[0]):
                gamma = width / columns
                kernel, test_kernel = np.exp(-gamma * within), np.exp(-gamma * across)
                for _, C in same_gamma:
                    margins = test_kernel @ _dual_weights(kernel, y[train], site[train], C)
                    found.append(auc(y[test], by_class(margins)))
            aucs[fold] = found
        return settings[np.argmax([mean_of_known(column) for column in aucs.T])]


def mean_and_scale(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What z-scores each column. A constant one has a scale of 1."""
    mean, squares = X.mean(axis=0), np.zeros(X.shape[1])
    for rows in gen_batches(len(X), BATCH_VALUES // X.shape[1] + 1):
        deviations = X[rows] - mean
        squares += np.einsum("ij,ij->j", deviations, deviations)
    spread = np.sqrt(squares / len(X))
    return mean, np.where(spread > 1e-12 * np.abs(mean), spread, 1.0)


def balancing_weights(y: np.ndarray) -> np.ndarray:
    """Row weights that sum to 1 and give each class the same share."""
    counts = np.bincount(y)
    return 1 / (counts[y] * np.count_nonzero(counts))


def thinned(rows: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At most about MAX_TUNING_ROWS of the rows, with every class in its proportion."""
    if len(rows) <= MAX_TUNING_ROWS:
        return rows
    step = round(len(rows) / MAX_TUNING_ROWS + 0.5)
    return np.concatenate([rng.permutation(rows[y[rows] == k])[::step] for k in np.unique(y)])


def _squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    distances = A @ B.T
    distances *= -2
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return distances


def _rbf(distances: np.ndarray, gamma: float) -> np.ndarray:
    """The kernel, in the place of the distances: at 10,000 rows a copy is 800 MB."""
    distances *= -gamma
    return np.exp(distances, out=distances)


def _dual_weights(kernel: np.ndarray, y: np.ndarray, site: np.ndarray, C: float) -> np.ndarray:
    """Each row's signed weight in each one-against-the-rest SVM."""
    classes = positive_classes(y.max() + 1)
    weights = np.zeros((len(y), len(classes)))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for column, label in enumerate(classes):
            side = (y == label).astype(int)
            rarity = np.maximum(np.abs(Sites(site).centred(side)), LEAST_WEIGHT)
            svm = SVC(kernel="precomputed", C=C).fit(kernel, side, rarity / rarity.mean())
            weights[svm.support_, column] = svm.dual_coef_[0]
    return weights


def by_class(margins: np.ndarray) -> np.ndarray:
    """A column a class, where two classes have only the second's."""
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins
