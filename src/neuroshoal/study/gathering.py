"""The job that makes the cohort's matrix and its quality table."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from neuroshoal.atlas.atlas import Atlas, load_atlas
from neuroshoal.cohort.features import load_features
from neuroshoal.connectome.export import describe_dataset, export
from neuroshoal.connectome.measurement import Measurement
from neuroshoal.connectome.quality import Connectomes, assemble
from neuroshoal.errors import InputError
from neuroshoal.files import read_arrays, read_json, write_arrays, write_json, write_table
from neuroshoal.study.comparisons import require_enough_people
from neuroshoal.study.housekeeping import remove_stamps
from neuroshoal.study.plan import Plan


class _Stored(Mapping[str, Measurement]):
    """Measurements read when asked for, since a large cohort's do not fit in memory."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self.paths = paths

    def __getitem__(self, id_: str) -> Measurement:
        return Measurement.from_arrays(read_arrays(self.paths[id_]))

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)


def gather_cohort(plan: Plan, threads: int) -> None:
    remove_stamps(plan, "cohort")
    qc, matrix = _connectomes(plan) if plan.has_edges else _features(plan)
    included = plan.roster.people[qc.included.to_numpy()]
    try:
        require_enough_people(included, plan.groups, plan.config)
    except InputError as error:
        # Snakemake deletes a failed job's qc.tsv, so the reasons go into the message.
        reasons = qc.reason[~qc.included].value_counts().head(5)
        listed = "".join(f"\n  {count} excluded: {reason}" for reason, count in reasons.items())
        raise InputError(f"After quality control:{listed}\n{error}") from None
    write_table(plan.results / "qc.tsv", qc)
    write_json(plan.stamp("cohort"), {"data": hashlib.sha256(matrix.tobytes()).hexdigest()})


def _connectomes(plan: Plan) -> tuple[pd.DataFrame, np.ndarray]:
    atlas, measurements = load_atlas(plan.config.atlas), _Stored(plan.measurements)
    cohort = assemble(plan.roster, measurements, atlas, plan.config)
    write_arrays(plan.matrix, {"ids": np.array(cohort.ids, dtype=str), "edges": cohort.edges})
    write_arrays(plan.results / "alignment.npz", cohort.alignment or {})
    conventions = {"side": cohort.conventions.side, "fisher": cohort.conventions.fisher}
    write_json(plan.results / "quality.json", cohort.summary | {"conventions": conventions})
    write_table(plan.results / "regions.tsv", atlas.regions)
    _export(plan, cohort, measurements, atlas)
    return cohort.qc, cohort.edges


def _export(plan: Plan, cohort: Connectomes, measurements: _Stored, atlas: Atlas) -> None:
    """Replace the earlier export, whose scans may since have been excluded."""
    folder, record = plan.results / "derivatives", plan.work / "exported.json"
    for name in read_json(record) if record.exists() else []:
        (folder / name).unlink(missing_ok=True)
    written = []
    if plan.config.export:
        describe_dataset(folder)
        for id_ in cohort.ids:
            measurement = cohort.conventions.settle(measurements[id_])
            written += export(folder, plan.roster.scans[id_], measurement, atlas)
    write_json(record, [path.relative_to(folder) for path in written])


def _features(plan: Plan) -> tuple[pd.DataFrame, np.ndarray]:
    people = plan.roster.people
    if plan.kind == "features":
        reason, table = people.reason, load_features(plan.config.cohort)[1]
    else:
        reason, table = _textures(plan)
    included = reason == ""
    values = table.loc[people.index[included]].to_numpy(float)
    ids, names = people.id[included].to_numpy(str), table.columns.to_numpy(str)
    write_arrays(plan.matrix, {"ids": ids, "names": names, "values": values})
    qc = people.assign(included=included, reason=reason)
    return qc[["id", "included", "reason", "group", "site"]], values


def _textures(plan: Plan) -> tuple[pd.Series, pd.DataFrame]:
    reason, rows = plan.roster.people.reason.copy(), {}
    for row, id_ in plan.candidates.id.items():
        stored = read_arrays(plan.measurements[id_])
        reason[row] = str(stored["reason"])
        if "values" in stored:
            rows[row] = pd.Series(stored["values"], stored["names"])
    return reason, pd.DataFrame(rows).T
