"""Textures of the myocardium, from an ACDC-style folder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from neuroshoal.cohort.acdc import acdc_roster
from neuroshoal.cohort.roster import Roster, Scan
from neuroshoal.errors import ScanError
from neuroshoal.kinds.kind import Arrays, Gathered, Kind, gather_features


class Cardiac(Kind):
    name = "cardiac"
    offers = ("features", "textures")
    extras = ("areas",)

    def roster(self) -> Roster:
        return acdc_roster(self.config.cohort)

    def count_features(self, rows: int) -> float:
        return 450

    def header_problem(self, scan: Scan) -> None:
        from neuroshoal.cardiac.textures import require_skimage

        require_skimage()

    def measure(self, scan: Scan) -> Arrays:
        from neuroshoal.cardiac.rings import ring_areas
        from neuroshoal.cardiac.textures import textures

        (run,) = scan.runs
        assert run.mask is not None
        try:
            features = textures(run.path, run.mask)
        except ScanError as error:
            return {"reason": [str(error.reason), error.reason.cause]}
        areas = ring_areas(run.path, run.mask)
        return {"names": list(features), "values": list(features.values()), "areas": areas}

    def gather(
        self, roster: Roster, measured: Callable[[str], Arrays], export: Path, jobs: int
    ) -> Gathered:
        people, rows, areas = roster.people.copy(), {}, []
        for row, id_ in people.id[people.reason == ""].items():
            if "reason" in (stored := measured(id_)):
                people.loc[row, ["reason", "cause"]] = stored["reason"].tolist()
            else:
                rows[row] = pd.Series(stored["values"], stored["names"])
                areas.append(stored["areas"])
        gathered = gather_features(people, pd.DataFrame(rows).T)
        gathered.matrix["areas"] = np.array(areas)
        return gathered
