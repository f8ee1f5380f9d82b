from types import SimpleNamespace

import pandas as pd
import pytest

from neuroshoal.report.members import WITHHELD, exclusions


@pytest.mark.parametrize(
    ("reason", "shared"),
    [
        ("no scan: there is no file /data/Ann Lee/bold.nii", "no scan"),
        ("Lee A_frame01.nii.gz marks no myocardium", WITHHELD),
        ("Smith.1D is empty", WITHHELD),
        ("nothing under scans/Lee", WITHHELD),
        ("the mask of Ann Lee is empty", WITHHELD),
        ("the same as sub-07", WITHHELD),
        ("moved over 0.5 mm", "moved over 0.5 mm"),
    ],
)
def test_a_shared_reason_names_no_person_or_file(reason, shared):
    qc = pd.DataFrame({"id": ["Ann Lee", "sub-07"], "included": [False, True], "group": "AD"})
    study = SimpleNamespace(qc=qc.assign(reason=[reason, ""]), shows_ids=False)
    assert exclusions(study) == [(shared, {"AD": 1})]
