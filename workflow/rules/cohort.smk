simulated = []
if plan.kind.simulated:
    simulating = plan.step("measuring:simulate", [], source_but=NOT_FOR_SCANS)

    rule simulate:
        output:
            participants=results / "simulated/participants.tsv",
            scans=[results / "simulated" / scan.files[0].name for scan, _ in plan.entries],
            stamp=work / "simulate" / f"{simulating.key}.done",
        log:
            logs / "simulate.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **plan.sizing.requests("scans"),
        params:
            step=simulating.params,
        run:
            run_stage(locals())

    simulated = list(rules.simulate.output)


reading = plan.step("measuring:parcellate", READING_OPTIONS)
batches = batched(plan.entries)


# Scans are params and not input, since one that is missing must not stop the run. A batch is named
# by a digest of their sizes and times, and of how they are read.
rule parcellate:
    input:
        simulated=ancient(simulated),
    output:
        stamp=cache / "{batch}.done",
    log:
        logs / "parcellate" / "{batch}.log",
    wildcard_constraints:
        batch="[0-9a-f]{16}",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads("scans", memory_mb)
    resources:
        **plan.sizing.requests("scans"),
    params:
        step=reading.params,
        scans=lambda wildcards: AS_PLAIN_DATA.dump_python(batches[wildcards.batch], mode="json"),
    run:
        run_stage(locals())


gathering = plan.step(
    "gathering:cohort",
    ["cohort", "atlas", "denoising", "quality", "export", "results", "cache"],
    source_but=NOT_FOR_FITS,
    after=plan.data_state,
)
# Snakemake would read braces as wildcards; the key covers such a file all the same.
user_files = [path for path in plan.user_files.values() if not {"{", "}"} & {*str(path)}]
members = work / "cohort" / f"{gathering.key}.json"
qc_table = results / "qc.tsv"
if study.report.ids:
    qc_table = report(qc_table, caption="../report/qc.rst", category="Cohort")


rule cohort:
    input:
        tables=ancient(user_files),
        batches=ancient([cache / f"{batch}.done" for batch in batches]),
    output:
        matrix=results / plan.kind.matrix_file,
        qc=qc_table,
        files=[results / name for name in plan.kind.files],
        members=members,
        lost=lost(members, results / "derivatives"),
    log:
        logs / "cohort.log",
    conda:
        ENVIRONMENT
    threads: plan.sizing.threads("cohort", memory_mb)
    resources:
        **plan.sizing.requests("cohort"),
    params:
        step=gathering.params,
        reading=plan.reading,
        comparisons=lambda _: list(map(tuple, plan.comparisons)),
    run:
        run_stage(locals())
