"""The sizes and roles that the probe measures, by which a hunt's default ranges are scaled."""

from contextlib import suppress
from typing import Any

import numpy as np

from jostle.scenes.optics import Cameras, Lights
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Offers, Scene

Walk = list[dict[str, Any]]
"""The observations of a few steps from one start."""

MOVES, STEPS_PER_MOVE = 3, 4
STILL = 1e-6
"""The standard deviation below which a value counts as constant."""


def action_reach(scene: Scene) -> float | None:
    reach = float(np.min(scene.action_widths(), initial=np.inf)) / 2
    return reach if np.isfinite(reach) else None


def wander(scene: Scene, seed: int) -> Walk:
    """Take a few random actions, each within half of its reach from the idle action."""
    rng, walk = np.random.default_rng(seed), [scene.observe()]
    idle, widths = scene.stand_in(scene.idle_action()), scene.action_widths()
    sizes = np.where(np.isfinite(widths), widths / 4, 0)
    # No policy may ever take these actions, so a fault here refuses nothing.
    with suppress(Exception):
        for move in rng.uniform(-sizes, sizes, (MOVES, len(sizes))).repeat(STEPS_PER_MOVE, axis=0):
            if scene.step(idle + move).ended:
                break
            walk.append(scene.observe())
    return walk


def add_traits(scene: Scene, offered: Offers, walks: list[Walk]) -> None:
    """Add the traits that `docs/writing-an-effect.md` lists for ranges."""
    for name, traits in offered["field"].items():
        if traits["numeric"] and name in walks[0][0]:
            traits.update(_field_traits([seen.get(name) for walk in walks for seen in walk]))
    for part in scene.parts:
        if isinstance(part, Bodies):
            _add_body_traits(part, offered.get("body", {}))
        elif isinstance(part, Cameras):
            for name in part.names()[:1]:
                offered["camera"][name]["main"] = True
        elif isinstance(part, Lights):
            for name, light in part.lights().items():
                offered["light"][name]["casts"] = bool(light.shadows)


def _field_traits(values: list[Any]) -> dict[str, Any]:
    first = np.asarray(values[0])
    alike = np.array([np.ravel(each) for each in values if np.shape(each) == first.shape], float)
    deviations = alike[:, np.isfinite(alike).all(axis=0)].std(axis=0)
    varying = deviations[deviations > STILL]
    # The median, since one field may hold both positions and far larger speeds.
    spread = float(np.median(varying)) if len(varying) else 0.0
    return {"spread": spread, "whole": first.dtype.kind in "iu"}


def _add_body_traits(bodies: Bodies, offered: dict[str, dict[str, Any]]) -> None:
    moving = {name: traits for name, traits in offered.items() if traits["dynamic"]}
    parents = {name: bodies.parent(name) for name in moving}
    below: dict[str, list[str]] = {name: [] for name in moving}
    for name, above in parents.items():
        while above is not None and above in moving:
            below[above].append(name)
            above = parents[above]
    freedoms = {name: bodies.jacobian(name).any(axis=0).sum() for name in moving}
    for name, traits in moving.items():
        is_root = parents[name] not in moving
        floats = is_root and (len(traits["axes"]) or freedoms[name] > 2)
        is_jointed = any(freedoms[other] > freedoms[name] for other in below[name])
        traits["mass"] = bodies.mass(name)
        traits["carries"] = sum(map(bodies.mass, [name, *below[name]]))
        traits["role"] = ("base" if is_jointed else "object") if floats else "link"
        traits["outermost"] = not any(moving[other]["collides"] for other in below[name])
    for name, traits in moving.items():
        if traits["role"] == "object":
            for other in below[name]:
                moving[other]["role"] = "piece"
