from pathlib import Path

from neuroshoal.config_file import load_config
from neuroshoal.errors import InputError
from neuroshoal.study.housekeeping import claim_results, prune_work
from neuroshoal.study.plan import Plan

ENVIRONMENT = "../../envs/environment.yaml"


def checked(function, *arguments):
    """Snakemake prints a WorkflowError without a traceback."""
    try:
        return function(*arguments)
    except InputError as error:
        raise WorkflowError(str(error)) from None


# Read again rather than taken from `config`: Snakemake turns labels such as 010 into numbers.
config_files = workflow.overwrite_configfiles or [Path("config.yaml").absolute()]
study = checked(load_config, config_files, workflow.config_settings.config)


workdir: config_files[-1].parent


plan = checked(Plan, study)

# Jobs get the checked settings, with absolute paths.
config.clear()
config.update(plan.config.model_dump(mode="json"))
logs = plan.results / "logs"


wildcard_constraints:
    comparison="[^/]+",
    shard=r"\d+",


onstart:
    checked(claim_results, plan, config_files[-1])


onsuccess:
    prune_work(plan)
    logger.info(f"Report: {study.reports / 'index.html'}")
