"""A matrix with what is known about each of its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Samples:
    """Rows of features, with class numbers from 0.

    With two classes, 1 is the patients, unless `macro` asks for metrics averaged over both.
    """

    X: np.ndarray
    y: np.ndarray
    person: np.ndarray
    site: np.ndarray
    covariates: pd.DataFrame
    macro: bool = False

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        *,
        person: np.ndarray | None = None,
        site: np.ndarray | None = None,
        covariates: pd.DataFrame | None = None,
    ) -> "Samples":
        """By default each row is its own person, at one site, with no covariates."""
        return cls(
            X,
            y,
            np.arange(len(y)) if person is None else person,
            np.full(len(y), "") if site is None else site,
            pd.DataFrame(index=range(len(y))) if covariates is None else covariates,
        )

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    def head_counts(self, rows: np.ndarray | slice = slice(None)) -> list[int]:
        """How many people of each class these rows hold."""
        person, y = self.person[rows], self.y[rows]
        return [len(np.unique(person[y == k])) for k in range(self.n_classes)]

    def take(self, rows: np.ndarray) -> "Samples":
        return Samples(
            self.X[rows],
            self.y[rows],
            self.person[rows],
            self.site[rows],
            self.covariates.iloc[rows],
            self.macro,
        )
