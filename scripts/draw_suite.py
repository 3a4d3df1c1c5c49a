"""Draw docs/images/suite.jpg: the clean view beside each sub-dimension of the robustness suite.

    python scripts/draw_suite.py

It needs SAPIEN and Vulkan. Each tile is the first observation of a real episode with one seed.
"""

import textwrap
from pathlib import Path

from matplotlib.figure import Figure

from jostle.episode.loop import run_episode
from jostle.episode.perturbation import Perturbation
from jostle.policies.policy import PolicySettings
from jostle.policies.python import PythonPolicy
from jostle.report.style import figure_style
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene

OUTPUT = Path(__file__).parents[1] / "docs/images/suite.jpg"
SEED = 3
CLEAN = ("", "clean", {})
# The arguments lie within the default ranges, towards the end at which a small tile shows them.
ROWS = [
    [
        ("N1", "motion_blur", {"severity": 0.8}),
        ("N2", "gaussian_blur", {"sigma": 4}),
        ("N3", "zoom_blur", {"severity": 0.6}),
        ("N4", "fog", {"alpha": 0.4}),
        ("N5", "glass_blur", {"severity": 0.6}),
    ],
    [
        ("L1", "light_color", {"tint": [2.6, 1.0, 0.3]}),
        ("L2", "light_direction", {"zenith": 75, "azimuth": 270}),
        ("L3", "specular", {"strength": 6, "shininess": 10}),
        ("L4", "shadows", {"enabled": True}),
        ("R1", "distract_instruction", {}),
    ],
    [
        ("C1", "camera_distance", {"factor": 0.85}),
        ("C2", "camera_orbit", {"degrees": 10}),
        ("C3", "camera_rotation", {"degrees": 5}),
        ("", "joint_noise", {}),
        ("R2", "reword_instruction", {}),
    ],
    [
        ("B1", "scene_theme", {"wall_texture": "bricks", "floor_tint": [1.5, 0.9, 0.6]}),
        ("B2", "table_surface", {"metallic": 0.6, "roughness": 0.4, "tint": [0.6, 1.2, 1.7]}),
        ("O1", "distractors", {"count": 15}),
        ("O2", "target_pose", {}),
        ("R3", "goal_instruction", {}),
    ],
]


class Onlooker:
    def __init__(self, scene):
        self.scene = scene

    def act(self, observation):
        self.picture, self.told = observation["images.head_camera"], observation["instruction"]
        return self.scene.idle_action()


def draw_tile(axes, scene, code, name, args):
    onlooker = Onlooker(scene)
    perturbations = [] if name == "clean" else [Perturbation(name, args=args)]
    policy = PythonPolicy(PolicySettings(), onlooker)
    record = run_episode(scene, policy, Start(SEED, SEED, {}), perturbations)
    if record.status != "ok":
        raise SystemExit(f"{name}: {record.reason}")
    axes.set_axis_off()
    axes.set_title(f"{code} {name}".strip(), pad=3, fontsize=9)
    axes.imshow(onlooker.picture)
    if name == "clean" or code.startswith("R"):
        words = textwrap.fill(f"“{onlooker.told}”", 28)
        box = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 2}
        axes.text(0.03, 0.96, words, transform=axes.transAxes, va="top", fontsize=7.5, bbox=box)


def main():
    settings = SceneSettings(max_steps=1, cameras={"head_camera": {"width": 320, "height": 240}})
    scene = open_scene("sapien", "pick_object", settings)
    with figure_style():
        figure = Figure(figsize=(11, 6.3))
        for row, tiles in zip(figure.subplots(len(ROWS), 6), ROWS, strict=True):
            for axes, tile in zip(row, [CLEAN, *tiles], strict=True):
                draw_tile(axes, scene, *tile)
        OUTPUT.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(OUTPUT, dpi=135, pil_kwargs={"quality": 82, "optimize": True})


if __name__ == "__main__":
    main()
