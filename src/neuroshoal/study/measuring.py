"""The jobs that read scans. Each scan's result is kept, so that it is read only once."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tqdm import tqdm

from neuroshoal.atlas.atlas import Atlas, load_atlas
from neuroshoal.cohort.roster import Scan
from neuroshoal.cohort.simulated import write_simulated_cohort
from neuroshoal.config import Config
from neuroshoal.connectome.measurement import measure
from neuroshoal.errors import InputError, ScanError
from neuroshoal.files import write_arrays, write_text
from neuroshoal.study.plan import Plan

logger = logging.getLogger(__name__)


def simulate(plan: Plan, threads: int) -> None:
    write_simulated_cohort(plan.simulated)


def measure_batch(plan: Plan, threads: int, batch: str) -> None:
    if batch not in plan.batches:
        raise InputError("Scans or their table changed during the run. Start it again.")
    scans = plan.batches[batch]
    missing = [scan for scan in scans if not plan.measurements[scan.id].exists()]
    logger.info("Reading %d scans; %d are up to date", len(missing), len(scans) - len(missing))
    arrays_of: Callable[[Scan], dict] = _textures
    if plan.has_edges:
        arrays_of = partial(_series, load_atlas(plan.config.atlas), plan.config)

    def keep(scan: Scan) -> None:
        write_arrays(plan.measurements[scan.id], arrays_of(scan))

    with ThreadPoolExecutor(threads) as pool:
        list(tqdm(pool.map(keep, missing), "scans", len(missing), delay=5, mininterval=5))
    write_text(plan.batch_file(batch), "")


def _series(atlas: Atlas, config: Config, scan: Scan) -> dict:
    return measure(scan, atlas, config).to_arrays()


def _textures(scan: Scan) -> dict:
    from neuroshoal.cardiac.textures import textures

    (run,) = scan.runs
    assert run.mask is not None
    try:
        features = textures(run.path, run.mask)
    except ScanError as error:
        return {"reason": str(error)}
    return {"reason": "", "names": list(features), "values": list(features.values())}
