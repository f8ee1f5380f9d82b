"""The site, motion and covariates of scans that are to be scored."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from neuroshoal.cohort.groups import label_key
from neuroshoal.cohort.participants import bare, not_a_number
from neuroshoal.errors import InputError
from neuroshoal.study.saved_model import SavedModel
from neuroshoal.tables import column_advice, find_column, listed, read_user_table, to_numbers


class Newcomers(NamedTuple):
    site: np.ndarray
    motion: np.ndarray
    covariates: pd.DataFrame


def describe_newcomers(
    saved: SavedModel, ids: list[str], site: str | None, participants: Path | None
) -> Newcomers:
    """From `--site`, and from a table with the training table's column names."""
    cohort, encoder = saved.config.cohort, saved.model.adjuster.encoder
    needed = list(dict.fromkeys(encoder.names_.tolist()))
    if needed and not participants:
        raise InputError(f"This model adjusts for {listed(needed)}. Give them with --participants.")
    table = _rows_of(ids, participants, cohort.id) if participants else pd.DataFrame(index=ids)
    source = participants or Path()

    def cells(name: str | None, *, required: bool = False) -> np.ndarray:
        if name and (own := find_column(table, name)):
            return table[own].to_numpy(object)
        if name and required:
            raise InputError(f"{source} has no column `{name}`. {column_advice(table, name)}")
        return np.full(len(ids), "", object)

    def numbers(name: str | None, *, required: bool = False) -> np.ndarray:
        values, unread = to_numbers(given := cells(name, required=required))
        if unread.any():
            raise not_a_number(source, str(name), ids[unread.argmax()], given[unread.argmax()])
        return values

    covariates = {}
    for name in needed:
        levels = encoder.levels_[encoder.names_ == name].tolist()
        if levels == [""]:
            covariates[name] = numbers(name, required=True)
            continue
        labels = [_spelt_as(cell, levels) for cell in cells(name, required=True)]
        if unknown := set(labels) - {*levels, "", "n/a"}:
            raise InputError(f"{source}: `{name}` holds {listed(unknown)}, not {listed(levels)}.")
        covariates[name] = np.array([cell if cell in levels else np.nan for cell in labels], object)
    sites = [
        _spelt_as(cell or site or "", saved.description["sites"]) for cell in cells(cohort.site)
    ]
    return Newcomers(
        np.array(sites), numbers(cohort.motion), pd.DataFrame(covariates, range(len(ids)))
    )


def _rows_of(ids: list[str], participants: Path, id_column: str) -> pd.DataFrame:
    """For each scan, the row with the longest id that stands whole in the file's name."""
    table = read_user_table(participants, [id_column])
    if (column := find_column(table, id_column, "participant_id", "id")) is None:
        advice = column_advice(table, id_column)
        raise InputError(f"{participants} has no column `{id_column}`. {advice}")
    rows = []
    for scan in ids:
        fits = table[column].map(
            lambda own, scan=scan: len(own) * (f"_{bare(own)}_" in f"_{bare(scan)}_")
        )
        if not fits.any() or (fits == fits.max()).sum() > 1:
            raise InputError(f"{participants} needs exactly one row whose id is in `{scan}`.")
        rows.append(fits.idxmax())
    return table.loc[rows]


def _spelt_as(label: str, known: list[str]) -> str:
    return next((own for own in known if label_key(own) == label_key(label)), label)
