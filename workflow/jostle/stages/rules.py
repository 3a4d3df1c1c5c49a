"""All that the rule files know of Jostle, and all that Jostle knows of Snakemake's insides."""

import shlex
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from jostle.errors import NO_ANSWER, JostleError
from jostle.stages.quiet import quieten
from jostle.stages.slurm_plugin import mend_submitting
from jostle.stages.work import Work, works
from jostle.store.layout import Results

if TYPE_CHECKING:
    from jostle.stages.invocation import Invocation

Result = TypeVar("Result")

# -P keeps the study's folder off the path, where a user's `random.py` would shadow Python's.
STAGE = f"{shlex.quote(sys.executable)} -P -m jostle.stages"
ANY_WORK = Work(Results().work / "{invocation}")
ANY_RUN = Results().runs / "{plan}"
INSPECTIONS = (
    *("lint", "list_rules", "list_target_rules", "list_untracked", "list_changes", "reporter"),
    *("dag", "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary", "unlock", "archive"),
    *("list_conda_envs", "conda_create_envs_only", "conda_cleanup_envs", "containerize"),
)


class Rules:
    """In a job on a cluster, which parses the Snakefile again, the study isn't even read."""

    def __init__(self, workflow: Any) -> None:
        self.defaults = workflow.resource_settings._parsed_default_resources
        self.invocation = _refusing(lambda: _invoke(workflow)) if workflow.is_main_process else None
        self.work = self.invocation.work if self.invocation else Work(Results().work / "none")
        self.run = self.invocation.run if self.invocation else Results().runs / "none"

    def probed(self, wildcards: Any) -> list[Path]:
        return list(map(self.work.probed, self.invocation.probe_jobs)) if self.invocation else []

    def simulated(self, wildcards: Any) -> list[Path]:
        if not (invocation := self.invocation):
            return []
        if scenario := wildcards.get("scenario"):
            return _refusing(lambda: invocation.simulated_for(scenario))
        return invocation.simulated

    def galleries(self, wildcards: Any) -> list[Path]:
        jobs = self.invocation.gallery_jobs if self.invocation else ()
        return [self.run / "gallery" / f"{name}.json" for name in jobs]

    def _job(self, wildcards: Any) -> Any:
        if self.invocation:
            return self.invocation.job(wildcards.hash)
        (work,) = works(Results())
        return work.settings["jobs"][wildcards.hash]

    def scene_environment(self, wildcards: Any) -> str | None:
        return str(conda) if (conda := self._job(wildcards)["conda"]) else None

    def own_environment(self, wildcards: Any) -> None:
        """No conda environment: the stage runs in Jostle's own."""

    @property
    def resources(self) -> dict[str, Callable[..., Any]]:
        """A job on a cluster needs them too: its step asks for GPUs and cores again."""
        if self.invocation:
            names = self.invocation.resource_names
        else:
            jobs = [job for work in works(Results()) for job in work.settings["jobs"].values()]
            names = sorted({name for job in jobs for name in job["resources"]})
        return {name: self._resource(name) for name in names}

    def _resource(self, name: str) -> Callable[..., Any]:
        def value(wildcards: Any, input: Any, attempt: int, threads: int, rulename: str) -> Any:
            if name in (given := self._job(wildcards)["resources"]):
                return given[name]
            # A rule's resource hides the profile's default, even from a job that it has none for.
            context = {"input": input, "attempt": attempt, "threads": threads, "rulename": rulename}
            default = self.defaults.get(name).evaluate(wildcards, **context, async_run=None).value
            # Snakemake takes no None for a size, and reads 0 as none.
            return 0 if default is None and name.endswith("_mb") else default

        return value

    def start(self) -> None:
        if self.invocation:
            _refusing(self.invocation.start)

    def end(self, succeeded: bool) -> None:
        if self.invocation:
            self.invocation.end(succeeded)


def _invoke(workflow: Any) -> "Invocation":
    from jostle.plan.shards import Cluster
    from jostle.stages.invocation import Invocation, Request
    from jostle.study.study import CONFIG

    settings, output = workflow.config_settings, workflow.output_settings
    if len(settings.configfiles) > 1:
        raise JostleError("A study has one config file. Pass --configfile once.")
    given = _command_line()
    only_inspects = any(map(given.get, INSPECTIONS)) and not given.get("report_after_run")
    executes = not (output.dryrun or only_inspects)
    if executes and not output.verbose:
        quieten(workflow.logger_manager.logger)
    limits = workflow.resource_settings
    runtime = limits._parsed_default_resources.get("runtime")
    cluster = Cluster(None if runtime.is_evaluable() else runtime.value)
    invocation = Invocation(
        Request(
            config=next(map(_nearby, settings.configfiles), CONFIG),
            overrides=settings.config,
            executes=executes,
            use_conda=any(
                m.name == "CONDA" for m in workflow.deployment_settings.deployment_method
            ),
            slots=min(limits.nodes or limits.cores or 1, 1000),
            slurm=cluster if given.get("executor") == "slurm" else None,
        )
    )
    if invocation.request.slurm:
        mend_submitting()
    for name, cap in invocation.worker_caps.items():
        workflow.register_resource(name, cap)
    return invocation


def _command_line() -> dict[str, Any]:
    """Snakemake tells the workflow its action only after parsing, so this asks the caller."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name == "args_to_api":
            return dict(vars(frame.f_locals["args"]))
    return {}


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _refusing(step: Callable[[], Result]) -> Result:
    """Exit with the message alone: Snakemake would bury it in a traceback."""
    try:
        return step()
    except (JostleError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(NO_ANSWER)
