"""A table of samples by features."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import pandas as pd

from neuroshoal.cohort.features import load_features
from neuroshoal.cohort.roster import Roster
from neuroshoal.kinds.kind import Arrays, Gathered, Kind, gather_features
from neuroshoal.tables import listed


class Table(Kind):
    name = "features"
    usually_sweeps_radii = True

    @cached_property
    def _loaded(self) -> tuple[Roster, pd.DataFrame]:
        return load_features(self.config.cohort)

    def roster(self) -> Roster:
        return self._loaded[0]

    def count_features(self, rows: int) -> float:
        return self._loaded[1].shape[1]

    def notes(self) -> Iterator[str]:
        names = self._loaded[1].columns
        yield f"Features ({len(names)}): {listed(names, 50)}"

    def gather(
        self, roster: Roster, measured: Callable[[str], Arrays], export: Path, jobs: int
    ) -> Gathered:
        return gather_features(roster.people, self._loaded[1])
