"""Keeps Snakemake's bookkeeping off the terminal. Its log file and --verbose have all of it."""

import logging
import sys
from pathlib import Path

from jostle.stages import slurm_plugin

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


class Quiet(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self.shown: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", "")).lower().rpartition(".")[2]
        if event == "job_error":
            cause = slurm_plugin.cause(getattr(record, "rule_msg", None) or "")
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


def quieten(logger: logging.Logger) -> None:
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(Quiet())
