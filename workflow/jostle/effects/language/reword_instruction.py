from jostle.effects.language._rewording import Rewording


class RewordInstruction(Rewording):
    """Names the objects by what they are for, and the verbs by synonyms (R2)."""

    kind = "reword"
