"""What a backend follows through an episode, to say how it went."""

DROPPED = "dropped"
WRONG_OBJECT = "wrong object"
KNOCKED_OFF = "knocked off"


class Watch:
    """An observer of one episode. It only reads the simulator, so that no trajectory changes.

    `Scene.watch` makes one after the reset and the perturbations of step 0.
    """

    def after_step(self) -> None:
        """Note what the step that has just been taken showed."""

    def reached(self) -> dict[str, bool]:
        """Each milestone that it follows itself, and whether that has been reached so far.

        Any other milestone is one of the scene's events, or a key of its `info`.
        """
        return {}

    def collision_force(self) -> float | None:
        """The largest force so far, in N, between the robot and what it shouldn't touch.

        That is anything but the task's objects and its own mount. None if the scene can't tell.
        """
        return None

    def mishap(self) -> str | None:
        """DROPPED, WRONG_OBJECT or KNOCKED_OFF, if the simulator showed it. Asked at the end."""
        return None
