"""Greedy lists on the guided measure, for many labellings of the same rows."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils import gen_batches

from neuroshoal.selection.guided.length import lengths_up_to
from neuroshoal.selection.guided.measure import grow_among, price_of_a_column
from neuroshoal.selection.jit import jit
from neuroshoal.selection.sites import Sites, centred_products

# Candidates for each place on a list. Those from part of the rows only settle weights, and are
# three quarters of the work, so they get fewer.
POOL_PER_PLACE, INNER_POOL_PER_PLACE = 8, 2
PENALTY = 2.0  # of the ridge that weighs a list's columns, beside their correlations
MAX_SHARED_COLUMNS = 10_000  # the correlations of so many take 400 MB
BATCH_RUNS = 256


class ManyLists:
    """Keeps what no label touches. `Z` holds the training rows' z-scores, in single precision."""

    def __init__(self, Z: np.ndarray, site: np.ndarray, max_features: int) -> None:
        self.site, self.longest = site, min(max_features, Z.shape[1])
        self.units = Sites(site).centred(Z)
        self.units /= np.float32(len(Z) ** 0.5)
        self.is_shared = Z.shape[1] <= MAX_SHARED_COLUMNS
        if self.is_shared:
            self.correlations = self.units.T @ self.units
        else:
            self.columns = np.ascontiguousarray(self.units.T)

    def margins(
        self, subsets: Sequence[np.ndarray], labels: np.ndarray, tested: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """For each subset of the rows to learn from: its `tested` z-scores by lengths by runs.

        `labels` is rows by runs.
        """
        targets = Sites(self.site).centred(labels.astype(np.float32))
        by_column = [np.ascontiguousarray(Z.T) for Z in tested]
        found: list[list[np.ndarray]] = [[] for _ in subsets]
        for runs in gen_batches(labels.shape[1], BATCH_RUNS):
            products = centred_products(targets[:, runs], self.units, self.site, subsets)
            for number, (rows, separation) in enumerate(zip(subsets, products, strict=True)):
                separation *= self._unit_scale(rows, labels[rows, runs])[:, None]
                found[number].append(self._margins(separation, len(rows), by_column[number]))
        return [np.concatenate(batches).T for batches in found]

    def _unit_scale(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For each run, what turns products into correlations; 0 if no site has both labels."""
        length = np.linalg.norm(Sites(self.site[rows]).centred(labels.astype(np.float32)), axis=0)
        length *= (len(rows) / len(self.site)) ** 0.5
        return np.divide(1, length, out=np.zeros_like(length), where=length > 0)

    def _margins(self, separation: np.ndarray, n_rows: int, by_column: np.ndarray) -> np.ndarray:
        """Runs by lengths by tested rows, from each column's correlation with each run's labels."""
        per_place = POOL_PER_PLACE if n_rows == len(self.site) else INNER_POOL_PER_PLACE
        pool_size, price = min(per_place * self.longest, len(by_column)), price_of_a_column(n_rows)
        pools = np.sort(np.argpartition(-np.abs(separation), pool_size - 1)[:, :pool_size])
        lengths = np.array(lengths_up_to(self.longest))
        margins = np.zeros((len(separation), len(lengths), by_column.shape[1]), np.float32)
        for found, of_run, pool in zip(margins, separation, pools, strict=True):
            if self.is_shared:
                given = self.correlations, of_run, pool, by_column
            else:
                candidates, places = self.columns[pool], np.arange(len(pool))
                given = candidates @ candidates.T, of_run[pool], places, by_column[pool]
            _add_margins(found, *given, lengths, price)
        return margins


@jit
def _add_margins(
    margins: np.ndarray,
    correlations: np.ndarray,
    separation: np.ndarray,
    pool: np.ndarray,
    by_column: np.ndarray,
    lengths: np.ndarray,
    price: float,
) -> None:
    """Grow one run's list, and weigh the start of it that has each length by a ridge.

    The Cholesky factor of a list's equations starts with that of every shorter list.
    """
    joined, _ = grow_among(correlations, separation.reshape(1, -1), pool, 0, lengths[-1], price)
    n = len(joined)
    upper, forward, weights = np.zeros((n, n)), np.empty(n), np.empty(n)
    for i in range(n):
        for j in range(i, n):
            upper[i, j] = correlations[joined[i], joined[j]]
        upper[i, i] += PENALTY
        forward[i] = separation[joined[i]]
        for earlier in range(i):
            weight = upper[earlier, i]
            forward[i] -= weight * forward[earlier]
            for j in range(n):
                upper[i, j] -= weight * upper[earlier, j]
        root = np.sqrt(upper[i, i])
        forward[i] /= root
        for j in range(n):
            upper[i, j] /= root

    for k in range(len(lengths)):
        length = min(lengths[k], n)
        for i in range(length - 1, -1, -1):
            rest = forward[i]
            for j in range(i + 1, length):
                rest -= upper[i, j] * weights[j]
            weights[i] = rest / upper[i, i]
            for row in range(margins.shape[1]):
                margins[k, row] += np.float32(weights[i]) * by_column[joined[i], row]
