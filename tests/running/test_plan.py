import os
import subprocess
import sys

import pandas as pd
import pytest
from studies import planned, run_jobs, simulated_study, write_config

from neuroshoal.errors import InputError
from neuroshoal.running import measuring
from neuroshoal.running.check import check_study


@pytest.fixture
def config(tmp_path):
    return simulated_study(tmp_path)


def entries(config):
    return {scan.id: entry for scan, entry in planned(config).entries}


def test_a_scan_rewritten_with_its_old_size_and_time_is_noticed(config):
    before, scan = entries(config), next(config.parent.glob("data/sub-001*"))
    status = scan.stat()
    scan.write_bytes(scan.read_bytes()[:-4] + bytes(4))
    os.utime(scan, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [id_ for id_, entry in entries(config).items() if entry != before[id_]] == ["sub-001"]


def test_a_changed_confounds_file_renames_its_scan_alone(tmp_path):
    ids = [f"sub-{number}" for number in range(8)]
    for id_ in ids:
        (func := tmp_path / "fmriprep" / id_ / "func").mkdir(parents=True)
        (func / f"{id_}_task-rest_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz").touch()
        (confounds := func / f"{id_}_task-rest_desc-confounds_timeseries.tsv").touch()
    table = pd.DataFrame({"participant_id": ids, "diagnosis": ["Control", "Patient"] * 4})
    table.to_csv(tmp_path / "people.csv", index=False)
    cohort = {"participants": "people.csv", "scans": "fmriprep"}
    config = write_config(tmp_path / "s.yaml", cohort=cohort, evaluation={"folds": 2})
    before = entries(config)
    confounds.write_text("new")
    assert [id_ for id_, entry in entries(config).items() if entry != before[id_]] == ids[-1:]


def test_a_new_scan_disturbs_one_batch(config, monkeypatch):
    monkeypatch.setattr(measuring, "BATCH_SCANS", 6)
    everyone = measuring.batched(planned(config).entries)
    next(config.parent.glob("data/*.npy")).unlink()
    assert len(everyone) > 4
    assert len(everyone.keys() - measuring.batched(planned(config).entries).keys()) == 1


def test_requests_grow_with_the_retry_and_the_threads(config):
    requests = planned(config).sizing.requests("folds")
    assert (
        requests["mem_mb"](None, 2, 2)
        > requests["mem_mb"](None, 2, 1)
        > requests["mem_mb"](None, 1, 1)
    )
    assert requests["runtime"](None, 2) == 2 * requests["runtime"](None, 1)


@pytest.mark.parametrize("stage", ["scans", "cohort", "folds", "permutations", "summary", "report"])
def test_a_job_takes_the_workers_that_fit_and_asks_for_their_memory(config, stage):
    sizing = planned(config).sizing
    assert sizing.threads(stage, 1) == 1
    for workers in (1, 2, 7):
        assert sizing.threads(stage, sizing.requests(stage)["mem_mb"](None, workers, 1)) == workers


def test_planning_imports_nothing_slow():
    code = "import sys, neuroshoal.running.claim\n"
    code += "print({'sklearn', 'numba', 'nilearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_check_lists_groups_sites_and_missing_files_and_writes_nothing(config):
    next(config.parent.glob("data/sub-001*")).unlink()
    printed = "\n".join(check_study(planned(config)))
    assert "Groups: Control (19), Patient (20)" in printed
    assert "North" in printed
    assert "Covariate sex: F" in printed
    assert "Excluded (1): sub-001" in printed
    assert not (config.parent / "results").exists()


def test_check_names_the_cause_when_no_scan_can_be_used(config):
    with pytest.raises(InputError, match=r"^No scan can be used.*no confounds[^\n]*$"):
        list(check_study(planned(config, denoising={"strategy": "simple"})))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"evaluation": {"folds": 30}}, "`Control` has 20 usable people"),
        ({"evaluation": {"folds": "site"}, "cohort": {"site": False}}, "two or more sites"),
        ({"evaluation": {"folds": "site"}, "cohort": {"site": "diagnosis"}}, "outside any site"),
        ({"results": "out/{x}"}, "wildcard"),
        ({"results": "."}, "inside the results folder"),
    ],
)
def test_an_impossible_study_stops_at_planning(config, overrides, message):
    with pytest.raises(InputError, match=message):
        run_jobs(config, **overrides)
