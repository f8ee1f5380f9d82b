"""The job that makes the cohort's matrix and its quality table."""

import hashlib
from collections import Counter
from pathlib import Path

import numpy as np

from neuroshoal.cohort.comparisons import Comparison
from neuroshoal.cohort.matching import matched
from neuroshoal.cohort.roster import Roster
from neuroshoal.files import from_record, write_arrays, write_json, write_table
from neuroshoal.kinds.kind import Arrays, Gathered
from neuroshoal.ownership import remove_ours
from neuroshoal.results.confounds import confound_table, covariate_table
from neuroshoal.results.members import Members
from neuroshoal.running.job import Job
from neuroshoal.running.measuring import Entries, cache_entries, fill_cache
from neuroshoal.statistics.confounding import lacking

_WRITERS = {".tsv": write_table, ".json": write_json, ".npz": write_arrays}


def gather_cohort(
    job: Job, roster: Roster, entries: Entries, export: Path
) -> tuple[Roster, Gathered]:
    """Read the scans that the cache lacks, check them all, and match people if that is asked."""
    fill_cache(job, entries)
    cached = {scan.id: entry for scan, entry in entries}

    def measured(id_: str) -> Arrays:
        return from_record(np.load(cached[id_]))

    def gather(roster: Roster) -> Gathered:
        remove_ours(export)
        return job.kind.gather(roster, measured, export, job.threads)

    gathered = gather(roster)
    if job.config.cohort.match:
        # Only usable scans can be partners. All else must then describe those who are kept.
        roster = matched(roster, gathered.qc.included, job.config.cohort.match)
        gathered = gather(roster)
    return roster, gathered


def cohort(job: Job) -> None:
    kind, roster, export = job.kind, job.kind.roster(), job.config.results / "derivatives"
    entries = cache_entries(kind, list(roster.scans.values()), job.params["reading"])
    is_candidate = roster.people.reason == ""
    roster, gathered = gather_cohort(job, roster, entries, export)

    qc, comparisons = gathered.qc, [Comparison(*fields) for fields in job.params["comparisons"]]
    people, covariates = roster.people[qc.included], covariate_table(roster, qc)
    covariates = covariates.drop(columns=lacking(covariates, people.group.to_numpy()))
    if gathered.person is not None:
        people = people.assign(person=gathered.person.astype(str))
    write_arrays(job.output["matrix"], gathered.matrix)
    write_table(job.output["qc"], qc.drop(columns="cause"))
    for path in job.output["files"]:
        _WRITERS[path.suffix](path, gathered.files[path.name])
    stage = np.select([~is_candidate, roster.people.reason == ""], [0, 1], 2)  # table, QC, matching
    in_order = qc.iloc[np.argsort(stage, kind="stable")]
    excluded = in_order[~in_order.included].groupby("cause", sort=False).group
    Members(
        people,
        covariates,
        confound_table(roster, qc),
        roster.traits.reindex(people.index),
        roster.columns,
        named=[name for name in roster.covariates if name in covariates],
        scales=job.config.cohort.scales,
        comparisons={comparison.name: comparison for comparison in comparisons},
        data_hash=hashlib.sha256(
            np.ascontiguousarray(gathered.matrix[kind.matrix_key]).data
        ).hexdigest(),
        exclusions={cause: Counter(groups) for cause, groups in excluded},
    ).save(job.output["members"])
