"""What each rule of the workflow runs. A job imports only its own stage, since imports are slow."""

import logging
import sys
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from neuroshoal.config import Config
from neuroshoal.errors import InputError
from neuroshoal.files import write_text
from neuroshoal.study.housekeeping import remove_stamps
from neuroshoal.study.plan import Plan

STAGES = {
    "simulate": "neuroshoal.study.measuring:simulate",
    "parcellate": "neuroshoal.study.measuring:measure_batch",
    "cohort": "neuroshoal.study.gathering:gather_cohort",
    "cross_validate": "neuroshoal.study.fitting:cross_validate",
    "permute": "neuroshoal.study.fitting:permute",
    "summarise": "neuroshoal.study.summary:summarise",
    "report": "neuroshoal.stages:write_pages",
}

logger = logging.getLogger(__name__)


def run_stage(
    rule: str, config: dict[str, Any], *, threads: int, wildcards: dict[str, str], log: Path
) -> None:
    """Run a rule's stage. A fault of the input or the disk ends it with one plain message."""
    logging.basicConfig(filename=log, filemode="w", format="%(asctime)s %(message)s")
    logging.getLogger("neuroshoal").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # on a full disk, the stage's own message is enough
    started = time.perf_counter()
    try:
        resolve_name(STAGES[rule])(Plan(Config.model_validate(config)), threads, **wildcards)
    except (InputError, OSError) as error:
        logger.exception("%s failed", rule)
        sys.exit(f"neuroshoal: {error}")
    except Exception:
        logger.exception("%s failed", rule)
        raise
    logger.info("%s took %.1f s on %d threads", rule, time.perf_counter() - started, threads)


def write_pages(plan: Plan, threads: int) -> None:
    from neuroshoal.report.cohort import write_report
    from neuroshoal.report.person import write_person_pages

    remove_stamps(plan, "report")
    write_person_pages(plan.results, plan.reports, threads)
    write_report(plan.results, plan.reports)
    write_text(plan.stamp("report"), "")
