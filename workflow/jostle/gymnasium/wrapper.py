"""The Gymnasium wrapper: a rollout for each episode, driven by the training code."""

import copy
import json
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle, RecordConstructorArgs

from jostle.episode.chance import stream
from jostle.episode.record import plain
from jostle.episode.rollout import Rollout
from jostle.episode.schedule import changes_the_world
from jostle.episode.windows import WorldWindow
from jostle.errors import JostleError
from jostle.files import at_home
from jostle.gymnasium.menu import Menu, from_file, from_list, scene_settings
from jostle.gymnasium.scene import NO_LIMIT, WrappedScene
from jostle.gymnasium.spaces import from_fields, widened
from jostle.scenes.gymnasium.reobserving import wrappers
from jostle.scenes.scene import Array, Start
from jostle.study.conditions import prefixes

SEEDS = 1 << 31
"""Drawn seeds stay below this, as a study's do, so that any simulator takes them."""


class Perturb(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Apply perturbations to each episode of `env`, exactly as a study does.

    `perturbations` is a list of dicts, with the keys that they have in scenarios.yaml.
    `scene_keys` are the keys of a study's scene that change what perturbations do.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        perturbations: Sequence[Mapping[str, Any]],
        **scene_keys: Any,
    ) -> None:
        RecordConstructorArgs.__init__(self, perturbations=perturbations, **scene_keys)
        self._wrap(env, scene_keys)
        self._use(from_list(perturbations))

    @staticmethod
    def from_file(
        env: gymnasium.Env[Any, Any],
        path: str | os.PathLike[str],
        *,
        scene: str | None = None,
        conditions: str | Sequence[str] | None = None,
        **scene_keys: Any,
    ) -> "Perturb":
        """Draw one of the conditions of a scenarios.yaml for each episode.

        `scene` picks the sets of one scene, and `conditions` some conditions or sets by name.
        """
        return PerturbFromFile(env, os.fspath(path), scene, conditions, **scene_keys)

    def _wrap(self, env: Any, scene_keys: dict[str, Any]) -> None:
        if not isinstance(env, gymnasium.Env):
            raise JostleError(
                f"Perturb wraps one gymnasium.Env, not a {type(env).__name__}. In a vector "
                "environment, wrap each of its environments."
            )
        if any(isinstance(wrapper, Perturb) for wrapper in wrappers(env)):
            raise JostleError("This environment has a Perturb already. Put all in one list.")
        gymnasium.Wrapper.__init__(self, env)
        self._settings = scene_settings(scene_keys)
        self._scene = WrappedScene(env, self._settings)
        self._rollout: Rollout | None = None
        self._seeds = np.random.default_rng()

    def _use(self, menu: Menu) -> None:
        self._menu = menu
        checked = [item for item, _ in menu.checked]
        uses_parts = any(c.fixed.effect.needs or changes_the_world(c.fixed) for c in checked)
        menu.refuse_faults(self._scene.task, self._scene.capabilities(uses_parts))
        self.observation_space = widened(self.env.observation_space, checked)

    @property
    def conditions(self) -> list[str]:
        """The names of the conditions that an episode can draw."""
        return list(self._menu.params)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._undo()
        if seed is None:
            seed = int(self._seeds.integers(SEEDS))
        else:
            self._seeds = stream(seed, 0, "seeds")
        condition, params = self._menu.draw(seed)
        perturbations = self._menu.perturbations[condition]
        self._prefixes = prefixes([item.type for item in perturbations])
        start = Start(int(seed), int(seed), copy.deepcopy(params) | (options or {}))
        self._episode = {
            "condition": condition,
            "reset_seed": start.seed,
            # As text, like the column: a vector environment would cast all to the first's type.
            "params": json.dumps(plain(start.params), default=repr),
        }
        self._rollout = rollout = Rollout(
            self._scene, perturbations, NO_LIMIT, keeps_trajectory=False
        )
        rollout.reset(start)
        return self._observe(rollout), {**self._scene.returned[1], "jostle": self._report(rollout)}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        rollout, scene = self._rollout, self._scene
        if rollout is None:
            raise gymnasium.error.ResetNeeded("Call `reset` before `step`.")
        if rollout.is_over:  # Some loops ignore `terminated`, which Gymnasium lets them do.
            rollout.go_on()
        rollout.step(self._as_action(action))
        _, reward, terminated, truncated, info = scene.returned
        report = self._report(rollout)  # First, since no action follows the last observation.
        if scene.fault:
            warnings.warn(f"An episode was truncated. {scene.fault}", stacklevel=2)
            truncated = True
        return self._observe(rollout), reward, terminated, truncated, {**info, "jostle": report}

    def close(self) -> None:
        self._undo()
        super().close()

    def _as_action(self, action: Any) -> Array:
        values = np.array(action, dtype=np.float64).ravel()
        if len(values) != self._scene.action_size:
            raise JostleError(
                f"An action of shape {np.shape(action)} isn't in {self.action_space}."
            )
        if not all(map(math.isfinite, values.tolist())):
            raise JostleError("The action holds NaN or infinity.")
        return values

    def _observe(self, rollout: Rollout) -> Any:
        return from_fields(rollout.observe(), self._scene.returned[0])

    def _report(self, rollout: Rollout) -> dict[str, Any]:
        """The value of `info["jostle"]`."""
        named = zip(self._prefixes, rollout.schedule.draws(), strict=True)
        draws = {prefix + name: own[name] for prefix, own in named for name in own}
        report = {**self._episode, "draws": draws}
        if rollout.is_over:
            fault = self._scene.fault
            record = rollout.record(None if fault else False, fault)
            receipts = [dict(vars(receipt)) for receipt in record.receipts]
            report |= {"status": record.status, "reason": record.reason, "receipts": receipts}
        return report

    def _undo(self) -> None:
        """Take the last episode's changes out of the environment."""
        rollout, self._rollout = self._rollout, None
        if rollout is None:
            return
        # No part knows what these effects changed. A study builds its scene anew after them.
        for window in reversed(rollout.windows):
            is_in_force = window.opened and not window.closed
            if is_in_force and isinstance(window, WorldWindow) and not window.effect.needs:
                window.effect.undo()
        rollout.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts between episodes, with a scene of its own: ours views our model."""
        is_changed = self._rollout and any(map(changes_the_world, self._rollout.perturbations))
        if is_changed and not isinstance(self.unwrapped, EzPickle):  # Such a copy is built anew.
            raise JostleError("A copy would keep this episode's changes. Copy before `reset`.")
        return {**vars(self), "_scene": None, "_rollout": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._scene = WrappedScene(self.env, self._settings)
        self._use(self._menu)


class PerturbFromFile(Perturb):
    """What `Perturb.from_file` makes. As a class, it lets `env.spec.make()` make another."""

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        path: str,
        scene: str | None,
        conditions: str | Sequence[str] | None,
        **scene_keys: Any,
    ) -> None:
        RecordConstructorArgs.__init__(
            self, path=path, scene=scene, conditions=conditions, **scene_keys
        )
        self._wrap(env, scene_keys)
        task = env.unwrapped.spec.id if env.unwrapped.spec else None
        names = [conditions] if isinstance(conditions, str) else conditions
        self._use(from_file(at_home(path), task, scene, names))
