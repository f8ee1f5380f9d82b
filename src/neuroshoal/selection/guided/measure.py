"""The soft dependency that GuidedNRSFSA maximises.

Give every row a Gaussian neighbourhood of width h, in the metric (R + SHRINKAGE I)^-1 of z-scored
columns with correlations R. A row belongs to its class's lower approximation by that class's share
of its neighbourhood. As h grows, the mean membership exceeds chance in proportion to

    sum over classes of (share of rows) x (squared distance of the class mean from the centre),

which is what is computed here. It needs no radius and no pairs of rows.
"""

from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

import numpy as np

from neuroshoal.selection.jit import jit
from neuroshoal.selection.moments import Moments, best_first, class_moments
from neuroshoal.selection.sites import Sites

SHRINKAGE = 5.0
POOL = 500
COPY = 0.99  # columns correlated more closely than this are one measurement
PRICE = 2.0  # Akaike's: a column must add twice what a column of noise does


class Pool(NamedTuple):
    """The candidate columns, and all that the measure needs to know about them."""

    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray  # (value - centre) * scale is a z-score
    correlations: np.ndarray
    separation: np.ndarray  # classes by columns: mean z-score x sqrt(share of rows)
    price: float


def pool_of(
    X: np.ndarray,
    y: np.ndarray,
    size: int = POOL,
    site: np.ndarray | None = None,
    rows: np.ndarray | None = None,
) -> Pool:
    """The `size` most relevant columns of X that vary. `y` holds class numbers from 0.

    With `site`, only differences within a site count, and with `rows` only those rows.
    """
    rows = np.arange(len(y)) if rows is None else rows
    y, sites = y[rows], Sites(np.zeros(len(rows)) if site is None else site[rows])
    moments = class_moments(X, y, sites, rows)
    columns = _most_relevant(moments, size)
    centre, scale = moments.centre[columns], moments.unit_scale[columns]
    units = sites.centred(X.take(columns, axis=1)[rows])
    units *= scale
    separation = (moments.means.take(columns, axis=1) - centre) * scale
    separation *= np.sqrt(moments.sizes)[:, None]
    # Where sites differ in their mix of classes, signal and noise both separate them less.
    price = price_of_a_column(len(y), np.square(class_contrasts(y, sites)).sum() / len(y))
    return Pool(columns, centre, scale * len(y) ** 0.5, units.T @ units, separation, price)


def class_contrasts(y: np.ndarray, sites: Sites) -> np.ndarray:
    """Rows by classes: membership, less that usual at the row's site, in the measure's units."""
    shares = np.bincount(y) / len(y)
    return sites.centred(np.eye(len(shares))[y]) / np.sqrt(shares)


def price_of_a_column(n_rows: int, freedom: float = 1) -> float:
    """`freedom` is the number of classes less one, at a single site."""
    return PRICE * freedom / (n_rows * (1 + SHRINKAGE))


def _most_relevant(moments: Moments, size: int) -> np.ndarray:
    """Pairs of classes take turns, so that an easy class cannot fill the pool."""
    varying = np.flatnonzero(moments.varies)
    spread = np.sqrt(moments.within + 1e-12 * moments.between)[varying]
    turn = np.full(len(varying), size)
    for first, second in combinations(moments.means[:, varying] / spread, 2):
        best = best_first(np.abs(first - second))[:size]
        turn[best] = np.minimum(turn[best], np.arange(len(best)))
    return varying[best_first(-turn)[:size]]


def grow(
    pool: Pool, kept: Collection[int], offered: Collection[int], size: int
) -> tuple[list[int], float]:
    """Add to `kept` the most significant offered column, while one is worth its price.

    Columns are positions in the pool. Returns at most `size` of them in the order of joining, and
    their dependency. An empty set takes its first column at any price.
    """
    candidates = np.array([*kept, *offered], dtype=np.intp)
    joined, dependency = grow_among(
        pool.correlations, pool.separation, candidates, len(kept), size, pool.price
    )
    return joined.tolist(), dependency


@jit
def grow_among(
    correlations: np.ndarray,
    separation: np.ndarray,
    candidates: np.ndarray,
    n_kept: int,
    size: int,
    price: float,
) -> tuple[np.ndarray, float]:
    """A pivoted Cholesky factorisation, whose every step gives each candidate's significance."""
    n_classes, n_candidates = len(separation), len(candidates)
    # What is left of each candidate once the columns that have joined are accounted for.
    left = np.empty((n_classes, n_candidates))
    variance = np.empty(n_candidates)
    for i in range(n_candidates):
        variance[i] = 1 + SHRINKAGE
        for c in range(n_classes):
            left[c, i] = separation[c, candidates[i]]
    closed = np.zeros(n_candidates, dtype=np.bool_)
    factor = np.empty((size, n_candidates))
    gain, shared = np.empty(n_candidates), np.empty(n_candidates)
    joined = np.empty(size, dtype=np.intp)
    dependency = 0.0

    # Each loop over candidates does one thing, so that it becomes vector arithmetic. An unsigned
    # index saves the check for a negative one.
    for step in range(size):
        for i in range(n_candidates):
            gain[i] = 0.0
        for c in range(n_classes):
            for i in range(n_candidates):
                gain[i] += left[c, i] ** 2
        best, significance = -1, price if step > 0 and step >= n_kept else -1.0
        first, last = (step, step + 1) if step < n_kept else (n_kept, n_candidates)
        for i in range(np.uintp(first), np.uintp(last)):
            if gain[i] > significance * variance[i] and not closed[i]:
                best = np.intp(i)  # type: ignore[assignment]
                significance = gain[i] / variance[i]
        if best < 0:
            return joined[:step], dependency
        column, root = candidates[best], np.sqrt(variance[best])
        joined[step] = column
        dependency += significance

        for i in range(n_candidates):
            shared[i] = correlations[np.uintp(column), np.uintp(candidates[i])]
        for i in range(n_candidates):
            closed[i] |= (candidates[i] == column) | (abs(shared[i]) > COPY)
        for earlier in range(step):
            weight = factor[earlier, best]
            for i in range(n_candidates):
                shared[i] -= weight * factor[earlier, i]
        for i in range(n_candidates):
            shared[i] /= root
            factor[step, i] = shared[i]
            variance[i] -= shared[i] ** 2
        for c in range(n_classes):
            weight = left[c, best] / root
            for i in range(n_candidates):
                left[c, i] -= weight * shared[i]
    return joined, dependency


def affinities(pool: Pool, chosen: list[int], values: np.ndarray) -> np.ndarray:
    """How far each class outweighs chance in the wide neighbourhood of each new row.

    `values` holds the rows in the chosen columns alone.
    """
    scores = (values - pool.centre[chosen]) * pool.scale[chosen]
    metric = pool.correlations[np.ix_(chosen, chosen)] + SHRINKAGE * np.eye(len(chosen))
    return scores @ np.linalg.solve(metric, pool.separation[:, chosen].T)
