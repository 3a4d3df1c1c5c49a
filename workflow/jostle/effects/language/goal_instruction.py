from jostle.effects.language._rewording import Rewording


class GoalInstruction(Rewording):
    """Replaces the instruction with a description of the desired outcome (R3)."""

    kind = "goal"
    words = ("the instruction given as a goal",)
