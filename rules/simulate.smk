rule recheck:
    """Play a stored episode again, and refuse to add to a policy's episodes if they are stale."""
    input:
        ANY_WORK.validated,
    output:
        ANY_WORK.rechecked("{hash}"),
    log:
        ANY_WORK.log("recheck-{hash}"),
    conda:
        study.scene_environment
    resources:
        **study.resources,
    params:
        stage=STAGE,
    shell:
        "{params.stage} recheck {output:q} >{log:q} 2>&1"


rule simulate:
    """Simulate a shard. Its episodes go to the store, which Snakemake never deletes from."""
    input:
        ANY_WORK.validated,
        study.rechecked,
    output:
        ANY_WORK.simulated("{hash}"),
    log:
        ANY_WORK.log("simulate-{hash}"),
    conda:
        study.scene_environment
    threads: study.threads
    resources:
        **study.resources,
    params:
        stage=STAGE,
    shell:
        "JOSTLE_THREADS={threads} {params.stage} simulate {output:q} >{log:q} 2>&1"
