"""Who was studied and who was left out, with or without their ids."""

import re
from collections import Counter
from typing import Any

from neuroshoal.report.rendering import records
from neuroshoal.report.results import Study

WITHHELD = "a reason that names a file or a person (see qc.tsv)"
_FILE_NAME = re.compile(r"[/\\]|\w\.\d?[A-Za-z]")
_PATH_OPTIONS = {
    "cohort": ("participants", "scans", "features", "cardiac"),
    "atlas": ("image", "table"),
}


def exclusions(study: Study) -> list[tuple[str, Counter[str]]]:
    """Each kind of reason, the commonest first, with its count in each group."""
    ids = set(study.qc["id"])
    kinds: dict[str, Counter[str]] = {}
    for row in records(study.qc[~study.qc["included"]]):
        # What follows the colon is particular to one scan.
        kind = row["reason"].split(": ")[0]
        if not study.shows_ids and _identifies(kind, row["id"], ids):
            kind = WITHHELD
        kinds.setdefault(kind, Counter())[row["group"]] += 1
    return sorted(kinds.items(), key=lambda kind: -kind[1].total())


def people(study: Study) -> list[dict[str, Any]]:
    """Every row of the participants table, with its held-out calls; the included come first."""
    if not study.shows_ids:
        return []
    calls: dict[str, list[dict[str, Any]]] = {}
    for comparison in study.comparisons:
        if study.has_brain:
            table = comparison["people"]
        else:
            table = comparison["predictions"]
            table = table[
                (table["method"] == comparison.summary["method"]) & (table["repeat"] == 0)
            ]
        for call in records(table):
            calls.setdefault(call["id"], []).append(call | {"comparison": comparison.title})
    rows = records(study.qc.sort_values("included", ascending=False, kind="stable"))
    return [row | {"calls": calls.get(row["id"], []) if row["included"] else []} for row in rows]


def shareable_config(study: Study) -> dict[str, Any]:
    """The settings. Without ids, paths are left out too: they can hold names."""
    if study.shows_ids:
        return study.config
    config: dict[str, Any] = study.config | dict.fromkeys(("results", "reports"), "(left out)")
    for section, options in _PATH_OPTIONS.items():
        paths = [option for option in options if config[section][option]]
        config[section] = config[section] | dict.fromkeys(paths, "(left out)")
    return config


def _identifies(text: str, own_id: str, ids: set[str]) -> bool:
    names_own = own_id and re.search(rf"(?<![^\W_]){re.escape(own_id)}(?![^\W_])", text)
    return bool(names_own or _FILE_NAME.search(text) or ids & set(re.findall(r"[\w-]+", text)))
