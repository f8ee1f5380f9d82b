"""The jobs that fit and test: a share of the folds, or of the permutations."""

from functools import partial

import numpy as np

from neuroshoal.evaluation.folds import draw_folds, joined, run_fold
from neuroshoal.evaluation.recipe import prepared
from neuroshoal.files import write_frames
from neuroshoal.parallel import in_order
from neuroshoal.running.datasets import load_comparison
from neuroshoal.running.job import Job


def cross_validate(job: Job) -> None:
    dataset, recipes = load_comparison(job, job.params["comparison"])
    samples, evaluation = dataset.samples, job.config.evaluation
    folds = draw_folds(samples, evaluation.folds, evaluation.repeats, job.config.seed)
    share = [folds[number] for number in _share(len(folds), job)]
    methods = recipes.with_rivals(len(samples.y))
    prepared(samples, methods, job.threads)
    work = partial(run_fold, samples, methods, networks=dataset.networks)
    write_frames(job.output["shard"], joined(in_order(work, share, job.threads, "folds")))


def permute(job: Job) -> None:
    """A job stops early only once it alone has met the rule, so none that is needed is skipped."""
    dataset, _ = load_comparison(job, job.params["comparison"])
    test = dataset.permutation_test(job.config)
    numbers = [number + 1 for number in _share(test.permutations, job)]
    write_frames(job.output["shard"], {"runs": test.runs(numbers, job.threads)})


def _share(tasks: int, job: Job) -> list[int]:
    return np.array_split(np.arange(tasks), job.params["shards"])[int(job.params["shard"])].tolist()
