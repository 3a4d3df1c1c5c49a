from collections.abc import Iterator
from typing import Any

from jostle.effects.arguments import Switch
from jostle.effects.light._lighting import Lighting
from jostle.effects.ranges import Range
from jostle.scenes.capabilities import Capabilities


class Shadows(Lighting):
    """Switches the lights' shadows on or off (L4)."""

    arguments = {"enabled": Switch("whether there are shadows", default={"choice": [True, False]})}
    quantity = "shadows"
    already_so = False
    ranges = (Range(args={"enabled": True}, name="on"), Range(args={"enabled": False}, name="off"))

    def apply(self) -> None:
        others = [name for name, cast in self.values().items() if cast != self.args["enabled"]]
        self.already_so = not others
        for name in others:
            self.set(name, self.args["enabled"])

    def is_identity(self) -> bool:
        return self.already_so

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        enabled = args.get("enabled")
        state = ("on" if enabled else "off") if isinstance(enabled, bool) else "on or off"
        return f"shadows switched {state}"

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if not any(light["shadows"] for light in capabilities.offers.get("light", {}).values()):
            yield "the scene has no light whose shadows can be switched."

    @classmethod
    def why_idle(cls, capabilities: Capabilities, args: dict[str, Any]) -> str | None:
        lights = [light for light in capabilities.offers["light"].values() if light["shadows"]]
        is_so = all(light.get("casts") == args["enabled"] for light in lights)
        return f"shadows are {'on' if args['enabled'] else 'off'} already." if is_so else None
