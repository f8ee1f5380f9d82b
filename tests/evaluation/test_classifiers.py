from dataclasses import replace

import numpy as np
import pytest

from neuroshoal.evaluation.classifiers import classify
from neuroshoal.evaluation.model import Recipe, fit_model
from neuroshoal.evaluation.samples import Samples
from neuroshoal.selection.rankers import FScore


def classified(train, test):
    return classify(fit_model(Recipe("f", reducer=FScore(3)), train, 0), train, test, 0)


def three_classes(rows, seed):
    y = np.arange(rows) % 3
    return Samples.of(np.random.default_rng(seed).normal(size=(rows, 9)) + 5 * np.eye(9)[y], y)


@pytest.mark.parametrize(("rows", "least"), [(6, 0.4), (45, 0.9)])
def test_each_classifier_learns_even_from_two_people_a_class(rows, least):
    test = three_classes(60, 1)
    found = classified(three_classes(rows, 0), test)
    assert list(found) == ["rbf-svm", "knn", "boosted-trees", "soft-voting"]
    for scores in found.values():
        assert scores.sum(axis=1) == pytest.approx(1)
        assert np.mean(scores.argmax(axis=1) == test.y) > least


def test_a_test_row_is_scored_without_its_label_or_the_other_test_rows():
    train, test = three_classes(30, 0), three_classes(12, 1)
    alone = classified(train, replace(test.take(np.array([0])), y=np.array([2])))
    for name, scores in classified(train, test).items():
        assert alone[name] == pytest.approx(scores[:1])
