"""Steps that remove nuisance variation. They learn from training rows, and never see labels."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from neuroshoal.errors import InputError

LARGEST_R = 0.9999  # keeps the Fisher z of two identical series finite
R_ROUNDING = 1e-6
SMALL_SITE = 10
BATCH_ROWS = 64  # keeps temporaries small beside a large matrix


class _Adjustment(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A transformer that keeps the columns and their names."""


class PersonCentring(_Adjustment):
    """Fisher z of each edge, less the mean over the row. Each row is treated alone.

    Parameters
    ----------
    fisher : bool
        False skips the z transform, for edges that are not correlations.
    """

    def __init__(self, fisher: bool = True) -> None:
        self.fisher = fisher

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        validate_data(self, X)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        edges = validate_data(self, X, dtype=np.float64, reset=False, copy=True)
        if self.fisher:
            if (largest := max(edges.max(), -edges.min())) > 1 + R_ROUNDING:
                raise InputError(
                    f"The Fisher z needs correlations, from -1 to 1, but a value has size"
                    f" {largest:.3g}. For other units use PersonCentring(fisher=False)."
                )
            np.arctanh(edges.clip(-LARGEST_R, LARGEST_R, out=edges), out=edges)
        edges -= edges.mean(axis=1, keepdims=True)
        return edges

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class SiteAdjustment(_Adjustment):
    """Move each site's mean to the mean of all training rows.

    The mean of a site with under ten training rows is mostly noise, so only the empirical-Bayes
    share of its offset is removed. Rows of a site that training never saw are left as they are.

    Attributes
    ----------
    sites_ : ndarray of text
    offsets_ : ndarray, sites by columns
    """

    __metadata_request__fit: ClassVar = {"site": True}
    __metadata_request__transform: ClassVar = {"site": True}

    def fit(self, X: ArrayLike, y: object = None, site: ArrayLike | None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64)
        self.sites_, codes, sizes = np.unique(
            _site_names(site, len(values)), return_inverse=True, return_counts=True
        )
        means = csr_array((1 / sizes[codes], (codes, np.arange(len(codes))))) @ values
        self.offsets_ = means - sizes @ means / len(values)
        if (small := sizes < SMALL_SITE).any():
            within = sum(
                np.square(values[rows] - means[codes[rows]]).sum(axis=0)
                for rows in gen_batches(len(values), BATCH_ROWS)
            )
            self.offsets_[small] *= _reliability(self.offsets_, sizes, within)[small]
        self.offsets_[self.sites_ == ""] = 0  # rows with no site named have none in common
        return self

    def transform(self, X: ArrayLike, site: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False, copy=True)
        offsets = dict(zip(self.sites_, self.offsets_, strict=True))
        for row, name in zip(values, _site_names(site, len(values)), strict=True):
            row -= offsets.get(name, 0.0)
        return values

    def fit_transform(
        self, X: ArrayLike, y: object = None, site: ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, site=site).transform(X, site=site)


def _site_names(site: ArrayLike | None, n_rows: int) -> np.ndarray:
    if np.shape(site) != (n_rows,):  # type: ignore[arg-type]
        raise InputError(f"SiteAdjustment needs `site`: one name for each of the {n_rows} rows.")
    return np.asarray(site, dtype=str)


def _reliability(offsets: np.ndarray, sizes: np.ndarray, within: ArrayLike) -> np.ndarray:
    """The share of each offset's variance that is due to its site, by one-way random effects."""
    n_rows, n_sites = sizes.sum(), len(sizes)
    if n_sites in (1, n_rows):
        return np.zeros_like(offsets)
    noise = np.asarray(within) / (n_rows - n_sites)
    excess = sizes @ offsets**2 - (n_sites - 1) * noise
    between = excess.clip(min=0) / (n_rows - sizes @ sizes / n_rows)
    total = between + noise / sizes[:, None]
    return np.divide(between, total, out=np.zeros_like(total), where=total > 0)


class CovariateAdjustment(_Adjustment):
    """Remove each column's linear trend in the covariates, keeping its training mean.

    Attributes
    ----------
    centre_ : ndarray
        The covariates' training means.
    slopes_ : ndarray, covariates by columns
    """

    __metadata_request__fit: ClassVar = {"covariates": True}
    __metadata_request__transform: ClassVar = {"covariates": True}

    def fit(self, X: ArrayLike, y: object = None, covariates: ArrayLike | None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64)
        table = _covariate_table(covariates, len(values))
        self.centre_ = table.mean(axis=0)
        # A common scale lets the pseudo-inverse tell collinear covariates from small units.
        spread = np.ptp(table, axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        solver = np.linalg.pinv((table - self.centre_) * scale, rcond=1e-8)
        self.slopes_ = scale[:, None] * (solver @ values)
        return self

    def transform(self, X: ArrayLike, covariates: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        table = _covariate_table(covariates, len(values))
        if table.shape[1] != len(self.centre_):
            raise InputError(
                f"CovariateAdjustment learned {len(self.centre_)} covariates; got {table.shape[1]}."
            )
        trend = (table - self.centre_) @ self.slopes_
        return np.subtract(values, trend, out=trend)

    def fit_transform(
        self, X: ArrayLike, y: object = None, covariates: ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, covariates=covariates).transform(X, covariates=covariates)


def _covariate_table(covariates: ArrayLike | None, n_rows: int) -> np.ndarray:
    if np.shape(covariates)[:1] != (n_rows,):  # type: ignore[arg-type]
        raise InputError(f"CovariateAdjustment needs `covariates` for each of the {n_rows} rows.")
    table = np.asarray(covariates).reshape(n_rows, -1)
    return check_array(table, dtype=np.float64, input_name="covariates")
