"""ABIDE from series to report, beside cccpm and version 0.1.0.

    python benchmarks/whole_run.py DATA OUT --cccpm PYTHON PEER.py --first-release NEUROSHOAL

PEER.py takes COHORT.npz (arrays `edges`, `patient` and `covariates`), a number of permutations and
an output folder, and runs cccpm's ten folds and report. NEUROSHOAL is the command of 0.1.0.
"""

import argparse
import os
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import real_data
import yaml
from timed_runs import NEUROSHOAL, Cost, timed, timed_study

ROUNDS = 3


def abide_config(data):
    sections = yaml.safe_load((Path(__file__).parents[1] / "examples/abide.yaml").read_text())
    sections["cohort"] |= {
        "fetch": None,
        "participants": str(data / "abide/Phenotypic_V1_0b_preprocessed1.csv"),
        "scans": str(data / "abide/rois_aal/{FILE_ID}_rois_aal.1D"),
    }
    return sections


def medians(contestants):
    """Each one's median cost. They take turns, so that a slow spell of the machine hits all."""
    rounds = [{name: run(turn) for name, run in contestants.items()} for turn in range(ROUNDS)]
    costs = {}
    for name in contestants:
        costs[name] = Cost(*np.median([found[name] for found in rounds], axis=0))
        each = ", ".join(f"{found[name].seconds:.1f}" for found in rounds)
        print(f"{name}: {costs[name]}, of {each}", flush=True)
    return costs


def study(folder, sections, cores=2, command=NEUROSHOAL):
    """A contestant, which starts from an empty folder at each turn."""
    return lambda turn: timed_study(
        Path(f"{folder}-{turn}"), sections, "--cores", cores, command=command
    )


def against_cccpm(peer, data, out):
    """On the same work: no rivals and no personal pages. cccpm is given the edges ready-made."""
    edges, y, _, covariates = real_data.abide(data)
    np.savez(out / "cohort.npz", edges=edges, patient=y, covariates=covariates.to_numpy(float))

    def cccpm(count, turn):
        return timed(*peer, "cohort.npz", count, f"cccpm-{count}-{turn}", cwd=out)

    contestants = {}
    for count in (99, 999):
        lean = {"evaluation": {"compare": [], "permutations": count}, "report": {"ids": False}}
        contestants[f"neuroshoal, {count}"] = study(
            out / f"lean-{count}", abide_config(data) | lean
        )
        contestants[f"cccpm, {count}"] = partial(cccpm, count)
    our_few, their_few, ours, theirs = medians(contestants).values()
    print(f"  ratio at 999 permutations: {theirs.seconds / ours.seconds:.2f}")
    one, peers = (ours.cpu - our_few.cpu) / 900, (theirs.cpu - their_few.cpu) / 900
    print(f"  one more, CPU: {one:.4f} s; cccpm {peers:.4f} s; ratio {peers / one:.1f}", flush=True)


def with_defaults(first_release, data, out):
    sections = abide_config(data)
    contestants = {"Every default": study(out / "two", sections)}
    if first_release:
        contestants["Version 0.1.0"] = study(out / "first", sections, command=first_release)
    ours, *others = medians(contestants).values()
    for old in others:
        print(f"  ratio {old.seconds / ours.seconds:.1f}")

    print(f"On one core: {timed_study(out / 'one', sections, '--cores', 1)}")
    one, two = (
        [path.read_bytes() for path in sorted((out / name).glob("results/**/*.tsv"))]
        for name in ("one", "two-0")
    )
    print(f"  {len(one)} tables, identical: {one == two}")
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str((out / "kernels").absolute())):
        print(f"Compiling too: {timed_study(out / 'cold', sections, '--cores', 2)}")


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
