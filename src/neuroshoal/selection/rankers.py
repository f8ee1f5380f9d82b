"""Rivals that keep a given number of columns."""

import warnings
from itertools import chain, zip_longest
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path
from sklearn.utils import check_random_state, check_scalar

from neuroshoal.selection.base import ColumnSelector
from neuroshoal.selection.moments import best_first, class_moments

LEAST_REDUNDANCY = 0.001  # keeps mRMR's quotient finite


class Ranker(ColumnSelector):
    """Keeps the first `n_features` columns of a ranking, or all if there are fewer.

    Attributes
    ----------
    selected_ : ndarray
        Column numbers, best first.
    """

    def __init__(self, n_features: int = 20) -> None:
        self.n_features = n_features

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.n_features, "n_features", Integral, min_val=1)
        values, codes = self._validated(X, y)
        count = min(self.n_features, values.shape[1])
        self.selected_ = np.asarray(self._ranking(values, codes, count))[:count]
        return self

    def _ranking(self, X: np.ndarray, y: np.ndarray, count: int) -> ArrayLike:
        """At least `count` distinct columns, best first."""
        raise NotImplementedError


class FScore(Ranker):
    """The columns with the largest one-way ANOVA F."""

    def _ranking(self, X: np.ndarray, y: np.ndarray, count: int) -> ArrayLike:
        return best_first(class_moments(X, y).f_ratio)


class MRMR(Ranker):
    """Minimum redundancy, maximum relevance, in its form for continuous data.

    Each step adds the column with the largest quotient of F and mean absolute correlation with
    the columns chosen so far.
    """

    def _ranking(self, X: np.ndarray, y: np.ndarray, count: int) -> ArrayLike:
        moments = class_moments(X, y)
        relevance = moments.f_ratio
        units = X - moments.centre
        units *= moments.unit_scale
        chosen = [relevance.argmax()]
        redundancy = np.zeros_like(relevance)
        while len(chosen) < count:
            redundancy += np.abs(units[:, chosen[-1]].copy() @ units).clip(min=LEAST_REDUNDANCY)
            quotient = relevance / redundancy
            quotient[chosen] = -np.inf
            chosen.append(quotient.argmax())
        return chosen


class Lars(Ranker):
    """The first columns to enter a least-angle regression of the class on z-scored columns.

    With more than two classes, the paths of each class against the rest take turns. A path ends
    once it fits the rows exactly; any places left go to the largest F.
    """

    def _ranking(self, X: np.ndarray, y: np.ndarray, count: int) -> ArrayLike:
        moments = class_moments(X, y)
        centre, scale = moments.centre, moments.unit_scale * np.sqrt(len(X))

        def entry_order(members: np.ndarray) -> list[int]:
            scores = np.subtract(X, centre, order="F")  # lars_path reorders its columns in place
            scores *= scale
            target = members - members.mean()
            with warnings.catch_warnings():
                # It warns as it skips a duplicate column, which is what we want of it.
                warnings.simplefilter("ignore", ConvergenceWarning)
                return lars_path(scores, target, max_iter=count, method="lar", copy_X=False)[1]

        classes = range(len(moments.sizes)) if len(moments.sizes) > 2 else [1]
        turns = chain.from_iterable(zip_longest(*(entry_order(y == c) for c in classes)))
        ranking = dict.fromkeys(chain(turns, best_first(moments.f_ratio)[:count]))
        return [column for column in ranking if column is not None]


class RandomColumns(Ranker):
    """Columns drawn at random: the floor that a selector must beat."""

    def __init__(self, n_features: int = 20, random_state: int | None = None) -> None:
        self.n_features = n_features
        self.random_state = random_state

    def _ranking(self, X: np.ndarray, y: np.ndarray, count: int) -> ArrayLike:
        return check_random_state(self.random_state).permutation(X.shape[1])
