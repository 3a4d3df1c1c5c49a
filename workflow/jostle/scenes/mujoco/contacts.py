"""The friction that a geom's contacts can have, by the rules with which MuJoCo makes contacts."""

from typing import Any

import mujoco
import numpy as np

from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.scene import Array


def acting_friction(simulation: Simulation, geom: int) -> float:
    """A geom's sliding friction against the fixed surroundings or, failing that, other bodies.

    Where its contacts differ, it is the lowest that isn't zero. It is zero if none has friction.
    """
    model = simulation.model
    frictions = contact_frictions(simulation, geom)
    is_fixed = model.body_weldid[model.geom_bodyid] == 0
    for candidates in (frictions[is_fixed], frictions):
        if candidates.any():
            return float(candidates[candidates > 0].min())
    return (
        float(max(model.geom_friction[geom, 0], *model.flex_friction[:, 0])) if model.nflex else 0
    )


def contact_frictions(simulation: Simulation, geom: int) -> Array:
    """The sliding friction of a geom's contact with each geom. Zero where they can't touch."""
    model = simulation.model
    rank = np.sign(model.geom_priority - model.geom_priority[geom])

    def mixed(values: Any) -> Any:
        """The value of the geom with the higher priority, and the larger one in a tie."""
        own = values[geom]
        return np.select([rank > 0, rank < 0], [values, own], np.maximum(values, own))

    sliding = mixed(model.geom_friction[:, 0])
    rubs = _can_touch(simulation, geom) & (mixed(model.geom_condim) > 1)
    for pair in np.flatnonzero((model.pair_geom1 == geom) | (model.pair_geom2 == geom)):
        other = model.pair_geom1[pair] + model.pair_geom2[pair] - geom
        sliding[other], rubs[other] = model.pair_friction[pair, :2].max(), model.pair_dim[pair] > 1
    if model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_OVERRIDE):
        sliding[:] = model.opt.o_friction[0]
    if simulation.disables("CONTACT") or simulation.disables("CONSTRAINT"):
        rubs[:] = False
    return np.array(sliding * rubs)


def _can_touch(simulation: Simulation, geom: int) -> Any:
    """A mask of the geoms that MuJoCo's filters let a geom touch without an explicit pair."""
    model = simulation.model
    bodies, types, affinities = model.geom_bodyid, model.geom_contype, model.geom_conaffinity
    matches = ((types & affinities[geom]) | (affinities & types[geom])) != 0
    welds = model.body_weldid[bodies]
    parents = model.body_weldid[model.body_parentid[welds]]
    related = (
        (welds != 0) & (welds[geom] != 0) & ((parents == welds[geom]) | (welds == parents[geom]))
    )
    if not simulation.disables("FILTERPARENT"):
        matches &= ~related
    signatures = (np.minimum(bodies, bodies[geom]) << 16) + np.maximum(bodies, bodies[geom])
    return matches & (welds != welds[geom]) & ~np.isin(signatures, model.exclude_signature)
