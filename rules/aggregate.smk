rule aggregate_receipts:
    """Join the plan with the store."""
    input:
        study.simulated,
    output:
        plan=study.run / "plan.json",
        episodes=study.run / "episodes.parquet",
        receipts=study.run / "receipts.parquet",
        results=study.run / "episode_results.jsonl",
        audit=study.run / "audit.json",
        failures=study.run / "failures.json",
    log:
        study.work.log("aggregate_receipts"),
    localrule: True
    conda:
        study.own_environment
    params:
        stage=STAGE,
        plan=study.work.plan,
        folder=study.run,
    shell:
        "{params.stage} aggregate {params.plan:q} {params.folder:q} 2>{log:q}"


rule scenario:
    """One scenario's episodes: `snakemake results/scenarios/<scenario>.parquet`."""
    input:
        study.simulated,
    output:
        "results/scenarios/{scenario}.parquet",
    log:
        study.work.log("scenario-{scenario}"),
    localrule: True
    conda:
        study.own_environment
    params:
        stage=STAGE,
        plan=study.work.plan,
    shell:
        "{params.stage} scenario {params.plan:q} {output:q} 2>{log:q}"
