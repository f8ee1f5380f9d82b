"""The permutation test's statistic: cross-validation of many labellings at once.

A fold's adjustment, its correlations between columns and its ridge equations depend on no label,
so they serve every run. Selection, the blend and the sites' offsets are repeated for each.
"""

from collections.abc import Sequence

import numpy as np

from neuroshoal.evaluation.blending import blend, blend_list_and_whole
from neuroshoal.evaluation.folds import Fold
from neuroshoal.evaluation.linear import LinearSVM, Ridge
from neuroshoal.evaluation.model import Classifier, Rows
from neuroshoal.evaluation.recipe import Adjuster, Recipe
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.site_offsets import entries_for, has_offset
from neuroshoal.evaluation.splits import Split, inner_splits
from neuroshoal.evaluation.svm import TunedSVM
from neuroshoal.selection.guided.greedy import GuidedSelector
from neuroshoal.selection.guided.many_lists import ManyLists
from neuroshoal.selection.sites import Sites

INNER_FOLDS = 3
SLOW_INNER_FOLDS = 2  # for a selector that must be run anew for every labelling
PENALTY = (1.0,)
LENGTH_PRIOR = (0.02, 0.1, 1.0)  # as in the swarm, a shorter list must do clearly better


def is_batched(recipe: Recipe) -> bool:
    """Whether a further run costs milliseconds. If not, it costs a selection or two a fold."""
    return recipe.linear and (recipe.reducer is None or isinstance(recipe.reducer, GuidedSelector))


def held_out_margins(
    samples: Samples, recipe: Recipe, folds: Sequence[Fold], labels: np.ndarray
) -> dict[str, np.ndarray]:
    """Each row's margin for class 1 in the fold that tests it, under each labelling.

    Parameters
    ----------
    samples : Samples
        Its own labels are not used.
    recipe : Recipe
    folds : sequence of Fold
        Of one repeat. A fold's margins do not depend on the others, so jobs can share them out.
    labels : ndarray of 0 and 1, runs by rows
        Every run goes through the same steps, so the true labels are one run among the rest.

    Returns
    -------
    dict of ndarray, runs by rows
        Under "list" and, if the recipe has a `whole`, "combined". An untested row has NaN.
    """
    names = ["list", "combined"] if recipe.whole else ["list"]
    margins = {name: np.full(labels.shape, np.nan) for name in names}
    for fold in folds:
        for name, found in zip(names, _fold_margins(samples, recipe, fold, labels), strict=True):
            margins[name][:, fold.split.test] = found.T
    return margins


def _fold_margins(
    samples: Samples, recipe: Recipe, fold: Fold, labels: np.ndarray
) -> list[np.ndarray]:
    """The list's margins and the combined ones, as test rows by runs."""
    # From here on the training rows come first, and the test rows have no labels.
    order, n = np.concatenate(fold.split), len(fold.split.train)
    site, person = recipe.sites_of(samples)[order], samples.person[order]
    known = np.ascontiguousarray(labels[:, fold.split.train].T)
    sites, n_people = Sites(site[:n]), len(np.unique(person[:n]))

    # Splits that were stratified on the true labels would set their run apart.
    count = INNER_FOLDS if is_batched(recipe) else SLOW_INNER_FOLDS
    rng = np.random.default_rng(fold.seed)
    splits = inner_splits(np.zeros(n, int), person[:n], count, rng, site[:n])
    splits.append(Split(np.arange(n), np.arange(n, len(order))))

    def score(part: Recipe) -> np.ndarray:
        """Inner margins of the training rows, and then the test rows' margins."""
        adjuster, X = Adjuster.fit(part, samples.take(fold.split.train))
        X = part.searchable(np.concatenate([X, adjuster.transform(samples.take(fold.split.test))]))
        if is_batched(part):
            found = np.concatenate(_at_once(part, Ridge(X, site, n), splits, known))
        else:
            found = np.concatenate(
                [_run_by_run(part, X, person, site, fold.seed, split, known) for split in splits]
            )
        found = found[np.argsort(np.concatenate([split.test for split in splits]))]
        prior = LENGTH_PRIOR[-found.shape[1] :]
        return np.einsum("isr,sr->ir", found, blend(found[:n], known, sites, n_people, prior))

    scores = [score(recipe)]
    if recipe.whole:
        parts = np.stack([scores[0], score(recipe.whole)], axis=1)
        weights = blend_list_and_whole(parts[:n], known, sites, n_people)
        scores.append(np.einsum("isr,sr->ir", parts, weights))
    return [found[n:] - _site_offsets(found[:n], known, sites, site[n:]) for found in scores]


def _site_offsets(
    margins: np.ndarray, labels: np.ndarray, sites: Sites, tested: np.ndarray
) -> np.ndarray:
    """What `SiteOffsets` and the calibration's centre take from the rows at `tested`, by run."""
    targets = sites.centred(labels.astype(float))
    effect = (targets * margins).sum(axis=0) / np.maximum((targets**2).sum(axis=0), 1e-9)
    unexplained = margins - (labels - 0.5) * effect
    large, offsets = has_offset(sites), sites.means(unexplained)
    return entries_for(tested, sites.names[large], offsets[large], unexplained.mean(axis=0))


def _at_once(
    recipe: Recipe, ridge: Ridge, splits: list[Split], labels: np.ndarray
) -> list[np.ndarray]:
    """Each split's test rows by scores by runs. `labels` is training rows by runs."""
    subsets, n = [split.train for split in splits], len(labels)
    if recipe.reducer is None:
        fits = ridge.fits(subsets, labels, PENALTY)
        return [fit.margins(split.test) for fit, split in zip(fits, splits, strict=True)]
    lists = ManyLists(ridge.Z[:n], ridge.site[:n], recipe.reducer.max_features)
    return lists.margins(subsets, labels, [ridge.Z[split.test] for split in splits])


def _run_by_run(
    recipe: Recipe,
    X: np.ndarray,
    person: np.ndarray,
    site: np.ndarray,
    seed: int,
    split: Split,
    labels: np.ndarray,
) -> np.ndarray:
    reducer, seen = recipe.seeded_reducer(seed), X[split.train]
    margins = np.zeros((len(split.test), 1, labels.shape[1]))
    for run, y in enumerate(labels.T):
        train = Rows(seen, y[split.train], person[split.train], site[split.train])
        if np.bincount(train.y, minlength=2).min() < 2:
            continue  # too few to learn from, so every margin is 0
        if recipe.linear:
            reduced = Classifier.reducing(reducer, LinearSVM(), train).reduce(X)
            [fit] = Ridge(reduced, site, len(labels)).fits([split.train], y[:, None], PENALTY)
            margins[:, :, [run]] = fit.margins(split.test)
        else:
            classifier = Classifier.with_rbf(reducer, TunedSVM(recipe.grid, seed), train)
            margins[:, 0, run] = classifier.margins(X[split.test])[:, 1]
    return margins
