"""Scoring new scans from a saved model alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from neuroshoal.cohort.discovery import scan_at
from neuroshoal.cohort.roster import Scan
from neuroshoal.config import MAX_TR
from neuroshoal.connectome.conventions import Conventions
from neuroshoal.connectome.measurement import measure
from neuroshoal.connectome.quality import judge
from neuroshoal.errors import InputError
from neuroshoal.evaluation.explanation import EXPLANATION, explain
from neuroshoal.evaluation.samples import Samples
from neuroshoal.files import write_json, write_table
from neuroshoal.study.newcomers import describe_newcomers
from neuroshoal.study.saved_model import SavedModel
from neuroshoal.study.verdict import with_calls
from neuroshoal.tables import listed

COLUMNS = ["id", "score", "predicted", "inconclusive", "reason", "score_low", "score_high"]
TABLES = ("predictions.tsv", "explanations.tsv", "qc.tsv", "regions.tsv")
FAR = "Not scored: the connectome lies far outside those that the model was trained on."


def write_predictions(
    model: Path,
    paths: Sequence[Path],
    out: Path,
    *,
    site: str | None = None,
    tr: float | None = None,
    participants: Path | None = None,
) -> pd.DataFrame:
    """Score each scan, write the tables into `out`, and return `predictions.tsv`."""
    saved = SavedModel.load(model)
    scans = _named_scans(paths)
    _check_request(saved, scans, out, tr)
    assert saved.atlas and saved.novelty and saved.reference
    known = describe_newcomers(saved, scans, site, participants)
    cohort = saved.config.cohort.model_copy(update={"tr": tr})
    config = saved.config.model_copy(update={"cohort": cohort})
    kept_regions = np.unique([ends[saved.features] for ends in saved.atlas.edge_regions()])
    set_aside = np.setdiff1d(np.arange(len(saved.atlas.regions)), kept_regions)
    conventions = Conventions(**saved.description["conventions"])

    qc, rows, explanations = [], [], []
    for number, scan in enumerate(scans):
        measurement = conventions.settle(measure(scan, saved.atlas, config))
        edges, quality = judge(measurement, saved.atlas, config, set_aside, known.motion[number])
        qc.append(quality | {"id": scan.id, "site": known.site[number]})
        row = {"id": scan.id, "inconclusive": True}
        if edges is None:
            row["reason"] = f"Not scored: {quality['reason']}"
        elif saved.novelty.is_far(edges[saved.features]):
            row["reason"] = FAR
        else:
            sample = Samples.of(
                edges[None, saved.features],
                np.zeros(1, int),
                site=known.site[[number]],
                covariates=known.covariates.iloc[[number]],
            )
            score, parts = explain(saved.model, saved.reference, sample, np.array([number]))
            called = with_calls(score, sample.site, saved.description)
            row |= called.iloc[0].to_dict()
            notes = _cautions(saved, known.site[number], quality["denoising"])
            row["reason"] = " ".join([str(row["reason"]), *notes]).strip()
            explanations.append(parts.assign(id=scan.id, feature=saved.features[parts.feature]))
        rows.append(row)

    predictions = pd.DataFrame(rows).reindex(columns=COLUMNS)
    parts = pd.concat(explanations) if explanations else pd.DataFrame()
    write_json(out / "model.json", saved.description)
    write_table(out / "explanations.tsv", parts.reindex(columns=["id", *EXPLANATION]))
    write_table(out / "qc.tsv", pd.DataFrame(qc))
    write_table(out / "regions.tsv", saved.atlas.regions)
    write_table(out / "predictions.tsv", predictions)
    return predictions


def _named_scans(paths: Sequence[Path]) -> list[Scan]:
    """Files of one name, as in `sub-01/rest.nii.gz`, are told apart by their folders."""
    scans = [scan_at(path) for path in paths]
    times = Counter(scan.id for scan in scans)
    return [
        replace(scan, id=f"{path.absolute().parent.name}_{scan.id}") if times[scan.id] > 1 else scan
        for scan, path in zip(scans, paths, strict=True)
    ]


def _check_request(saved: SavedModel, scans: list[Scan], out: Path, tr: float | None) -> None:
    if saved.atlas is None:
        raise InputError("This model is of a feature table, and `predict` scores connectomes.")
    if repeated := [id_ for id_, times in Counter(scan.id for scan in scans).items() if times > 1]:
        raise InputError(f"Several scans are named {listed(repeated)}. Rename them.")
    if models := [scan.runs[0].path for scan in scans if scan.runs[0].path.name == "model.npz"]:
        raise InputError(f"{models[0]} is a second model. Score with one at a time.")
    taken = [name for name in TABLES if (out / name).exists()]
    if taken and not (out / "model.json").exists():
        raise InputError(f"{out} holds another {taken[0]}. Give --out a folder of its own.")
    if tr is not None and not 0 < tr <= MAX_TR:
        raise InputError(f"--tr is the repetition time in seconds, and cannot be {tr}.")


def _cautions(saved: SavedModel, site: str, denoising: str) -> list[str]:
    """Ways in which a scan differs from those that the model's figures were measured on."""
    sites, cautions = saved.description["sites"], []
    if site and site not in sites:
        cautions.append(f"The site {site} is new to the model, so the score may be off.")
    elif not site and len(sites) > 1:
        cautions.append("No site was given, so the scan is treated as from a new site.")
    if denoising not in saved.description["denoising"]:
        cautions.append(f"Its denoising ({denoising}) differs from that of the training scans.")
    return cautions
