from abc import ABC

from jostle.effects.arguments import Number
from jostle.effects.effect import PictureTransform


class Graded(PictureTransform, ABC):
    """Picture noise with several parameters, all set by one `severity` from 0 to 1."""

    arguments = {
        "severity": Number(
            "from 0 (mild) to 1 (harsh)", minimum=0, maximum=1, default={"uniform": [0, 1]}
        )
    }
    level = "severity"

    def between(self, mild: float, harsh: float) -> float:
        return mild + float(self.args["severity"]) * (harsh - mild)
