"""The job that gathers folds and permutations, fits on everyone, and writes the results."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
from threadpoolctl import threadpool_limits

from neuroshoal.cohort.labels import Labels
from neuroshoal.evaluation.folds import joined
from neuroshoal.evaluation.optimistic import radius_sweep
from neuroshoal.evaluation.recipe import prepared
from neuroshoal.files import read_frames, write_json, write_table, write_text
from neuroshoal.ownership import remove_ours, sha256
from neuroshoal.parallel import in_order
from neuroshoal.prediction.model import TrainedModel
from neuroshoal.prediction.model_file import save_model
from neuroshoal.results.analysis import Analysis
from neuroshoal.results.evidence import Evidence
from neuroshoal.results.members import Members
from neuroshoal.results.personal import describe_model
from neuroshoal.results.provenance import describe_groups, versions
from neuroshoal.results.summary import StudyRecord
from neuroshoal.results.table_one import table_one
from neuroshoal.results.tables import TABLES
from neuroshoal.running.datasets import load_comparison
from neuroshoal.running.job import Job
from neuroshoal.statistics.permutation import holm, p_values, until_hopeless


def summarise(job: Job) -> None:
    members, config, kind = Members.load(job.input["members"]), job.config, job.kind
    permutations, wanted = config.evaluation.permutations or 0, config.evaluation.paper_protocol
    sweeps = kind.usually_sweeps_radii if wanted is None else wanted
    runs = {name: _permutation_runs(job, name, permutations) for name in members.comparisons}
    raw = {name: min(p_values(runs[name], permutations).values()) for name in runs if permutations}
    corrected = dict(zip(raw, holm(list(raw.values())).tolist() if raw else [], strict=True))
    for name in members.comparisons:
        dataset, recipes = load_comparison(job, name)
        folds = joined(map(read_frames, _of(name, job.input["folds"])))
        methods = recipes.with_rivals(len(dataset.people))
        swept = radius_sweep(methods, kind.radii.tolist()) if sweeps else []
        prepared(dataset.samples, [dataset.headline], job.threads)
        with threadpool_limits(1):
            test = dataset.permutation_test(config)
            evidence = Evidence(dataset, test, runs[name], corrected.get(name))
            _write(job, Analysis(dataset, config, folds, evidence, swept, job.threads), members)

    hashes = {name: sha256(Path(path)) for name, path in job.params["user_files"].items()}
    about = StudyRecord(
        kind=kind.name,
        simulated=kind.simulated,
        atlas=kind.atlas_name,
        comparisons=list(members.comparisons),
        config=config.model_dump(mode="json"),
        versions=versions(),
        inputs=hashes | {"data": members.data_hash},
        exclusions=members.exclusions,
        columns=members.columns.of,
        found=members.columns.found,
    )
    write_table(job.output["groups"], describe_groups(members))
    labels = Labels(config.cohort.labels, config.cohort.codes, members.columns.of)
    write_table(job.output["table_one"], table_one(members, labels))
    write_json(job.output["study"], about)
    write_text(job.output["stamp"], "")


def _write(job: Job, analysis: Analysis, members: Members) -> None:
    paths = _of(analysis.dataset.comparison.name, job.output["tables"])
    remove_ours(paths[0].parent)  # the last run may have had other tables
    analysis.selected  # noqa: B018 (fitted now, since most tasks need it)
    tasks = sorted({TABLES[path.stem].task for path in paths})
    list(in_order(partial(_write_task, job, analysis, members), tasks, job.threads, "tables"))


def _write_task(job: Job, analysis: Analysis, members: Members, task: str) -> None:
    for path in _of(analysis.dataset.comparison.name, job.output["tables"]):
        if (table := TABLES[path.stem]).task == task:
            make = resolve_name(f"neuroshoal.results.{table.module}:{path.stem}")
            write_table(path, make(analysis))
    if not task:
        _write_summary_and_model(job, analysis, members)


def _write_summary_and_model(job: Job, analysis: Analysis, members: Members) -> None:
    dataset, name = analysis.dataset, analysis.dataset.comparison.name
    [summary_file], [model_file] = (_of(name, job.output[key]) for key in ("summaries", "models"))
    write_json(summary_file, analysis.summary)

    description = describe_model(analysis, members, job.kind.simulated)
    inputs = job.kind.model_inputs(analysis, {path.name: path for path in job.input["files"]})
    model = TrainedModel(analysis.personal_model, dataset.features, job.config, description, inputs)
    save_model(model, model_file)


def _of(comparison: str, paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.parent.name == comparison]


def _permutation_runs(job: Job, name: str, permutations: int) -> pd.DataFrame:
    """The runs that one job alone would have made: every job repeats run 0, and may overshoot."""
    shards = [read_frames(path)["runs"] for path in _of(name, job.input["permutations"])]
    if not shards:
        return pd.DataFrame(columns=["permutation", "auc", "auc_matched"])
    runs = pd.concat(shards).drop_duplicates("permutation").to_dict("records")
    return pd.DataFrame(until_hopeless(runs, permutations))
