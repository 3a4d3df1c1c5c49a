"""One invocation of the workflow. It plans while the Snakefile is parsed, and answers the rules."""

import shutil
import sys
import uuid
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from jostle.archive.origin import Origin
from jostle.archive.rebuild import archived_plan, as_archived
from jostle.errors import JostleError, counted
from jostle.files import write_json
from jostle.hashing import content_hash
from jostle.plan.make import Draft, plan_hash
from jostle.plan.probes import Probe
from jostle.plan.shards import Cluster, Shard, pack
from jostle.plan.tally import Tally
from jostle.run import slurm
from jostle.stages.planning import draft_plan, take_stock, warn
from jostle.stages.progress import ProgressLine
from jostle.stages.work import Work, works
from jostle.store.layout import FORMAT, Results
from jostle.store.lock import lock
from jostle.store.runs import COMPLETE, ORIGIN, is_complete, link_latest, retire_latest
from jostle.store.store import Store
from jostle.study.study import CONFIG, read_study


@dataclass(frozen=True)
class Request:
    """What Snakemake's command line asks for."""

    config: Path = CONFIG
    overrides: Mapping[str, Any] = field(default_factory=dict)
    executes: bool = True
    """False for a dry run, a lint or a drawing of the DAG, which change nothing."""
    use_conda: bool = False
    slots: int = 1
    """How many jobs can run at once."""
    slurm: Cluster | None = None


class Invocation:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.results = results = Results()
        self.work = Work(results.work / uuid.uuid4().hex[:12])
        self.was_latest = results.latest.resolve()
        if request.executes and (request.config.exists() or results.root.exists()):
            self._take_over()
        if request.slurm:
            slurm.check_folder(Path.cwd())
        archived = archived_plan(results, request.config, request.overrides)
        self.draft, self.origin = archived or self._plan_the_study()
        self.plan = self.draft.plan
        self.store = Store(results)
        self.tally = take_stock(self.draft, self.store)
        if archived:
            self.tally = as_archived(self.tally, self.plan, self.store)
        self.run = results.runs / plan_hash(self.plan)
        self.shards: dict[str, Shard] = {}
        """Those that the DAG has asked for."""
        self.progress: ProgressLine | None = None

    def _plan_the_study(self) -> tuple[Draft, Origin]:
        config, overrides = self.request.config, self.request.overrides
        draft = draft_plan(read_study(config, overrides), self.results, self.request.use_conda)
        return draft, Origin.of(draft.plan, config, overrides)

    def _take_over(self) -> None:
        self.lock = lock(self.results)
        retire_latest(self.results)
        earlier = [work.root.name for work in works(self.results) if work.settings.get("on_slurm")]
        # A job left over from a killed run stops when its order is gone.
        shutil.rmtree(self.results.work, ignore_errors=True)
        marks = [*earlier, "sensitivity_report", "gallery"]
        if earlier and (count := slurm.cancel_jobs(Path.cwd(), marks)):
            print(f"Cancelled {counted(count, 'job')} of the run before.", file=sys.stderr)

    def _ask_for(self, tally: Tally) -> list[Path]:
        shards = pack(self.plan, tally, self.results, self.request.slots, self.request.slurm)
        self.shards.update((shard.id, shard) for shard in shards)
        return [self.work.simulated(shard.id) for shard in shards]

    def _stamp(self) -> list[Path]:
        """A file that is newer than any output, to have a rule run again."""
        return [self.results.lock] if self.results.lock.exists() else []

    @cached_property
    def simulated(self) -> list[Path]:
        """What the run's tables wait for."""
        markers = self._ask_for(self.tally)
        return markers + self._stamp() if markers or not is_complete(self.run) else []

    def simulated_for(self, scenario: str) -> list[Path]:
        if scenario not in self.plan.scenarios:
            raise JostleError(f"The study has no scenario {scenario}. episodes.parquet lists them.")
        missing = [episode for episode in self.tally.missing if episode.scenario == scenario]
        return self._ask_for(replace(self.tally, missing=missing, searches=[])) + self._stamp()

    @cached_property
    def probes(self) -> list[Probe]:
        """Only where episodes are missing: the others were checked when they were simulated."""
        return [p for p in self.draft.probes if (p.scene, p.task) in self.tally.tasks]

    @cached_property
    def probe_jobs(self) -> dict[str, list[Probe]]:
        by_scene = defaultdict(list)
        for probe in self.probes:
            if not probe.cached_at(self.results).exists():
                by_scene[probe.scene].append(probe)
        return {
            content_hash([scene, piece]): probes[piece :: self.request.slots]
            for scene, probes in by_scene.items()
            for piece in range(min(len(probes), self.request.slots))
        }

    @cached_property
    def gallery_jobs(self) -> dict[str, str]:
        """The scenes that could have a video: they have cameras, and something is perturbed."""
        scenes = self.plan.config["scenes"]
        perturbed = sorted({cell.scene for cell in self.plan.cells if cell.condition != "clean"})
        return {content_hash(name): name for name in perturbed if scenes[name]["cameras"]}

    @cached_property
    def resource_names(self) -> list[str]:
        config = self.plan.config
        holders = [*config["scenes"].values(), *config["policies"].values()]
        return sorted(
            {name for keys in holders for name in keys["resources"]} | {*self.worker_caps}
        )

    @cached_property
    def worker_caps(self) -> dict[str, int]:
        """A resource for each policy with `workers`, which its jobs take from."""
        policies = self.plan.config["policies"].items()
        return {_cap(name): keys["workers"] for name, keys in policies if keys["workers"]}

    def job(self, name: str) -> dict[str, Any]:
        """What Snakemake must give a probe, a shard or a gallery."""
        if shard := self.shards.get(name):
            scene, resources = shard.scene_keys, shard.resources
            if (cap := _cap(shard.plan.setups[0].policy)) in self.worker_caps:
                resources[cap] = shard.workers
        else:
            scenes = self.plan.config["scenes"]
            scene = scenes[self.gallery_jobs.get(name) or self.probe_jobs[name][0].scene]
            resources = scene["resources"]
        conda = scene["conda"] and str((self.origin.folder / scene["conda"]).resolve())
        return {"conda": conda, "resources": resources}

    def start(self) -> None:
        """Once the DAG is known, and before its first job."""
        self.store.tidy()
        if self.tally.to_simulate:
            (self.run / COMPLETE).unlink(missing_ok=True)
            warn(self.draft.warnings)
        write_json(self.run / ORIGIN, self.origin.to_json())
        self._write_work()
        total = sum(shard.count for shard in self.shards.values())
        print(
            f"{counted(total, 'episode')} to simulate, and {self.tally.reused:,} to reuse.",
            file=sys.stderr,
        )
        if total:
            totals = {self.work.progress(id): shard.count for id, shard in self.shards.items()}
            self.progress = ProgressLine(totals)
            self.progress.start()

    def _write_work(self) -> None:
        work = self.work

        def write(path: Path, content: dict[str, Any]) -> None:
            write_json(path, {"format": FORMAT, **content}, indent=None)

        write(work.plan, self.plan.to_json())
        work.progress("").mkdir()
        for name, shard in self.shards.items():
            write(work.order(name), shard.to_json())
        for name, probes in self.probe_jobs.items():
            scene = self.plan.config["scenes"][probes[0].scene]
            write(work.order(name), {"scene": scene, "probes": list(map(vars, probes))})
        known = [(probe, probe.cached(self.results)) for probe in self.probes]
        probed = [(probe.scene, probe.task, vars(found)) for probe, found in known if found]
        write(
            work.checks,
            {
                "demands": list(map(asdict, self.draft.demands)),
                "probed": probed,
                "servers": list(map(vars, self.draft.servers)),
                "policies": [shard.plan.setups[0].policy for shard in self.shards.values()],
            },
        )
        for name, scene in self.gallery_jobs.items():
            write(work.order(name), {"scene": scene})
        jobs = [*self.shards, *self.probe_jobs, *self.gallery_jobs]
        write(
            work.settings_file,
            {
                "folder": str(self.origin.folder),
                "in_conda": self.request.use_conda,
                "on_slurm": bool(self.request.slurm),
                "timeout_s": self.plan.config["episode_timeout_s"],
                "jobs": {name: self.job(name) | {"slot": slot} for slot, name in enumerate(jobs)},
            },
        )

    def end(self, succeeded: bool) -> None:
        if self.progress:
            self.progress.stop()
        # A run for another target never reaches `finish`, and has outdated nothing.
        if succeeded and self.was_latest == self.run.resolve() and is_complete(self.run):
            link_latest(self.results, self.run)
        if not succeeded and (cause := self.store.why_unwritable()):
            # The jobs' logs are on that disk too, so they may say nothing.
            print(
                f"error: {cause} Make room, as with `jostle prune`, and run again.", file=sys.stderr
            )


def _cap(policy: str) -> str:
    return f"workers_{content_hash(policy)[:8]}"
