"""Effect sizes of selected features, free of the luck that got them selected."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Contrast(NamedTuple):
    """For each column, its highest class against the rest."""

    highest: np.ndarray
    midpoint: np.ndarray
    spread: np.ndarray
    effect: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray) -> "Contrast":
        highest = np.argmax([X[y == k].mean(axis=0) for k in range(y.max() + 1)], axis=0)
        high = y[:, None] == highest
        upper, lower = X.mean(axis=0, where=high), X.mean(axis=0, where=~high)
        squares = ((X - np.where(high, upper, lower)) ** 2).sum(axis=0)
        spread = np.maximum(np.sqrt(squares / (len(y) - 2)), 1e-12)
        return cls(highest, (upper + lower) / 2, spread, (upper - lower) / spread)

    def held_out(self, X: np.ndarray, y: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Cohen's d in new rows, in the direction and units of the old ones.

        It is a mean over rows, weighted by the classes' `shares` of the cohort, so that it is
        unbiased even for a test set of one row.
        """
        high = y[:, None] == self.highest
        share = shares[self.highest]
        weights = np.where(high, 1 / share, -1 / (1 - share))
        return (weights * (X - self.midpoint) / self.spread).mean(axis=0)


def expected_effects(apparent: np.ndarray, chosen: pd.DataFrame) -> np.ndarray:
    """What features of these apparent sizes showed in people who were not used to choose them.

    A feature's own test rows would not do: it is on the final list because it looks large in
    everyone, them included. So one line is fitted, over every choice in every fold, from
    training effect to test effect.
    """
    train, test, weights = chosen.train_effect, chosen.test_effect, chosen.tested
    centre, level = np.average(train, weights=weights), np.average(test, weights=weights)
    variance = np.average((train - centre) ** 2, weights=weights)
    covariance = np.average((train - centre) * test, weights=weights)
    slope = max(covariance / variance, 0) if variance > 0 else 0
    return np.clip(level + slope * (apparent - centre), 0, apparent)
