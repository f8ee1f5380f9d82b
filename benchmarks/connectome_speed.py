"""Time reading series, denoising and quality control, beside the plain nilearn route."""

import argparse
import resource
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from nilearn.connectome import ConnectivityMeasure
from nilearn.interfaces.fmriprep import load_confounds
from nilearn.signal import clean
from sklearn.covariance import EmpiricalCovariance

from neuroshoal.atlas.atlas import aal90
from neuroshoal.cohort.roster import Roster, Run, Scan
from neuroshoal.config import Config, Denoising
from neuroshoal.connectome.denoising import RunDenoising, denoise
from neuroshoal.connectome.measurement import Measurement, measure
from neuroshoal.connectome.quality import assemble
from neuroshoal.connectome.readers import read_grid


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare(name: str, ours: Callable[[], object], plain: Callable[[], object]) -> None:
    own, peer = seconds(ours), seconds(plain)
    print(f"{name}: {own:.3f} s, nilearn {peer:.3f} s, ratio {peer / own:.1f}")


def series_files(folder: Path) -> None:
    paths = sorted(folder.glob("abide/rois_aal/*.1D"))[::4]
    atlas, config = aal90(), Config()
    pearson = ConnectivityMeasure(
        EmpiricalCovariance(), "correlation", vectorize=True, standardize="zscore_sample"
    )
    compare(
        f"{len(paths)} ABIDE series to edges",
        lambda: [measure(Scan("", (Run(path),)), atlas, config) for path in paths],
        lambda: pearson.fit_transform([np.loadtxt(path)[:, :90] for path in paths]),
    )
    reading = seconds(lambda: [read_grid(path, atlas) for path in paths])
    print(f"  of which reading the files: {reading:.3f} s")


def denoising(table: Path) -> None:
    image = table.with_name(table.name.split("desc-")[0] + "desc-preproc_bold.nii.gz")
    series = np.random.default_rng(0).normal(size=(len(pd.read_csv(table, sep="\t")), 90))
    kept = np.ones(len(series), bool)

    def plain(**band: float) -> np.ndarray:
        regressors, mask = load_confounds(str(image))
        return clean(series, None, False, None, mask, regressors, t_r=2.0, **band)

    def ours(**options: object) -> object:
        run = Run(image, confounds=table)
        return denoise(series, kept, RunDenoising(run, "simple", Denoising(**options), 2.0))

    compare("denoising", ours, plain)
    compare(
        "denoising with a band-pass",
        lambda: ours(band_pass=(0.01, 0.1)),
        lambda: plain(high_pass=0.01, low_pass=0.1),
    )


class RandomScans(Mapping):
    """Measurements that are made when asked for, as the workflow reads them from disk."""

    def __init__(self, scans: int, regions: int) -> None:
        self.ids, self.regions = [str(n) for n in range(scans)], regions

    def __getitem__(self, id_: str) -> Measurement:
        edges = np.random.default_rng(int(id_)).random(self.regions * (self.regions - 1) // 2)
        flat, signatures = np.zeros(self.regions, bool), edges[None, : self.regions - 1].copy()
        counts = {"volumes": 200, "volumes_kept": 200}
        return Measurement(kind="series", edges=edges, flat=flat, signatures=signatures, **counts)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)


def quality_control(scans: int, regions: int) -> None:
    atlas = replace(aal90(), regions=pd.DataFrame({"name": map(str, range(regions))}))
    measurements = RandomScans(scans, regions)
    people = pd.DataFrame({"id": measurements.ids, "group": np.resize(["A", "B"], scans)})
    roster = Roster(
        people.assign(site="", person="", reason="", cause="", motion=np.nan), people[[]], "A"
    )
    took = seconds(lambda: assemble(roster, measurements.get, atlas, Config()), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"quality control, {scans} scans of {regions} regions: {took:.1f} s, {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds abide/")
    parser.add_argument("confounds", type=Path, help="a confounds table of fMRIPrep")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    series_files(args.data)
    denoising(args.confounds)
    quality_control(10_000, 90)
    quality_control(1_000, 400)


if __name__ == "__main__":
    main()
