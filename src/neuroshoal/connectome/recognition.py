"""What a cohort's connectomes give away about their scans: who is there twice, and who is odd."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from neuroshoal.atlas.atlas import Atlas
from neuroshoal.atlas.sides import counterparts
from neuroshoal.connectome.fingerprints import Fingerprints, telling_regions
from neuroshoal.connectome.identity import same_person
from neuroshoal.connectome.processing import Processing

SAME_PERSON = "same_person_as"


class Recognised(NamedTuple):
    """`person` and `table` have a row a scan.

    The table has the scan's processing marks and, where its connectome ties it to another than
    the participants table does, the id of that person's first scan.
    """

    person: np.ndarray
    table: pd.DataFrame
    usual: Processing


def recognise(
    edges: np.ndarray,
    ids: np.ndarray,
    known: np.ndarray,
    atlas: Atlas,
    set_aside: np.ndarray,
    jobs: int,
) -> Recognised:
    """`known` says who each scan is of, by the participants table. No diagnosis is looked at."""
    counterpart = counterparts(atlas.regions)
    prints = Fingerprints.of(edges, telling_regions(counterpart, set_aside), jobs)
    usual, marks = Processing.learn(prints, counterpart)
    person = same_person(prints.logs, known, jobs)
    first = np.unique(person, return_index=True)[1][person]
    marks[SAME_PERSON] = np.where(known[first] != known, ids[first], "")
    return Recognised(person, marks, usual)
