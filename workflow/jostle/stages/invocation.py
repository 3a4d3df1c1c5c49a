"""One invocation of the workflow: its plan, the jobs that it needs, and their orders."""

import shutil
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from jostle.archive.origin import Origin
from jostle.archive.rebuild import archived_plan
from jostle.archive.reported import reported_records
from jostle.errors import JostleError, counted
from jostle.files import listing, write_json
from jostle.hashing import content_hash
from jostle.plan.loaded import Surroundings
from jostle.plan.make import Draft, plan_hash
from jostle.plan.probes import Probe
from jostle.plan.rechecks import pairs_of, rechecks, with_repeats
from jostle.plan.shards import Cluster, Shard, pack, pack_replays
from jostle.plan.taken import TakenLog, taken_file
from jostle.run import slurm
from jostle.run.probe import Offered
from jostle.scenes.scene import OWN_PICTURES
from jostle.snakemake_internals import Snakemake, mend_slurm_plugin
from jostle.stages.planning import draft_plan, take_stock, trusted_setups, warn
from jostle.stages.probe import Probed, ProbeOrder
from jostle.stages.progress import ProgressLine
from jostle.stages.validate import Checks
from jostle.stages.work import GalleryOrder, Job, Settings, Work, works, write_order
from jostle.store.layout import LATEST
from jostle.store.runs import COMPLETE, LINK, ORIGIN, is_complete, link_latest
from jostle.store.store import Store
from jostle.study.requests import Request
from jostle.study.study import CONFIG, read_study


class Invocation:
    """Plans when it is made, and writes nothing but caches until `start`."""

    def __init__(self, snakemake: Snakemake, work: Work, request: Request | None = None) -> None:
        self.snakemake = snakemake
        self.work = work
        self.results = results = work.results
        self.was_latest = results.latest.resolve()
        config = _config_file(snakemake.config_files)
        archived = None if request else archived_plan(results, config, snakemake.overrides)
        self.draft, self.origin = archived or self._plan_the_study(config, request)
        self.plan = self.draft.plan
        self.store = Store(results)
        self.is_archive = bool(archived)
        now = Surroundings(self.plan, self.origin.folder, results, snakemake.uses_conda)
        self.tally, self.outcomes = take_stock(now, self.store, self.is_archive)
        self.run = results.runs / plan_hash(self.plan)
        self.is_done = not (self.tally.to_simulate or self.tally.unmeasured) and self._is_current()
        """Whether the run's folder already holds all that this invocation would write."""
        self.shards: dict[str, Shard] = {}
        """Shards that the DAG has requested so far, by id."""
        self.rechecks: dict[str, Shard] = {}
        """The stored episodes that are played again before those shards, as shards of one."""
        self._markers: dict[str | None, list[Path]] = {}
        self.progress: ProgressLine | None = None
        for name, cap in self.worker_caps.items():
            snakemake.limit_resource(name, cap)

    def _plan_the_study(self, config: Path, request: Request | None) -> tuple[Draft, Origin]:
        overrides = self.snakemake.overrides
        study = (request.study if request else read_study)(config, overrides)
        draft = draft_plan(study, self.results, self.snakemake.uses_conda)
        return draft, Origin.of(draft.plan, config, overrides)

    def _is_current(self) -> bool:
        """Whether the run's folder is complete, and what its episodes loaded is unchanged."""
        setups = {each.names: each for each in self.plan.setups}
        return is_complete(self.run) and (
            self.is_archive
            or not any(
                self.outcomes.now.change(setups[scene, task, policy], hash)
                for scene, task, policy, hash in reported_records(self.run)
            )
        )

    @property
    def cluster(self) -> Cluster | None:
        on_slurm = self.snakemake.executor == "slurm"
        return Cluster(self.snakemake.default_runtime) if on_slurm else None

    def simulated(self, scenario: str | None) -> list[Path]:
        """The markers of the shards that one scenario needs, or else the whole run."""
        if scenario not in self._markers:
            tally = self.tally
            taken = (episode.scenario.id for episodes in tally.taken for episode in episodes)
            if scenario and scenario not in self.plan.scenarios and scenario not in taken:
                raise JostleError(
                    f"The study has no scenario {scenario}. episodes.parquet lists them."
                )
            if scenario:
                missing = [episode for episode in tally.missing if episode.scenario.id == scenario]
                unmeasured = [each for each in tally.unmeasured if each.scenario.id == scenario]
                tally = replace(tally, missing=missing, open_choosers=[], unmeasured=unmeasured)
            shards = pack(self.plan, tally, self.results, self.snakemake.slots, self.cluster)
            shards = with_repeats(self.plan, tally, shards)
            again = rechecks(self.plan, tally, self.outcomes, shards)
            shards += pack_replays(self.plan, tally, self.snakemake.slots)
            self.shards.update((shard.id, shard) for shard in shards)
            self.rechecks.update((shard.id, shard) for shard in again)
            self._markers[scenario] = [
                *([self.work.validated] if self.trusted else []),
                *(self.work.rechecked(shard.id) for shard in again),
                *(self.work.simulated(shard.id) for shard in shards),
            ]
            for shard in shards:
                shard.resources()  # Refuses policies that can't share a job.
        return self._markers[scenario]

    def rechecked(self, shard: str) -> list[Path]:
        """The markers of the rechecks that a shard waits for."""
        pairs = pairs_of(self.shards[shard])
        return [
            self.work.rechecked(id) for id, each in self.rechecks.items() if pairs_of(each) & pairs
        ]

    @cached_property
    def trusted(self) -> list[Probe]:
        """The probes of tasks whose episodes the first release stored, under fewer checks."""
        return self.draft.probes_for(trusted_setups(self.tally, self.outcomes))

    @cached_property
    def needed(self) -> list[Probe]:
        """The probes of tasks with missing episodes."""
        return self.draft.probes_for(self.tally.setups)

    @property
    def probes(self) -> list[Probe]:
        """The probes that this run looks at. Other tasks were checked when they were simulated."""
        return self.needed + [probe for probe in self.trusted if probe not in self.needed]

    @cached_property
    def offered(self) -> Offered:
        """What the cache has of `probes`. It is read once, so that no task goes unchecked."""
        cached = ((probe, probe.cached(self.results)) for probe in self.probes)
        return {(probe.scene, probe.task): found for probe, found in cached if found}

    @cached_property
    def probe_jobs(self) -> dict[str, list[Probe]]:
        by_scene, slots = defaultdict(list), self.snakemake.slots
        for probe in self.probes:
            if (probe.scene, probe.task) not in self.offered:
                by_scene[probe.scene].append(probe)
        return {
            content_hash([scene, piece]): probes[piece::slots]
            for scene, probes in by_scene.items()
            for piece in range(min(len(probes), slots))
        }

    @cached_property
    def gallery_jobs(self) -> dict[str, str]:
        """The scenes that could have a video, by job: hunted ones, and others with pictures."""
        if self.plan.diagnoses:  # It has no report.
            return {}
        perturbed = sorted({cell.scene for cell in self.plan.cells if cell.condition != "clean"})
        hunted = {cell.scene for cell in self.plan.cells if cell.hunted}
        filmed = (name for name in perturbed if name in hunted or self._may_have_pictures(name))
        return {content_hash(name): name for name in filmed}

    def _may_have_pictures(self, scene: str) -> bool:
        """Only a probe tells of an environment's own, so a scene that has had none yet may."""
        keys = self.plan.config.scenes[scene]
        if keys.cameras or keys.backend not in ("gymnasium", "maniskill"):
            return bool(keys.cameras)
        if self.is_archive:
            return (self.results.archived / "gallery" / f"{content_hash(scene)}.json").exists()
        found = (probe.cached(self.results) for probe in self.draft.probes if probe.scene == scene)
        return any(each is None or OWN_PICTURES in each.details for each in found)

    @cached_property
    def resource_names(self) -> list[str]:
        config = self.plan.config
        of_scenes = {name for keys in config.scenes.values() for name in keys.resources}
        of_policies = {name for keys in config.policies.values() for name in keys.resources}
        return sorted({*of_scenes, *of_policies, *self.worker_caps})

    @cached_property
    def worker_caps(self) -> dict[str, int]:
        """A resource for each policy with `workers`, which its jobs take from."""
        policies = self.plan.config.policies.items()
        return {_cap(name): keys.workers for name, keys in policies if keys.workers}

    def job(self, name: str) -> Job:
        threads = 1
        if shard := self.shards.get(name) or self.rechecks.get(name):
            threads = shard.threads(self.snakemake.slots, self.cluster)
            scene, resources = shard.scene_keys, shard.resources(threads)
            for cap in self.worker_caps.keys() & map(_cap, () if shard.replays else shard.policies):
                resources[cap] = shard.workers(threads)
        else:
            scenes = self.plan.config.scenes
            scene = scenes[self.gallery_jobs.get(name) or self.probe_jobs[name][0].scene]
            resources = scene.resources
        conda = scene.conda and str((self.origin.folder / scene.conda).resolve())
        return Job(conda, resources, threads)

    def start(self) -> None:
        """Replace the last invocation, and write every job's order. The caller holds the lock."""
        if self.cluster:
            slurm.check_folder(Path.cwd())
            mend_slurm_plugin(slurm.cancel_named)
        self._stop_earlier_jobs()
        self.store.tidy()
        if not self.is_done:
            (self.run / COMPLETE).unlink(missing_ok=True)
        if self.tally.to_simulate:
            warn(self.draft.warnings)
        write_json(self.run / ORIGIN, self.origin.to_json())
        if self.results.link != LATEST:
            (self.run / LINK).write_text(self.results.link)
        self._write_orders()
        total = sum(shard.count for shard in self.shards.values() if not shard.replays)
        print(self.tally.describe(total), file=sys.stderr)
        if any(shard.count for shard in self.shards.values()):
            totals = {self.work.progress(id): shard.count for id, shard in self.shards.items()}
            verbs = {"replayed" if shard.replays else "simulated" for shard in self.shards.values()}
            verb = " or ".join(sorted(verbs, reverse=True)).capitalize()
            self.progress = ProgressLine(totals, verb)
            self.progress.start()

    def _stop_earlier_jobs(self) -> None:
        earlier = []
        for work in works(self.results):
            with suppress(OSError, ValueError):  # Settings that are damaged mustn't stop each run.
                earlier += [work.root.name] if work.settings.on_slurm else []
        # A job left over from a killed run stops when its order is gone.
        for folder in self._other_works():
            Work(folder).retire()
        marks = [*earlier, "sensitivity_report", "gallery"]
        if earlier and (count := slurm.cancel_jobs(Path.cwd(), marks)):
            print(f"Cancelled {counted(count, 'job')} of the run before.", file=sys.stderr)

    def _other_works(self) -> set[Path]:
        return set(listing(self.results.work)) - {self.work.root}

    def _write_orders(self) -> None:
        work, config = self.work, self.plan.config
        for number, episodes in enumerate(self.tally.taken):
            TakenLog(taken_file(work.root, number), episodes).flush()
        write_json(work.plan, self.plan.to_json(), indent=None)
        work.progress("").mkdir()
        for name, shard in (self.shards | self.rechecks).items():
            write_json(work.order(name), shard.to_json(), indent=None)
        for name, probes in self.probe_jobs.items():
            keys = config.scenes[probes[0].scene]
            write_order(work.order(name), ProbeOrder(keys, probes, config.start_timeout_s))
        for name, scene in self.gallery_jobs.items():
            write_order(work.order(name), GalleryOrder(scene))
        if self.shards or self.trusted:
            cached = Probed([(*names, found) for names, found in self.offered.items()])
            trusted = [(probe.scene, probe.task) for probe in self.trusted]
            playing = (shard for shard in self.shards.values() if not shard.replays)
            setups = {setup.names: setup for shard in playing for setup in shard.plan.setups}
            write_order(
                work.checks,
                Checks(
                    self.draft.demands, self.draft.policies, cached, [*setups.values()], trusted
                ),
            )
        names = [*self.shards, *self.rechecks, *self.probe_jobs, *self.gallery_jobs]
        settings = Settings(
            self.origin.folder,
            in_conda=self.snakemake.uses_conda,
            is_archive=self.is_archive,
            on_slurm=bool(self.cluster),
            timeout_s=config.episode_timeout_s,
            jobs={name: replace(self.job(name), slot=slot) for slot, name in enumerate(names)},
        )
        write_order(work.settings_file, settings)

    def end(self, succeeded: bool) -> None:
        if self.progress:
            self.progress.stop()
        if self.results.latest.exists():  # The unfinished runs before this one are now outdated.
            for folder in self._other_works():
                if Work(folder).results == self.results:
                    shutil.rmtree(folder, ignore_errors=True)
        # A run for another target never reaches `finish`, and has outdated nothing.
        if succeeded and self.was_latest == self.run.resolve() and is_complete(self.run):
            link_latest(self.results, self.run)
        if not succeeded and (cause := self.store.why_unwritable()):
            # The jobs' logs are on that disk too, so they may say nothing.
            print(
                f"error: {cause} Make room, as with `jostle prune`, and run again.", file=sys.stderr
            )


def _config_file(given: list[Path]) -> Path:
    """The study's config, relative to the working directory if it lies within that."""
    if len(given) > 1:
        raise JostleError("A study has one config file. Pass --configfile once.")
    path = given[0] if given else CONFIG
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _cap(policy: str) -> str:
    """The name of the resource that limits a policy's workers."""
    return f"workers_{content_hash(policy)[:8]}"
