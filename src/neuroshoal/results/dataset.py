"""One comparison's samples, and the methods that are to be tried on them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from neuroshoal.atlas.atlas import Atlas
from neuroshoal.atlas.network_shares import network_shares
from neuroshoal.cohort.comparisons import Comparison
from neuroshoal.config import Config
from neuroshoal.connectome.vectors import fisher_z
from neuroshoal.evaluation.recipe import Recipe
from neuroshoal.evaluation.samples import Samples
from neuroshoal.statistics.permutation import PermutationTest
from neuroshoal.statistics.shuffles import LabelOdds


@dataclass(frozen=True)
class Dataset:
    """Samples, with the way back from their rows to people and their columns to features.

    Attributes
    ----------
    people : DataFrame
        The roster's row for each sample.
    features : ndarray
        Each column's number in the results. Edges that were set aside have no column.
    described : DataFrame
        What names each of those numbers.
    headline : Recipe
    adjustment : list of str
        The headline's steps before selection, in words; `units` is what they leave values in.
    confounds : DataFrame
        All that the verdict allows for, but for site. `lacking` names what a group lacks.
    atlas : Atlas or None
        None unless the features are edges.
    scales : DataFrame
        Clinical scales, which no model may see.
    extras : dict of ndarray
        What else the kind of cohort measured of each sample.
    """

    comparison: Comparison
    samples: Samples
    people: pd.DataFrame
    features: np.ndarray
    described: pd.DataFrame
    headline: Recipe
    adjustment: list[str]
    units: str
    confounds: pd.DataFrame
    lacking: list[str]
    atlas: Atlas | None
    scales: pd.DataFrame
    extras: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def networks(self) -> pd.DataFrame | None:
        return network_shares(self.atlas, self.features) if self.atlas else None

    @cached_property
    def odds(self) -> LabelOdds:
        return LabelOdds.fit(self.samples, self.confounds)

    def permutation_test(self, config: Config) -> PermutationTest:
        """For a plan's config, whose number of permutations is settled."""
        evaluation, overall = config.evaluation, None
        assert evaluation.permutations is not None
        if self.atlas:
            overall = np.array([fisher_z(row).mean() for row in self.samples.X])
        settings = evaluation.folds, config.seed, evaluation.permutations
        return PermutationTest(self.samples, self.headline, *settings, self.odds, overall)

    def identities(self, rows: pd.Series) -> dict[str, np.ndarray]:
        return {"id": self.people.id.to_numpy()[rows], "truth": self.people.group.to_numpy()[rows]}
