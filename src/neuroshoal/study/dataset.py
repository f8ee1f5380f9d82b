"""One comparison's samples, read from the files that the cohort stage wrote."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroshoal.atlas.atlas import Atlas, load_atlas
from neuroshoal.evaluation.samples import Samples
from neuroshoal.files import read_arrays, read_table
from neuroshoal.study.comparisons import Comparison, persons
from neuroshoal.study.methods import Methods
from neuroshoal.study.plan import Plan


@dataclass(frozen=True)
class Dataset:
    """Samples, with the way back from their rows to people and their columns to features.

    Attributes
    ----------
    people : DataFrame
        The roster's row for each sample.
    features : ndarray
        Each column's number in the results. Edges that were set aside have no column.
    names : ndarray or None
        Every feature's name; None for edges.
    """

    comparison: Comparison
    samples: Samples
    people: pd.DataFrame
    features: np.ndarray
    methods: Methods
    atlas: Atlas | None
    names: np.ndarray | None

    @property
    def touches_dmn(self) -> np.ndarray | None:
        """For each column, whether either of its regions is in the default mode network."""
        if self.atlas is None or not self.atlas.regions.dmn.any():
            return None
        dmn = self.atlas.regions.dmn.to_numpy()
        a, b = self.atlas.edge_regions()
        return (dmn[a] | dmn[b])[self.features]


def included_people(plan: Plan) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The roster's rows that passed quality control, and all that is known of them besides."""
    qc = read_table(plan.results / "qc.tsv")
    people, covariates = plan.roster.people[qc.included], plan.roster.covariates[qc.included].copy()
    if people.site.nunique() > 1 and plan.config.cohort.site not in covariates:
        covariates["site"] = people.site.replace("", np.nan)
    if "mean_fd" in qc and qc.mean_fd.notna().any() and people.motion.isna().all():
        covariates["mean_fd"] = qc.mean_fd
    elif people.motion.notna().any() and not any(map(people.motion.equals, _columns(covariates))):
        covariates["mean_fd"] = people.motion
    return people, covariates


def load_dataset(plan: Plan, name: str) -> Dataset:
    comparison = plan.comparisons[name]
    stored = read_arrays(plan.matrix)
    people, covariates = included_people(plan)
    members = people.group.isin(comparison.classes).to_numpy()
    people, covariates = people[members], covariates[members]

    X = stored.pop("edges" if plan.has_edges else "values")
    features = np.flatnonzero(~np.isnan(X[0]))
    if not members.all() or len(features) < X.shape[1]:
        X = X[np.ix_(members, features)]
    samples = Samples(
        X,
        y=pd.Index(comparison.classes).get_indexer(people.group),
        person=pd.factorize(persons(people))[0],
        site=people.site.to_numpy(str),
        covariates=covariates.reset_index(drop=True),
        macro=not comparison.is_pair,
    )
    methods = Methods(
        plan.config,
        edges=plan.has_edges,
        sites=people.site.nunique() > 1,
        covariates=tuple(plan.roster.covariates.columns),
    )
    atlas = load_atlas(plan.config.atlas) if plan.has_edges else None
    people = people.reset_index(drop=True)
    return Dataset(comparison, samples, people, features, methods, atlas, stored.get("names"))


def _columns(table: pd.DataFrame) -> list[pd.Series]:
    return [values for _, values in table.items()]
