rule compare:
    """Is a policy worse than the baseline, and what does each condition cost it?"""
    input:
        rules.aggregate_receipts.output,
    output:
        study.run / "compare.json",
    log:
        study.work.log("compare"),
    localrule: True
    conda:
        study.own_environment
    params:
        stage=STAGE,
        folder=study.run,
    shell:
        "{params.stage} compare {params.folder:q} 2>{log:q}"


rule curves:
    """At what level does each policy break?"""
    input:
        rules.aggregate_receipts.output,
    output:
        study.run / "curves.json",
    log:
        study.work.log("curves"),
    localrule: True
    conda:
        study.own_environment
    params:
        stage=STAGE,
        folder=study.run,
    shell:
        "{params.stage} curves {params.folder:q} 2>{log:q}"


rule sensitivity_report:
    """Which conditions drive success? Training is too heavy for a cluster's login node."""
    input:
        ANY_RUN / "episode_results.jsonl",
    output:
        ANY_RUN / "sensitivity" / "index.json",
    log:
        ANY_RUN / "sensitivity" / "training.log",
    conda:
        study.own_environment
    params:
        stage=STAGE,
    shell:
        "{params.stage} sensitivity results/runs/{wildcards.plan} >{log:q} 2>&1"
