"""What a kind of cohort provides. The defaults suit named features, classified all at once.

Every start of the workflow makes a kind, so slow imports wait inside the methods that need them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from neuroshoal.cohort.comparisons import Comparison
from neuroshoal.cohort.roster import Roster, Scan
from neuroshoal.config import Config
from neuroshoal.errors import InputError, Reason
from neuroshoal.methods import Method

if TYPE_CHECKING:
    from neuroshoal.evaluation.recipe import Recipe
    from neuroshoal.kinds.model_inputs import ModelInputs
    from neuroshoal.results.analysis import Analysis

Arrays = dict[str, Any]


@dataclass(frozen=True)
class Gathered:
    """The cohort after quality control. `files` holds the content of each of `Kind.files`.

    `person` numbers the included rows, where their data show more ties than the roster has.
    """

    qc: pd.DataFrame
    matrix: Arrays
    files: dict[str, Any]
    person: np.ndarray | None = None


class Kind(ABC):
    name: ClassVar[str]
    simulated = False
    atlas: Any = None
    atlas_name: Any = None
    matrix_file, matrix_key = "features.npz", "values"
    extras: tuple[str, ...] = ()  # the matrix file's other arrays that have a row a scan
    files: tuple[str, ...] = ()  # the cohort's other result files
    offers: tuple[str, ...] = ("features",)  # what its result tables can be of
    radii = np.linspace(0.05, 0.95, 19).round(2)  # those that the gene paper sweeps
    usually_sweeps_radii = False

    def __init__(self, config: Config) -> None:
        self.config = config

    @abstractmethod
    def roster(self) -> Roster:
        """Who is in the study, and which files are theirs. No scan is opened."""

    @abstractmethod
    def count_features(self, rows: int) -> float:
        """Roughly, for sizing jobs."""

    @abstractmethod
    def gather(
        self, roster: Roster, measured: Callable[[str], Arrays], export: Path, jobs: int
    ) -> Gathered:
        """`measured` gives what `measure` made of an id's scan."""

    def measure(self, scan: Scan) -> Arrays:
        raise NotImplementedError("only for kinds whose roster has scans")

    def header_problem(self, scan: Scan) -> Reason | None:
        return None

    def notes(self) -> Iterator[str]:
        """More lines for `neuroshoal check`."""
        yield from ()

    def comparisons(self, groups: list[str], control: str | None) -> list[Comparison]:
        classes = sorted(groups, key=lambda group: group != control)
        return [Comparison("all_classes", tuple(classes), is_pair=False)]

    def describe_features(self, matrix: Arrays) -> pd.DataFrame:
        """A row for each column of the matrix, with what names it."""
        return pd.DataFrame({"name": matrix["names"]})

    def extras_of(self, matrix: Arrays, rows: np.ndarray) -> Arrays:
        """What else the matrix file holds of the scans where `rows` is true."""
        return {name: matrix[name][rows] for name in self.extras}

    def adjustment(self, method: Method, nuisance: dict[str, Any]) -> dict[str, Any]:
        """The steps before selection, each under the words that the report uses for it.

        `nuisance` holds those that remove sites and covariates.
        """
        from sklearn.preprocessing import MinMaxScaler

        return nuisance | {"scaled to the training range": MinMaxScaler()}

    def whole(self, *, sites: bool, regressors: tuple[str, ...]) -> Recipe | None:
        """The method `whole`, if this kind has one."""
        return None

    def searched(self) -> np.ndarray | None:
        """Which features `selection.networks` keeps the search to; None for all of them."""
        if self.config.selection.networks:
            raise InputError(
                "`selection.networks` needs connectomes. Leave it out for this cohort."
            )
        return None

    def units(self, adjusted: bool) -> str:
        return "share of the cohort's range"

    def model_inputs(self, analysis: Analysis, files: dict[str, Path]) -> ModelInputs:
        from neuroshoal.kinds.model_inputs import NamedFeatures

        return NamedFeatures.of(analysis)


def gather_features(people: pd.DataFrame, features: pd.DataFrame) -> Gathered:
    """`features` has a row for each of `people` that has no reason, under the same index."""
    qc = people.assign(included=people.reason == "")
    matrix = {
        "ids": qc.id[qc.included].to_numpy(str),
        "names": features.columns.to_numpy(str),
        "values": features.loc[qc.index[qc.included]].to_numpy(float),
    }
    return Gathered(qc[["id", "included", "reason", "group", "site", "cause"]], matrix, {})
