"""A results folder, read as it is needed."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from neuroshoal.files import read_json, read_table
from neuroshoal.report.connections import Regions

BETTER = "better than chance"
MAX_LISTED = 60  # features in values.tsv, and in explanations.tsv for one person


class Comparison:
    """One comparison's folder. `comparison["roc"]` is its `roc.tsv`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.summary: dict[str, Any] = read_json(folder / "summary.json")
        self.verdict: str = self.summary["verdict"]
        self._tables: dict[str, pd.DataFrame] = {}

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table not in self._tables:
            self._tables[table] = read_table(self.folder / f"{table}.tsv")
        return self._tables[table]

    @property
    def groups(self) -> list[str]:
        """The classes as pages list them: patients before controls."""
        classes = self.summary["classes"]
        return classes[::-1] if self.summary["patient"] else classes

    @property
    def title(self) -> str:
        return " against ".join(self.groups) if len(self.groups) == 2 else "All groups"

    @property
    def headline(self) -> dict[str, Any]:
        """The headline method's row of `metrics.tsv`."""
        return self["metrics"].iloc[0].to_dict()

    @property
    def shuffles_as_good(self) -> int:
        """As in the test itself, a tie or a missing AUC counts; tables hold eight digits."""
        observed = self.summary["tested_auc"] or 0
        return sum(not auc < observed - 1e-7 for auc in self["permutations"]["auc"])


class Study:
    """The whole folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about: dict[str, Any] = read_json(folder / "study.json")
        self.config: dict[str, Any] = self.about["config"]
        self.has_brain = self.about["kind"] in ("demo", "scans")
        self.shows_ids: bool = self.config["report"]["ids"]
        self.comparisons = [Comparison(folder / name) for name in self.about["comparisons"]]
        self.qc = read_table(folder / "qc.tsv")

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.folder / "regions.tsv")

    @cached_property
    def quality(self) -> dict[str, Any] | None:
        return read_json(self.folder / "quality.json") if self.has_brain else None

    @cached_property
    def groups(self) -> pd.DataFrame:
        return read_table(self.folder / "groups.tsv")

    @property
    def included(self) -> pd.DataFrame:
        return self.qc[self.qc["included"]]
