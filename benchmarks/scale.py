"""Large cohorts from series to report: wall time and peak memory of the whole workflow.

    python benchmarks/scale.py --people 100 1000 10000 --commands
    python benchmarks/scale.py --people 1000 --regions 400
    python benchmarks/scale.py --people 40000 --memory 23000

Every option has its default. Other than 90 regions use an atlas cut from AAL's voxels.
"""

import argparse
import os
import shutil
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import yaml
from sklearn.base import clone
from timed_runs import NEUROSHOAL, timed, timed_study

from neuroshoal import ConnectomeClassifier, GuidedNRSFSA, load_results
from neuroshoal.atlas.atlas import aal90
from neuroshoal.cohort.simulated import write_simulated_cohort


def write_fine_cohort(folder, people, regions):
    """Series from seven shared sources, with three edges stronger in patients."""
    labels, rng = aal90().labels.astype(np.int16), np.random.default_rng(0)
    inside = np.count_nonzero(labels)
    labels[labels > 0] = np.arange(inside) * regions // inside + 1
    nibabel.save(nibabel.Nifti1Image(labels, aal90().affine), folder / "atlas.nii.gz")
    codes = np.arange(regions) + 1
    pd.DataFrame({"index": codes, "name": [f"Parcel_{code}" for code in codes]}).to_csv(
        folder / "atlas.tsv", sep="\t", index=False
    )
    write_simulated_cohort(folder / "data", people=people, series=True, volumes=4, faults=False)
    loadings = rng.normal(0.3, 0.3, (7, regions))
    for row in pd.read_csv(folder / "data/participants.tsv", sep="\t").itertuples():
        own = loadings + rng.normal(0, 0.2, loadings.shape)
        series = rng.normal(size=(150, 7)) @ own + rng.normal(size=(150, regions))
        series[:, :3] += 0.2 * (row.diagnosis == "Patient") * series[:, -3:]
        np.save(folder / "data" / row.file, series.astype(np.float32))
    return {"image": "atlas.nii.gz", "table": "atlas.tsv"}


def simulated(folder, people, regions, seed=0):
    """Write a cohort, and return its config."""
    folder.mkdir(exist_ok=True)
    cohort = {"participants": "data/participants.tsv", "scans": "data/{file}", "site": "site"}
    sections = {"cohort": cohort | {"covariates": ["age", "sex"]}}
    if regions == 90:
        write_simulated_cohort(folder / "data", people=people, series=True, effect=0.05, seed=seed)
    else:
        sections["atlas"] = write_fine_cohort(folder, people, regions)
    return sections


def time_commands(folder, people):
    """What follows a run, with a second cohort as large as the first."""
    sections, config = simulated(folder / "new", people, 90, seed=1), folder / "new/study.yaml"
    config.write_text(yaml.safe_dump(sections))
    table = pd.read_csv(folder / "new/data/participants.tsv", sep="\t")
    scans = [folder / "new/data" / name for name in table.file[:101]]
    shutil.copytree(folder / "results", folder / "same", copy_function=os.link)
    model = "results/Patient_vs_Control/model.npz"
    commands = {
        "check": ["check", "study.yaml"],
        "idle rerun": ["run", "study.yaml"],
        "predict, 1 scan": ["predict", model, scans[0], "--out", "one"],
        f"predict, {len(scans)} scans": ["predict", model, *scans, "--out", "many"],
        "validate": ["validate", model, config, "--out", "validated"],
        "compare": ["compare", "results", "same", "--out", "compared"],
    }
    for name, arguments in commands.items():
        print(f"  {name}: {timed(NEUROSHOAL, *arguments, cwd=folder).seconds:.1f} s", flush=True)

    edges = np.load(folder / "results/connectomes.npz")["edges"]
    groups = load_results(folder / "results").included.group
    for estimator in (GuidedNRSFSA(random_state=0), ConnectomeClassifier()):
        clone(estimator).fit(edges[:50], groups[:50])  # loads the kernels
        started = time.perf_counter()
        estimator.fit(edges, groups)
        print(f"  {type(estimator).__name__}.fit: {time.perf_counter() - started:.2f} s")


def run(people, regions, options, commands):
    """The seconds of a first run."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cost = timed_study(folder, simulated(folder, people, regions), *options)
        print(f"{people} people: {cost}", flush=True)
        for log in sorted((folder / "results/logs").rglob("*.log")):
            if log.stem != "snakemake":
                print(f"  {log.parent.name}/{log.stem}:", log.read_text().splitlines()[-1][24:])
        if commands:
            time_commands(folder, people)
    return cost.seconds


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--regions", type=int, default=90)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--commands", action="store_true", help="time the other commands too")
    parser.add_argument("--memory", type=int, help="in MB; by default half of the machine's")
    args = parser.parse_args()
    options = ["--cores", args.cores]
    if args.memory:
        options += ["--resources", f"mem_mb={args.memory}"]
    seconds = [run(people, args.regions, options, args.commands) for people in args.people]
    print("Against the one before:", *(f"{b / a:.1f}" for a, b in pairwise(seconds)))


if __name__ == "__main__":
    main()
