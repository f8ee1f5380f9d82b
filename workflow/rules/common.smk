import json
import sys
import threading
from pathlib import Path
from tempfile import NamedTemporaryFile

from neuroshoal.config import Config
from neuroshoal.config_file import load_config, parse_overrides, validated
from neuroshoal.errors import InputError
from neuroshoal.parallel import CAN_FORK
from neuroshoal.results.tables import TABLES
from neuroshoal.running.claim import Claim
from neuroshoal.running.ending import Ending
from neuroshoal.running.fingerprints import NOT_FOR_FITS, NOT_FOR_SCANS, NOT_FOR_TABLES, PACKAGE
from neuroshoal.running import launcher
from neuroshoal.running.job import declarations
from neuroshoal.running.measuring import AS_PLAIN_DATA, batched
from neuroshoal.running.plan import READING_OPTIONS, Plan, as_target, lost
from neuroshoal.running.sizing import spare_memory_mb

ENVIRONMENT = "../../envs/environment.yaml"
STAGE_SCRIPT = Path(
    workflow.current_basedir.get_path_or_uri(secret_free=True), "../scripts/stage.py"
)

# The executor is not known yet, but any that is not local needs `--jobs`.
is_local = not workflow.resource_settings.nodes
forks_jobs = CAN_FORK and workflow.is_main_process
if forks_jobs and is_local and not workflow.output_settings.dryrun:
    launcher.launcher()  # it gets ready while the run is planned

# What a job may use, and on one machine all jobs together.
if "mem_mb" in workflow.global_resources:
    memory_mb = workflow.global_resources["mem_mb"].value
else:
    memory_mb = spare_memory_mb()
    if is_local and workflow.modifier.is_main_snakefile():
        workflow.register_resource("mem_mb", memory_mb)


def run_stage(rule):
    """`rule` holds the variables of a `run` block."""
    declared = json.dumps(declarations(rule))
    is_apart = rule["conda_env"] or rule["container_img"] or rule["env_modules"]
    if forks_jobs and not is_apart:
        if not launcher.run_forked(declared):
            raise WorkflowError(f"The job failed. Its log is {rule['log'][0]}")
        return
    with NamedTemporaryFile("w") as file:
        print(declared, file=file, flush=True)
        python = "python" if is_apart else sys.executable
        command = [python, str(STAGE_SCRIPT), file.name, str(PACKAGE.parent)]
        shell("{command:q}", command=command, **rule)


def checked(function, *arguments, **options):
    """Snakemake prints a WorkflowError without a traceback."""
    try:
        return function(*arguments, **options)
    except (InputError, OSError) as error:
        raise WorkflowError(str(error)) from None


def fitting(stage, but):
    """A step that reads every option of the method and its testing, but for some."""
    options = ["atlas", "adjustment", "selection", "evaluation", "seed"]
    but = [f"evaluation.{option}" for option in [*but, "paper_protocol"]]
    return plan.step(stage, options, but=but, source_but=NOT_FOR_FITS, after=gathering.key)


def shards(rule, stage):
    """A job's file for each part of each comparison's folds or permutations."""
    return expand(rule.output.shard, comparison=comparisons, shard=range(plan.sizing.shards[stage]))


def result_table(path):
    caption = TABLES[path.stem].caption
    return report(path, f"../report/{caption}", category=path.parent.name) if caption else path
