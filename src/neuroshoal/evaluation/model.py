"""Everything that is learned from a cohort: adjustment, selection, the SVM and its calibration."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import has_fit_parameter

from neuroshoal.evaluation.blending import blend
from neuroshoal.evaluation.calibration import Calibration
from neuroshoal.evaluation.linear import PENALTIES, LinearSVM, Ridge
from neuroshoal.evaluation.recipe import Adjuster, Recipe
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.site_offsets import SiteOffsets
from neuroshoal.evaluation.splits import Split, inner_splits
from neuroshoal.evaluation.svm import TunedSVM, by_class
from neuroshoal.selection.sites import Sites

CALIBRATION_FOLDS = 3
# A linear SVM is cheap, so a small cohort, which needs them most, can have more.
MOST_CALIBRATION_FOLDS = 10
CALIBRATION_ROWS = 3000  # folds times rows


class Rows(NamedTuple):
    """Adjusted training rows."""

    X: np.ndarray
    y: np.ndarray
    person: np.ndarray
    site: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(*(values[rows] for values in self))

    def levelled(self) -> "Rows":
        """With no difference left between the sites' means, so that none can be learned."""
        return self._replace(X=Sites(self.site).levelled(self.X))


@dataclass
class Classifier:
    """A fitted reducer and the SVM that follows it. `columns` is None for a projection."""

    columns: np.ndarray | None
    svm: TunedSVM | LinearSVM
    reducer: BaseEstimator | None = None

    @classmethod
    def reducing(
        cls, reducer: BaseEstimator | None, svm: TunedSVM | LinearSVM, train: Rows
    ) -> "Classifier":
        """With the reducer fitted, and the SVM left as it is."""
        if reducer is None:
            return cls(np.arange(train.X.shape[1]), svm)
        known = {"groups": train.person, "site": train.site}
        asked = {name: values for name, values in known.items() if has_fit_parameter(reducer, name)}
        fitted = clone(reducer).fit(
            train.X if "site" in asked else train.levelled().X, train.y, **asked
        )
        selects = isinstance(fitted, SelectorMixin)
        return cls(fitted.get_support(indices=True) if selects else None, svm, fitted)

    @classmethod
    def with_rbf(cls, reducer: BaseEstimator | None, svm: TunedSVM, train: Rows) -> "Classifier":
        classifier = cls.reducing(reducer, svm, train)
        reduced = train._replace(X=classifier.reduce(train.X)).levelled()
        svm.fit(reduced.X, train.y, groups=train.person, site=train.site)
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
    """A fitted method. None of its methods learns from the rows that it is given.

    Attributes
    ----------
    held_out : ndarray or None
        The training rows' margins from inner folds, for `combine`. A saved model has none.
    """

    adjuster: Adjuster
    classifier: Classifier
    calibration: Calibration = field(default_factory=Calibration)
    offsets: SiteOffsets | None = None
    held_out: np.ndarray | None = None

    def features(self, samples: Samples) -> np.ndarray:
        """The adjusted, selected columns that the SVM sees."""
        return self.classifier.reduce(self.adjuster.transform(samples))

    def margins(self, samples: Samples) -> np.ndarray:
        margins = self.classifier.svm.margins(self.features(samples))
        return self.offsets.transform(margins, samples.site) if self.offsets else margins

    def probabilities(self, samples: Samples) -> np.ndarray:
        """A column a class, for classes taken as equally common."""
        return self.calibration.probabilities(self.margins(samples))


def fit_model(
    recipe: Recipe, train: Samples, seed: int, *, size: int | None = None, calibrate: bool = True
) -> Model:
    """Learn a method from the training rows alone. `size` is given to rankers and projections.

    Site offsets and calibration come from inner folds, which select anew. Refitting the SVM alone
    would not do: features chosen on the same rows separate them well even when the labels are
    random, and every score would be overconfident. Without `calibrate` there are only margins.
    """
    adjuster, X = Adjuster.fit(recipe, train)
    X = recipe.searchable(X)
    rows = Rows(X, train.y, train.person, recipe.sites_of(train))
    reducer, rng = recipe.seeded_reducer(seed, size), np.random.default_rng(seed)
    if recipe.linear and train.n_classes == 2:
        count = int(np.clip(CALIBRATION_ROWS // len(X), CALIBRATION_FOLDS, MOST_CALIBRATION_FOLDS))
        splits = inner_splits(rows.y, rows.person, count, rng, rows.site)
        classifier, held_out = _fit_linear(reducer, rows, splits)
    else:
        svm = TunedSVM(recipe.grid, seed)
        classifier = Classifier.with_rbf(reducer, svm, rows)
        if not calibrate:
            return Model(adjuster, _in_whole_matrix(classifier, recipe))
        held_out = np.zeros((len(X), train.n_classes))
        for fit, held in inner_splits(rows.y, rows.person, CALIBRATION_FOLDS, rng, rows.site):
            inner = Classifier.with_rbf(_inner(classifier), TunedSVM(svm.setting_), rows.take(fit))
            held_out[held] = inner.margins(X[held])

    offsets = SiteOffsets().fit(held_out, rows.y, rows.site)
    held_out = offsets.transform(held_out, rows.site)
    classifier = _in_whole_matrix(classifier, recipe)
    return Model(adjuster, classifier, Calibration().fit(held_out, rows.y), offsets, held_out)


def _fit_linear(
    reducer: BaseEstimator | None, train: Rows, splits: list[Split]
) -> tuple[Classifier, np.ndarray]:
    """The classifier, with its penalties blended on the splits, and its held-out margins."""
    svm, labels = LinearSVM(), train.y[:, None]
    classifier = Classifier.reducing(reducer, svm, train)
    ridge, everyone = Ridge(classifier.reduce(train.X), train.site), np.arange(len(labels))
    if reducer is None:
        *inner_fits, solution = ridge.fits([*(split.train for split in splits), everyone], labels)
    else:
        inner_fits, [solution] = [], ridge.fits([everyone], labels)
        for split in splits:
            inner = Classifier.reducing(_inner(classifier), svm, train.take(split.train))
            inner_fits += Ridge(inner.reduce(train.X), train.site).fits([split.train], labels)
    margins = np.zeros((len(labels), len(PENALTIES), 1))
    for split, fit in zip(splits, inner_fits, strict=True):
        margins[split.test] = fit.margins(split.test)
    weights = blend(margins, labels, Sites(train.site), len(np.unique(train.person)))
    svm.fit(solution, weights[:, 0])
    return classifier, by_class(margins[:, :, 0] @ weights)


def _in_whole_matrix(classifier: Classifier, recipe: Recipe) -> Classifier:
    if classifier.columns is not None:
        classifier.columns = recipe.renumbered(classifier.columns)
    return classifier


def _inner(classifier: Classifier) -> BaseEstimator | None:
    """The reducer for inner folds."""
    quick_copy = getattr(classifier.reducer, "quick_copy", None)
    return quick_copy() if quick_copy else classifier.reducer
