"""Stratified folds, for classes of any size."""

import numpy as np


def deal(count: int, *keys: np.ndarray) -> np.ndarray:
    """Fold numbers: rows are sorted by the keys, in their order, and dealt out like cards."""
    return np.argsort(np.lexsort(keys[::-1])) % count
