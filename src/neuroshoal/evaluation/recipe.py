"""A method before it has seen any data, and the steps that come before its selection."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from neuroshoal.evaluation.adjustment import CovariateAdjustment, SiteAdjustment
from neuroshoal.evaluation.covariates import CovariateEncoder
from neuroshoal.evaluation.samples import Samples

COMBINED = "combined"


@dataclass(frozen=True)
class Recipe:
    """A method, before it has seen any data.

    Attributes
    ----------
    name : str
    steps : tuple of transformers
        Applied first, and never shown the labels. With a `SiteAdjustment` among them, the method
        learns within sites, and each site gets an offset on the score.
    reducer : transformer or None
        A selector or a projection; None keeps every column.
    size_parameter : str or None
        The reducer's parameter that is set to the headline method's number of features.
    source : {"features", "covariates"}
        What it classifies from.
    regressors : tuple of str
        The covariates that a `CovariateAdjustment` among the steps removes.
    grid : {"quick", "full"}
        The settings that an RBF SVM tries.
    linear : bool
        Whether two classes get the linear SVM. More always get the RBF one.
    whole : Recipe or None
        The method `whole`, with which this one makes the method `combined`.
    list_only : bool
        Whether a person's score is this method's own, even though there is a `combined`.
    searched : ndarray or None
        The only columns that the selector is shown, ascending.
    """

    name: str
    steps: tuple[BaseEstimator, ...] = ()
    reducer: BaseEstimator | None = None
    size_parameter: str | None = None
    source: Literal["features", "covariates"] = "features"
    regressors: tuple[str, ...] = ()
    grid: Literal["quick", "full"] = "quick"
    linear: bool = False
    whole: "Recipe | None" = None
    list_only: bool = False
    searched: np.ndarray | None = None

    @property
    def personal_method(self) -> str:
        return COMBINED if self.whole and not self.list_only else self.name

    def searchable(self, X: np.ndarray) -> np.ndarray:
        return X if self.searched is None else X[:, self.searched]

    def renumbered(self, columns: np.ndarray) -> np.ndarray:
        """From columns of `searchable` to those of the whole matrix. -1 stays for none."""
        return (
            columns if self.searched is None else np.where(columns < 0, -1, self.searched[columns])
        )

    def sites_of(self, samples: Samples) -> np.ndarray:
        """Each row's site, or one site for all if the method ignores them."""
        if any(isinstance(step, SiteAdjustment) for step in self.steps):
            return samples.site
        return np.full(len(samples.y), "")

    def seeded_reducer(self, seed: int, size: int | None = None) -> BaseEstimator | None:
        if self.reducer is None:
            return None
        reducer = clone(self.reducer)
        if "random_state" in reducer.get_params():
            reducer.set_params(random_state=seed)
        if self.size_parameter and size:
            reducer.set_params(**{self.size_parameter: size})
        return reducer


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
        return adjuster, adjuster._apply(train, learn_within=recipe.sites_of(train))

    def transform(self, samples: Samples) -> np.ndarray:
        return self._apply(samples)

    def _apply(self, samples: Samples, learn_within: np.ndarray | None = None) -> np.ndarray:
        """Each step is first fitted, if given the sites to learn within."""
        if self.source == "features":
            shared = _learning_nothing(self.steps)
            X = samples.transformed(shared)
        else:
            shared, X = [], self.encoder.transform(samples.covariates)
        for step in self.steps[len(shared) :]:
            context: dict[str, Any] = {}
            if isinstance(step, SiteAdjustment):
                context["site"] = samples.site
            elif isinstance(step, CovariateAdjustment):
                context["covariates"] = self.encoder.transform(samples.covariates)
            if learn_within is not None:
                step.fit(X, **(context | {"site": learn_within} if context else {}))
            X = step.transform(X, **context)
        return X


def prepared(samples: Samples, recipes: Sequence[Recipe], jobs: int = 1) -> Samples:
    """With the steps that learn nothing done, so that other processes need not repeat them."""
    for recipe in [*recipes, *(recipe.whole for recipe in recipes if recipe.whole)]:
        if recipe.source == "features":
            samples.transformed(_learning_nothing(recipe.steps), jobs)
    return samples


def _learning_nothing(steps: Sequence[BaseEstimator]) -> list[BaseEstimator]:
    """The leading steps that treat each row alone."""
    return list(takewhile(lambda step: not get_tags(step).requires_fit, steps))
