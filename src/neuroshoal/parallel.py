"""Running independent tasks on several cores, with the same results as on one."""

import logging
import multiprocessing
import os
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from multiprocessing.connection import wait
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

logger = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")

# A fork starts at once and shares the matrix. macOS's own libraries do not survive it.
CAN_FORK = sys.platform == "linux"
# For a job's process. BLAS sums in another order on more threads, which could tip a tie.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

_work: Callable[[Any], Any]  # in a worker


def in_order(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, label: str
) -> Generator[Result]:
    """Yield each task's result in the tasks' order. Closing the generator drops the rest."""
    with threadpool_limits(1), closing(_results(work, tasks, min(jobs, len(tasks)))) as results:
        for done, result in enumerate(tqdm(results, label, len(tasks), delay=5, mininterval=5), 1):
            if done % (len(tasks) // 100 + 1) == 0:  # the terminal reads these from the log
                logger.info("%s: %d of %d done", label, done, len(tasks))
            yield result


def in_threads(work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int) -> list[Result]:
    """For tasks that are mostly arithmetic on arrays, and whose results are too large to send."""
    if len(tasks := list(tasks)) == 1:  # as for one new scan, which takes less than setting a limit
        return [work(tasks[0])]
    with threadpool_limits(1), ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(work, tasks))


def end_with(descriptor: int) -> None:
    """End this process when the other end of a pipe closes, so that a killed run leaves none."""

    def watch() -> None:
        wait([descriptor])
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _results(
    work: Callable[[Task], Result], tasks: Sequence[Task], workers: int
) -> Generator[Result]:
    if workers <= 1:
        yield from map(work, tasks)
        return
    context = multiprocessing.get_context("fork" if CAN_FORK else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (work,))
    try:
        yield from pool.map(_do, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    threadpool_limits(1)
    if parent := multiprocessing.parent_process():
        end_with(parent.sentinel)


def _do(task: Any) -> Any:
    return _work(task)
