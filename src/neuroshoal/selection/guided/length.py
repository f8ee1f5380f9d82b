"""How many columns GuidedNRSFSA may keep."""

from math import ceil

import numpy as np

from neuroshoal.selection.dealing import deal
from neuroshoal.selection.guided.measure import affinities, class_contrasts, grow, pool_of
from neuroshoal.selection.sites import Sites

FOLDS = 5
STANDARD_ERRORS = 1.64  # one-sided, at 5%


def lengths_up_to(longest: int) -> list[int]:
    return [ceil(longest / 3), ceil(2 * longest / 3), longest]


def supported_length(
    X: np.ndarray,
    y: np.ndarray,
    longest: int,
    rng: np.random.Generator,
    site: np.ndarray | None = None,
) -> int:
    """`longest`, unless a third or two thirds of it does clearly better on held-out rows.

    A diffuse difference gains from every column that it is allowed, and a sparse one is diluted
    by them. Dependency on the training rows rises in both cases, and cannot tell them apart.
    """
    sizes = np.bincount(y)
    if len(sizes) < 2 or sizes.min() < FOLDS:
        return longest
    lengths = lengths_up_to(longest)
    site = np.zeros(len(y)) if site is None else site
    sites, fold = Sites(site), deal(FOLDS, y, site, rng.random(len(y)))

    predicted = np.zeros((len(lengths), len(y), len(sizes)))
    for held_out in fold == np.arange(FOLDS)[:, None]:
        pool = pool_of(X, y, site=site, rows=np.flatnonzero(~held_out))
        path, _ = grow(pool, (), range(len(pool.columns)), longest)
        values = sites.levelled(X[:, pool.columns[path]])[held_out]
        predicted[:, held_out] = [affinities(pool, path[:n], values[:, :n]) for n in lengths]

    # Each row's term in the correlation of predicted and true classes.
    truth = class_contrasts(y, sites)
    spread = np.linalg.norm(predicted, axis=(1, 2)).clip(min=np.finfo(float).tiny)
    agreement = (predicted * truth).sum(axis=2) / spread[:, None]
    gain = agreement[:-1] - agreement[-1]
    margin = gain.mean(axis=1) - STANDARD_ERRORS * gain.std(axis=1) / np.sqrt(len(y))
    return lengths[margin.argmax()] if margin.max() > 0 else longest
