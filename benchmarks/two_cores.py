"""The default run on ABIDE, on one core and on two, and whether the results are the same.

python benchmarks/two_cores.py DATA OUT
"""

import argparse
from pathlib import Path

import yaml
from timed_runs import timed_study


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path, help="a new folder, which keeps both runs")
    args = parser.parse_args()
    abide = args.folder.absolute() / "abide"
    sections = yaml.safe_load((Path(__file__).parents[1] / "examples/abide.yaml").read_text())
    sections["cohort"] |= {
        "fetch": None,
        "participants": str(abide / "Phenotypic_V1_0b_preprocessed1.csv"),
        "scans": str(abide / "rois_aal/{FILE_ID}_rois_aal.1D"),
    }
    args.out.mkdir()
    seconds, tables = {}, {}
    for cores in (2, 1):
        seconds[cores], peak = timed_study(args.out / str(cores), sections, "--cores", cores)
        paths = sorted((args.out / f"{cores}/results").rglob("*.tsv"))
        tables[cores] = [path.read_bytes() for path in paths]
        print(f"{cores} core(s): {seconds[cores]:.0f} s, {peak:.1f} GB", flush=True)
    print(f"{seconds[1] / seconds[2]:.2f} times faster; identical tables: {tables[1] == tables[2]}")


if __name__ == "__main__":
    main()
