"""A scene's capabilities, as the probe records them. A plan is checked against these."""

from dataclasses import dataclass, field

from jostle.scenes.scene import Offers


@dataclass
class Capabilities:
    action_size: int
    max_steps: int
    parts: list[str]
    """The class names of the parts, and of their bases."""
    offers: Offers
    """The parts' offers, plus "event" and "field" (`shape`, `numeric`, `alternatives`)."""
    params: list[str] | None
    repeatable: bool
    """Whether one seed gave the same start twice."""
    seeded: bool = True
    """Whether two seeds gave different starts."""
    idle_params: list[str] = field(default_factory=list)
    """Params for which two values gave the same start."""
    details: dict[str, str] = field(default_factory=dict)
    idle_rule: str = "own"
    """The scene's `idle_rule`."""
    idle_is_given: bool = False
    """Whether the scene's key `idle_action` overrides that rule."""
    idle_action: list[float] = field(default_factory=list)
    """The scene's own idle action at the start."""
    idle_moves: bool = False
    """Whether a step of that action changed the state."""
    idle_drift: float = 0.0
    """How far a few steps of that action moved a hand, in metres, if the scene can tell."""
    lagging: list[str] = field(default_factory=list)
    """When the observation lags the simulator's state: at the "start", "later", or both."""
    leaks: bool = False
    """Whether a used scene behaved unlike a newly built one, after the same reset."""
    milestones: list[str] = field(default_factory=list)
    """The milestones that its episodes follow."""
    info: list[str] = field(default_factory=list)
    """The keys of its `info` after a step."""
    measure_warnings: list[str] = field(default_factory=list)
    """Why some of the scene's measures or milestones failed in a trial."""
    control_period: float | None = None
    """The simulated seconds of one step, if the scene can tell."""
    action_reach: float | None = None
    """Half the narrowest range of an action's values: 0 if they are discrete, None if unknown."""
