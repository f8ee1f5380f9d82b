import os
import subprocess
from pathlib import Path

import pytest
from studies import command, result_tables, run_study, simulated_study


@pytest.fixture
def slurm(shared):
    if not os.environ.get("CI") or os.geteuid() != 0:
        pytest.skip("starts a SLURM cluster, which needs root on a throw-away machine")
    script = shared / "tools/local-slurm.sh"
    subprocess.run([script, "start"], check=True)
    yield
    subprocess.run([script, "stop"], check=True)
    # With the stopped cluster's config left, every later start of Snakemake waits 10 s for it.
    Path("/etc/slurm/slurm.conf").unlink()


@pytest.mark.usefixtures("slurm")
def test_the_profile_gives_the_tables_of_a_local_run(tmp_path):
    local = run_study(simulated_study(tmp_path / "local"))
    config = simulated_study(tmp_path / "on cluster")
    no_accounting = ["--slurm-status-command", "squeue", "--slurm-no-account"]
    said = command(
        "neuroshoal", "run", config, "--slurm", *no_accounting, cwd=tmp_path, timeout=600
    )
    assert "Cross-validating: done" in said and "AUC" in said
    printed = (config.parent / "results/logs/snakemake.log").read_text()
    assert printed.count("submitted with SLURM jobid") >= 6
    assert "threads: 2" in printed and "Provided resources: mem_mb" not in printed
    assert result_tables(config.parent / "results") == result_tables(local)
    assert (config.parent / "reports/index.html").exists()
