# Snakemake deletes a job's outputs and log before it starts, so they must be known to be ours.
def claim_folders():
    job_logs = [*expand(rules.parcellate.log, batch=batches)]
    for rule, stage in ((rules.cross_validate, "folds"), (rules.permute, "permutations")):
        job_logs += expand(rule.log, comparison=comparisons, shard=range(plan.sizing.shards[stage]))
    single = ["cohort", "summarise", "report", *(["simulate"] if simulated else [])]
    job_logs += [logs / f"{name}.log" for name in single]
    fits = [*rules.summarise.input.folds, *rules.summarise.input.permutations]
    claim = checked(Claim, plan, [*targets, *fits, *job_logs])
    locks.extend(checked(claim.take, job_logs))


locks = []  # held for as long as Snakemake runs
targets = [*simulated, *rules.cohort.output, *rules.summarise.output, *rules.report.output]

ending = Ending(study.results, study.reports / "index.html", report_stamp.absolute())
# For `neuroshoal run`, which tells the result even when there is nothing to do and no hook runs.
logger.info("", extra={"ending": ending})

# A module's hooks are never called.
if is_module and workflow.is_main_process and not is_dry_run:
    claim_folders()


onstart:
    claim_folders()


onsuccess:
    logger.info(ending.text())
    # Snakemake leaves a timer to look for more jobs, which would hold up the exit by a second.
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
