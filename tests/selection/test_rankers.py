import numpy as np
import pytest
from scipy.stats import zscore
from sklearn import linear_model
from sklearn.feature_selection import f_classif
from sklearn.utils.estimator_checks import parametrize_with_checks

from neuroshoal.selection.moments import class_moments
from neuroshoal.selection.rankers import MRMR, FScore, Lars, RandomColumns


def table(seed, n_classes=2, n_rows=90, n_columns=40):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_rows) % (n_classes + 1) % n_classes)
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1))
    X += 0.5 * rng.normal(size=(n_classes, n_columns))[y]
    return X * rng.uniform(0.1, 50, n_columns) + 7, y


@parametrize_with_checks([FScore(2), MRMR(2), Lars(2), RandomColumns(2, random_state=0)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_f_score_is_the_anova_f(n_classes):
    X, y = table(0, n_classes, n_columns=3000)
    expected = f_classif(X, y)[0]
    np.testing.assert_allclose(class_moments(X, y).f_ratio, expected, rtol=1e-6, atol=1e-9)
    np.testing.assert_array_equal(FScore(9).fit(X, y).selected_, np.argsort(-expected)[:9])


@pytest.mark.parametrize("seed", range(4))
def test_mrmr_follows_its_definition(seed):
    X, y = table(seed, 2 + seed % 2)
    relevance, redundancy = f_classif(X, y)[0], np.abs(np.corrcoef(X.T))
    expected = [relevance.argmax()]
    while len(expected) < 10:
        quotient = relevance / redundancy[expected].mean(axis=0)
        expected.append(max(set(range(40)) - set(expected), key=quotient.__getitem__))
    assert MRMR(10).fit(X, y).selected_.tolist() == expected


@pytest.mark.parametrize("seed", range(4))
def test_lars_matches_the_regression_on_z_scores(seed):
    X, y = table(seed)
    expected = linear_model.Lars(n_nonzero_coefs=10).fit(zscore(X), y).active_
    assert Lars(10).fit(X, y).selected_.tolist() == expected


def test_lars_gives_each_class_a_turn():
    X, y = np.random.default_rng(0).normal(size=(120, 50)), np.arange(120) % 3
    X[y == 0, :20] += 5
    X[y == 1, 30] += 3
    X[y == 2, 40] += 3
    assert Lars(3).fit(X, y).selected_[1:].tolist() == [30, 40]


@pytest.mark.parametrize("ranker", [FScore, MRMR, Lars, RandomColumns])
@pytest.mark.parametrize(("n_rows", "asked"), [(90, 5), (90, 99), (9, 30)])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.filterwarnings("error")
def test_the_count_is_met_despite_copies_constants_and_few_rows(ranker, n_rows, asked, n_classes):
    X, y = table(0, n_classes, n_rows)
    X[:, :3], X[:, 3:10] = 0.1, X[:, 10:17]
    before = X.copy()
    selected = ranker(asked).fit(X, y).selected_
    assert len(set(selected)) == len(selected) == min(asked, 40)
    assert ranker is RandomColumns or asked > 37 or selected.min() >= 3
    np.testing.assert_array_equal(X, before)


def test_random_columns_depend_on_the_seed_alone():
    first, again, other = (
        RandomColumns(8, seed).fit(*table(data)).selected_.tolist()
        for seed, data in [(0, 0), (0, 1), (1, 0)]
    )
    assert first == again != other


def test_no_columns_is_refused():
    with pytest.raises(ValueError, match="n_features"):
        FScore(0).fit(*table(0))
