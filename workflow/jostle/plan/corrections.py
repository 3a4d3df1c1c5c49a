"""The rules that were corrected since release 1, and the scenarios that each one can change.

Raising an effect's `revision` gives all its episodes new ids. Most corrections change only a few,
so each has a test here, and its name enters the ids of only the scenarios that pass the test. A
test asks for the scene's probe only where the study's keys can't tell.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jostle.effects.effect import PictureTransform, WorldEffect
from jostle.effects.physics._scaling import LimitScaling
from jostle.episode.chance import extremes
from jostle.episode.perturbation import Perturbation
from jostle.hashing import canonical_json
from jostle.scenes.backends import BACKENDS
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.robotwin import tasks as robotwin
from jostle.scenes.robotwin.checkout import read_config
from jostle.scenes.scene import OWN_PICTURES
from jostle.study.config import SceneConfig
from jostle.study.perturbations import Checked

ON_MUJOCO = ("gymnasium", "libero", "robosuite")
STATE_EDITS = (
    "displace_body",
    "distractors",
    "joint_noise",
    "nudge_body",
    "push_body",
    "target_pose",
)
EDITING_PARTS = {"Arms", "Bodies", "Layout"}
"""The parts through which a user's effect can edit the state."""

GetOffered = Callable[[], Capabilities]


@dataclass(frozen=True)
class Case:
    """What the study's keys tell about a scenario."""

    backend: str
    task: str
    has_stock_robot: bool
    """Whether the scene is known to have Pandas under their usual controller."""
    has_actuator_limits: bool
    has_cameras: bool
    idle_action: str | list[float] | None
    has_params: bool
    perturbations: list[Perturbation]

    @classmethod
    def of(
        cls, keys: SceneConfig, task: str, has_params: bool, perturbations: list[Perturbation]
    ) -> "Case":
        changes = {"base_types", "controller_configs", "gripper_types"} & keys.options.keys()
        has_pandas = keys.options.get("robots", "Panda") in ("Panda", ["Panda"], ["Panda"] * 2)
        is_stock = keys.backend == "robosuite" and ":" not in task and has_pandas and not changes
        return cls(
            keys.backend,
            task,
            has_stock_robot=is_stock or keys.backend == "libero",
            has_actuator_limits=bool(keys.actuator_limits),
            has_cameras=bool(keys.cameras),
            idle_action=keys.idle_action,
            has_params=has_params,
            perturbations=perturbations,
        )


class Corrections(NamedTuple):
    names: list[str]
    """The corrected rules that can change the scenario's results. Usually there are none."""
    is_settled: bool
    """False if a test lacked the probe, and so assumed that its rule doesn't apply."""


class _UnprobedError(Exception):
    """A test needs the probe of a scene that has none yet."""


def corrections(case: Case, offered: Capabilities | None) -> Corrections:
    def probe() -> Capabilities:
        if offered is None:
            raise _UnprobedError
        return offered

    names, is_settled = set(), True
    tests = (_idle_action, _drawn_push, _hidden_limit, _borrowed_friction, _untouched_fields)
    for test in (*tests, _own_pictures, _props_in_view):
        for perturbation in case.perturbations:
            try:
                names.add(test(case, perturbation, probe))
            except _UnprobedError:
                is_settled = False
    return Corrections(sorted(filter(None, names)), is_settled)


def robotwin_corrections(folder: Path, keys: SceneConfig, task: str) -> Iterator[str]:
    """The names of the corrected rules that can change every episode of a RoboTwin task."""
    if not (files := robotwin.config_files(folder, keys.options)):
        return  # The probe says what is missing.
    config = read_config(files[-1])
    mode = (config.get("language") or {}).get("mode")
    released = mode if mode in robotwin.LANGUAGE_MODES else "seen"
    if robotwin.instruction_type(keys.options, config) != released:
        yield "instruction type"
    if robotwin.clutter_drifts(robotwin.source_files(folder, keys.options, task)[0], config):
        yield "steady clutter"


def _idle_action(case: Case, perturbation: Perturbation, probe: GetOffered) -> str | None:
    """Release 1 always sent the scene's own idle action, which on Gymnasium was zeros."""
    backend, given = case.backend, case.idle_action
    if not Checked(perturbation, {}, False).may_wait or (backend, given) == ("gymnasium", "zeros"):
        return None
    if given == "first":
        return "idle action: first"
    if given is None:
        can_differ = backend in ("gymnasium", "robosuite") and not case.has_stock_robot
        rule = probe().idle_rule if can_differ else None
        return f"idle action: {rule}" if rule in ("first", "hold") else None
    offered = probe()
    values = [0] * offered.action_size if given == "zeros" else given
    is_constant = backend in ON_MUJOCO or offered.idle_rule == "zeros"
    is_as_before = is_constant and values == offered.idle_action
    return None if is_as_before else f"idle action: {canonical_json(values)}"


def _drawn_push(case: Case, perturbation: Perturbation, probe: GetOffered) -> str | None:
    """Release 1 drew from the whole horizontal plane, whatever the body's joints."""
    if perturbation.type != "push_body" or case.backend not in BACKENDS:
        return None
    if perturbation.values["direction"] is not None or _is_identity(perturbation):
        return None
    on_a_line = any(traits.get("on_a_line") for traits in _traits(probe(), "body", perturbation))
    return "push along a line" if on_a_line else None


def _hidden_limit(case: Case, perturbation: Perturbation, probe: GetOffered) -> str | None:
    """Release 1 counted an episode as `ok` although another limit hid the scaled one."""
    effect = perturbation.effect
    if not issubclass(effect, LimitScaling) or case.backend not in BACKENDS:
        return None
    # One perturbation can also move a limit until it hides another's.
    is_shared = any(
        other is not perturbation
        and issubclass(other.effect, LimitScaling)
        and set(other.target) & set(perturbation.target)
        for other in case.perturbations
    )
    # On these robots, a force limit is always the tightest one at first.
    binds = case.backend == "sapien" or (case.has_stock_robot and not case.has_actuator_limits)
    if _is_identity(perturbation) or (
        perturbation.type == "scale_actuator" and binds and not is_shared
    ):
        return None
    traits, declared = _traits(probe(), "actuator", perturbation), perturbation.values["factor"]
    factors = extremes(declared)
    if isinstance(declared, dict) and "uniform" in declared:
        factors = np.linspace(factors[0], factors[1], 101).tolist()
    is_hidden = any(all(effect.is_hidden(each, factor) for each in traits) for factor in factors)
    can_be_hidden = is_shared and all(effect.cap_trait in each for each in traits)
    return "hidden limit" if is_hidden or can_be_hidden else None


def _borrowed_friction(case: Case, perturbation: Perturbation, probe: GetOffered) -> str | None:
    """Release 1 saw `no_effect` where a body's contacts take all their friction from others."""
    if perturbation.type != "scale_friction" or case.backend not in ON_MUJOCO:
        return None
    if _is_identity(perturbation) or (case.has_stock_robot and case.backend == "robosuite"):
        return None
    borrows = all(
        traits.get("borrows_friction") for traits in _traits(probe(), "body", perturbation)
    )
    return "borrowed friction" if borrows else None


def _untouched_fields(case: Case, perturbation: Perturbation, probe: GetOffered) -> str | None:
    """Release 1 brought every lagging field up to date when an effect edited the state."""
    backend = case.backend
    if backend not in ON_MUJOCO or not _edits_the_state(perturbation):
        return None
    steps = extremes(perturbation.at_step)
    is_later = perturbation.when or perturbation.until_step or perturbation.for_steps or max(steps)
    # robosuite's fields always lag after a step, and LIBERO's reset takes steps.
    if backend == "libero" or (backend == "robosuite" and is_later):
        lags = True
    elif backend == "robosuite" and case.has_params:
        lags = False  # Placing the objects has brought them up to date.
    else:
        lagging = probe().lagging
        lags = ("start" in lagging and min(steps) == 0) or ("later" in lagging and bool(is_later))
    return "untouched fields" if lags else None


def _own_pictures(case: Case, perturbation: Perturbation, probe: GetOffered) -> str | None:
    """Release 1 changed the pictures of `cameras` alone, and never an environment's own."""
    if case.backend != "gymnasium" or not case.has_cameras:
        return None
    is_on_all = issubclass(perturbation.effect, PictureTransform) and not perturbation.target
    return "own pictures" if is_on_all and OWN_PICTURES in probe().details else None


def _props_in_view(case: Case, perturbation: Perturbation, probe: GetOffered) -> str | None:
    """Release 1 put LIBERO's distractors anywhere on the table, in the camera's view or not."""
    is_affected = case.backend == "libero" and perturbation.type == "distractors"
    return "props in view" if is_affected and not _is_identity(perturbation) else None


def _traits(offered: Capabilities, kind: str, perturbation: Perturbation) -> list[dict[str, Any]]:
    return [offered.offers.get(kind, {}).get(target, {}) for target in perturbation.target]


def _edits_the_state(perturbation: Perturbation) -> bool:
    effect = perturbation.effect
    if ":" in perturbation.type:
        parts = {part.__name__ for part in effect.needs}
        return issubclass(effect, WorldEffect) and bool(parts & EDITING_PARTS)
    # joint_noise sets the grippers even where it leaves the joints alone.
    may_act = perturbation.type == "joint_noise" or not _is_identity(perturbation)
    return perturbation.type in STATE_EDITS and may_act


def _is_identity(perturbation: Perturbation) -> bool:
    values = perturbation.values
    return any(values[name] == value for name, value in perturbation.effect.identity.items())
