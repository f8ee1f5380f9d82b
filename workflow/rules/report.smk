# With the config's path in the key, one that was moved has a job to run, and so takes its folders.
reporting = plan.step("reporting:report", [], after=[summarising.key, plan.config_file])
report_stamp = reports / ".work" / f"{reporting.key}.done"


rule report:
    input:
        study=rules.summarise.output.study,
        cohort=[rules.cohort.output.qc, *rules.cohort.output.files],
        comparisons=rules.summarise.output,
    output:
        page=report(reports / "index.html", caption="../report/index.rst", category="Report"),
        for_a_paper=[reports / name for name in ("tables.xlsx", "methods.txt", "references.bib")],
        stamp=report_stamp,
        lost=lost(report_stamp, reports / "figures", reports / "subjects"),
    log:
        logs / "report.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads("report", memory_mb)
    resources:
        **plan.sizing.requests("report"),
    params:
        step=reporting.params,
    run:
        run_stage(locals())
