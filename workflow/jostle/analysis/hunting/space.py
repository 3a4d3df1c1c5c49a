"""The axes of a hunt, and the groups that can be made of them."""

from collections.abc import Collection, Iterable, Sequence
from random import Random

from jostle.analysis.hunting.terms import Axis, Levels


class Space:
    """Which axes there are, and which may go together."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes = axes
        parts = {part for axis in axes for part in axis.parts}
        self.wholes = [axis for axis in range(len(axes)) if axis not in parts]
        """The axes that are no part of another, with which a search begins."""
        self._barred: list[list[frozenset[int]]] = [[] for _ in axes]
        self._random = Random(0)
        for axis, declared in enumerate(axes):
            for rival in declared.rivals:
                self.bar({axis, rival})

    def bar(self, members: Collection[int]) -> None:
        """Keep these axes from all being in one group again."""
        for axis in members:
            if (others := frozenset(members) - {axis}) not in self._barred[axis]:
                self._barred[axis].append(others)

    def clash(self, axis: int, others: Iterable[int]) -> bool:
        """Whether an axis is the rival of any of some others."""
        return any(o in self.axes[axis].rivals or axis in self.axes[o].rivals for o in others)

    def pack(self, order: Iterable[int], most: int | None = None) -> list[int]:
        """A group of the axes in this order, without each that would complete a barred set."""
        group: dict[int, None] = {}
        for axis in order:
            if len(group) == most:
                break
            if not any(group.keys() >= others for others in self._barred[axis]):
                group[axis] = None
        return list(group)

    def allows(self, members: Collection[int]) -> bool:
        """Whether these axes hold no barred set."""
        return len(self.pack(members)) == len(members)

    def shuffled(self, axes: Iterable[int]) -> list[int]:
        """These axes in an order that is arbitrary, and the same in every run."""
        return sorted(axes, key=lambda _: self._random.random())

    def top(self, axis: int) -> int:
        """The rung of an axis's harsh end."""
        return self.axes[axis].rungs - 1

    def levels(self, group: Iterable[int], depth: float = 1) -> Levels:
        """A group at `depth` along each range, less the axes whose first rung lies beyond that."""
        rungs = ((axis, int(depth * self.axes[axis].rungs + 1e-9) - 1) for axis in sorted(group))
        return tuple((axis, rung) for axis, rung in rungs if rung >= 0)

    def harshness(self, levels: Levels) -> float:
        """How far levels are from clean: the sum of their shares of their ranges."""
        return sum((rung + 1) / self.axes[axis].rungs for axis, rung in levels)
