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
    step_s: float = 0.0
    """How long a step took, for a first estimate of a run's time."""
    details: dict[str, str] = field(default_factory=dict)
