"""fMRIPrep's confounds table: head motion, regressors and the volumes to leave out."""

from pathlib import Path

import numpy as np
import pandas as pd

from neuroshoal.atlas.volumes import require_content
from neuroshoal.config import Denoising
from neuroshoal.errors import InputError, ScanError

MAX_CONFOUNDS_BYTES = 200_000_000
_DISPLACEMENT = ("framewise_displacement", "FramewiseDisplacement")
_SHORTEST_STRETCH = 5  # volumes between two scrubbed ones
_COMPONENTS = {
    "none": (),
    "simple": ("high_pass", "motion", "wm_csf"),
    "compcor": ("high_pass", "motion", "compcor"),
}


def column_names(path: Path) -> list[str]:
    require_content(path)
    if path.stat().st_size > MAX_CONFOUNDS_BYTES:
        raise ScanError(f"confounds too large: the limit is {MAX_CONFOUNDS_BYTES:,} bytes")
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.readline(10**6).rstrip("\n").split("\t")


def require_modern(path: Path) -> None:
    if {"FramewiseDisplacement", "WhiteMatter", "RotX"} & set(column_names(path)):
        raise InputError(
            f"its confounds, {path.name}, have the CamelCase columns of fMRIPrep before 1.2. "
            "Denoising needs fMRIPrep 1.4 or later: run that on the scans."
        )


def displacement(path: Path) -> np.ndarray | None:
    """Framewise displacement in mm for each volume, NaN for the first; None if not in the table."""
    names = column_names(path)
    column = next((names.index(name) for name in _DISPLACEMENT if name in names), None)
    if column is None:
        return None
    try:
        moved = pd.read_csv(path, sep="\t", usecols=[column], dtype=float).to_numpy()[:, 0]
    except ValueError as error:
        raise ScanError(f"unreadable confounds: {path.name} ({error})") from error
    if len(moved) < 2 or not np.isfinite(moved[1:]).all():
        raise ScanError(f"motion unknown: {path.name} has gaps in its framewise displacement")
    return moved


def regressors(
    path: Path, strategy: str, options: Denoising, n_volumes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The strategy's regressors (volumes x regressors), and which volumes to keep."""
    # The public function takes only a gzipped image's name, and refuses a folder in which two
    # tables could match it. Here the table is known.
    from nilearn.interfaces.fmriprep.load_confounds import _load_single_confounds_file

    extras = {"global_signal": options.global_signal, "scrub": options.scrub}
    try:
        indices, table = _load_single_confounds_file(
            str(path),
            strategy=(*_COMPONENTS[strategy], *(name for name, on in extras.items() if on)),
            confounds_json_file=str(path.with_suffix(".json")),
            motion="full",
            wm_csf="basic",
            global_signal="basic",
            compcor="anat_combined",
            n_compcor="all",
            scrub=_SHORTEST_STRETCH,
            fd_threshold=options.scrub,
            std_dvars_threshold=np.inf,
        )
        values = table.to_numpy(float)
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise ScanError(f"unusable confounds: {path.name} ({str(error)[:300]})") from error
    if not values.size:
        values = np.empty((n_volumes, 0))
    require_length(path, len(values), n_volumes)
    kept = np.ones(n_volumes, bool) if indices is None else np.isin(range(n_volumes), indices)
    if kept.any() and not np.isfinite(values[kept]).all():
        raise ScanError(f"unusable confounds: {path.name} has missing values after its first row")
    return values, kept


def require_length(path: Path, n_rows: int, n_volumes: int) -> None:
    if n_rows != n_volumes:
        raise ScanError(
            f"confounds of another length: {path.name} has {n_rows} rows for {n_volumes} volumes"
        )
