"""Covariates as numbers."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator


class CovariateEncoder(BaseEstimator):
    """Keeps numeric columns and gives text a column a level. Gaps take the training mean.

    Its state is plain arrays, so that it can be saved without pickles.
    """

    def fit(self, covariates: pd.DataFrame) -> Self:
        columns = [
            (name, level)
            for name, values in covariates.items()
            for level in (
                [""] if pd.api.types.is_numeric_dtype(values) else sorted(values.dropna().unique())
            )
        ]
        self.names_, self.levels_ = np.array(columns, dtype=str).reshape(-1, 2).T
        self.means_ = self._with_gaps(covariates).mean().fillna(0).to_numpy(float)
        return self

    def transform(self, covariates: pd.DataFrame) -> np.ndarray:
        encoded = self._with_gaps(covariates).to_numpy(float)
        return np.where(np.isnan(encoded), self.means_, encoded)

    def _with_gaps(self, covariates: pd.DataFrame) -> pd.DataFrame:
        columns = {}
        for number, (name, level) in enumerate(zip(self.names_, self.levels_, strict=True)):
            values = covariates[name]
            columns[number] = (values == level).where(values.notna()) if level else values
        return pd.DataFrame(columns, index=covariates.index).astype(float)
