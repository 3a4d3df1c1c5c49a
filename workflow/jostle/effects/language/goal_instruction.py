from jostle.effects.language._rewording import Rewording


class GoalInstruction(Rewording):
    """Describes the outcome in place of giving an order (R3)."""

    kind = "goal"
