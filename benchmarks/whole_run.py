"""ABIDE from series to report, beside cccpm and version 0.1.0.

    python benchmarks/whole_run.py DATA OUT --cccpm PYTHON PEER.py --first-release NEUROSHOAL

PEER.py takes COHORT.npz (arrays `edges`, `patient` and `covariates`), a number of permutations and
an output folder, and runs cccpm's ten folds and report. NEUROSHOAL is the command of 0.1.0.
"""

import argparse
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
import real_data
import yaml
from timed_runs import timed, timed_study


def abide_config(data):
    sections = yaml.safe_load((Path(__file__).parents[1] / "examples/abide.yaml").read_text())
    sections["cohort"] |= {
        "fetch": None,
        "participants": str(data / "abide/Phenotypic_V1_0b_preprocessed1.csv"),
        "scans": str(data / "abide/rois_aal/{FILE_ID}_rois_aal.1D"),
    }
    return sections


def against_cccpm(peer, data, out):
    """On the same work: no rivals and no personal pages. cccpm is given the edges ready-made."""
    edges, y, _, covariates = real_data.abide(data)
    np.savez(out / "cohort.npz", edges=edges, patient=y, covariates=covariates.to_numpy(float))
    ours, theirs = {}, {}
    for count in (99, 999):
        lean = {"evaluation": {"compare": [], "permutations": count}, "report": {"ids": False}}
        ours[count] = timed_study(out / f"lean-{count}", abide_config(data) | lean, "--cores", 2)
        theirs[count] = timed(*peer, "cohort.npz", count, f"cccpm-{count}", cwd=out)
    print(f"999 permutations: {ours[999]}; cccpm {theirs[999]}")
    print(f"  ratio {theirs[999].seconds / ours[999].seconds:.2f}")
    one, peers = ((runs[999].cpu - runs[99].cpu) / 900 for runs in (ours, theirs))
    print(f"One more, CPU: {one:.4f} s; cccpm {peers:.4f} s; ratio {peers / one:.1f}", flush=True)


def with_defaults(first_release, data, out):
    runs, tables = {}, {}
    for cores in (2, 1):
        folder = out / f"cores-{cores}"
        runs[cores] = timed_study(folder, abide_config(data), "--cores", cores)
        tables[cores] = [path.read_bytes() for path in sorted(folder.glob("results/**/*.tsv"))]
        print(f"Every default, {cores} core(s): {runs[cores]}", flush=True)
    print(f"  identical tables: {tables[1] == tables[2]}")
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str((out / "kernels").absolute())):
        print(f"Compiling too: {timed_study(out / 'cold', abide_config(data), '--cores', 2)}")
    if first_release:
        old = timed_study(out / "first", abide_config(data), "--cores", 2, command=first_release)
        print(f"Version 0.1.0: {old}; ratio {old.seconds / runs[2].seconds:.1f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, help="a new folder, which keeps every run")
    parser.add_argument("--cccpm", nargs=2, metavar=("PYTHON", "PEER.py"))
    parser.add_argument("--first-release", metavar="NEUROSHOAL")
    args = parser.parse_args()
    args.out.mkdir()
    if args.cccpm:
        against_cccpm(args.cccpm, args.data.absolute(), args.out)
    with_defaults(args.first_release, args.data.absolute(), args.out)


if __name__ == "__main__":
    main()
