"""Where the Slurm plugin needs help. It leans on the insides of the version that is pinned."""

import re
from typing import Any

from jostle.run import slurm

ADVICE = {
    "CANCELLED": "was cancelled. Run again for what is missing.",
    "TIMEOUT": "reached its time limit. Run again for what is missing, or raise `runtime`.",
    "OUT_OF_MEMORY": "ran out of memory. Raise `mem_mb` in `resources`, and run again.",
    "NODE_FAIL": "lost its node. Run again for what is missing.",
}


def mend_submitting() -> None:
    """The plugin submits jobs from a pool of threads, which it then loses sight of.

    It drops their exceptions, so a run would wait for ever. And they go on after Ctrl-C.
    """
    from snakemake_executor_plugin_slurm import Executor
    from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

    submit, cancel = Executor.run_job, Executor.cancel

    def run_job(executor: Any, job: Any) -> None:
        try:
            submit(executor, job)
        except Exception as error:
            # In the words that the plugin has for a refusal by sbatch.
            account = f"SLURM sbatch failed. The error message was '{error}'.\n"
            executor._report_job_error_threadsafe(SubmittedJobInfo(job), account)

    def stop_and_cancel(executor: Any) -> None:
        executor._job_submission_executor.shutdown(cancel_futures=True)
        cancel(executor)
        # It misses a job whose status it is asking for, or whose sbatch Ctrl-C cut short.
        slurm.cancel_named(executor.run_uuid)

    Executor.run_job, Executor.cancel = run_job, stop_and_cancel


def cause(account: str) -> str | None:
    """One line for the plugin's account of a failed job, unless the job itself was at fault."""
    if refusal := re.match(r"SLURM sbatch failed.*? '(.*?)'\.\n", account, re.S):
        return f"Slurm didn't take a job: {' '.join(refusal[1].split())}"
    ended = re.match(r"SLURM-job '(\S+)' failed.*?status is: '(\w+)", account)
    return f"Slurm job {ended[1]} {ADVICE[ended[2]]}" if ended and ended[2] in ADVICE else None
