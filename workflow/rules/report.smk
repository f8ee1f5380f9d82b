rule report:
    input:
        rules.summarise.output,
    output:
        page=report(plan.reports / "index.html", caption="../report/index.rst", category="Report"),
        stamp=plan.stamp("report"),
    log:
        logs / "report.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        **plan.sizing.requests("report"),
    script:
        "../scripts/stage.py"
