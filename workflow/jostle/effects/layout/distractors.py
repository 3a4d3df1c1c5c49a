import colorsys
from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import WorldEffect
from jostle.effects.ranges import Range
from jostle.errors import JostleError
from jostle.scenes.layout import Layout, Prop
from jostle.scenes.scene import Array

MOST_PROPS = 30
ROOM_TO_GRASP = 0.07
"""The space kept free around each object that the task handles, in metres."""
GAP = 0.01
"""A prop's least distance from anything else, in metres."""
PLACES_TRIED = 2000

# No cubes, which an instruction about "the red block" could be taken to mean.
KINDS: dict[str, tuple[Any, tuple[float, float, float]]] = {
    "book": ("box", (0.04, 0.028, 0.007)),
    "carton": ("box", (0.022, 0.012, 0.04)),
    "ruler": ("box", (0.05, 0.01, 0.005)),
    "can": ("cylinder", (0.02, 0.02, 0.034)),
    "tin": ("cylinder", (0.03, 0.03, 0.01)),
    "ball": ("sphere", (0.022, 0.022, 0.022)),
}


class Distractors(WorldEffect):
    """Scatters loose objects over the table, clear of the task's own (O1)."""

    arguments = {
        "count": Number(
            "how many",
            minimum=0,
            maximum=MOST_PROPS,
            whole=True,
            default={"choice": list(range(3, 16))},
        )
    }
    level = "count"
    identity = {"count": 0}
    needs = (Layout,)
    words = ("{count:distractor} on the table",)
    ranges = (Range(10),)

    def prepare(self) -> None:
        self.layout = self.scene.part(Layout)

    def measure(self) -> dict[str, Any]:
        return {name: self.layout.pose(name)[:3, 3] for name in self.layout.props()}

    def apply(self) -> None:
        table, taken, shows = self.layout.table(), self._taken(), self.layout.view()
        props: list[Prop] = []
        for _ in range(self.args["count"]):
            prop = self._draw_prop()
            reach = _reach(prop)
            places = (
                table[0]
                + reach
                + self.rng.random((PLACES_TRIED, 3)) * (table[1] - table[0] - 2 * reach)
            )
            places[:, 2] = table[1, 2] + reach[2]
            low, high = np.reshape(taken, (-1, 2, 1, 3)).swapaxes(0, 1)
            blocked = ((low < places + reach) & (high > places - reach)).all(axis=2).any(axis=0)
            position = next(filter(shows, places[~blocked]), None)
            if position is None:
                raise JostleError(
                    f"The table has room for only {len(props)} of {self.args['count']} "
                    "distractors. Lower their `count`."
                )
            props.append(prop._replace(position=position))
            taken.append(_grown(np.array([position - reach, position + reach]), GAP))
        if props:
            self.layout.add_props(props)

    def _taken(self) -> list[Array]:
        layout = self.layout
        columns = [_grown(layout.bounds(name), ROOM_TO_GRASP) for name in layout.handled()]
        columns += [np.array(box, float) for box in layout.reserved()]
        for column in columns:
            column[:, 2] = -np.inf, np.inf
        solids = [*layout.obstacles(), *map(layout.bounds, layout.objects() + layout.props())]
        return columns + [_grown(box, GAP) for box in solids]

    def _draw_prop(self) -> Prop:
        shape, half_size = list(KINDS.values())[self.rng.integers(len(KINDS))]
        color = colorsys.hsv_to_rgb(*self.rng.uniform([0, 0.3, 0.4], [1, 0.9, 0.95]))
        scale, yaw = self.rng.uniform(0.8, 1.2), self.rng.uniform(0, np.pi)
        return Prop(shape, scale * np.array(half_size), np.array(color), np.zeros(3), yaw)


def _grown(box: Array, margin: float) -> Array:
    return np.array([box[0] - margin, box[1] + margin])


def _reach(prop: Prop) -> Array:
    """Half the size of the prop's box, taking a round one for the square around it."""
    cos, sin = abs(np.cos(prop.yaw)), abs(np.sin(prop.yaw))
    x, y, z = prop.half_size
    return np.array([cos * x + sin * y, sin * x + cos * y, z])
