from collections.abc import Iterator
from typing import Any

from jostle.effects.arguments import Text
from jostle.effects.effect import Moment, ObservationTransform
from jostle.errors import options


class SubstituteObservation(ObservationTransform):
    """Replaces a field with another representation of it, which `jostle probe` lists."""

    arguments = {
        "kind": Text("`state` for a rotation convention, `camera` for another view"),
        "name": Text("which one"),
    }
    words = ("{target} replaced by the {kind} '{name}'",)

    def transform(self, value: Any, moment: Moment) -> Any:
        return self.scene.alternative(moment.field, self.args["kind"], self.args["name"])

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        kind, name, offered = args["kind"], args["name"], traits["alternatives"]
        if kind not in offered:
            yield f"'{target}' has no alternative of the kind '{kind}'. {options(kind, offered)}"
        elif name not in offered[kind]:
            yield f"'{target}' has no {kind} '{name}'. {options(name, offered[kind])}"
