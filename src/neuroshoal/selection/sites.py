"""Means and products within sites."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from scipy.sparse import csc_array


class Sites:
    """The sites of some rows. Its methods take any array whose first axis is those rows."""

    def __init__(self, site: np.ndarray) -> None:
        self.names, self.codes, self.sizes = np.unique(
            site, return_inverse=True, return_counts=True
        )
        rows = len(self.codes)
        # In single precision, so that the sums have the values' own.
        self._members = csc_array((np.ones(rows, np.float32), self.codes, np.arange(rows + 1)))

    def sums(self, values: np.ndarray) -> np.ndarray:
        sums = self._members @ values.reshape(len(values), -1)
        return sums.reshape(len(sums), *values.shape[1:])

    def means(self, values: np.ndarray) -> np.ndarray:
        sums = self.sums(values)
        np.divide(sums.T, self.sizes, out=sums.T)  # last, so a site of one class has just that mean
        return sums

    def centred(self, values: np.ndarray) -> np.ndarray:
        means = self.means(values)[self.codes]
        return np.subtract(values, means, out=means)

    def levelled(self, values: np.ndarray) -> np.ndarray:
        """With every site's mean at the overall mean, so that the units are kept."""
        if len(self.names) == 1:
            return values
        means = self.means(values)
        offsets = (means - self.sizes @ means / len(values))[self.codes]
        return np.subtract(values, offsets, out=offsets)


def centred_products(
    A: np.ndarray, B: np.ndarray, site: np.ndarray, subsets: Sequence[np.ndarray]
) -> Iterator[np.ndarray]:
    """`A.T @ B` over each subset of the rows, with both centred within that subset's sites.

    The training sets of folds overlap, so rows that are in the same subsets are multiplied once.
    """
    membership = np.zeros(len(site), int)  # a bit for each subset
    for bit, rows in enumerate(subsets):
        membership[rows] |= 1 << bit
    at_site = (np.unique(site)[:, None] == site).astype(A.dtype)
    parts = {}
    for bits in np.unique(membership[membership > 0]):
        rows = np.flatnonzero(membership == bits)
        a, members = A[rows], at_site[:, rows]
        b = a if B is A else B[rows]  # NumPy halves the work of an array with itself
        parts[bits] = a.T @ b, members @ a, members @ b, members.sum(axis=1, keepdims=True)
    for bit in range(len(subsets)):
        inside = [part for bits, part in parts.items() if bits >> bit & 1]
        products, sums_of_a, sums_of_b, sizes = (
            reduce(np.add, terms) for terms in zip(*inside, strict=True)
        )
        due_to_sites = sums_of_a.T @ (sums_of_b / sizes.clip(min=1))
        yield np.subtract(products, due_to_sites, out=due_to_sites)
