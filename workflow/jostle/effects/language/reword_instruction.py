from jostle.effects.language._rewording import Rewording


class RewordInstruction(Rewording):
    """Rewords the instruction: objects are named by their purpose, and verbs by synonyms (R2)."""

    kind = "reword"
    words = ("the instruction reworded",)
