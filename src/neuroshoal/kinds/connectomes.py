"""Resting-state scans as edges between the regions of an atlas, compared two groups at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neuroshoal.atlas.atlas import Atlas, load_atlas
from neuroshoal.cohort.comparisons import Comparison, persons
from neuroshoal.cohort.loading import scan_roster
from neuroshoal.cohort.roster import Roster, Scan
from neuroshoal.cohort.simulated import simulated_roster
from neuroshoal.connectome.export import describe_dataset, export_scan
from neuroshoal.connectome.headers import header_problem
from neuroshoal.connectome.measurement import Measurement, measure
from neuroshoal.connectome.quality import assemble
from neuroshoal.connectome.repeats import repeat_arrays, repeats_of
from neuroshoal.errors import InputError, Reason
from neuroshoal.files import file_name
from neuroshoal.kinds.kind import Arrays, Gathered, Kind
from neuroshoal.methods import Method
from neuroshoal.tables import listed, name_key

if TYPE_CHECKING:
    from neuroshoal.evaluation.recipe import Recipe
    from neuroshoal.kinds.model_inputs import ModelInputs
    from neuroshoal.results.analysis import Analysis


class Connectomes(Kind):
    name = "scans"
    matrix_file, matrix_key = "connectomes.npz", "edges"
    files = ("regions.tsv", "quality.json", "alignment.npz")
    offers = ("edges",)
    radii = np.linspace(0.35, 0.625, 12).round(3)  # those that the NRSFSA paper sweeps
    set_aside: np.ndarray | None = None  # the regions to leave out, if a saved model decides them

    @cached_property
    def atlas(self) -> Atlas:
        return load_atlas(self.config.atlas)

    @property
    def atlas_name(self) -> str:
        return self.atlas.name

    def roster(self) -> Roster:
        return scan_roster(self.config.cohort)

    def count_features(self, rows: int) -> float:
        return len(self.atlas.edge_regions()[0])

    def header_problem(self, scan: Scan) -> Reason | None:
        return header_problem(scan, self.atlas, self.config)

    def measure(self, scan: Scan) -> Arrays:
        return measure(scan, self.atlas, self.config).to_arrays()

    def gather(
        self, roster: Roster, measured: Callable[[str], Arrays], export: Path, jobs: int
    ) -> Gathered:
        from neuroshoal.connectome.recognition import recognise

        def measurement(id_: str) -> Measurement:
            return Measurement.from_arrays(measured(id_))

        cohort = assemble(roster, measurement, self.atlas, self.config, self.set_aside)
        if self.config.export:
            describe_dataset(export)
            for id_ in cohort.ids:
                export_scan(export, roster.scans[id_], cohort.as_used(measurement(id_)), self.atlas)
        contents = self.atlas.regions, cohort.summary, cohort.alignment or {}
        ids, people = np.array(cohort.ids, dtype=str), roster.people[cohort.qc.included]
        found = recognise(
            cohort.edges, ids, persons(people).to_numpy(str), self.atlas, cohort.set_aside, jobs
        )
        qc = cohort.qc.join(found.table.set_axis(people.index).convert_dtypes())
        matrix = {"ids": ids, "edges": cohort.edges} | found.usual.to_arrays()
        series = (cohort.as_used(measurement(id_)).series for id_ in cohort.ids)
        matrix |= repeat_arrays(series, len(ids))
        matrix["files"] = np.array([roster.scans[id_].runs[0].path.name for id_ in cohort.ids])
        return Gathered(qc, matrix, dict(zip(self.files, contents, strict=True)), found.person)

    def comparisons(self, groups: list[str], control: str | None) -> list[Comparison]:
        pairs = [(a, b) if a == control else (b, a) for a, b in combinations(groups, 2)]
        pairs.sort(key=lambda pair: pair[0] != control)
        return [Comparison(f"{file_name(b)}_vs_{file_name(a)}", (a, b), True) for a, b in pairs]

    def describe_features(self, matrix: Arrays) -> pd.DataFrame:
        regions = self.atlas.regions.rename(columns={"name": "region"})
        a, b = (regions.iloc[ends].reset_index() for ends in self.atlas.edge_regions())
        ends = a.add_suffix("_a").join(b.add_suffix("_b"))
        return ends[["region_a", "region_b", "network_a", "network_b"]]

    def extras_of(self, matrix: Arrays, rows: np.ndarray) -> Arrays:
        usual = {name: value for name, value in matrix.items() if name.startswith("processing_")}
        return usual | repeats_of(matrix, rows)

    def adjustment(self, method: Method, nuisance: dict[str, Any]) -> dict[str, Any]:
        from neuroshoal.connectome.edge_kinds import PartialEdges, TangentEdges
        from neuroshoal.evaluation.adjustment import PersonCentring
        from neuroshoal.evaluation.edge_recipes import edge_centring

        if method.plain_r:
            return nuisance
        options, steps = self.config.adjustment, {}
        if options.edges == "partial":
            steps["converted to partial correlations"] = PartialEdges()
        if options.edges == "tangent":
            steps["projected into the tangent space of the training mean"] = TangentEdges()
        if options.centre:
            fisher = options.edges != "tangent"
            words = f"{'Fisher z-transformed, ' * fisher}expressed relative to each scan's own"
            if method.linear:
                centring = edge_centring(fisher=fisher)
                steps[f"{words} mean edge, regional means and spread"] = centring
            else:  # the crisp rough sets live on the distances that levelling would take away
                steps[f"{words} mean edge"] = PersonCentring(fisher=fisher)
        return steps | nuisance

    def searched(self) -> np.ndarray | None:
        regions, wanted = self.atlas.regions, self.config.selection.networks
        keys = regions.network.map(name_key)
        for network in (network for network in wanted if name_key(network) not in set(keys) - {""}):
            raise InputError(
                f"`selection.networks` names `{network}`, and the atlas's networks are "
                f"{listed(sorted(set(regions.network) - {''}), 30) or 'not known'}."
            )
        a, b = (
            keys.isin(map(name_key, wanted)).to_numpy()[end] for end in self.atlas.edge_regions()
        )
        return a | b if wanted else None

    def whole(self, *, sites: bool, regressors: tuple[str, ...]) -> Recipe:
        from neuroshoal.evaluation.edge_recipes import whole_recipe

        return whole_recipe(sites=sites, regressors=regressors)

    def units(self, adjusted: bool) -> str:
        return "adjusted connectivity" if adjusted else "Pearson r"

    def model_inputs(self, analysis: Analysis, files: dict[str, Path]) -> ModelInputs:
        from neuroshoal.kinds.model_inputs import Edges

        return Edges.of(analysis, self.atlas, files["quality.json"])


class Demo(Connectomes):
    """The simulated cohort, whose scans the workflow writes into the results folder."""

    name = "demo"
    simulated = True

    def roster(self) -> Roster:
        return simulated_roster(self.config.results / "simulated")

    def header_problem(self, scan: Scan) -> None:
        """The scans may not exist yet."""

    def notes(self) -> Iterator[str]:
        yield "The cohort is the simulated demo, as the config names no data"
