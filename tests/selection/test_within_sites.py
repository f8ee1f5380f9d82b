import numpy as np
import pandas as pd
import pytest

from neuroshoal.selection.guided.many_lists import ManyLists
from neuroshoal.selection.guided.measure import pool_of
from neuroshoal.selection.moments import class_moments
from neuroshoal.selection.sites import Sites, centred_products


def uneven_table(seed, n_classes=2):
    rng = np.random.default_rng(seed)
    site = rng.choice(list("abcd"), 70, p=[0.5, 0.3, 0.17, 0.03])
    y = rng.permutation(70) % n_classes
    X = rng.normal(size=(70, 12)) + 5 * (site == "b")[:, None] + y[:, None]
    return X, y, site, np.sort(rng.permutation(70)[:50])


def centred(values, site):
    return values - pd.DataFrame(values).groupby(site).transform("mean").to_numpy()


@pytest.mark.parametrize("level", [0, 1e8])
@pytest.mark.parametrize("seed", range(4))
def test_moments_of_some_rows_are_those_of_their_levelled_copy(seed, level):
    X, y, site, rows = uneven_table(seed, 2 + seed % 2)
    found = class_moments(X + level, y[rows], Sites(site[rows]), rows)
    copy, y = centred(X[rows], site[rows]) + X[rows].mean(axis=0), y[rows]
    means = np.array([copy[y == k].mean(axis=0) for k in np.unique(y)])
    np.testing.assert_allclose(found.means - level, means, atol=1e-6)
    np.testing.assert_allclose(found.within, ((copy - means[y]) ** 2).sum(axis=0), rtol=1e-6)
    np.testing.assert_allclose(found.within + found.between, len(y) * copy.var(axis=0), rtol=1e-6)


def test_a_column_that_only_marks_the_site_is_never_a_candidate():
    X, y, site, _ = uneven_table(0)
    X[:, 3] = 0.1 + 0.7 * (site == "a")
    assert set(pool_of(X, y, site=site).columns) == set(range(12)) - {3}


@pytest.mark.parametrize("seed", range(4))
def test_products_of_overlapping_subsets_are_each_ones_own(seed):
    A, _, site, rows = uneven_table(seed)
    subsets = [rows, np.arange(70), np.arange(30)[::-1], np.flatnonzero(site != "b")]
    for B in (A, A[:, :3] ** 2):
        for found, own in zip(centred_products(A, B, site, subsets), subsets, strict=True):
            expected = centred(A[own], site[own]).T @ centred(B[own], site[own])
            np.testing.assert_allclose(found, expected, atol=1e-8)


def test_lists_learn_nothing_from_rows_whose_labels_follow_their_site():
    X, y, site, rows = uneven_table(0)
    y[rows] = site[rows] == "a"
    Z = X.astype("f")
    nothing, something = ManyLists(Z, site, 3).margins([rows, np.arange(70)], y[:, None], [Z, Z])
    assert not nothing.any() and something.all()
