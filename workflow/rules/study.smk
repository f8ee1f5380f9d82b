from pathlib import Path

from neuroshoal.config_file import load_config, parse_overrides
from neuroshoal.errors import InputError
from neuroshoal.study.housekeeping import claim_results, prune_work
from neuroshoal.study.plan import Plan

ENVIRONMENT = "../../envs/environment.yaml"


def checked(function, *arguments, **options):
    """Snakemake prints a WorkflowError without a traceback."""
    try:
        return function(*arguments, **options)
    except InputError as error:
        raise WorkflowError(str(error)) from None


# Read again rather than taken from `config`: Snakemake turns labels such as 010 into numbers.
config_files = workflow.overwrite_configfiles or [Path("config.yaml").absolute()]
overrides = checked(parse_overrides, workflow.config_settings.config_args or [])
study = checked(load_config, config_files, overrides)


workdir: config_files[-1].parent


plan = checked(Plan, study, download=not workflow.output_settings.dryrun)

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
