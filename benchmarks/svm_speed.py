"""`TunedSVM` against `GridSearchCV` over libsvm's grid: CPU time and held-out AUC.

    python benchmarks/svm_speed.py DATA

Both get the same columns, selected inside each of ten folds.
"""

import argparse
import time
from pathlib import Path

import pandas as pd
import real_data
from plain_svm import grid_search
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

from neuroshoal import GuidedNRSFSA, PersonCentring
from neuroshoal.evaluation.svm import TunedSVM


def race(X, y, columns, repeats):
    rows = []
    for train, test in RepeatedStratifiedKFold(
        n_splits=10, n_repeats=repeats, random_state=0
    ).split(X, y):
        selected = (
            GuidedNRSFSA(max_features=columns, random_state=0).fit(X[train], y[train]).transform(X)
        )
        for name, svm in {"grid search": grid_search(), "quick": TunedSVM()}.items():
            started = time.process_time()
            svm.fit(selected[train], y[train])
            seconds = time.process_time() - started
            rows.append(
                (name, seconds, roc_auc_score(y[test], svm.decision_function(selected[test])))
            )
    return pd.DataFrame(rows, columns=["svm", "seconds", "auc"]).groupby("svm").mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, columns, repeats in (("abide", 20, 1), ("cobre", 40, 3), ("prostate", 20, 3)):
        if name == "prostate":
            X, y, *_ = real_data.genes(folder, name)
        else:
            edges, y, *_ = getattr(real_data, name)(folder)
            X = PersonCentring().transform(edges)
        with threadpool_limits(1):
            table = race(X, y, columns, repeats)
        ratio = table.seconds["grid search"] / table.seconds["quick"]
        print(
            f"{name}, up to {columns} columns: {ratio:.0f} times faster\n{table.round(4)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
