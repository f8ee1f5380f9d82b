"""What every selector shares."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from neuroshoal.cohort.comparisons import MAX_CODES, MAX_GROUPS
from neuroshoal.errors import InputError


class ColumnSelector(SelectorMixin, BaseEstimator):
    """A supervised selector whose `fit` leaves the chosen column numbers in `selected_`."""

    selected_: np.ndarray

    def _validated(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """X as finite floats, and y as class numbers from 0."""
        values, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        is_numeric = labels.dtype.kind in "iuf"
        are_many = len(classes) > MAX_GROUPS or (len(classes) > 2 * MAX_CODES and sizes.min() == 1)
        if is_numeric and (are_many or (classes % 1).any()):
            raise InputError(
                f"y holds {len(classes)} different numbers, so it is a measurement (continuous). "
                f"{type(self).__name__} tells classes apart: give each row's group."
            )
        check_classification_targets(labels)
        if len(classes) < 2:
            raise ValueError(f"{type(self).__name__} needs two or more classes; got 1 class.")
        return values, codes

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "selected_")
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.selected_] = True
        return mask

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
