rule probe_capabilities:
    """Ask a scene's tasks what they offer, in the scene's own interpreter."""
    input:
        ANY_WORK.taken_over,
    output:
        ANY_WORK.probed("{hash}"),
    log:
        ANY_WORK.log("probe-{hash}"),
    conda:
        study.scene_environment
    resources:
        **study.resources,
    params:
        stage=STAGE,
    shell:
        "{params.stage} probe {output:q} >{log:q} 2>&1"
