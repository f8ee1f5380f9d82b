import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore

from neuroshoal.selection.guided.measure import SHRINKAGE, affinities, grow, pool_of


def table(seed, n_classes, n_columns=12):
    """Correlated columns in different units, with classes of unequal size, mean and spread."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(n_classes), rng.integers(10, 40, n_classes))
    X = rng.normal(size=(len(y), n_columns)) + rng.normal(size=(len(y), 1))
    X = X * (1 + y[:, None] / 2) + rng.normal(size=(n_classes, n_columns))[y]
    return X * rng.uniform(0.1, 50, n_columns) + 100, y


def gaussian_dependency(X, y, width):
    """The definition: each row's own class's share of its neighbourhood, with classes equal."""
    Z = zscore(X)
    metric = np.linalg.inv(Z.T @ Z / len(Z) + SHRINKAGE * np.eye(Z.shape[1]))
    weights = np.exp(-0.5 * (cdist(Z, Z, "mahalanobis", VI=metric) / width) ** 2)
    membership = (weights * (y[:, None] == y)).sum(axis=1) / weights.sum(axis=1)
    return np.mean([membership[y == c].mean() for c in np.unique(y)])


def dependency(pool, positions):
    return grow(pool, positions, (), len(positions))[1]


@pytest.mark.parametrize("n_classes", [2, 3, 5])
@pytest.mark.parametrize("seed", range(4))
def test_the_measure_is_the_wide_limit_of_gaussian_neighbourhoods(seed, n_classes):
    X, y = table(seed, n_classes)
    pool, positions, width = pool_of(X, y), [7, 0, 3, 10, 4], 300
    excess = gaussian_dependency(X[:, pool.columns[positions]], y, width) - 1 / n_classes
    assert dependency(pool, positions) == pytest.approx(excess * n_classes * width**2, rel=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_growth_takes_the_most_significant_column_while_it_pays(seed):
    X, y = table(seed, 2 + seed % 3, n_columns=30)
    pool = pool_of(X, y)
    expected, offered = [25, 4], list(range(5, 25))
    while True:
        rest = [column for column in offered if column not in expected]
        gains = [dependency(pool, [*expected, c]) - dependency(pool, expected) for c in rest]
        if max(gains) <= pool.price:
            break
        expected.append(rest[np.argmax(gains)])

    assert grow(pool, [25, 4], offered, 30) == (expected, pytest.approx(dependency(pool, expected)))
    assert grow(pool, [25, 4], offered, 3)[0] == expected[:3]


def test_a_column_of_noise_adds_half_its_price_on_average():
    rng = np.random.default_rng(0)
    pool = pool_of(rng.normal(size=(90, 500)), np.arange(90) % 3)
    gains = [dependency(pool, [position]) for position in range(500)]
    assert np.mean(gains) == pytest.approx(pool.price / 2, rel=0.1)


def test_an_easy_class_does_not_fill_the_pool():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 300)), np.arange(90) % 3
    X[y == 0, :200] += 6
    X[y == 1, 290:] += 2
    assert set(range(290, 300)) <= set(pool_of(X, y, size=40).columns)


def test_affinities_of_the_training_rows_add_up_to_the_dependency():
    X, y = table(0, 3)
    pool, positions = pool_of(X, y), [1, 5, 6]
    own = affinities(pool, positions, X[:, pool.columns[positions]])[np.arange(len(y)), y]
    shares = np.bincount(y) / len(y)
    assert np.mean(own / np.sqrt(shares[y])) == pytest.approx(dependency(pool, positions))
