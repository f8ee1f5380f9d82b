import numpy as np
import pytest
from sklearn.datasets import make_circles, make_classification
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from neuroshoal.evaluation.svm import TunedSVM


def test_margins_are_those_of_a_balanced_rbf_svc_rescaled():
    X, y = make_classification(150, 8, weights=[0.75], random_state=0)
    ours = TunedSVM((0.5, 4.0)).fit(X[:100], y[:100]).decision_function(X[100:])
    plain = make_pipeline(StandardScaler(), SVC(C=4, gamma=0.5 / 8, class_weight="balanced"))
    theirs = plain.fit(X[:100], y[:100]).decision_function(X[100:])
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99999


@pytest.mark.parametrize("grid", ["quick", "full"])
def test_tuning_finds_a_curved_boundary(grid):
    X, y = make_circles(200, noise=0.1, factor=0.5, random_state=0)
    assert TunedSVM(grid).fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.93


def test_several_named_classes_and_a_constant_column():
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(3), 30)
    X = np.column_stack([4 * np.eye(3)[y] + rng.normal(size=(90, 3)), np.full(90, 0.1)])
    names = np.array(["c", "a", "b"])[y]
    assert TunedSVM().fit(X[:60], names[:60]).score(X[60:], names[60:]) > 0.9


def test_a_contribution_is_the_fall_in_margin_at_the_training_mean():
    X, y = make_classification(80, 5, random_state=0)
    svm = TunedSVM().fit(X[:60], y[:60])
    at_mean = X[60:].copy()
    at_mean[:, 3] = X[:60, 3].mean()
    fall = svm.decision_function(X[60:]) - svm.decision_function(at_mean)
    np.testing.assert_allclose(svm.contributions(X[60:], [1, 3])[:, 1], fall, atol=1e-10)
