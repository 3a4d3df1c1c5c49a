"""Finding out what a scene offers, by trying it."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from jostle.episode.meter import Measuring, Meter
from jostle.episode.pictures import check_renderer
from jostle.episode.readings import COLLISION_FORCE, MILESTONES, RETURN, fault_of, milestone_key
from jostle.episode.scales import action_reach, add_traits, wander
from jostle.errors import JostleError
from jostle.hashing import digest
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import OUTCOME, Offers, Part, Scene, Start, as_success
from jostle.seeding import seed_global_generators

Params = dict[str, Any]
STARTS = 3
GOAL_FIELDS = {"achieved_goal", "desired_goal"}
"""The mark of an environment that draws its goal, which may fall where the object already is."""
GOALS_TRIED = 50


def start_digest(scene: Scene, params: Params, number: int = 0) -> str:
    # A scene that knows its params may choke on others, and the plan refuses those by name.
    if scene.params is not None:
        params = {name: params[name] for name in params if name in scene.params}
    seed_global_generators(number + 1)
    scene.reset(Start(number + 1, number, params))
    return digest(scene.state())


def probe(scene: Scene, params: Params, trials: dict[str, tuple[Params, Params]]) -> Capabilities:
    """Try the scene with `params`.

    `trials` has, for each param, two sets of params that differ in it alone.
    """
    start = partial(start_digest, scene)
    if scene.params is not None:
        trials = {}
    first = start(params)
    offered = offers(scene)
    idle = scene.idle_action()
    as_success(scene.step(scene.stand_in(idle))[0], OUTCOME)
    idle_moves = digest(scene.state()) != first
    repeatable = start(params) == first
    if scene.drawn_fields:
        start(params)
        check_renderer(scene)
    start(params)
    idle_drift, lagging = scene.idle_drift(), scene.lagging()
    starts, walks = set(), []
    for number in range(STARTS):
        starts.add(start(params, number))
        walks.append(wander(scene, number))
    start(params)
    add_traits(scene, offered, walks)
    control_period = scene.control_period()
    return Capabilities(
        action_size=int(scene.action_size),
        max_steps=int(scene.max_steps),
        parts=part_names(scene),
        offers=offered,
        params=None if scene.params is None else list(scene.params),
        repeatable=repeatable,
        seeded=starts != {first},
        idle_params=[name for name, (one, other) in trials.items() if start(one) == start(other)],
        details=dict(scene.details),
        idle_rule=scene.idle_rule,
        idle_is_given=scene.settings.idle_action is not None,
        idle_action=np.ravel(idle).tolist(),
        idle_moves=idle_moves,
        idle_drift=idle_drift,
        lagging=lagging,
        control_period=control_period,
        action_reach=action_reach(scene),
    )


def try_measures(scene: Scene, params: Params, measuring: Measuring, found: Capabilities) -> None:
    """Add to `found` what can be measured, and which measures and milestones fail on a first step.

    They may yet work later in an episode. Only a success that can never be judged is refused.
    """
    start_digest(scene, params)
    meter, settings = Meter(scene, measuring, []), measuring.settings
    scene.step(scene.stand_in(scene.idle_action()))
    meter.after_step()
    readings = meter.readings(None)
    has = {name: readings[name] is not None for name in (RETURN, COLLISION_FORCE)}
    has["progress"] = bool(settings.milestones or readings[MILESTONES])
    if settings.judged_by and not has.get(settings.judged_by, True):
        raise JostleError(
            f"its `success` is judged by '{settings.judged_by}', which '{scene.task}' doesn't "
            "give. Name another measure."
        )
    names = {key: f"measure '{each['name']}'" for key, each in settings.measures.items()}
    names |= {milestone_key(name): f"milestone '{name}'" for name in settings.milestones}
    prefix = milestone_key("")
    found.milestones = [key.removeprefix(prefix) for key in readings if key.startswith(prefix)]
    with suppress(Exception):  # An older backend may use the name `info` for something else.
        found.info = list(map(str, scene.info()))
    found.measure_warnings = [
        f"{name} failed in a trial of one step of '{scene.task}': {fault}"
        for key, name in names.items()
        if (fault := fault_of(readings[key]))
    ]
    if found.offers["field"].keys() >= GOAL_FIELDS and scene.settings.has_success:
        found.measure_warnings += _solved_starts(scene, params)


def _solved_starts(scene: Scene, params: Params) -> list[str]:
    """A warning, if some episodes would succeed on their first step whatever the policy does."""
    solved = 0
    for number in range(GOALS_TRIED if scene.settings.success_at == "first" else 0):
        start_digest(scene, params, number)
        solved += as_success(scene.step(scene.stand_in(scene.idle_action()))[0], OUTCOME)
    warning = (
        f"{solved} of {GOALS_TRIED} trial starts of '{scene.task}' were solved after one step of "
        "doing nothing. Such episodes end before a perturbation can act. Give the scene "
        "`success_at: end`, which judges the last step."
    )
    return [warning] if solved else []


def part_names(scene: Scene) -> list[str]:
    """The class names of the scene's parts, and of their bases."""
    kinds = {kind for part in scene.parts for kind in type(part).__mro__ if issubclass(kind, Part)}
    return sorted({kind.__name__ for kind in kinds})


def offers(scene: Scene) -> Offers:
    """The events, fields and targets that the scene offers as it stands."""
    pictures = {field: scene.draw_field(field) for field in scene.drawn_fields}
    offered: Offers = {
        "event": {event: {} for event in scene.events},
        "field": {
            name: {
                "shape": list(np.shape(value)),
                "numeric": np.asarray(value).dtype.kind in "fiu",
                "picture": name in scene.picture_fields,
                "alternatives": scene.alternatives(name),
            }
            for name, value in {**scene.observe(), **pictures}.items()
        },
    }
    for part in scene.parts:
        for kind, names in part.offers().items():
            for name, traits in names.items():
                offered.setdefault(kind, {}).setdefault(name, {}).update(traits)
    return offered
