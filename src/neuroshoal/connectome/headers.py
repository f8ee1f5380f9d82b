"""What can be found wrong with a scan in about a millisecond."""

from pathlib import Path

from neuroshoal.atlas.atlas import Atlas
from neuroshoal.atlas.volumes import is_image, open_image, require_content
from neuroshoal.cohort.roster import Run, Scan
from neuroshoal.config import Config
from neuroshoal.connectome.denoising import recipe_for
from neuroshoal.connectome.measurement import blaming, open_run
from neuroshoal.connectome.placement import sizes
from neuroshoal.connectome.series_files import read_grid, readings
from neuroshoal.connectome.text_grid import separator_of
from neuroshoal.errors import InputError, ScanError

_HEAD_BYTES = 2**15


def header_problem(scan: Scan, atlas: Atlas, config: Config) -> str:
    """Why a scan will be excluded, as far as its headers show, or ''.

    Raises `InputError` for what stops a study.
    """
    try:
        for run in scan.runs:
            with blaming(run.path):
                if is_image(run.path):
                    open_run(run, atlas, config)
                    if run.mask:
                        open_image(run.mask)
                else:
                    _check_series(run, atlas, config)
    except ScanError as error:
        return str(error)
    return ""


def _check_series(run: Run, atlas: Atlas, config: Config) -> None:
    require_content(run.path)
    try:
        recipe_for(run, config)
    except (InputError, ScanError):
        if not _is_matrix(run.path, atlas, config):  # which needs neither a TR nor confounds
            raise
    if not _has_usual_width(run.path, atlas):
        _is_matrix(run.path, atlas, config)


def _is_matrix(path: Path, atlas: Atlas, config: Config) -> bool:
    """Reads the whole file, and raises if its regions cannot be placed."""
    return readings(read_grid(path, atlas), atlas, config.cohort.regions_in)[0].is_matrix


def _has_usual_width(path: Path, atlas: Atlas) -> bool:
    """Whether an early line has a number for each region, after at most two labels."""
    if path.suffix.lower() in (".mat", ".npy"):
        return False
    with path.open(encoding="utf-8", errors="replace") as stream:
        lines = stream.read(_HEAD_BYTES).splitlines()[-2:-1]
    widths = [len(line.strip().split(separator_of(line))) for line in lines]
    return any(0 <= width - size <= 2 for width in widths for size in sizes(atlas))
