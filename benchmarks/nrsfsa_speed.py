"""NRSFSA against a plain NumPy and SciPy implementation: CPU time on one thread, and the reducts.

    python benchmarks/nrsfsa_speed.py DATA BASELINE.py --data abide cobre colon --seeds 1

BASELINE.py defines `nrsfsa(X, y, epsilon, max_iter=, seed=)`, which returns the chosen columns and
the number of iterations. On ABIDE it takes minutes a seed. Compiling is not timed.
"""

import argparse
import runpy
import time
from pathlib import Path

import numpy as np
import pandas as pd
import real_data
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from neuroshoal import NRSFSA


def load(folder, name):
    if name in ("abide", "cobre"):
        return getattr(real_data, name)(folder)[:2]
    X, y, *_ = real_data.genes(folder, name)
    return minmax_scale(X), y


def race(baseline, X, y, epsilon, iterations, seed):
    start = time.process_time()
    columns, _ = baseline(X, y, epsilon, max_iter=iterations, seed=seed)
    between = time.process_time()
    selector = NRSFSA(epsilon, max_iter=iterations, random_state=seed).fit(X, y)
    end = time.process_time()
    return {
        "plain_s": between - start,
        "neuroshoal_s": end - between,
        "ratio": (between - start) / (end - between),
        "plain_length": len(columns),
        "length": len(selector.selected_),
        "dependency": selector.dependency_,
        "same_columns": np.array_equal(columns, selector.selected_),
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="holds abide/, cobre/ and genes/")
    parser.add_argument("baseline", help="the plain implementation's file")
    parser.add_argument(
        "--data", nargs="+", default=["abide", "cobre", "colon"], help="or any other gene table"
    )
    parser.add_argument("--epsilon", type=float, default=0.45)
    parser.add_argument("--iterations", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=1, help="how many, from 0")
    args = parser.parse_args()
    baseline = runpy.run_path(args.baseline)["nrsfsa"]

    NRSFSA(max_iter=1).fit(np.random.default_rng(0).random((40, 40)), np.arange(40) % 2)
    runs = {}
    with threadpool_limits(1):
        for name in args.data:
            X, y = load(args.folder, name)
            for seed in range(args.seeds):
                runs[name, seed] = race(baseline, X, y, args.epsilon, args.iterations, seed)
    table = pd.DataFrame.from_dict(runs, orient="index").rename_axis(["data", "seed"])
    print(table.round(3).to_string())
    if args.seeds > 1:
        medians = table.drop(columns="same_columns").groupby("data", sort=False).median()
        print(f"\nMedians\n{medians.round(3).to_string()}")


if __name__ == "__main__":
    main()
