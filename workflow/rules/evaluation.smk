rule cross_validate:
    input:
        rules.cohort.output,
    output:
        plan.shard_file("folds", "{comparison}", "{shard}"),
    log:
        logs / "cross_validate" / "{comparison}-{shard}.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads
    resources:
        **plan.sizing.requests("folds"),
    script:
        "../scripts/stage.py"


rule permute:
    input:
        rules.cohort.output,
    output:
        plan.shard_file("permutations", "{comparison}", "{shard}"),
    log:
        logs / "permute" / "{comparison}-{shard}.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads
    resources:
        **plan.sizing.requests("permutations"),
    script:
        "../scripts/stage.py"


rule summarise:
    input:
        cohort=rules.cohort.output,
        folds=plan.shard_files("folds"),
        permutations=plan.shard_files("permutations"),
    output:
        metrics=[
            report(path, caption="../report/metrics.rst", category=path.parent.name)
            for path in plan.result_files("metrics.tsv")
        ],
        selected=[
            report(path, caption="../report/selected.rst", category=path.parent.name)
            for path in plan.result_files(plan.selected_table)
        ],
        predictions=plan.result_files("predictions.tsv"),
        models=plan.result_files("model.npz"),
        study=plan.results / "study.json",
        stamp=plan.stamp("summary"),
    log:
        logs / "summarise.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads if plan.sweeps_radii or plan.kind == "cardiac" else 1
    resources:
        **plan.sizing.requests("summary"),
    script:
        "../scripts/stage.py"
