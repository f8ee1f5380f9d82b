"""The cardiac paper's four classifiers, each on the features that one fitted method selected."""

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from neuroshoal.evaluation.model import CALIBRATION_FOLDS, Model
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.splits import inner_splits
from neuroshoal.evaluation.svm import balancing_weights

NEIGHBOURS = 5


def classify(model: Model, train: Samples, test: Samples, seed: int) -> dict[str, np.ndarray]:
    """Each classifier's probabilities for the test rows, with classes taken as equally common.

    `model` was fitted on `train`; its own SVM is the `rbf-svm`.
    """
    scaler, y = StandardScaler(), train.y
    seen = scaler.fit_transform(model.features(train))
    unseen = scaler.transform(model.features(test))
    weights = len(y) * balancing_weights(y)
    splits = inner_splits(y, train.person, CALIBRATION_FOLDS, np.random.default_rng(seed))

    boosted, linear, tree = (
        classifier.fit(seen, y, sample_weight=weights).predict_proba(unseen)
        for classifier in (
            GradientBoostingClassifier(random_state=seed),
            CalibratedClassifierCV(SVC(kernel="linear"), cv=splits, ensemble=False),
            DecisionTreeClassifier(min_samples_leaf=3, random_state=seed),
        )
    )
    knn = KNeighborsClassifier(min(NEIGHBOURS, len(y) - 1), weights="distance").fit(seen, y)
    votes = knn.predict_proba(unseen) / np.bincount(y)
    rbf = model.probabilities(test)
    return {
        "rbf-svm": rbf,
        "knn": votes / votes.sum(axis=1, keepdims=True),
        "boosted-trees": boosted,
        "soft-voting": (rbf + linear + tree) / 3,
    }
