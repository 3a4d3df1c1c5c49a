"""All that Jostle uses of Snakemake and its Slurm plugin beyond their documented interfaces.

It is why pyproject.toml allows one minor version of each. Check this file before raising either.
"""

import asyncio
import logging
import re
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jostle.stopping import is_stopping

BOOKKEEPING = {
    *("job_info", "job_started", "job_finished", "progress", "resources_info", "run_info"),
    "workflow_started",
}
CHATTER = (
    *("Building DAG", "Using shell", "Select jobs", "Execute ", "Complete log", "host:"),
    "Assuming unrestricted shared",
    *("Conda environments: ignored", "Elapsed time", "Removing output files of failed job"),
    *("Shutting down, this might", "Exiting because a job", "Job failed, going on"),
    *("WorkflowError:\nAt least one job", "RuleException:\nCalledProcessError"),
    *("No SLURM account", "No account was given", "Unable to guess SLURM", "Cleaning up SLURM"),
    "\n===== A Job preemption",
)
SUBMITTED = "has been submitted with SLURM jobid"
MOST_LINES = 40
ADVICE = {
    "CANCELLED": "was cancelled. Run again for what is missing.",
    "TIMEOUT": "reached its time limit. Run again for what is missing, or raise `runtime`.",
    "OUT_OF_MEMORY": "ran out of memory. Raise `mem_mb` in `resources`, and run again.",
    "NODE_FAIL": "lost its node. Run again for what is missing.",
    "PREEMPTED": "was preempted, and not queued again. Run again for what is missing.",
    "VANISHED": "vanished from the queue before it was done. Run again for what is missing.",
    "UNREACHABLE": "can't be followed, as Slurm has stopped answering. Run again once it does.",
}
ATOMIC_RULES = ("probe_capabilities", "simulate", "sensitivity_report", "gallery")
"""Rules whose output appears only once their job is done."""


class Snakemake:
    """The running workflow. While the Snakefile is parsed, it knows only its settings."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_main_process: bool = workflow.is_main_process
        """False in a job on a cluster, which parses the Snakefile again."""
        self.config_files: list[Path] = list(workflow.config_settings.configfiles)
        self.overrides: dict[str, Any] = dict(workflow.config_settings.config)
        methods = workflow.deployment_settings.deployment_method
        self.uses_conda = any(method.name == "CONDA" for method in methods)
        self.is_dry_run: bool = workflow.output_settings.dryrun
        self._limits = workflow.resource_settings
        self.slots: int = min(self._limits.nodes or self._limits.cores or 1, 1000)
        """How many jobs can run at once."""

    @property
    def executor(self) -> str | None:
        """The executor's name, once a DAG is built to be run. None under a flag that only lists."""
        plugin = getattr(self._workflow, "_executor_plugin", None)
        return plugin.name if plugin else None

    @property
    def forces_jobs(self) -> bool:
        """Whether the DAG that is being built reruns jobs whose outputs are up to date."""
        dag = self._workflow.dag_settings
        return bool(dag.forceall or dag.forcerun or dag.forcetargets)

    @property
    def default_runtime(self) -> int | None:
        """The minutes that the profile gives a job, if that is a plain number."""
        runtime = self._limits._parsed_default_resources.get("runtime")
        return None if runtime.is_evaluable() else runtime.value

    def default_resource(self, name: str, wildcards: Any, **job: Any) -> Any:
        """The profile's value of a resource for a job, which a rule's own resource would hide."""
        default = self._limits._parsed_default_resources.get(name)
        value = default.evaluate(wildcards, **job, async_run=None).value
        # Snakemake takes no None for a size, and reads 0 as none.
        return 0 if value is None and name.endswith("_mb") else value

    def limit_resource(self, name: str, most: int) -> None:
        self._workflow.register_resource(name, most)

    def begin_jobs_with(self, rule_name: str, action: Callable[[], None]) -> None:
        """Have a shell rule's jobs call `action` first, in Snakemake's own process.

        A `run:` block wouldn't do: it gets a new process, which parses the Snakefile again.
        """
        rule = self._workflow.get_rule(rule_name)
        run_command = rule.run_func

        def run(*arguments: Any) -> None:
            action()
            run_command(*arguments)

        rule.run_func = run

    def handle_sigterm_with(self, handler: Callable[..., None]) -> None:
        """Replace the handler that the scheduler installs, which lets running jobs finish."""
        from snakemake.scheduling.job_scheduler import JobScheduler

        JobScheduler.exit_gracefully = handler

    def quieten(self, explained: str) -> None:
        """Keep bookkeeping off the terminal. The rule `explained` reports its own failures."""
        if not (self.is_dry_run or self._workflow.output_settings.verbose):
            for handler in self._workflow.logger_manager.logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(_Quiet(explained))


class _Quiet(logging.Filter):
    def __init__(self, explained: str) -> None:
        super().__init__()
        self.explained = explained
        self.shown: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if is_stopping.is_set():
            return False
        # An exception would keep Snakemake from noting that a job has ended, for ever.
        with suppress(OSError):
            return self._is_news(record)
        return True

    def _is_news(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", "")).lower().rpartition(".")[2]
        if event == "job_error" and getattr(record, "rule_name", None) == self.explained:
            return False
        if event == "job_error":
            cause = _slurm_cause(getattr(record, "rule_msg", None) or "")
            return not self._show_message(getattr(record, "log", []), cause)
        message = record.getMessage()
        return not (event in BOOKKEEPING or message.startswith(CHATTER) or SUBMITTED in message)

    def _show_message(self, logs: list[str], cause: str | None) -> bool:
        """Print a stage's own last words in place of Snakemake's account, if it had any."""
        texts = [Path(log).read_text(errors="replace") for log in logs if Path(log).is_file()]
        _, found, message = "\n".join(["", *texts]).rpartition("\nerror: ")
        if cause and not found:
            found = message = cause
        if found and message not in self.shown:
            self.shown.add(message)
            print("error:", "\n".join(message.splitlines()[:MOST_LINES]), file=sys.stderr)
        return bool(found)


def standard_resource(name: str, value: int | str) -> tuple[str, int | str | None]:
    """A resource in Snakemake's own name and unit. The value is None if it can't be read."""
    from snakemake.resources import Resources

    try:
        ((name, parsed),) = Resources.from_mapping({name: value}).unwrapped_items()
    except Exception:  # Snakemake has several kinds, with no base in common.
        parsed = None
    return name, parsed


def mend_slurm_plugin(cancel_named: Callable[[str], None]) -> None:
    """Make the plugin keep track of the jobs that it submits, and end promptly."""
    import snakemake_executor_plugin_slurm as plugin

    _mend_submitting(plugin)
    _mend_stopping(plugin, cancel_named)


def _mend_submitting(plugin: Any) -> None:
    """Report the exceptions of the threads that submit jobs, which the plugin drops."""
    from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

    submit = plugin.Executor.run_job

    def run_job(executor: Any, job: Any) -> None:
        try:
            submit(executor, job)
        except Exception as error:
            # In the words that the plugin has for a refusal by sbatch.
            account = f"SLURM sbatch failed. The error message was '{error}'.\n"
            executor._report_job_error_threadsafe(SubmittedJobInfo(job), account)

    plugin.Executor.run_job = run_job


def _mend_stopping(plugin: Any, cancel_named: Callable[[str], None]) -> None:
    """Cut short the plugin's pauses when a run ends, and leave none of a stopped run's jobs."""
    cancel, sleep = plugin.Executor.cancel, plugin.Executor.sleep

    def pause_before_submitting(seconds: float) -> None:
        if is_stopping.wait(seconds):
            raise InterruptedError("the run was stopped")

    async def sleep_between_checks(executor: Any) -> None:
        sleeping = asyncio.ensure_future(sleep(executor))
        while executor.wait and not sleeping.done():
            await asyncio.wait([sleeping], timeout=0.2)

    def stop_and_cancel(executor: Any) -> None:
        executor._job_submission_executor.shutdown(cancel_futures=True)
        # It misses a job whose status it is asking for, or whose sbatch a signal cut short.
        cancel_named(executor.run_uuid)
        cancel(executor)

    plugin.time = SimpleNamespace(time=time.time, sleep=pause_before_submitting)
    plugin.Executor.sleep, plugin.Executor.cancel = sleep_between_checks, stop_and_cancel


def settle_slurm_jobs(last_states: Callable[[str, list[str], bool], dict[str, str]]) -> None:
    """Settle the jobs that have ended in a way that the plugin takes for running.

    Those are a preemption or a node's failure that Slurm doesn't requeue, sacct's `CANCELLED by
    0`, and an id that Slurm has forgotten. When a query fails, it also drops every job unsettled.
    """
    import snakemake_executor_plugin_slurm as plugin

    query, check = plugin.query_job_status, plugin.Executor.check_active_jobs

    async def query_job_status(*arguments: Any) -> Any:
        states, seconds = await query(*arguments)
        return states or {}, seconds or 0.0

    async def check_active_jobs(executor: Any, active: list[Any]) -> AsyncIterator[Any]:
        unsettled = {each.external_jobid: each async for each in check(executor, active)}
        ended = last_states(executor.run_uuid, [*unsettled], bool(executor._submitted_job_clusters))
        for id, submitted in unsettled.items():
            job = submitted.job
            if id not in ended:
                yield submitted
            elif ended[id] == "COMPLETED" or (
                job.name in ATOMIC_RULES and all(Path(name).exists() for name in job.output)
            ):
                executor.report_job_success(submitted)
            else:
                account = f"SLURM-job '{id}' failed, SLURM status is: '{ended[id]}'."
                executor.report_job_error(submitted, msg=account)

    plugin.query_job_status = query_job_status
    plugin.Executor.check_active_jobs = check_active_jobs


def _slurm_cause(account: str) -> str | None:
    """One line for the plugin's account of a failed job, unless the job itself was at fault."""
    if refusal := re.match(r"SLURM sbatch failed.*? '(.*?)'\.\n", account, re.S):
        return f"Slurm didn't take a job: {' '.join(refusal[1].split())}"
    ended = re.match(r"SLURM-job '(\S+)' failed.*?status is: '(\w+)", account)
    return f"Slurm job {ended[1]} {ADVICE[ended[2]]}" if ended and ended[2] in ADVICE else None
