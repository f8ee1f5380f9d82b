"""Runs the stage that has the calling rule's name."""

import sys
from pathlib import Path

# A conda environment holds the dependencies alone; the package comes from beside the workflow.
sys.path.append(str(Path(__file__).parents[2] / "src"))

from neuroshoal.stages import run_stage

run_stage(
    snakemake.rule,
    snakemake.config,
    threads=snakemake.threads,
    wildcards=dict(snakemake.wildcards.items()),
    log=Path(snakemake.log[0]),
)
