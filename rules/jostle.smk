from jostle.stages.rules import ANY_RUN, ANY_WORK, STAGE, Rules

# The study is read and planned here, while the Snakefile is parsed.
study = Rules(workflow)


wildcard_constraints:
    invocation="(?:[a-z]+-)?[0-9a-f]{12}",
    hash="[0-9a-f]{64}",
    plan="[0-9a-f]{64}",


onsuccess:
    study.end(succeeded=True)


onerror:
    study.end(succeeded=False)


include: "take_over.smk"
include: "probe.smk"
include: "plan.smk"
include: "simulate.smk"
include: "aggregate.smk"
include: "analyse.smk"
include: "report.smk"
