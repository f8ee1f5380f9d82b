"""A run's confounds or motion file: head motion, regressors and the volumes to leave out."""

import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from neuroshoal.atlas.volumes import require_content
from neuroshoal.config import Denoising
from neuroshoal.connectome.readers.motion import AXES, read_motion
from neuroshoal.delimited import read_text, to_floats
from neuroshoal.errors import InputError, ScanError
from neuroshoal.tables import listed, name_key, read_user_table

MAX_CONFOUNDS_BYTES = 200_000_000
# XCP-D's first, which has breathing filtered out.
_DISPLACEMENT = ("framewise_displacement_filtered", "framewise_displacement")
_LEGACY = {"FramewiseDisplacement", "WhiteMatter", "RotX"}
_SHORTEST_STRETCH = 5  # volumes between two scrubbed ones
_TERMS = ("", "_derivative1", "_power2", "_derivative1_power2")
_MOTION = [axis + term for term in _TERMS for axis in AXES]
_COLUMNS = {
    "none": [],
    "simple": [*_MOTION, "white_matter", "csf"],
    "compcor": _MOTION,
    "motion": _MOTION,
}
_KNOWN = {name_key(name): name for name in (*_DISPLACEMENT, *_COLUMNS["simple"], "global_signal")}


class Confounds:
    """Named columns of numbers. Of fMRIPrep's hundreds, only those asked for are read."""

    is_legacy = False

    def __init__(self, path: Path) -> None:
        require_content(path)
        if path.stat().st_size > MAX_CONFOUNDS_BYTES:
            raise ScanError("confounds too large", f"the limit is {MAX_CONFOUNDS_BYTES:,} bytes")
        self.path = path
        self.error = ScanError("unreadable confounds", f"{path.name} is not a table of numbers")
        self.derived = {} if path.suffix.lower() in (".tsv", ".csv") else read_motion(path)
        if self.derived:
            self.names, self.length = list(self.derived), len(self.derived[_DISPLACEMENT[1]])
            return
        try:
            header, *lines = read_text(path).rstrip("\n").split("\n")
            names, self.lines = header.split("\t"), lines
            # A table as the tool wrote it is read several times faster than one saved by a person.
            if not _is_as_written(names, lines):
                table = read_user_table(path, _KNOWN.values())
                names, rows = list(table), table.replace("\t", " ", regex=True).to_numpy()
                self.lines = list(map("\t".join, rows))
        except (UnicodeError, InputError):
            raise self.error from None
        self.is_legacy, self.length = not _LEGACY.isdisjoint(names), len(self.lines)
        names = [name.partition("_hash-")[0] for name in names]
        self.names = [_KNOWN.get(name_key(name), name.lower()) for name in names]

    def columns(self, names: list[str]) -> np.ndarray:
        if self.derived or not names:
            return np.reshape([self.derived[name] for name in names], (len(names), self.length)).T
        places = list(map(self.names.index, names))
        rows = (line.split("\t", max(places) + 1) for line in self.lines)
        values, unread = to_floats(np.array([[row[i] for i in places] for row in rows], object))
        if unread.any():
            raise self.error
        return values


def _is_as_written(names: list[str], lines: list[str]) -> bool:
    is_even = all(line.count("\t") + 1 == len(names) and line[:1] != "\t" for line in lines)
    return bool(lines) and is_even and not set(names).isdisjoint(_KNOWN.values())


def _named_regressors(strategy: str, options: Denoising) -> list[str]:
    return _COLUMNS[strategy] + ["global_signal"] * options.global_signal


def require_columns(table: Confounds, strategy: str, options: Denoising) -> None:
    names, path = set(table.names), table.path
    if table.is_legacy:
        raise InputError(
            f"its confounds, {path.name}, have the CamelCase columns of fMRIPrep before 1.2. "
            "Denoising needs fMRIPrep 1.4 or later: run that on the scans."
        )
    needed = _named_regressors(strategy, options)
    if options.scrub and names.isdisjoint(_DISPLACEMENT):
        needed.append(_DISPLACEMENT[1])
    if absent := [name for name in needed if name not in names]:
        raise ScanError(
            "unusable confounds",
            f"{path.name} lacks {listed(absent, 3)}. "
            "Denoising needs the whole table, from fMRIPrep 1.4 or later; with only the six "
            "motion parameters, set `denoising.strategy: motion`",
        )
    if strategy == "compcor":
        require_content(path.with_suffix(".json"))


def _displacement(table: Confounds) -> np.ndarray | None:
    """The column of framewise displacement, or None if the table has none."""
    names = [name for name in _DISPLACEMENT if name in table.names]
    return table.columns(names[:1])[:, 0] if names else None


def mean_displacement(table: Confounds | None, n_volumes: int | None = None) -> float:
    """In mm, without the first volume, which has none. NaN if there is no such column."""
    if table is None or (moved := _displacement(table)) is None:
        return np.nan
    if n_volumes is not None:
        _require_length(table.path, len(moved), n_volumes)
    if len(moved) < 2 or not np.isfinite(moved[1:]).all():
        raise ScanError(
            "motion unknown", f"{table.path.name} has gaps in its framewise displacement"
        )
    return float(moved[1:].mean())


def with_outliers_blank(series: np.ndarray, path: Path) -> np.ndarray:
    """A row for every volume, NaN for XCP-D's outliers, which it either drops or interpolates."""
    marks = _displacement(Confounds(path))
    if marks is None or (still := marks != 1).all():
        return series
    if len(series) != still.sum():
        _require_length(path, len(still), len(series))
        series = series[still]
    whole = np.full((len(still), series.shape[1]), np.nan)
    whole[still] = series
    return whole


def steady_volumes(table: Confounds, n_volumes: int) -> np.ndarray:
    """False for the first volumes that fMRIPrep marks, unless some have been dropped already."""
    if table.length != n_volumes:
        return np.ones(n_volumes, bool)
    marks = table.columns([name for name in table.names if re.match("non_?steady", name)])
    return np.nansum(marks, axis=1) == 0


def regressors(
    table: Confounds, strategy: str, options: Denoising, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The strategy's regressors (volumes x regressors), and which of `kept` remain."""
    path, n_volumes = table.path, len(kept)
    _require_length(path, table.length, n_volumes)
    names = _named_regressors(strategy, options)
    names += [
        name for name in table.names if "cosine" in name and strategy in ("simple", "compcor")
    ]
    names += _anatomical_components(table) if strategy == "compcor" else []
    values = table.columns(sorted(names))
    if strategy == "motion":
        values = np.column_stack([values, np.arange(n_volumes)])
    if options.scrub and (moved := _displacement(table)) is not None:
        from scipy.ndimage import binary_opening

        kept = kept & binary_opening(~(moved > options.scrub), np.ones(_SHORTEST_STRETCH))
    values[0] = np.where(np.isnan(values[0]), values[1], values[0])  # a derivative starts late
    if not np.isfinite(values[kept]).all():
        raise ScanError("unusable confounds", f"{path.name} has missing values after its first row")
    return values, kept


def _anatomical_components(table: Confounds) -> list[str]:
    """The CompCor columns from the mask of white matter and CSF together."""
    path = table.path
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        described = json.loads(path.with_suffix(".json").read_bytes()).items()
        names = [n for n, about in described if "a_comp_cor" in n and about["Mask"] == "combined"]
        if names and set(names) <= set(table.names):
            return names
    needs = "must hold only numbers, and its JSON file list anatomical CompCor"
    raise ScanError("unusable confounds", f"{path.name} {needs}")


def _require_length(path: Path, n_rows: int, n_volumes: int) -> None:
    if n_rows != n_volumes:
        raise ScanError(
            "confounds of another length", f"{path.name} has {n_rows} rows for {n_volumes} volumes"
        )
