"""All that Jostle uses of Snakemake and its Slurm plugin beyond their documented interfaces.

It is why pyproject.toml allows one minor version of each. Check this file before raising either.
"""

import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

BOOKKEEPING = {
    *("job_info", "job_started", "job_finished", "progress", "resources_info", "run_info"),
    "workflow_started",
}
CHATTER = (
    *("Building DAG", "Using shell", "Select jobs", "Execute ", "Complete log", "host:"),
    *("Conda environments: ignored", "Elapsed time", "Removing output files of failed job"),
    *("Shutting down, this might", "Exiting because a job", "Job failed, going on"),
    *("WorkflowError:\nAt least one job", "RuleException:\nCalledProcessError"),
    *("No SLURM account", "No account was given", "Unable to guess SLURM", "Cleaning up SLURM"),
)
SUBMITTED = "has been submitted with SLURM jobid"
MOST_LINES = 40
ADVICE = {
    "CANCELLED": "was cancelled. Run again for what is missing.",
    "TIMEOUT": "reached its time limit. Run again for what is missing, or raise `runtime`.",
    "OUT_OF_MEMORY": "ran out of memory. Raise `mem_mb` in `resources`, and run again.",
    "NODE_FAIL": "lost its node. Run again for what is missing.",
}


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
    """Make the plugin keep track of the threads from which it submits jobs.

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
        cancel_named(executor.run_uuid)

    Executor.run_job, Executor.cancel = run_job, stop_and_cancel


def _slurm_cause(account: str) -> str | None:
    """One line for the plugin's account of a failed job, unless the job itself was at fault."""
    if refusal := re.match(r"SLURM sbatch failed.*? '(.*?)'\.\n", account, re.S):
        return f"Slurm didn't take a job: {' '.join(refusal[1].split())}"
    ended = re.match(r"SLURM-job '(\S+)' failed.*?status is: '(\w+)", account)
    return f"Slurm job {ended[1]} {ADVICE[ended[2]]}" if ended and ended[2] in ADVICE else None
