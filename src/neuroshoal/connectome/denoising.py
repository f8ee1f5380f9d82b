"""Deciding how a run is denoised, and doing it to its regional series."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroshoal.atlas.volumes import is_image
from neuroshoal.cohort.bids import entities, says_denoised, says_preprocessed
from neuroshoal.cohort.roster import Run
from neuroshoal.config import MAX_TR, Config, Denoising
from neuroshoal.connectome import confounds
from neuroshoal.connectome.readers.sidecars import read_sidecar
from neuroshoal.errors import InputError, ScanError

LEFT_ALONE = "none: taken as already denoised"
MIN_FREEDOM = 3  # with fewer degrees of freedom left, every r is near 1 or -1
_MIN_TR = 0.02  # seconds
_UNSTEADY = 6  # robust SD of the whole brain's signal
_FILTER_PADDING = 33  # what SciPy pads a fifth-order band-pass with
_REGRESSORS = {
    "simple": "simple (24 motion terms, white matter, CSF, drifts)",
    "compcor": "compcor (24 motion terms, anatomical CompCor, drifts)",
    "motion": "motion (24 motion terms, a linear drift)",
}


@dataclass(frozen=True)
class RunDenoising:
    """The config's denoising as it applies to one run. `strategy` is never 'auto'."""

    run: Run
    strategy: str
    options: Denoising
    tr: float | None

    @cached_property
    def table(self) -> confounds.Confounds | None:
        """The run's confounds, or else its motion."""
        path = self.run.confounds or self.run.motion
        return confounds.Confounds(path) if path else None

    @property
    def uses_confounds(self) -> bool:
        return bool(self.strategy != "none" or self.options.global_signal or self.options.scrub)

    @property
    def description(self) -> str:
        band, scrub = self.options.band_pass, self.options.scrub
        parts = [
            _REGRESSORS.get(self.strategy),
            "global signal" if self.options.global_signal else None,
            f"band-pass {band[0]:g} to {band[1]:g} Hz" if band else None,
            f"scrubbing above {scrub:g} mm" if scrub else None,
        ]
        done = ", ".join(filter(None, parts)) or LEFT_ALONE
        return f"{done} ({self.overruled})" if self.overruled else done

    @property
    def overruled(self) -> str:
        """Why a strategy that the config asks for is not applied, or ''."""
        if self.options.strategy in ("auto", self.strategy):
            return ""
        return f"`{self.options.strategy}` was not applied, as the file's name says denoised"


def denoising_for(run: Run, config: Config, header_tr: float | None = None) -> RunDenoising:
    """Settle `auto`, and check from headers alone that the run has what its denoising needs."""
    options = config.denoising
    in_sidecar = read_sidecar(run.sidecar, needed=bool(options.band_pass)).tr
    given = (in_sidecar, config.cohort.tr, header_tr)
    tr = next((tr for tr in given if tr and _MIN_TR <= tr <= MAX_TR), None)
    strategy: str = options.strategy
    if says_denoised(run.path.name):
        # Its confounds describe the image before denoising, so regressing them adds noise back.
        strategy = "none"
    elif strategy == "auto":
        raw = run.confounds or says_preprocessed(run.path.name)
        has_voxels = is_image(run.path) or run.path.name.endswith(".dtseries.nii")
        strategy = "simple" if raw and has_voxels else "none"
    steps = RunDenoising(run, strategy, options, tr)

    if steps.uses_confounds:
        if steps.table is None:
            raise ScanError(
                "no confounds",
                f"denoising {run.path.name} needs fMRIPrep's confounds table, or a motion file, "
                "beside it. If it is denoised already, set `denoising.strategy: none`, with no "
                "`scrub` or `global_signal`",
            )
        confounds.require_columns(steps.table, strategy, options)
    if options.band_pass:
        if tr is None:
            raise InputError(
                "`denoising.band_pass` needs the repetition time (TR), and neither a sidecar nor "
                "the header gives one that can be trusted. Set `cohort.tr`, in seconds."
            )
        if options.band_pass[0] >= 0.5 / tr:
            raise InputError(
                f"a TR of {tr:g} s holds no frequency above {0.5 / tr:.3g} Hz. "
                "Lower `denoising.band_pass`."
            )
    return steps


def denoise(
    series: np.ndarray, kept: np.ndarray, steps: RunDenoising
) -> tuple[np.ndarray, np.ndarray]:
    """The denoised series of the volumes that are kept, and which those are.

    `series` is finite in the volumes that `kept` marks.
    """
    nuisance = np.empty((len(series), 0))
    if table := steps.table:
        kept = kept & confounds.steady_volumes(table, len(series))
        if steps.uses_confounds:
            nuisance, kept = confounds.regressors(table, steps.strategy, steps.options, kept)
    elif re.search("preproc|AROMA", entities(steps.run.path.name).get("desc", "")):
        kept = kept & _after_bright_start(series, kept)
    band = steps.options.band_pass
    if not (band or nuisance.size):
        return series[kept], kept
    _require_freedom(kept, nuisance.shape[1], steps)

    both = np.hstack([series, nuisance])
    both = _band_passed(both, kept, band, steps.tr) if band and steps.tr else both[kept]
    series, nuisance = np.hsplit(both, [series.shape[1]])
    nuisance = nuisance[:, np.ptp(nuisance, axis=0) > 0]
    nuisance = (nuisance - nuisance.mean(axis=0)) / nuisance.std(axis=0)
    return series - nuisance @ np.linalg.lstsq(nuisance, series, rcond=None)[0], kept


def _after_bright_start(series: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """False for first volumes that have not settled, where fMRIPrep's marks are not at hand."""
    signal = series.mean(axis=1)
    excess = signal - np.median(signal[kept])
    spread = 1.4826 * np.median(np.abs(excess[kept]))
    return ~np.logical_and.accumulate(excess > _UNSTEADY * spread)


def _span(kept: np.ndarray) -> np.ndarray:
    """The volumes from the first kept one to the last."""
    times = np.flatnonzero(kept)
    return np.arange(times[0], times[-1] + 1) if times.size else times


def _require_freedom(kept: np.ndarray, n_regressors: int, steps: RunDenoising) -> None:
    freedom, inside = int(kept.sum()), ""
    if (band := steps.options.band_pass) and steps.tr:
        span = len(_span(kept))
        if span <= _FILTER_PADDING:
            raise ScanError("too few volumes to denoise", f"{span} are too few to filter")
        share = min(2 * steps.tr * band[1], 1) - 2 * steps.tr * band[0]
        freedom = min(freedom, int(span * share))
        inside = f", with {freedom} degrees of freedom in the pass band,"
    if freedom - n_regressors - 1 < MIN_FREEDOM:
        raise ScanError(
            "too few volumes to denoise",
            f"{kept.sum()} volumes{inside} are left for {n_regressors} regressors",
        )


def _band_passed(
    signals: np.ndarray, kept: np.ndarray, band: tuple[float, float], tr: float
) -> np.ndarray:
    """Interpolate over censored volumes, filter, and censor.

    `nilearn.signal.clean` 0.13 leaves a censored volume uninterpolated when its mirror image in
    time is censored too, so that its spike leaks through the filter. Hence the steps are here.
    """
    from scipy.interpolate import CubicSpline
    from scipy.signal import butter, sosfiltfilt

    span = _span(kept)
    if kept[span].all():
        filled = signals[span]
    else:
        filled = CubicSpline(np.flatnonzero(kept), signals[kept])(span)
    edges, kind = (band, "bandpass") if band[1] < 0.5 / tr else (band[0], "highpass")
    return sosfiltfilt(butter(5, edges, kind, fs=1 / tr, output="sos"), filled, axis=0)[kept[span]]
