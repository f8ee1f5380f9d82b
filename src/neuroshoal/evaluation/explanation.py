"""Why a person got their score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroshoal.evaluation.effects import Contrast
from neuroshoal.evaluation.model import Model
from neuroshoal.evaluation.samples import Samples

MAX_EXPLAINED = 60
EXPLANATION = ["feature", "value", "control_low", "control_median", "control_high", "contribution"]


@dataclass(frozen=True)
class Reference:
    """The training controls' 2.5th, 50th and 97.5th percentile in a model's leading columns."""

    positions: np.ndarray
    percentiles: np.ndarray

    @classmethod
    def of(cls, selected: np.ndarray, y: np.ndarray) -> "Reference":
        """From the training rows as the SVM sees them."""
        positions = np.sort(np.argsort(-Contrast.of(selected, y).effect)[:MAX_EXPLAINED])
        return cls(
            positions, np.percentile(selected[y == 0][:, positions], [2.5, 50, 97.5], axis=0)
        )


def explain(
    model: Model, reference: Reference, samples: Samples, rows: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For two classes: each row's score with its interval, and its features' parts in it."""
    classifier, calibration = model.classifier, model.calibration
    assert classifier.columns is not None
    selected = model.features(samples)
    margins = classifier.svm.margins(selected)
    low, high = calibration.interval(margins).T
    score = calibration.probabilities(margins)[:, 1]
    scores = pd.DataFrame({"row": rows, "score": score, "score_low": low, "score_high": high})

    # The two classes' margins move in opposite directions, so the log-odds move twice as far.
    parts = 2 * calibration.slope_ * classifier.svm.contributions(selected, reference.positions)
    ranges = np.tile(reference.percentiles, len(rows))
    features = pd.DataFrame(
        {
            "row": np.repeat(rows, len(reference.positions)),
            "feature": np.tile(classifier.columns[reference.positions], len(rows)),
            "value": selected[:, reference.positions].ravel(),
            "control_low": ranges[0],
            "control_median": ranges[1],
            "control_high": ranges[2],
            "contribution": parts.ravel(),
        }
    )
    return scores, features
