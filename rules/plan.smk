rule plan_validate:
    """Refuse the plan if a scene lacks anything that a set asks of it."""
    input:
        study.work.taken_over,
        probed=study.probed,
    output:
        study.work.validated,
    log:
        study.work.log("plan_validate"),
    localrule: True
    conda:
        study.own_environment
    params:
        stage=STAGE,
    shell:
        "{params.stage} validate {output:q} {input.probed:q} 2>{log:q}"
