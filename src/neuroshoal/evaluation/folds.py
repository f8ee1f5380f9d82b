"""Cross-validation: every method on the same folds, with nothing learned from a test row."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroshoal.evaluation.effects import Contrast
from neuroshoal.evaluation.explanation import Reference, explain
from neuroshoal.evaluation.model import Model, Recipe, fit_model
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.splits import Folds, Split, make_splits

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    split: Split
    seed: int


def draw_folds(samples: Samples, folds: Folds, repeats: int, seed: int) -> list[Fold]:
    """Each fold carries its own seed, so results do not depend on how folds are shared out."""
    drawn = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        for number, split in enumerate(
            make_splits(samples.y, samples.person, samples.site, folds, rng)
        ):
            own_seed = np.random.SeedSequence([seed, repeat, number]).generate_state(1)[0]
            drawn.append(Fold(repeat, number, split, int(own_seed)))
    return drawn


def run_fold(samples: Samples, recipes: Sequence[Recipe], fold: Fold) -> Tables:
    """Fit and test each recipe. The first is the headline, whose size the rankers take.

    Returns
    -------
    dict of DataFrame
        `scores` (`row`, and `p0`, `p1`... by class), `fits`, `chosen` and `convergence`; and for
        the headline `effects` and, with two classes, the first repeat's `people` and
        `explanations`. Each has `method`, `repeat` and `fold`.
    """
    train, test = samples.take(fold.split.train), samples.take(fold.split.test)
    parts, size = [], None
    for recipe in recipes:
        started = time.process_time()
        model = fit_model(recipe, train, fold.seed, size=size)
        tables = _outcome(model, test, fold, time.process_time() - started)
        if recipe is recipes[0]:
            size = None if recipe.reducer is None else len(tables["chosen"])
            shares = np.bincount(samples.y) / len(samples.y)
            tables |= _headline_details(model, train, test, fold, shares)
        label = {"method": recipe.name, "repeat": fold.repeat, "fold": fold.number}
        parts.append({name: table.assign(**label) for name, table in tables.items()})
    return joined(parts)


def joined(parts: Iterable[Mapping[str, pd.DataFrame]]) -> Tables:
    gathered = defaultdict(list)
    for part in parts:
        for name, table in part.items():
            gathered[name].append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in gathered.items()}


def _outcome(model: Model, test: Samples, fold: Fold, seconds: float) -> Tables:
    reducer, columns = model.classifier.reducer, model.classifier.columns
    fit = {
        "n_features": len(model.classifier.svm.mean_),
        "epsilon": getattr(reducer, "epsilon_", np.nan),
        "seconds": seconds,
    }
    history = np.asarray(getattr(reducer, "history_", []), dtype=float)
    chosen = np.empty(0, int) if reducer is None or columns is None else columns
    scores = pd.DataFrame(model.probabilities(test)).add_prefix("p")
    return {
        "scores": scores.assign(row=fold.split.test),
        "fits": pd.DataFrame([fit]),
        "chosen": pd.DataFrame({"feature": chosen}),
        "convergence": pd.DataFrame({"iteration": np.arange(len(history)) + 1, "fitness": history}),
    }


def _headline_details(
    model: Model, train: Samples, test: Samples, fold: Fold, shares: np.ndarray
) -> Tables:
    seen, unseen = model.features(train), model.features(test)
    contrast = Contrast.of(seen, train.y)
    effects = {
        "feature": model.classifier.columns,
        "train_effect": contrast.effect,
        "test_effect": contrast.held_out(unseen, test.y, shares),
        "tested": len(test.y),
    }
    tables = {"effects": pd.DataFrame(effects)}
    if len(shares) == 2 and fold.repeat == 0:
        reference = Reference.of(seen, train.y)
        tables["people"], tables["explanations"] = explain(model, reference, test, fold.split.test)
    return tables
