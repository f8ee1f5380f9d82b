"""fMRIPrep's confounds table: head motion, regressors and the volumes to leave out."""

from pathlib import Path

import numpy as np
import pandas as pd

from neuroshoal.atlas.volumes import require_content
from neuroshoal.config import Denoising
from neuroshoal.errors import InputError, ScanError
from neuroshoal.tables import listed

MAX_CONFOUNDS_BYTES = 200_000_000
_DISPLACEMENT = ("framewise_displacement", "FramewiseDisplacement")
_SHORTEST_STRETCH = 5  # volumes between two scrubbed ones
_COMPONENTS = {
    "none": (),
    "simple": ("high_pass", "motion", "wm_csf"),
    "compcor": ("high_pass", "motion", "compcor"),
}
_COLUMNS = {
    "motion": [
        f"{kind}_{axis}{term}"
        for term in ("", "_derivative1", "_power2", "_derivative1_power2")
        for kind in ("trans", "rot")
        for axis in "xyz"
    ],
    "wm_csf": ["white_matter", "csf"],
    "global_signal": ["global_signal"],
    "scrub": ["framewise_displacement", "std_dvars"],
}


def column_names(path: Path) -> list[str]:
    require_content(path)
    if path.stat().st_size > MAX_CONFOUNDS_BYTES:
        raise ScanError(f"confounds too large: the limit is {MAX_CONFOUNDS_BYTES:,} bytes")
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.readline(10**6).rstrip("\n").split("\t")


def require_columns(path: Path, strategy: str, options: Denoising) -> None:
    names = set(column_names(path))
    if {"FramewiseDisplacement", "WhiteMatter", "RotX"} & names:
        raise InputError(
            f"its confounds, {path.name}, have the CamelCase columns of fMRIPrep before 1.2. "
            "Denoising needs fMRIPrep 1.4 or later: run that on the scans."
        )
    needed = (name for part in _components(strategy, options) for name in _COLUMNS.get(part, ()))
    if absent := [name for name in needed if name not in names]:
        raise ScanError(
            f"unusable confounds: {path.name} lacks {listed(absent, 3)}. "
            "Denoising needs the whole table, from fMRIPrep 1.4 or later"
        )
    if strategy == "compcor":
        require_content(path.with_suffix(".json"))


def _components(strategy: str, options: Denoising) -> tuple[str, ...]:
    extras = {"global_signal": options.global_signal, "scrub": options.scrub}
    return (*_COMPONENTS[strategy], *(name for name, on in extras.items() if on))


def _displacement(path: Path) -> np.ndarray | None:
    """The column of framewise displacement, or None if the table has none."""
    names = column_names(path)
    column = next((names.index(name) for name in _DISPLACEMENT if name in names), None)
    if column is None:
        return None
    try:
        return pd.read_csv(path, sep="\t", usecols=[column], dtype=float).to_numpy()[:, 0]
    except ValueError as error:
        raise ScanError(f"unreadable confounds: {path.name} is not a table of numbers") from error


def mean_displacement(path: Path | None, n_volumes: int | None = None) -> float:
    """In mm, without the first volume, which has none. NaN if there is no such column."""
    if path is None or (moved := _displacement(path)) is None:
        return np.nan
    if n_volumes is not None:
        _require_length(path, len(moved), n_volumes)
    if len(moved) < 2 or not np.isfinite(moved[1:]).all():
        raise ScanError(f"motion unknown: {path.name} has gaps in its framewise displacement")
    return float(moved[1:].mean())


def with_outliers_blank(series: np.ndarray, path: Path) -> np.ndarray:
    """A row for every volume, NaN for XCP-D's outliers, which it either drops or interpolates."""
    marks = _displacement(path)
    if marks is None or (still := marks != 1).all():
        return series
    if len(series) != still.sum():
        _require_length(path, len(still), len(series))
        series = series[still]
    whole = np.full((len(still), series.shape[1]), np.nan)
    whole[still] = series
    return whole


def regressors(
    path: Path, strategy: str, options: Denoising, n_volumes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The strategy's regressors (volumes x regressors), and which volumes to keep."""
    # The public function takes only a gzipped image's name, and refuses a folder in which two
    # tables could match it. Here the table is known.
    from nilearn.interfaces.fmriprep.load_confounds import _load_single_confounds_file

    try:
        indices, table = _load_single_confounds_file(
            str(path),
            strategy=_components(strategy, options),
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
        also = ", and its JSON file list anatomical CompCor" if strategy == "compcor" else ""
        raise ScanError(f"unusable confounds: {path.name} must hold only numbers{also}") from error
    if not values.size:
        values = np.empty((n_volumes, 0))
    _require_length(path, len(values), n_volumes)
    kept = np.ones(n_volumes, bool) if indices is None else np.isin(range(n_volumes), indices)
    if kept.any() and not np.isfinite(values[kept]).all():
        raise ScanError(f"unusable confounds: {path.name} has missing values after its first row")
    return values, kept


def _require_length(path: Path, n_rows: int, n_volumes: int) -> None:
    if n_rows != n_volumes:
        raise ScanError(
            f"confounds of another length: {path.name} has {n_rows} rows for {n_volumes} volumes"
        )
