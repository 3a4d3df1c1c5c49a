rule gallery:
    """Replay a scene's worst failures as videos. It needs the simulator, and not the policies."""
    input:
        ANY_RUN / "episodes.parquet",
    output:
        ANY_RUN / "gallery" / "{hash}.json",
    log:
        ANY_RUN / "gallery" / "{hash}.log",
    conda:
        study.scene_environment
    resources:
        **study.resources,
    params:
        stage=STAGE,
    shell:
        "{params.stage} gallery {output:q} >{log:q} 2>&1"


rule report:
    input:
        rules.aggregate_receipts.output,
        study.analysed,
        study.galleries,
    output:
        report(study.run / "report.html", caption="report.rst"),
    log:
        study.work.log("report"),
    localrule: True
    conda:
        study.own_environment
    params:
        stage=STAGE,
        folder=study.run,
    shell:
        "{params.stage} report {params.folder:q} 2>{log:q}"


rule finish:
    """Always runs last: links `latest`, and prints what was found."""
    input:
        study.reported,
    output:
        study.work.finished,
    log:
        study.work.log("finish"),
    localrule: True
    conda:
        study.own_environment
    params:
        stage=STAGE,
        folder=study.run,
    shell:
        "{params.stage} finish {output:q} {params.folder:q} 2>{log:q}"
