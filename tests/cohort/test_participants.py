import subprocess
import sys

import numpy as np
import pytest
from cohort_files import refusal, roster_of, touch

HEAD = "participant_id,diagnosis"


@pytest.fixture
def load(tmp_path):
    touch(tmp_path, *(f"{name}.1D" for name in "abcd"))

    def load(table, scans="{participant_id}.1D", **options):
        return roster_of(tmp_path, table, scans=scans, **options)

    return load


def with_groups(labels):
    return HEAD + "".join(f" / {own},{label}" for own, label in zip("abcd", labels, strict=False))


def test_case_and_spaces_make_no_new_column_group_or_site(load):
    roster = load(
        "Participant ID; DIAGNOSIS;Site;Age / a;Control;UM 1;23,5 / b; control ;um  1;n/a"
        " / c;Mild AD;NA;-9999 / d;MILD  AD.;n/a;40",
        site="site",
        covariates=["age"],
        control="CONTROL",
    )
    assert roster.people.group.tolist() == ["Control", "Control", "Mild AD", "Mild AD"]
    assert roster.people.site.tolist() == ["UM 1", "UM 1", "NA", ""]
    assert roster.control == "Control"
    np.testing.assert_array_equal(roster.covariates["age"], [23.5, np.nan, np.nan, 40])


@pytest.mark.parametrize("control", [2, "2.0", "Control"])
def test_codes_get_their_names(load, control):
    roster = load(
        with_groups([1, "2.0", 2, "1.00"]), names={1: "ASD", 2: "Control"}, control=control
    )
    assert roster.people.group.tolist() == ["ASD", "Control", "Control", "ASD"]
    assert roster.control == "Control"


def test_labels_stay_text(load):
    labels = ["010", "10", "NO", "<script>=1+1"]
    assert load(with_groups(labels), control="010").people.group.tolist() == labels


@pytest.mark.parametrize("missing", ["", "n/a", "NA", "-9999.0"])
def test_a_row_with_no_diagnosis_is_excluded(load, missing):
    roster = load(with_groups(["Control", "Patient", missing]))
    assert roster.people.reason.tolist() == ["", "", "no diagnosis"]
    assert list(roster.scans) == ["a", "b"]


def test_na_is_a_group_where_the_config_says_so(load):
    assert load(with_groups(["NA", "B", ""]), control="NA").people.group.tolist() == ["NA", "B", ""]


def test_placeholder_ids_with_no_scan_are_excluded(load):
    roster = load(f"{HEAD} / none,HC / a,HC / none,AD / b,AD / ,AD")
    causes = [reason.split(":")[0] for reason in roster.people.reason]
    assert causes == ["no scan", "", "no scan", "", "no id"]


@pytest.mark.parametrize(
    ("labels", "control"),
    [
        (["Control", "Patient"], "Control"),
        (["healthy controls", "depr"], "healthy controls"),
        (["Gesund", "Patient"], "Gesund"),
        (["AD", "MCI", "NC"], "NC"),
        (["AD", "MCI"], None),
        (["A", "B", "C"], None),
    ],
)
def test_the_control_may_be_left_out_where_the_names_are_clear(load, labels, control):
    assert load(with_groups(labels)).control == control


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"], ["ASD", "Sibling"], ["HC", "Control"]])
def test_the_control_is_never_guessed(load, labels):
    assert "Set `cohort.control`" in refusal(load, with_groups(labels))


def test_one_group_stops(load):
    assert "only one group, AD" in refusal(load, f"{HEAD} / a,AD / b,AD / z,HC")


def test_a_control_group_with_no_scans_stops(load):
    assert "control group, HC" in refusal(load, f"{HEAD} / a,AD / b,MCI / z,HC")


def test_every_problem_is_told_at_once(load):
    table = f"{HEAD},age,sites / a,AD,30,x / sub-a,AD,31,x / b,HC,89+,x"
    lines = refusal(load, table, control="CN", site="site", covariates=["age"]).splitlines()
    causes = ["Did you mean `sites`?", "one of AD, HC", "duplicate ids: a", "`age` of `b` is `89+`"]
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))


def test_the_diagnosis_is_no_covariate(load):
    assert "is the diagnosis" in refusal(load, with_groups(["HC", "AD"]), covariates=["Diagnosis"])


def test_text_covariates_and_motion(load):
    table = f"{HEAD},sex,band,fd / a,HC,F,20-29,0.1 / b,AD,f,30-39, / c,AD,n/a,20-29,0.6"
    roster = load(table, covariates=["sex", "band"], motion="fd")
    assert roster.covariates.fillna("?").to_numpy().T.tolist() == [
        ["F", "F", "?"],
        ["20-29", "30-39", "20-29"],
    ]
    np.testing.assert_array_equal(roster.people.motion, [0.1, np.nan, 0.6])


@pytest.mark.parametrize("second", ["x,HC,b.1D", "y,HC,a.1D"], ids=["one id", "one file"])
def test_repeats_stop_unless_person_ties_them(load, second):
    table = f"{HEAD},file,who / x,HC,a.1D,p / {second},{{}} / z,AD,c.1D, / w,AD,d.1D,"
    assert "cohort.person" in refusal(load, table.format("p"), scans="{file}")
    assert "cohort.person" in refusal(load, table.format("q"), scans="{file}", person="who")
    roster = load(table.format("P"), scans="{file}", person="who")
    assert roster.people.person.tolist() == ["p", "p", "z", "w"]
    assert list(roster.scans) == roster.people.id.tolist()
    assert roster.scans[roster.people.id[1]].files[0].name == second[-4:]


def test_a_copied_row_counts_once_and_a_contradicted_one_stops(load):
    roster = load(f"{HEAD} / a,HC / a,HC / b,AD", person="participant_id")
    assert roster.people.reason.tolist() == ["", "repeats an earlier row", ""]
    assert "two diagnoses" in refusal(load, f"{HEAD} / a,HC / a,AD / b,AD", person="participant_id")


def test_planning_imports_nothing_slow():
    modules = ", ".join(f"neuroshoal.cohort.{name}" for name in ("loading", "simulated", "abide"))
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "nilearn", "numba", "scipy", "nibabel", "openpyxl"} & set(loaded)
