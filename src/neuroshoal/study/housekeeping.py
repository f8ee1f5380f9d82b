"""Keeping a results folder to one study and one run at a time, and free of outdated work."""

import fcntl
import os
from pathlib import Path

from neuroshoal.config_file import load_config
from neuroshoal.errors import InputError
from neuroshoal.files import digest, read_json, write_json
from neuroshoal.study.plan import Plan

OWNER = "owner.json"
_DIGEST = "[0-9a-f]" * 16


def claim_results(plan: Plan, config_file: Path) -> None:
    """Lock the folder until this process ends, however it ends; refuse another study's folder."""
    plan.work.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.lockf(
            os.open(plan.work / "lock", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB
        )
    except (BlockingIOError, PermissionError):
        raise InputError(f"Another run is writing to {plan.config.results}. Wait for it.") from None

    cohort = plan.config.cohort
    source = cohort.scans or cohort.features or cohort.cardiac
    study = source and digest(source, cohort.participants, cohort.diagnosis)
    owner = {"config": str(config_file.resolve()), "study": study}
    records = {"results": plan.work, "reports": plan.stamp("report").parent}
    for option, folder in records.items():
        last = read_json(folder / OWNER) if (folder / OWNER).exists() else owner
        is_other = last["config"] != owner["config"] and last["study"] not in (None, study)
        if is_other and _still_owns(Path(str(last["config"])), option, plan):
            raise InputError(
                f"{getattr(plan.config, option)} holds the {option} of {last['config']}. "
                f"Give {config_file} its own `results` and `reports` folders."
            )
    for folder in records.values():
        write_json(folder / OWNER, owner)


def remove_stamps(plan: Plan, stage: str) -> None:
    """Before a stage replaces its results, so that no stamp vouches for what is gone."""
    for stamp in plan.stamp(stage).parent.glob(f"{_DIGEST}.done"):
        stamp.unlink()


def prune_work(plan: Plan) -> None:
    """Delete the working files of earlier settings, and what killed jobs left."""
    needed = {*plan.measurements.values(), *map(plan.batch_file, plan.batches)}
    needed |= {*plan.shard_files("folds"), *plan.shard_files("permutations")}
    found = {*plan.work.glob(f"scans/{_DIGEST}.*"), *plan.work.glob(f"*/{_DIGEST}-*/*.npz")}
    for path in found - needed:
        path.unlink()
    for folder in (plan.results, plan.reports):
        for path in folder.rglob(".partial-*"):
            path.unlink()
    for folder in plan.work.glob(f"*/{_DIGEST}-*"):
        if not any(folder.iterdir()):
            folder.rmdir()


def _still_owns(config_file: Path, option: str, plan: Plan) -> bool:
    """Whether that config still points here; in a copied study folder it does not."""
    try:
        return getattr(load_config([config_file]), option).samefile(getattr(plan, option))
    except (InputError, OSError):
        return False
