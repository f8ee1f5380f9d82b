"""Everything that is learned from a cohort: adjustment, selection, the SVM and its calibration."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from neuroshoal.evaluation.adjustment import CovariateAdjustment, SiteAdjustment
from neuroshoal.evaluation.calibration import Calibration
from neuroshoal.evaluation.covariates import CovariateEncoder
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.splits import inner_splits
from neuroshoal.evaluation.svm import TunedSVM

CALIBRATION_FOLDS = 3


@dataclass(frozen=True)
class Recipe:
    """A method, before it has seen any data.

    Attributes
    ----------
    name : str
    steps : tuple of transformers
        Applied first, and never shown the labels.
    reducer : transformer or None
        A selector or a projection; None keeps every column.
    size_parameter : str or None
        The reducer's parameter that is set to the headline method's number of features.
    source : {"features", "covariates"}
        What it classifies from.
    regressors : tuple of str
        The covariates that a `CovariateAdjustment` among the steps removes.
    """

    name: str
    steps: tuple[BaseEstimator, ...] = ()
    reducer: BaseEstimator | None = None
    size_parameter: str | None = None
    source: Literal["features", "covariates"] = "features"
    regressors: tuple[str, ...] = ()
    grid: Literal["quick", "full"] = "quick"


@dataclass
class Adjuster:
    """The fitted steps that come before selection."""

    steps: list[BaseEstimator]
    encoder: CovariateEncoder = field(default_factory=CovariateEncoder)
    source: str = "features"

    @classmethod
    def fit(cls, recipe: Recipe, train: Samples) -> tuple["Adjuster", np.ndarray]:
        """The fitted steps, and the training rows after them."""
        adjuster = cls([clone(step) for step in recipe.steps], source=recipe.source)
        used = train.covariates.columns if recipe.source == "covariates" else recipe.regressors
        adjuster.encoder.fit(train.covariates[list(used)])
        return adjuster, adjuster.transform(train, learn=True)

    def transform(self, samples: Samples, *, learn: bool = False) -> np.ndarray:
        X = samples.X if self.source == "features" else self.encoder.transform(samples.covariates)
        for step in self.steps:
            context: dict[str, Any] = {}
            if isinstance(step, SiteAdjustment):
                context["site"] = samples.site
            elif isinstance(step, CovariateAdjustment):
                context["covariates"] = self.encoder.transform(samples.covariates)
            X = (step.fit(X, **context) if learn else step).transform(X, **context)
        return X


@dataclass
class Classifier:
    """A fitted reducer and the SVM that follows it. `columns` is None for a projection."""

    columns: np.ndarray | None
    svm: TunedSVM
    reducer: BaseEstimator | None = None

    @classmethod
    def fit(
        cls,
        reducer: BaseEstimator | None,
        svm: TunedSVM,
        X: np.ndarray,
        y: np.ndarray,
        person: np.ndarray,
    ) -> "Classifier":
        classifier = cls(np.arange(X.shape[1]), svm)
        if reducer is not None:
            groups = {"groups": person} if has_fit_parameter(reducer, "groups") else {}
            classifier.reducer = fitted = clone(reducer).fit(X, y, **groups)
            selects = isinstance(fitted, SelectorMixin)
            classifier.columns = fitted.get_support(indices=True) if selects else None
        svm.fit(classifier.reduce(X), y, groups=person)
        return classifier

    def reduce(self, X: np.ndarray) -> np.ndarray:
        if self.columns is None:
            assert self.reducer is not None
            return self.reducer.transform(X)
        return X if len(self.columns) == X.shape[1] else X[:, self.columns]

    def margins(self, X: np.ndarray) -> np.ndarray:
        return self.svm.margins(self.reduce(X))


@dataclass
class Model:
    """A fitted method. None of its methods learns from the rows that it is given."""

    adjuster: Adjuster
    classifier: Classifier
    calibration: Calibration = field(default_factory=Calibration)

    def features(self, samples: Samples) -> np.ndarray:
        """The adjusted, selected columns that the SVM sees."""
        return self.classifier.reduce(self.adjuster.transform(samples))

    def margins(self, samples: Samples) -> np.ndarray:
        return self.classifier.svm.margins(self.features(samples))

    def probabilities(self, samples: Samples) -> np.ndarray:
        """A column a class, for classes taken as equally common."""
        return self.calibration.probabilities(self.margins(samples))


def fit_model(
    recipe: Recipe, train: Samples, seed: int, *, size: int | None = None, calibrate: bool = True
) -> Model:
    """Learn a method from the training rows alone. `size` is given to rankers and projections."""
    adjuster, X = Adjuster.fit(recipe, train)
    reducer = _configured(recipe, seed, size)
    classifier = Classifier.fit(reducer, TunedSVM(recipe.grid, seed), X, train.y, train.person)
    model = Model(adjuster, classifier)
    if calibrate:
        model.calibration.fit(_held_out_margins(reducer, classifier.svm, X, train, seed), train.y)
    return model


def applied_in_advance(samples: Samples, recipe: Recipe) -> tuple[Samples, Recipe]:
    """Apply the leading steps that learn nothing once, for all folds, and drop them."""
    steps = recipe.steps
    while steps and not get_tags(steps[0]).requires_fit:
        samples, steps = replace(samples, X=steps[0].transform(samples.X)), steps[1:]
    return samples, replace(recipe, steps=steps)


def _configured(recipe: Recipe, seed: int, size: int | None) -> BaseEstimator | None:
    if recipe.reducer is None:
        return None
    reducer = clone(recipe.reducer)
    if "random_state" in reducer.get_params():
        reducer.set_params(random_state=seed)
    if recipe.size_parameter and size:
        reducer.set_params(**{recipe.size_parameter: size})
    return reducer


def _held_out_margins(
    reducer: BaseEstimator | None, tuned: TunedSVM, X: np.ndarray, train: Samples, seed: int
) -> np.ndarray:
    """Margins of training rows from classifiers that neither selected nor trained on them.

    Refitting the SVM alone would not do: features chosen on the same rows separate them well
    even when the labels are random, and every score would be overconfident.
    """
    y, person = train.y, train.person
    margins = np.zeros((len(y), train.n_classes))
    for fit, held in inner_splits(y, person, CALIBRATION_FOLDS, np.random.default_rng(seed)):
        inner = Classifier.fit(reducer, TunedSVM(tuned.setting_), X[fit], y[fit], person[fit])
        margins[held] = inner.margins(X[held])
    return margins
