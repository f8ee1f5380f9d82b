"""The peer of `TunedSVM`: `GridSearchCV` over libsvm's grid."""

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def grid_search():
    grid = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
    search = GridSearchCV(SVC(class_weight="balanced"), grid, scoring="roc_auc", cv=5)
    return make_pipeline(StandardScaler(), search)
