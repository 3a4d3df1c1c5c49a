from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import WorldEffect
from jostle.effects.ranges import Range
from jostle.errors import JostleError
from jostle.scenes.arms import Arms

CLIP_IN_STDS = 2.25
EXTREME_OPENINGS = (0.05, 0.95)
ATTEMPTS = 200


class JointNoise(WorldEffect):
    """Adds a random offset to each arm joint, and sometimes nearly shuts or opens the grippers."""

    arguments = {
        "std": Number("of each joint's offset, in radians", minimum=0, default=0.1),
        "clip": Number("the largest offset; 2.25 × std unless given", minimum=0, default=None),
        "gripper_rate": Number(
            "how often the grippers are set to 0.05 or 0.95", minimum=0, maximum=1, default=0.25
        ),
    }
    level = "std"
    identity = {"std": 0, "clip": 0}
    needs = (Arms,)
    target_kinds = ("arm",)
    target_required = False
    words = ("the joints of {target:the arm} off by about {std} rad",)
    ranges = (Range(0.1, args={"gripper_rate": 0}),)

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        said = {name: value for name, value in args.items() if (name, value) != ("gripper_rate", 0)}
        return super().in_words(targets, said)

    def default_targets(self) -> list[str]:
        return self.scene.part(Arms).names()

    def prepare(self) -> None:
        self.arms = self.scene.part(Arms)
        extreme = self.rng.random() < self.args["gripper_rate"]
        openings = {arm: float(self.rng.choice(EXTREME_OPENINGS)) for arm in self.targets}
        self.openings = {}
        for arm, opening in openings.items():
            if self.arms.opening(arm) is not None:
                self.drawn[f"{arm}.gripper"] = f"at {opening}" if extreme else "as it was"
                if extreme:
                    self.openings[arm] = opening

    def measure(self) -> dict[str, Any]:
        return {
            arm: {"angles": self.arms.angles(arm), "opening": self.arms.opening(arm)}
            for arm in self.targets
        }

    def apply(self) -> None:
        std, clip = self.args["std"], self.args["clip"]
        clip = CLIP_IN_STDS * std if clip is None else clip
        usual = {arm: self.arms.angles(arm) for arm in self.targets}
        # In mid-episode the robot may be holding something, and then no posture is clear.
        was_clear = not self.arms.collides()
        for arm, opening in self.openings.items():
            self.arms.set_opening(arm, opening)
        if not (std and clip):
            return
        for _ in range(ATTEMPTS):
            for arm, angles in usual.items():
                offsets = self.rng.normal(0, std, len(angles)).clip(-clip, clip)
                moved = np.clip(angles + offsets, *self.arms.limits(arm).T)
                self.arms.set_angles(arm, moved)
                for joint, offset in enumerate(moved - angles, 1):
                    self.drawn[f"{arm}.joint{joint}"] = float(offset)
            if not (was_clear and self.arms.collides()):
                return
        raise JostleError(
            f"joint_noise drew {ATTEMPTS} postures, and all of them collide. Lower its `std`."
        )
