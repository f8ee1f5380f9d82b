"""Held-out AUC against the length of the list, and against the number of training people.

Both use the greedy search on the guided measure, which gives every length in one pass.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from neuroshoal.evaluation.folds import Fold, draw_folds
from neuroshoal.evaluation.recipe import Adjuster, Recipe
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.splits import Folds, People
from neuroshoal.selection.guided.measure import POOL, affinities, grow, pool_of
from neuroshoal.statistics.performance import LOO_BLOCKS, Performance

LENGTHS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 80, 100)
SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # of a fold's training people
MIN_PEOPLE = 3  # of a class
_AUC = ["auc", "auc_low", "auc_high"]


def auc_by_length(samples: Samples, recipe: Recipe, folds: Folds, seed: int) -> pd.DataFrame:
    folds, drawn = _folds(samples, folds, seed)
    lengths = sorted({min(length, recipe.searchable(samples.X[:1]).size) for length in LENGTHS})
    by_fold = [_scores(samples, recipe, fold, fold.split.train, lengths) for fold in drawn]
    rows = [_auc(scores, samples, folds) for scores in zip(*by_fold, strict=True)]
    return pd.DataFrame(rows, pd.Index(lengths, name="n_features")).reset_index()


def auc_by_people(
    samples: Samples, recipe: Recipe, folds: Folds, seed: int, length: int
) -> pd.DataFrame:
    """Each smaller training set is part of the next, and all are tested on the same people."""
    (folds, drawn), rows = _folds(samples, folds, seed), []
    for share in SHARES:
        parts = [_part(samples, fold, share) for fold in drawn]
        scores = [
            _scores(samples, recipe, fold, part, [length])[0]
            for fold, part in zip(drawn, parts, strict=True)
        ]
        people = np.mean([len(np.unique(samples.person[part])) for part in parts])
        rows.append({"n_people": round(people)} | _auc(scores, samples, folds))
    return pd.DataFrame(rows).drop_duplicates("n_people", keep="last")


def _folds(samples: Samples, folds: Folds, seed: int) -> tuple[Folds, list[Fold]]:
    """The first repeat's; in place of leave-one-out, a few larger ones."""
    folds = min(LOO_BLOCKS, *samples.head_counts()) if folds == "loo" else folds
    return folds, draw_folds(samples, folds, 1, seed)


def _part(samples: Samples, fold: Fold, share: float) -> np.ndarray:
    """The rows of that share of each class's training people."""
    train = fold.split.train
    people = People.of(samples.person[train])
    classes = people.classes(samples.y[train])
    order = pd.Series(np.random.default_rng(fold.seed).random(len(classes))).groupby(classes)
    is_kept = order.rank() <= np.maximum(share * order.transform("size"), MIN_PEOPLE)
    return train[is_kept.to_numpy()[people.of_row]]


def _scores(
    samples: Samples, recipe: Recipe, fold: Fold, rows: np.ndarray, lengths: Sequence[int]
) -> list[pd.DataFrame]:
    """For each length, the fold's test rows as a list that was learned from `rows` scores them."""
    train = samples.take(rows)
    adjuster, X = Adjuster.fit(recipe, train)
    X, tested = map(recipe.searchable, (X, adjuster.transform(samples.take(fold.split.test))))
    pool = pool_of(X, train.y, max(POOL, 2 * max(lengths)), recipe.sites_of(train))
    path, _ = grow(pool._replace(price=0.0), (), range(len(pool.columns)), max(lengths))
    place = {"row": fold.split.test, "repeat": 0, "fold": fold.number}
    margins = (affinities(pool, path[:n], tested[:, pool.columns[path[:n]]]) for n in lengths)
    return [pd.DataFrame({f"p{k}": p for k, p in enumerate(found.T)} | place) for found in margins]


def _auc(scores: Sequence[pd.DataFrame], samples: Samples, folds: Folds) -> dict[str, float]:
    figures = Performance(pd.concat(scores, ignore_index=True), samples, folds).with_intervals()
    return {name: figures[name] for name in _AUC}
