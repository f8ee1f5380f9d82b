"""`model.npz`: all that `predict` needs, as plain arrays and one JSON text."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import MinMaxScaler

from neuroshoal.atlas.atlas import Atlas
from neuroshoal.config import Config
from neuroshoal.connectome.edge_kinds import PartialEdges, TangentEdges
from neuroshoal.errors import InputError
from neuroshoal.evaluation.adjustment import CovariateAdjustment, PersonCentring, SiteAdjustment
from neuroshoal.evaluation.calibration import Calibration
from neuroshoal.evaluation.covariates import CovariateEncoder
from neuroshoal.evaluation.explanation import Reference
from neuroshoal.evaluation.model import Adjuster, Classifier, Model
from neuroshoal.evaluation.svm import TunedSVM
from neuroshoal.files import read_arrays, to_json, write_arrays
from neuroshoal.study.novelty import Novelty

FORMAT_VERSION = 1
# The file names its parts by these words, so a class can be renamed without breaking it.
PARTS: dict[str, type[BaseEstimator]] = {
    "partial": PartialEdges,
    "tangent": TangentEdges,
    "centring": PersonCentring,
    "site": SiteAdjustment,
    "covariates": CovariateAdjustment,
    "scaling": MinMaxScaler,
    "encoder": CovariateEncoder,
    "svm": TunedSVM,
    "calibration": Calibration,
    "novelty": Novelty,
}
_WORDS = {kind: word for word, kind in PARTS.items()}
# The cohort's options that apply to a new scan; its TR and its paths do not.
_COLUMNS = ("id", "site", "motion", "regions_in")


@dataclass
class SavedModel:
    """The headline method fitted on everyone.

    Attributes
    ----------
    features : ndarray
        The numbers of the edges, or of the table's features, that `model` takes as its columns.
    description : dict
        The comparison's summary and its out-of-fold metrics.
    """

    model: Model
    features: np.ndarray
    config: Config
    description: dict[str, Any]
    names: np.ndarray | None = None
    atlas: Atlas | None = None
    novelty: Novelty | None = None
    reference: Reference | None = None

    def save(self, path: Path) -> None:
        model = self.model
        steps = model.adjuster.steps
        others: list[BaseEstimator | None] = [
            model.adjuster.encoder,
            model.classifier.svm,
            model.calibration,
            self.novelty,
        ]
        parts: dict[str, BaseEstimator] = {
            _WORDS[type(part)]: part for part in [*steps, *others] if part is not None
        }
        header = {
            "description": self.description,
            "steps": [_WORDS[type(step)] for step in steps],
            "parameters": {word: part.get_params() for word, part in parts.items()},
            "options": self.config.model_dump(mode="json", include={"denoising", "quality"}),
            "columns": self.config.cohort.model_dump(mode="json", include=set(_COLUMNS)),
        }
        arrays = {
            "format_version": FORMAT_VERSION,
            "header": to_json(header),
            "features": self.features,
            "selected": model.classifier.columns,
        }
        for word, part in parts.items():
            arrays |= {
                f"{word}.{key}": value for key, value in vars(part).items() if key[-1] == "_"
            }
        if self.atlas and self.reference:
            arrays |= self.atlas.to_arrays()
            arrays |= {f"reference.{key}": value for key, value in vars(self.reference).items()}
        else:
            arrays["names"] = self.names
        write_arrays(path, arrays, compressed=True)

    @classmethod
    def load(cls, path: Path) -> "SavedModel":
        try:
            arrays = read_arrays(path)
            if (version := int(arrays["format_version"])) <= FORMAT_VERSION:
                return cls._from_arrays(arrays)
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            raise InputError(f"{path} is not a whole model. Give a run's model.npz.") from None
        raise InputError(f"{path} has the newer format {version}. Upgrade neuroshoal to use it.")

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray]) -> "SavedModel":
        def stored(word: str) -> dict[str, Any]:
            own = (key for key in arrays if key.startswith(f"{word}."))
            return {key.partition(".")[2]: arrays[key][()] for key in own}

        header = json.loads(str(arrays["header"]))
        parts = {word: PARTS[word](**given) for word, given in header["parameters"].items()}
        for word, part in parts.items():
            vars(part).update(stored(word))
        adjuster = Adjuster([parts[word] for word in header["steps"]], parts["encoder"])
        model = Model(adjuster, Classifier(arrays["selected"], parts["svm"]), parts["calibration"])
        config = Config.model_validate(header["options"])
        cohort = config.cohort.model_copy(update=header["columns"])
        config = config.model_copy(update={"cohort": cohort})
        saved = cls(model, arrays["features"], config, header["description"], arrays.get("names"))
        if saved.names is None:
            saved.atlas, saved.novelty = Atlas.from_arrays(arrays), parts["novelty"]
            saved.reference = Reference(**stored("reference"))
        return saved
