"""The workflow as users start it."""

import re
import shutil

import pandas as pd
import pytest
import yaml
from studies import CHECKOUT, command, result_tables, run_study, simulated_study, write_config

from neuroshoal.cohort.simulated import PLANTED
from neuroshoal.files import read_json, read_table
from neuroshoal.running.sizing import spare_memory_mb


def test_the_demo_finds_its_planted_edges_and_says_that_it_is_simulated(tmp_path):
    command("neuroshoal", "init", tmp_path)
    options = ["--cores", 2, "--config", "evaluation={permutations: 19, folds: 5}"]
    command("snakemake", "--snakefile", CHECKOUT / "Snakefile", *options, cwd=tmp_path)

    folder = tmp_path / "results/Patient_vs_Control"
    edges = read_table(folder / "selected_edges.tsv")
    assert set(map(frozenset, PLANTED)) <= set(
        map(frozenset, edges[["region_a", "region_b"]].values)
    )
    assert read_json(folder / "summary.json")["verdict"] == "better than chance"
    pages = list((tmp_path / "reports").rglob("*.html"))
    assert len(pages) > 80
    assert all("simulated" in page.read_text().lower() for page in pages)

    command("neuroshoal", "run", "config.yaml", *options, "--report", "run.html", cwd=tmp_path)
    assert "Out-of-fold performance" in (tmp_path / "run.html").read_text()


def test_reruns_read_only_new_scans_and_leave_nothing_stale(tmp_path, monkeypatch):
    folder = tmp_path / "it's a {study} $HOME"
    config = simulated_study(folder, evaluation={"permutations": 3})
    table_path, results = folder / "data/participants.tsv", folder / "results"
    table = pd.read_csv(table_path, sep="\t")

    def run(*options):
        """The jobs that ran. It starts from another folder, as from a checkout."""
        options = ["-s", CHECKOUT / "Snakefile", "--configfile", config, "--cores", 2, *options]
        return set(re.findall(r"\(Rule: (\w+)\)", command("snakemake", *options, cwd=tmp_path)))

    def measured():
        return {path: path.stat().st_mtime_ns for path in folder.glob(".scan-cache/*.npy")}

    table[5:].to_csv(table_path, sep="\t", index=False)
    run()
    first = measured()
    assert run() == set()

    table.loc[[10, 11], "diagnosis"] = ["Patient", "Control"]
    table.to_csv(table_path, sep="\t", index=False)
    run()
    assert first.items() <= measured().items()
    assert len(measured()) == len(first) + 5
    grown = result_tables(results)

    assert run("--config", "seed=1") == {"cross_validate", "permute", "summarise", "report", "all"}
    assert result_tables(results) != grown
    shutil.rmtree(folder / ".snakemake")
    run()
    assert result_tables(results) == grown

    fresh = write_config(
        folder / "fresh.yaml",
        **yaml.safe_load(config.read_text()),
        results="fresh",
        reports="pages",
        cache="new",
    )
    monkeypatch.chdir(folder)
    assert result_tables(run_study(fresh)) == grown


def test_a_second_study_cannot_replace_the_first_ones_results(tmp_path):
    first = simulated_study(tmp_path, evaluation={"permutations": 0})
    command("neuroshoal", "run", first, "--cores", 1, "--until", "cohort", cwd=tmp_path)
    qc = (tmp_path / "results/qc.tsv").read_text()
    demo = write_config(tmp_path / "demo.yaml", seed=0)
    printed = command("neuroshoal", "run", demo, "--cores", 1, cwd=tmp_path, succeeds=False)
    assert "give `results` a folder of its own" in printed
    options = ["--config", "results=other"]
    printed = command("neuroshoal", "run", "-c1", demo, *options, cwd=tmp_path, succeeds=False)
    assert "give `reports` a folder of its own" in printed
    assert (tmp_path / "results/qc.tsv").read_text() == qc


def test_local_jobs_share_a_limit_of_memory(tmp_path):
    run = "neuroshoal", "run", simulated_study(tmp_path), "--cores", 64
    planned = command(*run, "--dry-run", "--resources", "mem_mb=2000", cwd=tmp_path)
    assert max(map(int, re.findall(r" mem_mb=(\d+)", planned))) == 2000
    assert "threads: 3\n" in planned and "threads: 32\n" not in planned
    printed = command(*run, "--verbose", "--until", "parcellate", cwd=tmp_path)
    assert re.search(f"Provided resources: mem_mb=.*{spare_memory_mb()}", printed)


@pytest.mark.parametrize("prefix", ["", 'prefix: "elsewhere"'])
def test_as_a_module_it_takes_the_given_config_and_harms_nothing(tmp_path, prefix):
    config = simulated_study(tmp_path, evaluation={"permutations": 0, "compare": []})
    (tmp_path / "Snakefile").write_text(
        f"""configfile: "{config.name}"
module shoal:
    snakefile: "{CHECKOUT / "Snakefile"}"
    config: config
    {prefix}
use rule * from shoal as shoal_*
"""
    )
    (tmp_path / "reports").mkdir()
    (mine := tmp_path / "reports/index.html").write_text("mine")
    assert "index.html" in command("snakemake", "-c1", cwd=tmp_path, succeeds=False)
    assert mine.read_text() == "mine"
    mine.unlink()
    command("snakemake", "-c1", "shoal_cohort", cwd=tmp_path)
    assert len(read_table(tmp_path / "results/qc.tsv")) == 40
    assert not (tmp_path / "results/simulated").exists()


def test_a_misspelt_option_stops_both_commands(tmp_path):
    config = write_config(tmp_path / "study.yaml", cohrot={"scans": "x"})
    for arguments in (
        ["neuroshoal", "run", config],
        ["snakemake", "-s", CHECKOUT / "Snakefile", "--configfile", config],
    ):
        assert "Did you mean `cohort`" in command(*arguments, "-c1", cwd=tmp_path, succeeds=False)
    assert not (tmp_path / "results").exists()
