"""One scan's connectome and quality figures, before any threshold is applied."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from neuroshoal.atlas.atlas import Atlas
from neuroshoal.atlas.volumes import is_image
from neuroshoal.cohort.roster import Run, Scan
from neuroshoal.config import Config
from neuroshoal.connectome import alignment, confounds
from neuroshoal.connectome.denoising import LEFT_ALONE, RunDenoising, denoise, denoising_for
from neuroshoal.connectome.grid import Grid
from neuroshoal.connectome.matrices import as_correlations
from neuroshoal.connectome.measured import Measurement, correlate, join
from neuroshoal.connectome.parcellation import read_parcels
from neuroshoal.connectome.readers import read_grid
from neuroshoal.connectome.readers.images import Bold
from neuroshoal.connectome.readers.sidecars import read_sidecar
from neuroshoal.connectome.readings import Reading, readings
from neuroshoal.errors import InputError, Reason, ScanError

_FLAT = 1e-12  # range of a series, relative to its size


def measure(scan: Scan, atlas: Atlas, config: Config) -> Measurement:
    """Read, denoise and correlate a scan. One that cannot be used comes back with a `reason`."""
    return join([_measure_run(run, atlas, config) for run in scan.runs])


def _measure_run(run: Run, atlas: Atlas, config: Config) -> Measurement:
    try:
        with blaming(run.path):
            measured = (_from_image if is_image(run.path) else _from_grid)(run, atlas, config)
    except ScanError as error:
        measured = Measurement(error.reason)
    except InputError as error:
        measured = Measurement(Reason("stops the study", str(error), shows_cause=False), stops=True)
    return replace(measured, file_name=run.path.name)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in what stops a study, and let a file that cannot be read cost one scan."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise ScanError("unreadable file", f"{path.name} ({error.strerror or error})") from error


def open_run(run: Run, atlas: Atlas, config: Config) -> tuple[Bold, RunDenoising]:
    """A run's image and its denoising, with all that headers can show checked."""
    bold = Bold(run.path, run.volumes)
    alignment.check_space(run.path, bold, atlas)
    return bold, denoising_for(run, config, bold.tr)


def _from_image(run: Run, atlas: Atlas, config: Config) -> Measurement:
    bold, steps = open_run(run, atlas, config)
    parcels = read_parcels(bold, atlas, run.mask)
    is_adult = not alignment.shares_space(run.path, atlas)
    return replace(
        _from_series(parcels.series, steps),
        kind="image",
        coverage=parcels.coverage,
        preview=parcels.preview,
        offset=alignment.offset(parcels, atlas) if is_adult else np.nan,
        on_background=alignment.on_background(parcels.preview, atlas),
    )


def _from_grid(run: Run, atlas: Atlas, config: Config) -> Measurement:
    grid = read_grid(run.path, atlas)
    shape = np.array(grid.values.shape)
    try:
        ways = readings(grid, atlas, config.cohort)
    except ScanError as error:
        return Measurement(error.reason, shape=shape)
    first, *other = (
        replace(_from_reading(way, grid, run, config), shape=shape, file_name=run.path.name)
        for way in ways
    )
    if grid.coverage is not None:
        return replace(first, kind="image", coverage=grid.coverage)
    return replace(first, in_rows=other[0]) if other else first


def _from_reading(reading: Reading, grid: Grid, run: Run, config: Config) -> Measurement:
    if not reading.is_matrix:
        measured = _from_series(reading.values, denoising_for(run, config, grid.tr))
        return replace(measured, convention=reading.side)
    r, scale = as_correlations(reading.values, run.path.name, grid.holds)
    mean_fd = read_sidecar(run.sidecar).mean_fd
    if mean_fd is None:
        table = confounds.Confounds(run.motion) if run.motion else None
        mean_fd = confounds.mean_displacement(table)
    return Measurement(
        kind="matrix",
        edges=r[np.triu_indices(len(r), 1)],
        flat=np.isnan(np.diag(r)),
        mean_fd=mean_fd,
        denoising=LEFT_ALONE,
        signatures=np.diag(r, 1)[None].copy(),
        convention=scale,
    )


def _from_series(raw: np.ndarray, steps: RunDenoising) -> Measurement:
    run = steps.run
    sidecar = read_sidecar(run.sidecar)
    if run.confounds:
        mean_fd = confounds.mean_displacement(steps.table, len(raw))
    elif sidecar.mean_fd is None:  # whoever denoised it may have dropped volumes
        mean_fd = confounds.mean_displacement(steps.table)
    else:
        mean_fd = sidecar.mean_fd
    if run.outliers:
        raw = confounds.with_outliers_blank(raw, run.outliers)

    # Other tools censor a volume by blanking it, and one blank would pull every r towards 1.
    kept = (np.isfinite(raw) & (raw != 0)).any(axis=1)
    if kept.sum() < 3:
        cause = "too few volumes" if len(raw) < 3 else "no signal"
        raise ScanError(cause, f"{kept.sum()} of {len(raw)} volumes hold values other than zero")
    flat = _is_flat(filled := raw[kept])
    signature = _neighbour_correlations(np.where(flat, np.nan, filled))
    series, kept = denoise(np.where(flat, 0, raw), kept, steps)
    if len(series) < 3:
        raise ScanError("too few volumes", f"{len(series)} of {len(raw)} are left after scrubbing")
    if len(series) < len(filled):
        flat |= _is_flat(raw[kept])
    tr = steps.tr or np.nan
    return Measurement(
        kind="series",
        edges=correlate(series, flat),
        series=np.where(flat, np.nan, series),
        flat=flat,
        volumes=len(raw) + sidecar.scrubbed,
        volumes_kept=len(series),
        minutes=len(series) * tr / 60,
        tr=tr,
        mean_fd=mean_fd,
        denoising=steps.description,
        overruled=steps.overruled,
        scrubbed=bool(steps.options.scrub) or len(series) < len(raw) + sidecar.scrubbed,
        signatures=signature[None],
    )


def _is_flat(series: np.ndarray) -> np.ndarray:
    """Also true for a region with a missing value, or with numbers that cannot be squared."""
    with np.errstate(invalid="ignore", over="ignore"):
        low, high = series.min(axis=0), series.max(axis=0)
        size = np.maximum(-low, high)
        return ~((high - low > _FLAT * size) & (size > 1e-100) & (size < 1e100))


def _neighbour_correlations(series: np.ndarray) -> np.ndarray:
    centred = series - series.mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=0)
    return np.einsum("tr,tr->r", unit[:, :-1], unit[:, 1:])
