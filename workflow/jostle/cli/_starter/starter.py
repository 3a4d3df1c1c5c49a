"""Writing a study, trying it, and writing it again with what the trial showed."""

import math
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jostle.analysis.phrases import number
from jostle.cli._starter import sweeps
from jostle.cli._starter.keys import policies_keys, scene_keys
from jostle.cli._starter.trial import EPISODES, Trial, probe, try_out
from jostle.files import at_home
from jostle.plan.checkpoints import offer_to
from jostle.policies.checkpoints import KINDS
from jostle.policies.wiring.presets import PRESETS
from jostle.scenes.capabilities import Capabilities
from jostle.store.layout import Results
from jostle.study.study import CONFIG, Study, read_study
from jostle.study.yaml_text import block, comment, file_text, flow

FILES = (str(CONFIG), "scenarios.yaml")
SUCCESS_KEYS = {"is_success", "success"}
BUDGET_S = 360
"""The time for simulating, on one core."""
SEEDS, MORE_SEEDS = 10, 20
MOST_SWEEPS, FEWEST_SWEEPS = 4, 2
FEWEST_HUNTED, MOST_HUNTED = 150, 800
MOST_HUNTED_POLICIES = 3


class Starter:
    """A study in the making. Until it is tried, it holds only what needs no look at the scene."""

    def __init__(
        self, folder: Path, env: str, policies: Sequence[str], interpreter: str | None
    ) -> None:
        self.folder = folder
        self.name, self.scene = scene_keys(env, interpreter, folder)
        self.policies = policies_keys(policies, folder)
        for keys in self.policies.values():
            if self.scene["backend"] in PRESETS.get(next(iter(keys)), ()):
                keys["preset"] = self.scene["backend"]
        self.sweeps = [sweeps.ANYWHERE]
        self.seeds, self.hunted = SEEDS, FEWEST_HUNTED
        self.notes: dict[str, str] = {}
        """The comments on the scene's keys."""
        if self.is_gymnasium:
            self.notes["success"] = (
                "If its `info` has no `is_success` or `success`, add a line such as "
                "`success: {measure: return, at_least: 1000}`."
            )
        if "options" in self.scene:
            self.notes["tasks"] = "Remove this line to run all of the suite's tasks."

    @property
    def is_gymnasium(self) -> bool:
        return bool(self.scene["backend"] == "gymnasium")

    def adapt(self) -> float:
        """Fit the study to a trial. Returns the seconds that its episodes take on one core."""
        with TemporaryDirectory() as scratch:
            results = Results(Path(scratch, "results"))
            self.scene |= {"success": False} if self.is_gymnasium else {}
            self.seeds, self.hunted, self.sweeps = EPISODES, 0, []
            offered = probe(study := self._read(), results)
            self.notes.pop("success", None)
            if SUCCESS_KEYS & {*offered.info}:
                self.scene.pop("success", None)
            self._add_args(study, offered)
            suitable = sweeps.suitable_sweeps(offered, study.tasks(self.name)[0])
            self.sweeps = [
                each._replace(declared=each.harshest) for each in suitable if each.may_miss
            ]
            trial = try_out(self._read(), results, offered)
        self.sweeps = [each for each in suitable if each.id not in trial.unnoticed]
        if "success" in self.scene:
            self._set_threshold(trial)
        return self._size(trial)

    def _read(self) -> Study:
        self.write()
        return read_study(self.folder / CONFIG)

    def _add_args(self, study: Study, offered: Capabilities) -> None:
        for name, keys in study.config.policies.items():
            if keys.checkpoint:
                path = self.folder / at_home(keys.checkpoint)
                if args := KINDS[keys.kind].args_for(path, offer_to(keys, offered)):
                    self.policies[study.declared(name)]["args"] = args

    def _set_threshold(self, trial: Trial) -> None:
        idle, policy = (
            trial.idle_return,
            max(trial.returns, key=trial.returns.__getitem__, default=""),
        )
        if idle is None or not policy or trial.returns[policy] <= idle:
            self.notes["success"] = (
                "The environment reports no success, and in a short trial no policy's return was "
                "above that of doing nothing. So returns are compared. Breaking points and hunts "
                "need a threshold, such as `success: {measure: return, at_least: 1000}`."
            )
            return
        own = trial.returns[policy]
        threshold = round((own + idle) / 2, 1 - math.floor(math.log10(own - idle)))
        self.scene["success"] = {"measure": "return", "at_least": threshold}
        self.notes["success"] = (
            "The environment reports no success. This threshold is halfway between the return of "
            f"{policy} ({number(own)}) and that of doing nothing ({number(idle)}) in a short "
            "trial. Changing it simulates nothing but hunts again."
        )

    def _size(self, trial: Trial) -> float:
        affordable = BUDGET_S / max(trial.episode_s, 1e-6)
        hunts = self.scene.get("success") is not False and trial.policies <= MOST_HUNTED_POLICIES

        def swept(count: int, seeds: int) -> int:
            return seeds * (1 + sum(each.levels for each in self.sweeps[:count]))

        # A hunt, if there is one, gets half of the time or more.
        sizes = [(MOST_SWEEPS, MORE_SEEDS), (MOST_SWEEPS, SEEDS), (MOST_SWEEPS - 1, SEEDS)]
        fitting = (size for size in sizes if swept(*size) <= affordable / (1 + hunts))
        count, self.seeds = next(fitting, (FEWEST_SWEEPS, SEEDS))
        self.sweeps = self.sweeps[:count]
        left = int(affordable - swept(count, self.seeds)) // 50 * 50
        self.hunted = hunts * min(max(left, FEWEST_HUNTED), MOST_HUNTED)
        return (swept(count, self.seeds) + self.hunted) * trial.episode_s

    def write(self) -> None:
        for name, text in zip(FILES, (self._config(), self._scenarios()), strict=True):
            (self.folder / name).write_text(text, encoding="utf-8")

    def _config(self) -> str:
        others: dict[str, Any] = (
            {"baseline": next(iter(self.policies))} if len(self.policies) > 1 else {}
        )
        others |= {"seeds": self.seeds, "sensitivity": {"sets": []}}
        notes = {
            "seeds": "The starts of each condition. If you add some, only those are simulated.",
            "sensitivity": "Remove this line once a set draws or sweeps several things at once.",
        }
        return file_text(
            "config",
            ["scenes:", f"  {flow(self.name)}:", *block(self.scene, 4, self.notes)],
            ["policies:", *block(self.policies, 2)],
            block(others, 0, notes),
        )

    def _scenarios(self) -> str:
        def opening(name: str) -> list[str]:
            return [f"  - id: {name}", f"    scene: {flow(self.name)}"]

        sets = [
            [*opening(each.id), "    perturbations:", f"      - {flow(each.declared)}"]
            for each in self.sweeps
        ]
        first, *others = sets or [opening("plain")]
        hunt = comment("`jostle hunt --policy NAME` looks for weaknesses that no set names.")
        if self.hunted:
            text = "Tries every effect that suits the scene, alone and together."
            hunt = [
                *comment(text, 2),
                *opening("anything"),
                f"    hunt: {{episodes: {self.hunted}}}",
            ]
        about = "`jostle effects` lists the types, and `jostle probe` their targets in this scene."
        return file_text("scenarios", [*comment(about), "scenario_sets:", *first], *others, hunt)
