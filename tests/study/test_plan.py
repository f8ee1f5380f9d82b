import os
import subprocess
import sys

import pandas as pd
import pytest
from studies import simulated_study, write_config

from neuroshoal.config_file import load_config
from neuroshoal.errors import InputError
from neuroshoal.study import plan as planning
from neuroshoal.study.check import check_study
from neuroshoal.study.plan import Plan


@pytest.fixture
def config(tmp_path):
    return simulated_study(tmp_path)


def names(config, **overrides):
    plan = Plan(load_config([config], overrides))
    return plan.keys | {"scans": sorted(plan.batches)}


@pytest.mark.parametrize(
    ("overrides", "kept"),
    [
        ({"seed": 1}, {"scans", "cohort"}),
        ({"selection": {"method": "lars"}}, {"scans", "cohort"}),
        ({"adjustment": {"site": False}}, {"scans", "cohort"}),
        ({"evaluation": {"compare": []}}, {"scans", "cohort", "permutations"}),
        ({"evaluation": {"permutations": 5}}, {"scans", "cohort", "folds"}),
        ({"report": {"prevalence": 0.3}}, {"scans", "cohort", "folds", "permutations"}),
        ({"quality": {"min_volumes": 60}}, {"scans"}),
        ({"cohort": {"tr": 2}}, set()),
    ],
)
def test_an_option_renames_exactly_the_work_that_it_affects(config, overrides, kept):
    before, after = names(config), names(config, **overrides)
    assert {stage for stage in before if before[stage] == after[stage]} == kept


def test_a_scan_rewritten_with_its_old_size_and_time_is_noticed(config):
    before, scan = names(config), next(config.parent.glob("data/*.npy"))
    status = scan.stat()
    scan.write_bytes(scan.read_bytes()[:-4] + bytes(4))
    os.utime(scan, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert all(after != before[stage] for stage, after in names(config).items())


def test_a_changed_confounds_file_renames_its_scan_alone(tmp_path):
    ids = [f"sub-{number}" for number in range(8)]
    for id_ in ids:
        (func := tmp_path / "fmriprep" / id_ / "func").mkdir(parents=True)
        (func / f"{id_}_task-rest_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz").touch()
        (confounds := func / f"{id_}_task-rest_desc-confounds_timeseries.tsv").touch()
    table = pd.DataFrame({"participant_id": ids, "diagnosis": ["Control", "Patient"] * 4})
    table.to_csv(tmp_path / "people.csv", index=False)
    cohort = {"participants": "people.csv", "scans": "fmriprep"}
    config = load_config(
        [write_config(tmp_path / "s.yaml", cohort=cohort, evaluation={"folds": 2})]
    )
    before = Plan(config).measurements
    confounds.write_text("new")
    assert [id_ for id_, path in Plan(config).measurements.items() if path != before[id_]] == ids[
        -1:
    ]


def test_a_new_scan_disturbs_one_batch(config, monkeypatch):
    monkeypatch.setattr(planning, "BATCH_SCANS", 6)
    everyone = names(config)["scans"]
    next(config.parent.glob("data/*.npy")).unlink()
    assert len(everyone) > 4
    assert len(set(everyone) - set(names(config)["scans"])) == 1


def test_requests_grow_with_the_retry_and_the_threads(config):
    requests = Plan(load_config([config])).sizing.requests("folds")
    assert (
        requests["mem_mb"](None, 2, 2)
        > requests["mem_mb"](None, 2, 1)
        > requests["mem_mb"](None, 1, 1)
    )
    assert requests["runtime"](None, 2) == 2 * requests["runtime"](None, 1)


def test_planning_imports_nothing_slow():
    code = "import sys, neuroshoal.stages; print({'sklearn', 'numba', 'nilearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_check_lists_groups_sites_and_missing_files_and_writes_nothing(config):
    next(config.parent.glob("data/sub-001*")).unlink()
    printed = "\n".join(check_study(load_config([config])))
    assert "Groups: Control (19), Patient (20)" in printed
    assert "North" in printed
    assert "Covariate sex: F" in printed
    assert "Excluded (1): sub-001" in printed
    assert not (config.parent / "results").exists()


def test_check_names_the_cause_when_no_scan_can_be_used(config):
    with pytest.raises(InputError, match=r"^No scan can be used.*no confounds[^\n]*$"):
        list(check_study(load_config([config], {"denoising": {"strategy": "simple"}})))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"evaluation": {"folds": 30}}, "`Control` has 20 usable people"),
        ({"evaluation": {"folds": "site"}, "cohort": {"site": None}}, "two or more sites"),
        ({"evaluation": {"folds": "site"}, "cohort": {"site": "diagnosis"}}, "outside any site"),
        ({"results": "out/{x}"}, "wildcard"),
        ({"results": "."}, "inside the results folder"),
    ],
)
def test_an_impossible_study_stops_at_planning(config, overrides, message):
    with pytest.raises(InputError, match=message):
        Plan(load_config([config], overrides))
