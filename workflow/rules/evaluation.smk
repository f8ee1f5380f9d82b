validating = fitting("fitting:cross_validate", but=["permutations"])
permuting = fitting("fitting:permute", but=["repeats", "compare"])


rule cross_validate:
    input:
        matrix=rules.cohort.output.matrix,
        members=members,
    output:
        shard=work / "folds" / validating.key / "{comparison}" / "{shard}.npz",
    log:
        logs / "cross_validate" / "{comparison}-{shard}.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads("folds", memory_mb)
    resources:
        **plan.sizing.requests("folds"),
    params:
        step=validating.params,
        shards=plan.sizing.shards["folds"],
    run:
        run_stage(locals())


rule permute:
    input:
        matrix=rules.cohort.output.matrix,
        members=members,
    output:
        shard=work / "permutations" / permuting.key / "{comparison}" / "{shard}.npz",
    log:
        logs / "permute" / "{comparison}-{shard}.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads("permutations", memory_mb)
    resources:
        **plan.sizing.requests("permutations"),
    params:
        step=permuting.params,
        shards=plan.sizing.shards["permutations"],
    run:
        run_stage(locals())


summarising = plan.step(
    "summarising:summarise",
    Config.model_fields,
    source_but=NOT_FOR_TABLES,
    after=[validating.key, permuting.key],
)


rule summarise:
    input:
        matrix=rules.cohort.output.matrix,
        members=members,
        files=rules.cohort.output.files,
        folds=shards(rules.cross_validate, "folds"),
        permutations=shards(rules.permute, "permutations"),
    output:
        tables=list(map(result_table, plan.tables(results))),
        summaries=[results / name / "summary.json" for name in comparisons],
        models=[results / name / "model.npz" for name in comparisons],
        groups=results / "groups.tsv",
        table_one=results / "table1.tsv",
        study=results / "study.json",
        stamp=work / "summary" / f"{summarising.key}.done",
    log:
        logs / "summarise.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads("summary", memory_mb)
    resources:
        **plan.sizing.requests("summary"),
    params:
        step=summarising.params,
        user_files={name: str(path) for name, path in plan.user_files.items()},
    run:
        run_stage(locals())
