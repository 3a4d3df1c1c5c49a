# Runs the study in config.yaml: `snakemake --cores all`, or `snakemake --profile slurm`.
import jostle


include: jostle.RULES


rule all:
    input:
        rules.finish.output,
