"""Steps that remove nuisance variation. They learn from training rows, and never see labels."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from neuroshoal.connectome.edge_kinds import region_incidence
from neuroshoal.connectome.vectors import fisher_z
from neuroshoal.errors import InputError
from neuroshoal.evaluation.site_offsets import SMALL_SITE
from neuroshoal.selection.sites import Sites

R_ROUNDING = 1e-6
SPREAD_PRIOR_ROWS = 3  # a site starts with so many rows' worth of the usual spread
BATCH_ROWS = 64  # keeps temporaries small beside a large matrix


class _Adjustment(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A transformer that keeps the columns and their names."""


class PersonCentring(_Adjustment):
    """Fisher z of each edge, less the mean over the row. Each row is treated alone.

    Parameters
    ----------
    fisher : bool
        False skips the z transform, for edges that are not correlations.
    regions : float
        The share of each region's own mean edge that is also removed from its edges. Above 0, the
        columns must be every pair of regions, in the order of `numpy.triu_indices`.
    spread : bool
        Whether each row is then divided by its standard deviation.
    """

    def __init__(self, fisher: bool = True, regions: float = 0.0, spread: bool = False) -> None:
        self.fisher = fisher
        self.regions = regions
        self.spread = spread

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
            fisher_z(edges, out=edges)
        edges -= edges.mean(axis=1, keepdims=True)
        if self.regions:
            ends = region_incidence(edges.shape[1])
            # With this divisor, a share of 1 leaves every region's mean edge at exactly 0.
            share = self.regions / max(ends.shape[1] - 2, 1)
            for rows in gen_batches(len(edges), BATCH_ROWS):
                edges[rows] -= share * (edges[rows] @ ends) @ ends.T
        if self.spread:
            spread = np.sqrt(np.einsum("ij,ij->i", edges, edges) / edges.shape[1])
            edges /= np.maximum(spread, R_ROUNDING)[:, None]
        return edges

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class SiteAdjustment(_Adjustment):
    """Move each site's mean to the mean of all training rows.

    The mean of a site with under ten training rows is mostly noise, so only the empirical-Bayes
    share of its offset is removed. Rows of a site that training never saw are left as they are.

    Parameters
    ----------
    spread : bool
        Whether each site's spread about its mean is also brought to the usual one, by one factor
        for all columns.
    min_rows : int
        A site with fewer training rows is treated as one that training never saw.

    Attributes
    ----------
    sites_ : ndarray of text
    offsets_ : ndarray, sites by columns
    spreads_, centre_ : ndarray
        With `spread`: each site's spread over the usual one, and the mean of all training rows.
    """

    __metadata_request__fit: ClassVar = {"site": True}
    __metadata_request__transform: ClassVar = {"site": True}

    def __init__(self, spread: bool = False, min_rows: int = 1) -> None:
        self.spread = spread
        self.min_rows = min_rows

    def fit(self, X: ArrayLike, y: object = None, site: ArrayLike | None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64)
        sites = Sites(_site_names(site, len(values)))
        sizes, means = sites.sizes, sites.means(values)
        centre = sizes @ means / len(values)
        squares = np.zeros_like(means)
        for row, code in zip(values, sites.codes, strict=True):
            squares[code] += (row - means[code]) ** 2

        self.sites_, self.offsets_ = sites.names, means - centre
        small = sizes < SMALL_SITE
        self.offsets_[small] *= _reliability(self.offsets_, sizes, squares.sum(axis=0))[small]
        # Rows with no site named have none in common.
        unseen = (sites.names == "") | (sizes < self.min_rows)
        self.offsets_[unseen] = 0
        if self.spread:
            self.centre_ = centre
            self.spreads_ = np.where(unseen, 1, _relative_spreads(squares, sizes, centre))
        return self

    def transform(self, X: ArrayLike, site: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        gains, offsets = np.ones(len(self.sites_)), self.offsets_
        if self.spread:
            gains = 1 / self.spreads_
            offsets = offsets + np.outer(1 - self.spreads_, self.centre_)
        places, adjusted = {name: n for n, name in enumerate(self.sites_)}, np.empty(values.shape)
        for row, result, name in zip(values, adjusted, _site_names(site, len(values)), strict=True):
            if name in places:
                np.subtract(row, offsets[places[name]], out=result)
                result *= gains[places[name]]
            else:
                result[:] = row
        return adjusted

    def fit_transform(
        self, X: ArrayLike, y: object = None, site: ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, site=site).transform(X, site=site)


def _site_names(site: ArrayLike | None, n_rows: int) -> np.ndarray:
    if np.shape(site) != (n_rows,):  # type: ignore[arg-type]
        raise InputError(f"SiteAdjustment needs `site`: one name for each of the {n_rows} rows.")
    return np.asarray(site, dtype=str)


def _relative_spreads(squares: np.ndarray, sizes: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Each site's standard deviation over that within all sites, averaged over the columns."""
    pooled = squares.sum(axis=0) / max(sizes.sum() - len(sizes), 1)
    varies = pooled > (1e-12 * centre) ** 2
    if not varies.any():
        return np.ones(len(sizes))
    relative = (squares[:, varies] / pooled[varies]).mean(axis=1)
    return np.sqrt((relative + SPREAD_PRIOR_ROWS) / (sizes - 1 + SPREAD_PRIOR_ROWS))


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

    Given `site`, `fit` takes the trend within sites, so that scanners cannot pass for age.

    Attributes
    ----------
    centre_ : ndarray
        The covariates' training means.
    slopes_ : ndarray, covariates by columns
    """

    __metadata_request__fit: ClassVar = {"covariates": True, "site": False}
    __metadata_request__transform: ClassVar = {"covariates": True}

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        covariates: ArrayLike | None = None,
        site: ArrayLike | None = None,
    ) -> Self:
        values = validate_data(self, X, dtype=np.float64)
        table = _covariate_table(covariates, len(values))
        self.centre_ = table.mean(axis=0)
        # A common scale lets the pseudo-inverse tell collinear covariates from small units.
        spread = np.ptp(table, axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        design = (table - self.centre_) * scale
        if site is not None:
            design = Sites(_site_names(site, len(values))).centred(design)
            design[:, np.abs(design).max(axis=0) < 1e-8] = 0  # the same throughout each site
        solver = np.linalg.pinv(design, rcond=1e-8)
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
