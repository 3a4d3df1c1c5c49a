rule take_over:
    """Always runs first: locks the results, retires `latest` and writes the other jobs' orders.

    It fails if the study was refused, or if another run holds the lock.
    """
    output:
        study.work.taken_over,
    log:
        study.work.log("take_over"),
    localrule: True
    conda:
        study.own_environment
    shell:
        "test -e {output:q}"


study.attach()
