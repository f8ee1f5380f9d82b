"""The permutation test: selection, tuning and testing, all repeated on shuffled labels.

Up to three scores are tested at once. Each run gives each a matched AUC, and a true one is set
against the best of every shuffle, which corrects for there being three.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from neuroshoal.evaluation.folds import Fold, draw_folds
from neuroshoal.evaluation.model import fit_model
from neuroshoal.evaluation.recipe import Recipe, prepared
from neuroshoal.evaluation.samples import Samples
from neuroshoal.evaluation.shuffled_fits import held_out_margins, is_batched
from neuroshoal.evaluation.splits import Folds
from neuroshoal.parallel import in_order
from neuroshoal.statistics.matched import matched_auc
from neuroshoal.statistics.shuffles import LabelOdds

ALPHA = 0.05
LIST, COMBINED, OVERALL = "list", "combined", "overall"
# What each test's columns `auc` and `auc_matched` start with.
PREFIXES = {LIST: "", COMBINED: "combined_", OVERALL: "overall_"}

# Runs are always computed in the same blocks, so rounding cannot depend on how jobs are cut.
BATCHED_BLOCK = 1000
SLOW_BLOCK = 5
LOO_FOLDS = 10
# The reported folds serve only if shuffles within them still move this many labels, and this
# share of what shuffles within sites would.
MIN_MOVED = 12
MIN_MOVED_SHARE = 0.6

Margins = dict[str, np.ndarray]  # of each test: runs by rows by classes, or one column for two


@dataclass(frozen=True)
class PermutationTest:
    """Run 0 has the true labels; runs from 1 are shuffled by the `odds`.

    `overall` is each row's overall connectivity, which is tested as it is, in either direction.
    """

    samples: Samples
    recipe: Recipe
    folds: Folds
    seed: int
    permutations: int
    odds: LabelOdds
    overall: np.ndarray | None = None

    @property
    def is_batched(self) -> bool:
        return self.samples.n_classes == 2 and is_batched(self.recipe)

    def runs(self, numbers: Sequence[int], jobs: int = 1) -> pd.DataFrame:
        """Run 0 and then these runs, up to the one that puts significance out of reach."""
        prepared(self.samples, [self.recipe], jobs)
        size, wanted = BATCHED_BLOCK if self.is_batched else SLOW_BLOCK, {0, *numbers}
        starts = sorted({number // size * size for number in wanted})
        blocks = [range(start, min(start + size, self.permutations + 1)) for start in starts]
        # Batched runs share the cores by fold, and slow ones by block.
        tables = (
            (self._block(block, jobs) for block in blocks)
            if self.is_batched
            else in_order(self._block, blocks, jobs, "permutations")
        )
        with closing(tables):
            found = (run for table in tables for run in table.to_dict("records"))
            kept = (run for run in found if run["permutation"] in wanted)
            return pd.DataFrame(until_hopeless(kept, self.permutations))

    def margins(self, labels: np.ndarray, jobs: int = 1) -> Margins:
        """Each row's held-out margins, under each row of `labels`."""
        folds = self._design.folds
        margins: Margins = {}
        work = partial(_fold_margins, self.samples, self.recipe, labels)
        parts = in_order(work, folds, jobs, "shuffles") if self.is_batched else map(work, folds)
        for fold, found in zip(folds, parts, strict=True):
            for test, values in found.items():
                whole = margins.setdefault(test, np.zeros((*labels.shape, values.shape[2])))
                whole[:, fold.split.test] = values
        if self.overall is not None:
            margins[OVERALL] = np.broadcast_to(self.overall[:, None], (*labels.shape, 1))
        return margins

    def _block(self, numbers: range, jobs: int = 1) -> pd.DataFrame:
        labels = self._design.odds.shuffled(numbers, self.seed)
        shares, site = self.odds.shares, self.samples.site
        table = {"permutation": np.array(numbers)}
        for test, margins in self.margins(labels, jobs).items():
            # With even odds, and folds for sites, the matched AUC is the usual mean over folds.
            apart = site if test == OVERALL else self._design.fold_of_row
            table[f"{PREFIXES[test]}auc"] = matched_auc(labels, margins, 0 * shares + 0.5, apart)
            table[f"{PREFIXES[test]}auc_matched"] = matched_auc(labels, margins, shares, site)
        return pd.DataFrame(table)

    @cached_property
    def _design(self) -> "_Design":
        """One set of folds serves every run, so that the work that no label touches is shared.

        Those of the first repeat were stratified on the true labels, so shuffles must keep each
        one's counts. Where that leaves too few shuffles, folds are drawn without the labels.
        """
        samples, count = self.samples, self.folds
        if count == "loo":
            count = min(LOO_FOLDS, len(set(samples.person)))
        if count != "site":
            stratified = _Design(draw_folds(samples, count, 1, self.seed), self.odds)
            kept = self.odds.within(stratified.fold_of_row)
            if kept.movable >= max(MIN_MOVED, MIN_MOVED_SHARE * self.odds.movable):
                return replace(stratified, odds=kept)
        unlabelled = replace(samples, y=np.zeros_like(samples.y))
        return _Design(draw_folds(unlabelled, count, 1, self.seed), self.odds)


@dataclass(frozen=True)
class _Design:
    folds: list[Fold]
    odds: LabelOdds

    @property
    def fold_of_row(self) -> np.ndarray:
        numbers = np.empty(len(self.odds.unit_of_row), int)
        for fold in self.folds:
            numbers[fold.split.test] = fold.number
        return numbers


def _fold_margins(samples: Samples, recipe: Recipe, labels: np.ndarray, fold: Fold) -> Margins:
    """Of the fold's test rows."""
    if samples.n_classes == 2 and (recipe.linear or recipe.whole):
        found = held_out_margins(samples, recipe, [fold], labels)
        return {test: values[:, fold.split.test, None] for test, values in found.items()}
    train, test = samples.take(fold.split.train), samples.take(fold.split.test)
    margins = np.zeros((len(labels), len(test.y), samples.n_classes))
    for run, y in enumerate(labels[:, fold.split.train].astype(int)):
        if np.bincount(y, minlength=samples.n_classes).min() >= 2:  # or else too few to learn from
            model = fit_model(recipe, replace(train, y=y), fold.seed, calibrate=False)
            # Each fold's SVM has a scale of its own, and the folds are pooled.
            margins[run] = model.margins(test) / (model.margins(train).std(axis=0) + 1e-12)
    return {LIST: margins}


def statistics(runs: pd.DataFrame | dict, figure: str = "auc_matched") -> dict[str, np.ndarray]:
    """What is compared, for each test that these runs hold."""
    found = {
        test: np.asarray(runs[prefix + figure])
        for test, prefix in PREFIXES.items()
        if prefix + figure in runs
    }
    if OVERALL in found:
        found[OVERALL] = np.maximum(found[OVERALL], 1 - found[OVERALL])
    return found


def best_statistic(runs: pd.DataFrame | dict) -> np.ndarray:
    return np.max(list(statistics(runs).values()), axis=0)


def enough_exceedances(permutations: int) -> int:
    """So many that the p-value must be above ALPHA, and at least 10, for its precision."""
    return max(10, int(ALPHA * (permutations + 1)) + 1)


def until_hopeless(runs: Iterable[dict], permutations: int) -> Iterator[dict]:
    """Besag and Clifford's sequential rule. `runs` starts with run 0."""
    runs = iter(runs)
    yield (observed := next(runs))
    exceedances = 0
    for run in runs:
        yield run
        exceedances += int(reaches(best_statistic(run), best_statistic(observed)))
        if exceedances == enough_exceedances(permutations):
            return


def p_values(runs: pd.DataFrame, permutations: int) -> dict[str, float]:
    """Each test's, corrected for the others. The least of them is that of the comparison."""
    null = best_statistic(runs)[1:]
    counted = len(null) == permutations  # the true run counts too, unless the test stopped early
    return {
        test: float((reaches(null, values[0]).sum() + counted) / (len(null) + counted))
        for test, values in statistics(runs).items()
    }


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's step-down adjustment for several tests."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def reaches(null: np.ndarray, observed: float | np.ndarray) -> np.ndarray:
    """Ties, and an AUC that the folds cannot give, count against the finding."""
    return np.logical_not(null < observed - 1e-12)
