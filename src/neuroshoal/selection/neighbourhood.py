"""The neighbourhood kernel: which samples have a neighbour of another class.

Such a pair is a conflict, and its two samples lie in the boundary; all other samples make up the
positive region (equations 1 to 8 of Ji et al. 2020). Distances are screened in single precision, 64
at a time. One too near the radius for that to settle is worked out again from the definition, so
every answer is exact.
"""

import math
import sys
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_X_y

from neuroshoal.errors import InputError
from neuroshoal.selection.bitsets import nothing, pack, size
from neuroshoal.selection.jit import jit, jitable
from neuroshoal.selection.simd import LANES, count_ones, lowest_one, within


class Table(NamedTuple):
    """A neighbourhood decision table. Samples are numbered class by class, not as rows of X."""

    values: np.ndarray  # X itself
    rows: np.ndarray  # each sample's row in X
    classes: np.ndarray  # each sample's class
    everyone: np.ndarray  # the set of all samples
    rivals: np.ndarray  # for each class, the set of samples in other classes
    limit: float  # the largest squared distance between neighbours
    screen: np.ndarray  # X in single precision, centred and scaled, features by samples
    extents: np.ndarray  # each feature's largest magnitude on the screen
    radius: float  # on the screen's scale


def dependency(X: ArrayLike, y: ArrayLike, epsilon: float) -> float:
    """The share of samples that have no neighbour of another class (equation 8).

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        Used as given. With no features the dependency is 0.
    y : array of shape (n_samples,)
        Class labels.
    epsilon : float
        Samples at a Euclidean distance of at most this are neighbours.
    """
    values, labels = check_X_y(X, y, dtype=np.float64, ensure_min_features=0)
    if not values.shape[1]:
        return 0.0
    table = decision_table(values, np.unique(labels, return_inverse=True)[1], epsilon)
    return positives(table, np.arange(values.shape[1])) / len(values)


def decision_table(X: np.ndarray, y: np.ndarray, epsilon: float) -> Table:
    """Lay out finite floats and class numbers for the kernel."""
    if not isinstance(epsilon, Real) or not 0 <= epsilon < math.inf:
        raise InputError(f"The radius `epsilon` must be a number from 0 up; got {epsilon!r}.")
    values = np.ascontiguousarray(X).view()
    values.flags.writeable = False  # one type of array, so one compilation
    low, high = values.min(axis=0) / 2, values.max(axis=0) / 2
    centre, extents = high + low, high - low
    scale = max(float(extents.max()), 1e-100)
    rows = np.argsort(y, kind="stable")
    screen = _aligned_zeros(X.shape[1], -(-len(X) // LANES) * LANES)
    _project(values, rows, centre, scale, screen)
    return Table(
        values=values,
        rows=rows,
        classes=y[rows],
        everyone=pack(np.ones(len(X), dtype=bool)),
        rivals=pack(y[rows] != np.arange(y.max() + 1)[:, None]),
        limit=_largest_square(float(epsilon)),
        screen=screen,
        extents=extents / scale,
        radius=float(epsilon) / scale,
    )


def positives(table: Table, columns: np.ndarray) -> int:
    """The size of the positive region on these columns."""
    n = len(table.rows)
    return n - boundary(table, np.sort(columns), table.everyone, n)[1]


def _largest_square(radius: float) -> float:
    """The last float whose root is within the radius; `radius ** 2` can round to one before it."""
    square = min(radius * radius, sys.float_info.max)
    while math.sqrt(above := math.nextafter(square, math.inf)) <= radius:
        square = above
    return square


def _aligned_zeros(height: int, width: int) -> np.ndarray:
    """A load that straddles two cache lines takes twice as long."""
    memory = np.zeros(height * width + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + height * width].reshape(height, width)


@jit
def _project(
    values: np.ndarray, rows: np.ndarray, centre: np.ndarray, scale: float, screen: np.ndarray
) -> None:
    for first in range(0, len(rows), 16):
        for column in range(len(centre)):
            for sample in range(first, min(first + 16, len(rows))):
                screen[column, sample] = (values[rows[sample], column] - centre[column]) / scale


@jitable
def _margins(table: Table, columns: np.ndarray) -> tuple[np.float32, np.float32]:
    """Squared distances on the screen: surely within the radius, and past it surely outside."""
    spread = 0.0
    for column in columns:
        spread += table.extents[column] ** 2
    # Twice the most that rounding the values, and then their sum, can move a distance.
    error = 2.0**-22 * (math.sqrt(spread) + table.radius * (len(columns) + 4)) + 1e-18
    inner, outer = table.radius - error, table.radius + error
    return np.float32(inner * abs(inner)), np.float32(outer * outer)


@jitable
def squared_distance(values: np.ndarray, columns: np.ndarray, a: int, b: int) -> float:
    """Equation 2, between two rows, summed in the order of the columns."""
    total = 0.0
    for column in columns:
        gap = values[a, column] - values[b, column]
        total += gap * gap
    return total


@jit(forceinline=True)
def _neighbours(
    table: Table, columns: np.ndarray, margins: tuple, sample: int, block: int, among: int
) -> int:
    """Those of the samples `among` one block that are neighbours of `sample` (equation 3)."""
    if not among:
        return 0
    near, maybe = within(table.screen, columns, sample, block, margins)
    doubtful = maybe & ~near & among
    while doubtful:
        lane = lowest_one(doubtful)
        a, b = table.rows[sample], table.rows[block * LANES + lane]
        if squared_distance(table.values, columns, a, b) <= table.limit:
            near |= 1 << lane
        doubtful &= doubtful - 1
    return near & among


@jit
def boundary(
    table: Table, columns: np.ndarray, suspects: np.ndarray, most: int
) -> tuple[np.ndarray, int]:
    """The set of samples in a conflict on these ascending columns, and its size.

    Only `suspects` are looked at. Adding a column never brings samples closer, so the boundary of
    any subset of the columns will do. The search gives up once it has found more than `most`.
    """
    margins = _margins(table, columns)
    found, count = nothing(suspects), 0
    unsettled = suspects.copy()  # not yet compared with all of their rivals
    for sample in range(len(table.rows)):
        home, bit = sample >> 6, 1 << (sample & 63)
        if not unsettled[home] & bit:
            continue
        for block in range(len(suspects)):
            # Where conflicts abound, one is enough. Where they are few, finishing spares the
            # rivals their own search.
            if found[home] & bit and 4 * count > len(table.rows):
                break
            among = table.rivals[table.classes[sample], block] & unsettled[block]
            near = _neighbours(table, columns, margins, sample, block, among)
            if near:
                count += count_ones(near & ~found[block])
                found[block] |= near
                count += count_ones(bit & ~found[home])
                found[home] |= bit
                if count > most:
                    return found, count
        else:
            unsettled[home] &= ~bit
    return found, count


@jit
def conflicts(table: Table, columns: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """For each of these samples, the set of its neighbours in other classes."""
    margins = _margins(table, columns)
    result = np.empty((len(samples), len(table.everyone)), np.int64)
    for index, sample in enumerate(samples):
        for block in range(len(table.everyone)):
            among = table.rivals[table.classes[sample], block]
            result[index, block] = _neighbours(table, columns, margins, sample, block, among)
    return result


@jit
def census(table: Table, columns: np.ndarray) -> np.ndarray:
    """For each of these columns on its own: the size of its boundary, and its count of conflicts."""
    result = np.zeros((len(columns), 2), np.int64)
    for index in range(len(columns)):
        alone = columns[index : index + 1]
        margins = _margins(table, alone)
        found, pairs = nothing(table.everyone), 0
        for sample in range(len(table.rows)):
            home, before = sample >> 6, pairs
            for block in range(home, len(found)):
                among = table.rivals[table.classes[sample], block]
                if block == home:
                    among &= -1 << (sample & 63)  # each pair once
                near = _neighbours(table, alone, margins, sample, block, among)
                found[block] |= near
                pairs += count_ones(near)
            found[home] |= (pairs > before) << (sample & 63)
        result[index, 0], result[index, 1] = size(found), pairs
    return result
