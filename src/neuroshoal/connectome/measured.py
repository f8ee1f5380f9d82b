"""What was read from a scan, as it is stored, and the joining of a session's runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np

from neuroshoal.connectome.vectors import edge_places
from neuroshoal.errors import Reason

NOTHING = np.empty(0)
_ABORTED = 50  # volumes; a run with fewer, and under half as many as another, was cut short


@dataclass(frozen=True)
class Measurement:
    """What was read from a scan. Figures that its files cannot give are NaN or empty."""

    reason: Reason | None = None  # why it could not be read
    stops: bool = False  # whether that reason concerns the whole study
    kind: str = ""  # 'image', 'series' or 'matrix'
    edges: np.ndarray = field(default_factory=NOTHING.copy)  # r, in triu order; NaN where `flat`
    series: np.ndarray = field(default_factory=NOTHING.copy)  # kept volumes x regions, denoised
    flat: np.ndarray = field(default_factory=NOTHING.copy)  # regions with no varying series
    coverage: np.ndarray = field(default_factory=NOTHING.copy)  # each region's usable share
    volumes: float = np.nan
    volumes_kept: float = np.nan
    minutes: float = np.nan
    tr: float = np.nan
    mean_fd: float = np.nan
    offset: float = np.nan  # of an image from the template, in mm
    on_background: float = 0.0  # the share of the atlas that lies on the air around the head
    denoising: str = ""
    overruled: str = ""  # why the configured strategy was not applied
    scrubbed: bool = False
    # For each run, the correlations of neighbouring regions before denoising, to find copies by.
    signatures: np.ndarray = field(default_factory=NOTHING.copy)
    preview: np.ndarray = field(default_factory=NOTHING.copy)
    convention: str = ""  # the side of a series file that holds the regions, or a matrix's scale
    shape: np.ndarray = field(default_factory=NOTHING.copy)  # of the series file
    # The other reading, where both sides could be regions. This one is then by columns.
    in_rows: "Measurement | None" = None
    file_name: str = ""  # of a run
    runs: tuple["Measurement", ...] = ()  # each by itself, where there are several
    left_out: str = ""  # the runs that were not joined, and why

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Few arrays, since each costs time to read back: the scalars share one record."""
        given = {k: v for k, v in vars(self).items() if k not in ("reason", "in_rows", "runs")}
        arrays = {k: v for k, v in given.items() if isinstance(v, np.ndarray)}
        scalars = {k: v for k, v in given.items() if k not in arrays}
        scalars["reason"] = astuple(self.reason) if self.reason else None
        arrays["scalars"] = np.array(json.dumps(scalars))
        for part, inner in [("in_rows", self.in_rows), *enumerate(self.runs)]:
            arrays |= {f"{part}.{k}": v for k, v in inner.to_arrays().items()} if inner else {}
        return {k: v for k, v in arrays.items() if v.size}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Measurement":
        given: dict[str, Any] = {k: arrays[k] for k in arrays if "." not in k}
        parts: dict[str, dict[str, np.ndarray]] = {}
        for part, _, name in (k.partition(".") for k in arrays if "." in k):
            parts.setdefault(part, {})[name] = arrays[f"{part}.{name}"]
        inner = {part: cls.from_arrays(stored) for part, stored in parts.items()}
        given |= json.loads(str(given.pop("scalars")))
        given["reason"] = given["reason"] and Reason(*given["reason"])
        in_rows = inner.pop("in_rows", None)
        return cls(**given, in_rows=in_rows, runs=tuple(inner[str(n)] for n in range(len(inner))))


def correlate(series: np.ndarray, flat: np.ndarray) -> np.ndarray:
    r = np.corrcoef(np.where(flat, np.nan, series), rowvar=False)
    return r.take(edge_places(len(r)))


def join(runs: Sequence[Measurement], faults: Sequence[Reason | None] = ()) -> Measurement:
    """A scan from those of its runs that can be read, are whole and have none of the `faults`."""
    if len(runs) == 1:
        return runs[0]
    if stopping := next((run for run in runs if run.stops), None):
        return stopping
    longest = max((run.volumes for run in runs if run.volumes > 0), default=0)
    reasons = [
        run.reason or _aborted(run, longest) or fault
        for run, fault in zip(runs, faults or [None] * len(runs), strict=True)
    ]
    if all(reasons):  # the scan's own checks then say why
        return join(runs) if faults else replace(runs[0], runs=tuple(runs), in_rows=None)
    good = [run for run, reason in zip(runs, reasons, strict=True) if not reason]
    lost = [f"{run.file_name} ({why})" for run, why in zip(runs, reasons, strict=True) if why]
    return replace(_joined(good), runs=tuple(runs), in_rows=None, left_out="; ".join(lost))


def _aborted(run: Measurement, longest: float) -> Reason | None:
    if run.volumes < min(_ABORTED, longest / 2):
        return Reason("aborted", f"{run.volumes:.0f} volumes, beside a run of {longest:.0f}")
    return None


def _joined(runs: list[Measurement]) -> Measurement:
    """Series are z-scored, then joined. Matrices are averaged as Fisher z."""
    first = runs[0]
    if len(runs) == 1:
        return first
    if len({(run.kind, run.denoising) for run in runs}) > 1:
        unlike = "they are of different kinds, or were denoised differently"
        return Measurement(Reason("runs differ", unlike))
    if len({np.isnan(run.mean_fd) for run in runs}) > 1:
        unlike = "only some of the runs have framewise displacement"
        return Measurement(Reason("motion unknown", unlike))

    flat = np.any([run.flat for run in runs], axis=0)
    if first.kind == "matrix":
        series, weights = first.series, np.ones(len(runs))
        z = np.arctanh(np.clip([run.edges for run in runs], -1 + 1e-15, 1 - 1e-15))
        edges = np.tanh(z.mean(axis=0))
    else:
        series = np.vstack([(r.series - r.series.mean(0)) / r.series.std(0) for r in runs])
        edges, weights = correlate(series, flat), np.array([run.volumes - 1 for run in runs])
    return replace(
        max(runs, key=lambda run: np.nan_to_num(run.offset)),  # for its offset and preview
        on_background=max(run.on_background for run in runs),
        edges=edges,
        series=series,
        flat=flat,
        scrubbed=any(run.scrubbed for run in runs),
        coverage=np.min([run.coverage for run in runs], axis=0),
        volumes=sum(run.volumes for run in runs),
        volumes_kept=sum(run.volumes_kept for run in runs),
        minutes=sum(run.minutes for run in runs),
        tr=first.tr if len({run.tr for run in runs}) == 1 else np.nan,
        mean_fd=float(np.average([run.mean_fd for run in runs], weights=weights)),
        signatures=np.vstack([run.signatures for run in runs]),
    )
