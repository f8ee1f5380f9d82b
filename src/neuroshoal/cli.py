"""The `neuroshoal` command."""

import argparse
import atexit
import gc
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from neuroshoal import __version__
from neuroshoal.config_file import default_config_text, load_config, parse_overrides
from neuroshoal.errors import InputError

# A wheel holds the workflow inside the package; a checkout holds it at its root.
_PACKAGE = Path(__file__).parent
SNAKEFILE = _PACKAGE.parents[1] / "Snakefile"
if (_PACKAGE / "Snakefile").exists():
    SNAKEFILE = _PACKAGE / "Snakefile"


def init(folder: Path) -> None:
    """Write a config with every option; as it is, it runs the demo."""
    path = folder / "config.yaml"
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Move it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(default_config_text(), encoding="utf-8")  # from now on the user's, not ours
    print(f"Wrote {path}. Describe your cohort in it, or run the demo: neuroshoal run {path}")


def check(config: Path, overrides: Sequence[str] = (), download: bool = False) -> None:
    """Check the config and the cohort, and say what a run would do."""
    from neuroshoal.running.check import check_study
    from neuroshoal.running.plan import Plan

    plan = Plan(load_config([config], parse_overrides(overrides)), config, download)
    for line in check_study(plan):
        print(line, flush=True)


def run(
    config: Path,
    overrides: Sequence[str],
    cores: str | None,
    slurm: bool,
    verbose: bool,
    snakemake_options: Sequence[str],
) -> None:
    """Check, then run the workflow. Other options, after the config, go to Snakemake."""
    from neuroshoal.parallel import CAN_FORK
    from neuroshoal.running.launcher import launcher

    is_dry_run = any(
        re.fullmatch("-[pFfk]*n[pFfkq]*|--dry-?run", given) for given in snakemake_options
    )
    if CAN_FORK and not (is_dry_run or slurm):
        launcher()  # it gets ready while the study is checked
    check(config, overrides, download=not is_dry_run)
    from neuroshoal.running import terminal

    arguments = [*snakemake_options, "--snakefile", str(SNAKEFILE)]
    arguments += ["--configfile", str(config.absolute())]
    if overrides:
        arguments += ["--config", *overrides]
    if not _has(snakemake_options, "-d|--directory"):  # or it logs where the command was typed
        arguments += ["--directory", str(config.absolute().parent)]
    if cores or not (slurm or _has(snakemake_options, "-j|--jobs|--profile|-e|--executor")):
        arguments += ["--cores", cores or "all"]
    if slurm:
        arguments += ["--profile", str(SNAKEFILE.parent / "workflow/profiles/slurm")]
    if verbose or is_dry_run:
        terminal.snakemake(arguments)
    else:
        terminal.run_quietly(arguments)


def _has(options: Sequence[str], pattern: str) -> bool:
    return any(re.match(pattern, given) for given in options)


def predict(
    model: Path,
    scans: list[Path],
    out: Path,
    site: str | None,
    tr: float | None,
    participants: Path | None,
    reference: list[Path],
) -> None:
    """Score new scans with a saved model, and add a page for each to a register."""
    gc.disable()  # looking for garbage slows the loading of libraries
    from neuroshoal.prediction.predict import write_predictions
    from neuroshoal.report.register import summed_up

    gc.freeze()
    gc.enable()
    known: dict[str, Any] = {"site": site, "tr": tr, "participants": participants}
    table = write_predictions(model, scans, out, reference=reference, **known)
    print(summed_up(table, out))


def validate(model: Path, config: Path, out: Path, reference: int, cores: int | None) -> None:
    """Test a saved model on another labelled cohort, and write a report."""
    from neuroshoal.running.validating import validate_on

    for line in validate_on(model, config, out, reference=reference, cores=cores):
        print(line, flush=True)


def compare(results: list[Path], out: Path) -> None:
    """Put finished runs side by side."""
    from neuroshoal.report.variants import write_comparison

    print(f"Picking the best of several runs is optimistic. See {write_comparison(results, out)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="neuroshoal", description="From resting-state fMRI to a short list of edges."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    sub = {}
    for command in (init, check, run, predict, validate, compare):
        sub[command.__name__] = commands.add_parser(
            command.__name__, help=command.__doc__, description=command.__doc__, allow_abbrev=False
        )
        sub[command.__name__].set_defaults(command=command)
    sub["init"].add_argument("folder", type=Path)
    for study in (sub["check"], sub["run"]):
        study.add_argument("config", type=Path)
        study.add_argument(
            "--config",
            "-C",
            dest="overrides",
            nargs="+",
            default=[],
            metavar="KEY=VALUE",
            help="options in place of the file's, such as seed=1 'evaluation={folds: 5}'",
        )
    sub["run"].add_argument("--cores", "-c", help="how many to use; by default all")
    sub["run"].add_argument("--slurm", action="store_true", help="submit the jobs to SLURM")
    sub["run"].add_argument("--verbose", action="store_true", help="show Snakemake's own output")
    add = sub["predict"].add_argument
    add("model", type=Path, help="a run's model.npz")
    add("scans", type=Path, nargs="+", help="4D images, regional series or matrices")
    add("--out", type=Path, required=True, help="the folder of pages and tables to add to")
    add("--site", help="where the scans were made, as the training table spells it; or `training`")
    add(
        "--reference",
        type=Path,
        nargs="+",
        default=[],
        metavar="SCAN",
        help="ten or more healthy people scanned at the same place",
    )
    add("--tr", type=float, help="repetition time in seconds, where no sidecar gives it")
    add("--participants", type=Path, help="a table of each scan's site and covariates")
    add = sub["validate"].add_argument
    add("model", type=Path, help="a run's model.npz")
    add("config", type=Path, help="a study's config, whose `cohort` is the one to test on")
    add("--out", type=Path, required=True, help="the folder for the page and its tables")
    add(
        "--reference",
        type=int,
        nargs="?",
        const=10,
        default=0,
        metavar="N",
        help="adapt to each new site with N of its controls (10), who are then not tested",
    )
    add("--cores", "-c", type=int, help="how many to read scans with; by default all")
    add = sub["compare"].add_argument
    add("results", type=Path, nargs="+", help="the results folders of two or more runs")
    add("--out", type=Path, required=True, help="the folder for the page and its tables")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    atexit.register(gc.freeze)  # or Python searches every library for garbage on its way out
    parser = _parser()
    known, others = parser.parse_known_args(argv)
    arguments = vars(known)
    command = arguments.pop("command")
    if command is run:
        arguments["snakemake_options"] = others
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        command(**arguments)
    except (InputError, OSError) as error:
        sys.exit(f"neuroshoal: {error}")
    except KeyboardInterrupt:
        print("\nneuroshoal: Interrupted. Run the same command to go on.", file=sys.stderr)
        sys.exit(130)
