"""The figures of merit. With two classes, class 1 is the patients; more are macro-averaged."""

import numpy as np

METRICS = ("accuracy", "precision", "recall", "f1", "specificity", "balanced_accuracy", "auc")


def positive_classes(n_classes: int) -> list[int]:
    return [1] if n_classes == 2 else list(range(n_classes))


def binary_auc(positive: np.ndarray, score: np.ndarray) -> float:
    """The share of positive-negative pairs in the right order, ties counting half."""
    if positive.all() or not positive.any():
        return np.nan
    negatives = np.sort(score[~positive])
    beaten = sum(negatives.searchsorted(score[positive], side) for side in ("left", "right"))
    return float(np.mean(beaten) / (2 * len(negatives)))


def mean_of_known(values: np.ndarray | list[float]) -> float:
    known = np.asarray(values)[~np.isnan(values)]
    return float(known.mean()) if known.size else np.nan


def auc(y: np.ndarray, scores: np.ndarray) -> float:
    """AUC from a column of scores a class; NaN if `y` holds one class."""
    return mean_of_known(
        [binary_auc(y == k, scores[:, k]) for k in positive_classes(scores.shape[1])]
    )


def confusion(y: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Counts of true class (rows) by predicted class (columns)."""
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, -1)


def all_metrics(y: np.ndarray, scores: np.ndarray, *, macro: bool = False) -> dict[str, float]:
    """Equations 19 to 22 and their companions. One that these rows cannot give is NaN."""
    counts = confusion(y, scores.argmax(axis=1), scores.shape[1])
    hits, actual, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    positive = list(range(len(counts))) if macro else positive_classes(len(counts))
    with np.errstate(invalid="ignore"):
        recall = hits / actual
        # A class that is there but never called has precision 0, as in scikit-learn.
        precision = np.where((called == 0) & (actual > 0), 0, hits / called)
        f1 = 2 * hits / (actual + called)
        specificity = 1 - (called - hits) / (len(y) - actual)
    return {
        "accuracy": float(hits.sum() / len(y)),
        "precision": mean_of_known(precision[positive]),
        "recall": mean_of_known(recall[positive]),
        "f1": mean_of_known(f1[positive]),
        "specificity": mean_of_known(specificity[positive]),
        "balanced_accuracy": mean_of_known(recall),
        "auc": auc(y, scores),
    }
