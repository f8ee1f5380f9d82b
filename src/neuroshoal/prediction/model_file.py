"""`model.npz`: all that is needed to score new rows, as plain arrays and one JSON text."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.preprocessing import MinMaxScaler

from neuroshoal.config import Config
from neuroshoal.connectome.edge_kinds import MatrixRoot, PartialEdges, RootWhitening, TangentEdges
from neuroshoal.errors import InputError
from neuroshoal.evaluation.adjustment import CovariateAdjustment, PersonCentring, SiteAdjustment
from neuroshoal.evaluation.calibration import Calibration
from neuroshoal.evaluation.combined import Combined
from neuroshoal.evaluation.covariates import CovariateEncoder
from neuroshoal.evaluation.linear import LinearSVM
from neuroshoal.evaluation.model import Classifier, Model
from neuroshoal.evaluation.recipe import Adjuster
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.site_offsets import SiteOffsets
from neuroshoal.evaluation.svm import TunedSVM
from neuroshoal.files import read_arrays, to_json, with_prefix, without_prefix, write_arrays
from neuroshoal.kinds.model_inputs import Edges, stored_inputs
from neuroshoal.ownership import sha256
from neuroshoal.prediction.model import TrainedModel
from neuroshoal.results.summary import ControlScores, ModelDescription, RepeatNoise

FORMAT_VERSION = 2
# The file names its parts by these words, so a class can be renamed without breaking it.
PARTS: dict[str, type[BaseEstimator]] = {
    "partial": PartialEdges,
    "tangent": TangentEdges,
    "root": MatrixRoot,
    "whitening": RootWhitening,
    "centring": PersonCentring,
    "site": SiteAdjustment,
    "covariates": CovariateAdjustment,
    "scaling": MinMaxScaler,
    "encoder": CovariateEncoder,
    "svm": TunedSVM,
    "linear": LinearSVM,
    "offsets": SiteOffsets,
    "calibration": Calibration,
}
_WORDS = {kind: word for word, kind in PARTS.items()}
# The cohort's options that apply to a new scan; its TR and its paths do not.
_COLUMNS = {"id", "site", "motion", "regions_in", "columns", "fd_definition"}


def save_model(saved: TrainedModel, path: Path) -> None:
    model, (arrays, notes) = saved.model, saved.inputs.stored()
    header, of_list = _packed(saved.listed)
    if isinstance(model, Combined):
        header["whole"], whole = _packed(model.whole)
        combined = {"weights": model.weights} | _learned(model.calibration, "calibration")
        arrays |= with_prefix("whole", whole) | with_prefix("combined", combined)
    header |= {
        "description": saved.description.model_dump() | notes,
        "options": saved.config.model_dump(mode="json", include={"denoising", "quality"}),
        "columns": saved.config.cohort.model_dump(mode="json", include=_COLUMNS),
    }
    arrays |= of_list | {"features": saved.features}
    header["arrays"] = sorted(arrays)
    arrays |= {"format_version": FORMAT_VERSION, "header": to_json(header)}
    write_arrays(path, arrays, compressed=True)


def load_model(path: str | Path) -> TrainedModel:
    """A run's `model.npz`, from this release or an earlier one."""
    file = Path(path).expanduser()
    digest = sha256(file)[:12]
    try:
        arrays = read_arrays(file)
        if (version := int(arrays["format_version"])) <= FORMAT_VERSION:
            return _tried(replace(_from_arrays(arrays), digest=digest))
    except Exception:  # a damaged archive can raise nearly anything
        raise InputError(f"{path} is not a whole model. Give a run's model.npz.") from None
    raise InputError(f"{path} has the newer format {version}. Upgrade neuroshoal to use it.")


def _tried(saved: TrainedModel) -> TrainedModel:
    """Scoring a blank row shows whether its parts fit together."""
    gaps = pd.DataFrame(np.nan, [0], saved.needed_covariates)
    blank = Samples.of(np.zeros((1, len(saved.features))), np.zeros(1, int), covariates=gaps)
    if not np.isfinite(saved.model.probabilities(blank)).all():
        raise ValueError("the model gives no score")
    return saved


def _packed(model: Model) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its entries in the header, and its arrays."""
    steps = model.adjuster.steps
    fitted = [
        *steps,
        model.adjuster.encoder,
        model.classifier.svm,
        model.offsets,
        model.calibration,
    ]
    parts = {_WORDS[type(part)]: part for part in fitted if part is not None}
    arrays = {"selected": model.classifier.columns}
    for word, part in parts.items():
        arrays |= _learned(part, word)
    parameters = {word: part.get_params() for word, part in parts.items()}
    return {"steps": [_WORDS[type(step)] for step in steps], "parameters": parameters}, arrays


def _learned(part: BaseEstimator, word: str) -> dict[str, Any]:
    return with_prefix(word, {name: value for name, value in vars(part).items() if name[-1] == "_"})


def _restored(word: str, parameters: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    part = PARTS[word](**parameters)
    vars(part).update(without_prefix(word, arrays))
    return part


def _unpacked(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    """Format 1 has one such model, with an RBF SVM and no offsets."""
    parameters = {word: given for word, given in header["parameters"].items() if word in PARTS}
    parts = {word: _restored(word, given, arrays) for word, given in parameters.items()}
    adjuster = Adjuster([parts[word] for word in header["steps"]], parts["encoder"])
    classifier = Classifier(arrays["selected"], parts.get("linear") or parts["svm"])
    return Model(adjuster, classifier, parts["calibration"], parts.get("offsets"))


def _from_arrays(arrays: dict[str, np.ndarray]) -> TrainedModel:
    header = json.loads(str(arrays["header"]))
    if set(header.get("arrays", ())) - set(arrays):
        raise ValueError("a part is missing")
    of_list = _unpacked(header, arrays)
    model: Model | Combined = of_list
    if "whole" in header:
        whole = _unpacked(header["whole"], without_prefix("whole", arrays))
        combined = without_prefix("combined", arrays)
        model = Combined(
            of_list, whole, combined["weights"], _restored("calibration", {}, combined)
        )
    config = Config.model_validate(header["options"])
    config = config.model_copy(
        update={"cohort": config.cohort.model_copy(update=header["columns"])}
    )
    description = ModelDescription(**header["description"])
    inputs = stored_inputs(arrays, header["description"])
    if isinstance(inputs, Edges) and description.repeat_noise is None:
        description = _with_spread_from_auc(description)
    return TrainedModel(model, arrays["features"], config, description, inputs)


def _with_spread_from_auc(description: ModelDescription) -> ModelDescription:
    """Format 1 records no spread of its scores. If they are calibrated, the AUC implies it."""
    auc = np.clip(description.metrics["auc"] or 0.5, 0.6, 0.99)
    variance = 2 * NormalDist().inv_cdf(auc) ** 2
    controls = {description.method: ControlScores(mean=-variance / 2, variance=variance)}
    noise = RepeatNoise(factor=None, usual=variance)
    return description.model_copy(update={"control_scores": controls, "repeat_noise": noise})
