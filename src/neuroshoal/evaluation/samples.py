"""A matrix with what is known about each of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from neuroshoal.parallel import in_threads

BATCH_ROWS = 128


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
    # For `transformed`. `dataclasses.replace` copies neither, so they cannot outlive X.
    _done: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)
    _taken_from: tuple["Samples", np.ndarray] | None = field(default=None, init=False, repr=False)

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
        part = Samples(
            self.X[rows],
            self.y[rows],
            self.person[rows],
            self.site[rows],
            self.covariates.iloc[rows],
            self.macro,
        )
        object.__setattr__(part, "_taken_from", (self, rows))
        return part

    def transformed(self, steps: Sequence[BaseEstimator], jobs: int = 1) -> np.ndarray:
        """X after steps that treat each row alone. They run once for all folds of a cohort."""
        if not steps:
            return self.X
        if self._taken_from:
            cohort, rows = self._taken_from
            return cohort.transformed(steps, jobs)[rows]
        key = repr([(type(step), step.get_params()) for step in steps])
        if key not in self._done:
            before = self.transformed(steps[:-1], jobs)
            batches = (before[rows] for rows in gen_batches(len(before), BATCH_ROWS))
            self._done[key] = np.concatenate(in_threads(steps[-1].transform, batches, jobs))
        return self._done[key]
