rule report:
    input:
        rules.aggregate_receipts.output,
        rules.compare.output,
        rules.curves.output,
        study.run / "sensitivity" / "index.json",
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
    """Always runs. It names all before it, or Snakemake would skip what only the report needs."""
    input:
        study.simulated,
        rules.report.input,
        rules.report.output,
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
