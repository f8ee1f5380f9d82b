import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from neuroshoal import GuidedNRSFSA
from neuroshoal.selection.guided import many_lists
from neuroshoal.selection.guided.greedy import GuidedGreedy
from neuroshoal.selection.guided.many_lists import ManyLists


@parametrize_with_checks([GuidedGreedy()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_a_lone_marker_is_core_and_one_with_a_twin_has_a_stand_in(seed):
    rng = np.random.default_rng(seed)
    y, X = np.arange(300) % 2, rng.normal(size=(300, 400))
    X[:, :2] += 1.2 * y[:, None]
    X[:, 2] = X[:, 1] + 0.05 * X[:, 2]
    swarm = GuidedNRSFSA(max_features=6, random_state=seed).fit(X, y)
    assert swarm.selected_[swarm.core_].tolist() == [0]
    assert {swarm.selected_[1], swarm.stand_ins_[1]} == {1, 2}
    assert (np.delete(swarm.stand_ins_, 1) == -1).all()


def test_noise_has_hardly_a_core_column():
    tables = np.random.default_rng(0).normal(size=(10, 80, 500))
    fits = [GuidedNRSFSA(random_state=0).fit(X, np.arange(80) % 2) for X in tables]
    assert sum(swarm.core_.sum() for swarm in fits) <= 1


def test_a_column_that_marks_the_site_is_not_chosen_for_it():
    rng = np.random.default_rng(0)
    site = np.arange(200) % 2
    y, X = np.where(rng.random(200) < 0.85, site, 1 - site), rng.normal(size=(200, 100))
    X[:, 0] += 6 * site
    X[:, 1] += 1.2 * y
    assert GuidedGreedy(max_features=1).fit(X, y).selected_.tolist() == [0]
    assert GuidedGreedy(max_features=1).fit(X, y, site=site).selected_.tolist() == [1]


@pytest.mark.parametrize("shared_columns", [0, 1000], ids=["wide", "narrow"])
def test_many_lists_are_greedy_lists_with_ridge_weights(monkeypatch, shared_columns):
    monkeypatch.setattr(many_lists, "MAX_SHARED_COLUMNS", shared_columns)
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(60, 70)) + rng.normal(size=(60, 1)), rng.normal(size=(5, 70))
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    labels = np.column_stack([rng.permutation(60) % 2 for _ in range(4)])
    lists = ManyLists(Z.astype("f"), np.zeros(60), 9)
    [found] = lists.margins([np.arange(60)], labels, [new.astype("f")])
    for run, y in enumerate(labels.T):
        for place, length in enumerate([3, 6, 9]):
            chosen = GuidedGreedy(max_features=length, shorten=False).fit(X, y).selected_
            system = np.corrcoef(Z[:, chosen].T) + many_lists.PENALTY * np.eye(len(chosen))
            weights = np.linalg.solve(system, Z[:, chosen].T @ (2 * y - 1) / 60)
            np.testing.assert_allclose(found[:, place, run], new[:, chosen] @ weights, atol=1e-5)
