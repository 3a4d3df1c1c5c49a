# `snakemake --profile slurm`, or `jostle run --profile slurm`. Edit it for your cluster.
executor: slurm
# At most this many jobs are queued or running. Episodes are packed to fill them.
jobs: 50
# For the steps that stay on the login node: the tables, the comparisons and the report.
local-cores: 2

# A scene's or a policy's `resources` override these.
default-resources:
  mem_mb: 4000
  runtime: 120 # minutes
  # slurm_account: my-lab
  # slurm_partition: batch

# A job that nears its time limit goes back into the queue, and goes on where it stopped.
slurm-requeue: true
# Unlike sacct, squeue works with or without an accounting database.
slurm-status-command: squeue
# The alternative, `sbatch --wrap`, lets the shell expand a `$` in the study's path.
slurm-pass-command-as-script: true
# Seconds for a file that a job wrote to show up on the login node.
latency-wait: 60
