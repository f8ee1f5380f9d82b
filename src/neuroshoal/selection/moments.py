"""Each column's class means and spread, found in one pass and without a copy of the table."""

from typing import NamedTuple

import numpy as np

from neuroshoal.selection.jit import jit
from neuroshoal.selection.sites import Sites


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


def class_moments(
    X: np.ndarray, y: np.ndarray, sites: Sites | None = None, rows: np.ndarray | None = None
) -> Moments:
    """Of X's `rows`, or all, as if every site's mean had been moved to the overall one.

    `y` holds class numbers from 0. It and `sites` describe those rows alone.
    """
    rows = np.arange(len(X)) if rows is None else rows
    sites = sites or Sites(np.zeros(len(y)))
    sizes = np.bincount(y)
    # Measured from each site's first row, large values lose no digits and constants give exactly 0.
    origins = X.take(rows[np.unique(sites.codes, return_index=True)[1]], axis=0)
    by_site, by_class = np.zeros(origins.shape), np.zeros((len(sizes), X.shape[1]))
    squares = np.zeros(X.shape[1])
    _add_up(np.ascontiguousarray(X), rows, y, sites.codes, origins, by_site, by_class, squares)

    site_means = by_site / sites.sizes[:, None]
    total = squares - np.einsum("sj,sj->j", by_site, site_means)
    offsets = by_class / sizes[:, None] - sites.sums(np.eye(len(sizes))[y] / sizes).T @ site_means
    between = sizes @ offsets**2
    means = sites.sizes @ (origins + site_means) / len(y) + offsets
    return Moments(sizes, means, (total - between).clip(min=0), between, total > 0)


@jit
def _add_up(
    X: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    site: np.ndarray,
    origins: np.ndarray,
    by_site: np.ndarray,
    by_class: np.ndarray,
    squares: np.ndarray,
) -> None:
    for i in range(len(rows)):
        row, own_site, own_class = rows[i], site[i], y[i]
        for j in range(len(squares)):
            step = X[row, j] - origins[own_site, j]
            by_site[own_site, j] += step
            by_class[own_class, j] += step
            squares[j] += step * step


def best_first(scores: np.ndarray) -> np.ndarray:
    """Positions by falling score; ties go to the earlier one."""
    return np.argsort(-scores, kind="stable")
