simulated_table = [plan.simulated / "participants.tsv"] if plan.kind == "demo" else []
qc_table = plan.results / "qc.tsv"
if plan.config.report.ids:
    qc_table = report(qc_table, caption="../report/qc.rst", category="Cohort")

if simulated_table:

    rule simulate:
        output:
            simulated_table,
        log:
            logs / "simulate.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **plan.sizing.requests("scans"),
        script:
            "../scripts/stage.py"


# The scans are not listed as input: a batch is named by a digest of their sizes and times.
rule parcellate:
    input:
        simulated_table,
    output:
        plan.batch_file("{batch}"),
    log:
        logs / "parcellate" / "{batch}.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        **plan.sizing.requests("scans"),
    script:
        "../scripts/stage.py"


rule cohort:
    input:
        [plan.batch_file(batch) for batch in plan.batches],
    output:
        matrix=plan.matrix,
        qc=qc_table,
        stamp=plan.stamp("cohort"),
    log:
        logs / "cohort.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **plan.sizing.requests("cohort"),
    script:
        "../scripts/stage.py"
