"""How to cut the work into jobs of minutes, and what each job asks a cluster for.

The costs are rough and on the high side. They change how work is shared out, never its result.
"""

import os
from math import ceil
from typing import Any

import pandas as pd

from neuroshoal.cohort.comparisons import Comparison, persons
from neuroshoal.config import Config, Selection
from neuroshoal.methods import METHODS

JOB_SECONDS = 900  # on one core
MAX_THREADS = 32
PROCESS_MB = 400
# Of the matrix: as it was read and after each step that learns nothing, and then in each worker.
SHARED_COPIES, WORKER_COPIES = 3.5, 4
MB_A_ROW = 0.07  # in each worker, for its shuffles' scores or its pages' tables
FITS_A_FOLD = 15  # every method with its calibration, in fits of the headline alone
FITS_A_SHUFFLE = 2  # in each fold
BATCH_GAIN = 500


def spare_memory_mb() -> int:
    """Half of this machine's, which leaves room for its user's other work."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2_000_000


def has_batched_shuffles(config: Config, comparisons: list[Comparison]) -> bool:
    """A guess, which saves importing the method. It bears only on job sizes and on defaults."""
    quick = config.evaluation.svm_grid == "quick"
    return (
        quick and config.selection.method == Selection().method and len(comparisons[0].classes) == 2
    )


def with_permutations(config: Config, comparisons: list[Comparison]) -> Config:
    """With their number settled. A default leaves room for Holm's correction of many pairs."""
    if config.evaluation.permutations is not None:
        return config
    usual = 999 if has_batched_shuffles(config, comparisons) else 99
    count = max(usual, 40 * len(comparisons) - 1)
    evaluation = config.evaluation.model_copy(update={"permutations": count})
    return config.model_copy(update={"evaluation": evaluation})


class Sizing:
    def __init__(
        self, config: Config, people: pd.DataFrame, columns: float, is_batched: bool
    ) -> None:
        rows, evaluation = len(people), config.evaluation
        counts = {"site": people.site.nunique(), "loo": persons(people).nunique()}
        folds = evaluation.folds
        self.folds: int = folds if isinstance(folds, int) else counts[folds]

        # A linear SVM works on the table's shorter side; anything else, on every pair of rows.
        methods = config.methods(covariates=False, rows=rows)
        is_linear = is_batched and not any(METHODS[name].compares_pairs for name in methods)
        side = min(rows, columns) if is_linear else rows
        fit = 0.05 + (4e-8 if is_batched else 1e-7) * rows * (columns + side)
        if config.selection.method != "guided-nrsfsa" or evaluation.svm_grid == "full":
            fit *= 4
        shuffles = evaluation.permutations or 0
        run = FITS_A_SHUFFLE * fit * (min(self.folds, 10) if folds == "loo" else self.folds)
        tasks = {
            "folds": (self.folds * evaluation.repeats, FITS_A_FOLD * fit),
            "permutations": (shuffles, run),
        }
        if is_batched:  # the shuffles share most of their work, so they are one task
            tasks["permutations"] = min(shuffles, 1), run * (1 + shuffles / BATCH_GAIN)
        self.shards = {
            stage: min(count, ceil(count * seconds / JOB_SECONDS))
            for stage, (count, seconds) in tasks.items()
        }
        self.seconds = {stage: max(JOB_SECONDS, each) for stage, (_, each) in tasks.items()}
        self.seconds |= {"scans": 2 * JOB_SECONDS, "cohort": 0.1 * rows, "report": 0.2 * rows}
        self.seconds["summary"] = len(set(people.group)) ** 2 * FITS_A_FOLD * fit
        # A result that fails is tested once more, to see whether a confound is to blame.
        self.seconds["summary"] += run * (2 if is_batched else min(shuffles, 40))

        matrix, by_rows = 8e-6 * rows * columns, MB_A_ROW * rows
        shared = 2 * PROCESS_MB + SHARED_COPIES * matrix
        fitting = shared, PROCESS_MB + WORKER_COPIES * matrix + by_rows + 12e-6 * side**2
        # What a job needs once, and for each of its workers.
        self._memory = dict.fromkeys(["folds", "permutations", "summary"], fitting) | {
            "scans": (2 * PROCESS_MB, PROCESS_MB),
            "cohort": (shared, 0.1 * by_rows + 50),
            "report": (2 * PROCESS_MB + by_rows, PROCESS_MB + by_rows),
        }

    def threads(self, stage: str, memory_mb: int) -> int:
        """As many workers as fit in the memory, but at least one."""
        once, each = self._memory[stage]
        return int(max(min((memory_mb - once) / each, MAX_THREADS), 1))

    def requests(self, stage: str) -> dict[str, Any]:
        """A rule's resources, which grow with each retry. Snakemake passes arguments by name."""
        (once, each), minutes = self._memory[stage], 10 + 2 * self.seconds[stage] / 60
        return {
            "mem_mb": lambda wildcards, threads, attempt: attempt * ceil(once + threads * each),
            "runtime": lambda wildcards, attempt: ceil(attempt * minutes),
        }
