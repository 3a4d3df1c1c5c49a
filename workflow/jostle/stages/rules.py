"""All that the rule files know of Jostle.

Parsing the Snakefile plans the study, and changes nothing but caches: Snakemake may only be asked
to list or to draw. The job take_over, which every other job waits for, makes the first change.
"""

import atexit
import os
import shlex
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from jostle import stopping
from jostle.errors import NO_ANSWER, JostleError
from jostle.hashing import content_hash
from jostle.run import slurm
from jostle.snakemake_internals import Snakemake, settle_slurm_jobs
from jostle.stages.work import Job, Work, works
from jostle.store.layout import Results
from jostle.store.lock import lock
from jostle.store.runs import retire_latest
from jostle.streams import outlive_readers
from jostle.waiting import relay_notices

if TYPE_CHECKING:
    from jostle.stages.invocation import Invocation
    from jostle.study.requests import Request

# -P keeps the study's folder off the path, where a user's `random.py` would shadow Python's.
STAGE = f"{shlex.quote(sys.executable)} -P -m jostle.stages"
RESULTS = Results()
ANY_WORK = Work(RESULTS.work / "{invocation}")
ANY_RUN = RESULTS.runs / "{plan}"
NO_RUN = RESULTS.runs / content_hash("no plan")
"""The folder that the rules name if there is no plan. It has the form of a hash."""
FIRST_RULE = "take_over"


class Rules:
    """The values and input functions of the rules."""

    def __init__(self, workflow: Any) -> None:
        self.snakemake = Snakemake(workflow)
        self.request = _request() if self.snakemake.is_main_process else None
        self.results = replace(RESULTS, link=self.request.link) if self.request else RESULTS
        self.work = Work.new(self.results)
        self.invocation: Invocation | None = None
        """None if the study was refused, and in a job on a cluster, which reads only its order."""
        self._has_begun = False
        self._stamp: IO[bytes] | None = None
        os.environ[stopping.PARENT] = str(os.getpid())
        if self.snakemake.is_main_process:
            outlive_readers()
            stopping.stop_on_signals()
            self.snakemake.handle_sigterm_with(stopping.stop)
            self.snakemake.quieten(explained=FIRST_RULE)
            atexit.register(self._leave)
            self._plan()
        self.run = self.invocation.run if self.invocation else NO_RUN

    def _plan(self) -> None:
        from jostle.stages.invocation import Invocation

        with _reporting():
            self.invocation = Invocation(self.snakemake, self.work, self.request)
        # Where there are no results, there is no `latest` to retire.
        if not self.invocation and (self.snakemake.is_dry_run or not RESULTS.root.exists()):
            sys.exit(NO_ANSWER)

    def attach(self) -> None:
        """Give the rule take_over its action, once it has been defined."""
        self.snakemake.begin_jobs_with(FIRST_RULE, self._take_over)

    def _take_over(self) -> None:
        """Lock the results, retire `latest` and write the orders. A refusal leaves no marker."""
        self._has_begun = True
        with _reporting():
            self._lock = lock(RESULTS)
            retire_latest(self.results)
            if self.invocation:
                self.invocation.start()
                relay_notices(self.work.notices)
                if self.invocation.cluster:
                    settle_slurm_jobs(slurm.Queue().last_states)
                self.work.taken_over.touch()

    def _leave(self) -> None:
        """Clean up after a run that never took over, as when a conda environment can't be built."""
        if stopping.is_stopping.is_set():
            print("Stopped. Finished episodes are kept: run again for the rest.", file=sys.stderr)
        if self._stamp:
            with suppress(OSError):
                self._stamp.close()
        if self.work.taken_over.exists():
            return
        shutil.rmtree(self.work.root, ignore_errors=True)
        was_to_run = self.snakemake.executor not in (None, "dryrun", "touch")
        is_done = self.invocation and self.invocation.is_done  # Not if a loaded file has changed.
        is_current = is_done and self.results.latest.resolve() == self.run.resolve()
        is_outdated = os.path.lexists(self.results.latest) and not is_current
        if was_to_run and is_outdated and not self._has_begun:
            with suppress(JostleError, OSError), lock(RESULTS):
                retire_latest(self.results)

    def end(self, succeeded: bool) -> None:
        if self.invocation and self.work.taken_over.exists():
            self.invocation.end(succeeded)

    def probed(self, wildcards: Any) -> list[Path]:
        return list(map(self.work.probed, self.invocation.probe_jobs)) if self.invocation else []

    def simulated(self, wildcards: Any) -> list[Path]:
        """The inputs of a rule that reads the store: the run's tables, or one scenario's."""
        if not self.invocation:
            if self.snakemake.is_main_process and not self.snakemake.executor:
                sys.exit(NO_ANSWER)  # No job will run, so none can fail for the refusal.
            return [self.work.taken_over, *self._newest_file]
        with _reporting():
            scenario = wildcards.get("scenario")
            markers = [self.work.taken_over, *self.invocation.simulated(scenario)]
            is_done = not scenario and self.invocation.is_done
            return markers if is_done else markers + self._newest_file
        sys.exit(NO_ANSWER)

    @cached_property
    def _newest_file(self) -> list[Path]:
        """A new file in the cache, as an input that forces a rule to rerun."""
        with suppress(OSError):  # Results that can't be written to can still be listed.
            if self.snakemake.executor:
                RESULTS.cache.mkdir(parents=True, exist_ok=True)
                self._stamp = tempfile.NamedTemporaryFile(dir=RESULTS.cache)  # noqa: SIM115
                return [Path(self._stamp.name)]
        return []

    def reported(self, wildcards: Any) -> list[Path]:
        """The inputs of finish. A run that is done is left out, whatever its files' times."""
        snakemake, is_done = self.snakemake, self.invocation and self.invocation.is_done
        skips = is_done and snakemake.executor and not (snakemake.forces_jobs or self._has_begun)
        last = "audit.json" if self.invocation and self.invocation.plan.diagnoses else "report.html"
        return [self.work.taken_over] + ([] if skips else [self.run / last])

    def rechecked(self, wildcards: Any) -> list[Path]:
        return self.invocation.rechecked(wildcards.hash) if self.invocation else []

    def analysed(self, wildcards: Any) -> list[Path]:
        """The analyses behind the report. A study of hunts alone has nothing for them to read."""
        if self.invocation and self.invocation.plan.only_hunts:
            return []
        names = ("compare.json", "curves.json", "sensitivity/index.json")
        return [self.run / name for name in names]

    def galleries(self, wildcards: Any) -> list[Path]:
        jobs = self.invocation.gallery_jobs if self.invocation else ()
        return [self.run / "gallery" / f"{name}.json" for name in jobs]

    def _job(self, wildcards: Any) -> Job:
        if self.invocation:
            return self.invocation.job(wildcards.hash)
        (work,) = works(RESULTS)
        return work.settings.jobs[wildcards.hash]

    def threads(self, wildcards: Any) -> int:
        return self._job(wildcards).threads

    def scene_environment(self, wildcards: Any) -> str | None:
        return self._job(wildcards).conda

    def own_environment(self, wildcards: Any) -> None:
        """No conda environment: the stage runs in Jostle's own."""

    @property
    def resources(self) -> dict[str, Callable[..., Any]]:
        """A function for each resource. A job on a cluster asks for its GPUs and cores again."""
        if self.snakemake.is_main_process:
            names = self.invocation.resource_names if self.invocation else []
        else:
            jobs = [job for work in works(RESULTS) for job in work.settings.jobs.values()]
            names = sorted({name for job in jobs for name in job.resources})
        return {name: self._resource(name) for name in names}

    def _resource(self, name: str) -> Callable[..., Any]:
        def value(wildcards: Any, input: Any, attempt: int, threads: int, rulename: str) -> Any:
            if name in (given := self._job(wildcards).resources):
                return given[name]
            job = {"input": input, "attempt": attempt, "threads": threads, "rulename": rulename}
            return self.snakemake.default_resource(name, wildcards, **job)

        return value


def _request() -> "Request | None":
    from jostle.study.requests import received  # A job on a cluster reads no study.

    return received()


@contextmanager
def _reporting() -> Iterator[None]:
    """Print what stops a step, and go on. Snakemake would bury the message in a traceback."""
    try:
        yield
    except (JostleError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        pass  # `_leave` says so.
    except Exception:
        traceback.print_exc()
