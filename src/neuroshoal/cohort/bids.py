"""BIDS file names, and the files that fMRIPrep writes beside a scan."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from neuroshoal.cohort.roster import Run

_EXTENSION = re.compile(r"(\.[A-Za-z0-9]{1,4})?(\.gz)?$", re.IGNORECASE)
_OF_THE_OUTPUT = re.compile(r"_(space|cohort|res|den|desc|variant)-[^_]+")


def stem(name: str) -> str:
    """A file's name without its extensions. Other dots stay."""
    return _EXTENSION.sub("", name, count=1) or name


def entities(name: str) -> dict[str, str]:
    """The key-value pairs of a BIDS name."""
    return dict(part.split("-", 1) for part in stem(name).split("_") if "-" in part)


def run_at(path: Path, exists: Callable[[str], bool] | None = None) -> Run:
    """The run at `path`, with its mask, confounds and sidecar where they lie beside it.

    A link with no content counts as a file, so that the scan is excluded for that cause.
    `exists` answers for a name in the same folder, where the caller has listed it already.
    """
    beside = exists or (lambda name: os.path.lexists(path.parent / name))

    def first(*names: str) -> Path | None:
        return next((path.with_name(name) for name in names if beside(name)), None)

    name = stem(path.name)
    sidecar = first(f"{name}.json")
    if legacy := re.fullmatch(r"(.+_bold)(_space-[^_]+)_preproc", name):  # fMRIPrep before 1.2
        mask = first(f"{legacy[1]}{legacy[2]}_brainmask.nii.gz")
        return Run(path, mask, first(f"{legacy[1]}_confounds.tsv"), sidecar)
    if not (parts := re.fullmatch(r"(.+?)(?:_desc-([^_]+))?_bold", name)):
        return Run(path, sidecar=sidecar)

    image, description = parts[1], parts[2] or "preproc"
    # One mask and one confounds table serve all echoes.
    images = dict.fromkeys([image, re.sub(r"_(echo|part)-[^_]+", "", image)])
    mask = first(*(f"{own}_desc-brain_mask{end}" for own in images for end in (".nii.gz", ".nii")))
    if re.search("denois|clean|aroma|resid|regress", description.lower()):
        return Run(path, mask, sidecar=sidecar)
    endings = ("desc-confounds_timeseries", "desc-confounds_regressors", "bold_confounds")
    runs = [_OF_THE_OUTPUT.sub("", own) for own in images]
    return Run(path, mask, first(*(f"{run}_{end}.tsv" for run in runs for end in endings)), sidecar)
