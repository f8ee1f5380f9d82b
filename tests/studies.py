"""Small studies for tests, run in this process or through the command line."""

import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import yaml

from neuroshoal.cohort.simulated import write_simulated_cohort
from neuroshoal.config_file import load_config
from neuroshoal.stages import STAGES
from neuroshoal.study.plan import Plan

CHECKOUT = Path(__file__).parents[1]
SIMULATED_COHORT = {
    "participants": "data/participants.tsv",
    "scans": "data/{file}",
    "control": "Control",
    "site": "site",
    "motion": "mean_fd",
    "covariates": ["age", "sex"],
}
QUICK_EVALUATION = {"folds": 3, "permutations": 19, "compare": ["f-score", "covariates"]}


def write_config(path, **sections):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(sections))
    return path


def simulated_study(folder, simulation=None, **sections):
    """Write a cohort of regional series and its config, with `sections` over quick settings."""
    write_simulated_cohort(folder / "data", **{"people": 40, "series": True, **(simulation or {})})
    sections["cohort"] = SIMULATED_COHORT | sections.get("cohort", {})
    sections["evaluation"] = QUICK_EVALUATION | sections.get("evaluation", {})
    return write_config(folder / "study.yaml", **sections)


def run_study(config_path, *, report=False):
    """Run the stages in order without Snakemake, and return the results folder."""
    plan = Plan(load_config([config_path]))

    def run(rule, **wildcards):
        resolve_name(STAGES[rule])(plan, 1, **wildcards)

    if plan.kind == "demo":
        run("simulate")
    for batch in plan.batches:
        run("parcellate", batch=batch)
    run("cohort")
    for rule, stage in (("cross_validate", "folds"), ("permute", "permutations")):
        for comparison in plan.comparisons:
            for shard in range(plan.sizing.shards[stage]):
                run(rule, comparison=comparison, shard=str(shard))
    run("summarise")
    if report:
        run("report")
    return plan.config.results


def command(name, *arguments, succeeds=True, **options):
    """Run `neuroshoal` or `snakemake` of this environment, and return all that it printed."""
    done = subprocess.run(
        [Path(sys.executable).with_name(name), *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def result_tables(results):
    """The text of every result table, by its path within the folder."""
    paths = [*results.glob("*.tsv"), *results.glob("*/*.tsv"), *results.glob("*/summary.json")]
    assert paths
    return {str(path.relative_to(results)): path.read_text() for path in paths}
