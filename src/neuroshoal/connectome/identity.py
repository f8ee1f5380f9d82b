"""Recognising two scans of one person from their connectomes."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from neuroshoal.connectome.vectors import fisher_z
from neuroshoal.parallel import in_threads

MIN_SCANS = 6  # fewer do not show how alike strangers are
# Likeness is in robust SDs of a scan's likeness to the others.
MIN_TIE = 5.0
HEAVY_TAILS = 1.3  # the likest strangers pass what a normal distribution gives by this factor
MIN_IN_GROUP = 3.5
MAX_STRANGERS = 2000  # enough to estimate a median and a spread
MAX_PATTERNS = 20
MIN_PATTERN_SCANS = 12  # a pattern that fewer scans share may be one person
MIN_PATTERN_VARIANCE = 3  # in scans' worth; two copies of one scan give 2
BATCH_ROWS = 256


def same_person(logs: np.ndarray, person: np.ndarray, jobs: int = 1) -> np.ndarray:
    """A number for each scan, equal for those of one person.

    `logs` are the scans' fingerprints, and `person` says who is already known to be the same.
    Scans are tied where each is far more like the other than like the rest. A scan joins a group
    only if it is like every member, so that a run of similar strangers does not become a person.
    """
    count = len(logs)
    likeness = _alike_pairs(_particulars(logs), jobs) if count >= MIN_SCANS else {}
    limit = max(MIN_TIE, -HEAVY_TAILS * ndtri(2 / count**2))
    groups = [[scan] for scan in range(count)]
    for a, b in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[a, b] < limit:
            break
        if all((one, other) in likeness for one in groups[a] for other in groups[b]):
            merged = groups[a] + groups[b]
            for scan in merged:
                groups[scan] = merged

    _, first_scan, known = np.unique(person, return_index=True, return_inverse=True)
    links = np.tile(np.arange(count), 2), np.r_[[group[0] for group in groups], first_scan[known]]
    return connected_components(coo_array((np.ones(2 * count), links), (count, count)))[1]


def _particulars(logs: np.ndarray) -> np.ndarray:
    """Rows of length 1, without the patterns that many scans share, such as a scanner's."""
    values = normalize(logs - logs.mean(axis=0), axis=0, copy=False)
    values = normalize(values, copy=False)
    scans, sizes, patterns = randomized_svd(values, MAX_PATTERNS, n_iter=3, random_state=0)
    is_shared = (scans**4).sum(axis=0) * MIN_PATTERN_SCANS <= 1
    is_shared &= sizes**2 >= MIN_PATTERN_VARIANCE
    values -= (scans * sizes)[:, is_shared] @ patterns[is_shared]
    return normalize(values, copy=False)


def _alike_pairs(values: np.ndarray, jobs: int) -> dict[tuple[int, int], float]:
    """Both orders of each pair that may be in one group, with the lesser of its two likenesses."""
    usual, spread = _likeness_to_strangers(values, jobs)
    least_r = np.tanh(usual + MIN_IN_GROUP * spread)

    def with_later_scans(rows: slice) -> dict[tuple[int, int], float]:
        r = values[rows] @ values[rows.start :].T
        passing = np.argwhere(r >= np.maximum(least_r[rows, None], least_r[rows.start :]))
        passing = passing[passing[:, 0] < passing[:, 1]]
        pairs = passing + rows.start
        likeness = (fisher_z(r[*passing.T])[:, None] - usual[pairs]) / spread[pairs]
        return dict(zip(map(tuple, pairs.tolist()), likeness.min(axis=1).tolist(), strict=True))

    found = in_threads(with_later_scans, gen_batches(len(values), BATCH_ROWS), jobs)
    one_way = {pair: value for part in found for pair, value in part.items()}
    return one_way | {(b, a): value for (a, b), value in one_way.items()}


def _likeness_to_strangers(values: np.ndarray, jobs: int) -> tuple[np.ndarray, np.ndarray]:
    """For each scan, the median and the robust SD of its Fisher z with the others."""
    strangers = values[np.linspace(0, len(values) - 1, min(len(values), MAX_STRANGERS)).astype(int)]

    def of_batch(rows: slice) -> np.ndarray:
        alike = fisher_z(values[rows] @ strangers.T)
        usual = np.median(alike, axis=1)
        return np.array([usual, 1.4826 * np.median(np.abs(alike - usual[:, None]), axis=1)])

    usual, spread = np.hstack(in_threads(of_batch, gen_batches(len(values), BATCH_ROWS), jobs))
    # Chance alone spreads correlations this much, however well a few happen to agree.
    least_spread = values.shape[1] ** -0.5
    return usual, np.maximum(spread, max(np.median(spread), least_spread))
