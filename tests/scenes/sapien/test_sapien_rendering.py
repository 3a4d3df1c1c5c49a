import os
import subprocess
import sys

import numpy as np
import pytest

from jostle.policies.tabletop import Expert
from jostle.scenes import Bodies
from jostle.scenes.optics import Cameras, Materials
from jostle.scenes.sapien.library import render
from jostle.scenes.sapien.tabletop import room
from support.episodes import play
from support.tabletop import CAMERAS, tabletop, wait

WITHOUT_VULKAN = """
from jostle.errors import JostleError
from jostle.policies.tabletop import Expert
from support.episodes import play
from support.tabletop import CAMERAS, tabletop

print(play(tabletop(), Expert(), [{"type": "distractors"}]).success)
try:
    tabletop(cameras=CAMERAS)
except JostleError as error:
    print(error)
"""


def test_without_vulkan_only_pictures_are_refused(tmp_path):
    nowhere = dict.fromkeys(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], str(tmp_path / "none.json"))
    environment = os.environ | nowhere | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_VULKAN], env=environment)
    assert printed.startswith(b"True\n")
    assert b"make vulkan" in printed


@pytest.mark.slow
def test_rendering_leaves_the_trajectory_alone():
    class Watching(Expert):
        def act(self, observation):
            assert all(observation[f"images.{name}"].shape == (240, 320, 3) for name in CAMERAS)
            return super().act(observation)

    blind, seeing = tabletop("hand_over"), tabletop("hand_over", cameras=CAMERAS)
    assert play(seeing, Watching()).trajectory_digest == play(blind, Expert()).trajectory_digest


@pytest.mark.slow
def test_a_picture_is_upright_and_shows_an_object_where_it_is():
    scene = tabletop(cameras=CAMERAS, params={"block_x": 0.2, "block_y": -0.05})
    red, green, _ = scene.render("head_camera").astype(int).transpose(2, 0, 1)
    seen = np.argwhere(red > 2 * green).mean(axis=0)
    to_camera = np.linalg.inv(scene.part(Cameras).pose("head_camera"))
    ahead, left, up, _ = to_camera @ [*scene.part(Bodies).position("block"), 1]
    focal = 120 / np.tan(np.radians(27))
    assert seen == pytest.approx([119.5 - focal * up / ahead, 159.5 - focal * left / ahead], abs=1)
    assert seen[0] > 120
    assert seen[1] > 160


@pytest.mark.slow
def test_a_moved_wrist_camera_keeps_its_offset():
    scene = tabletop(cameras=CAMERAS)
    cameras, bodies = scene.part(Cameras), scene.part(Bodies)

    def offset():
        return np.linalg.norm(cameras.pose("left_camera")[:3, 3] - bodies.position("left_hand"))

    pose = cameras.pose("left_camera")
    pose[2, 3] += 0.2
    cameras.set_pose("left_camera", pose)
    before = offset()
    scene.step(scene.idle_action() + 0.2)
    wait(scene)
    assert before > 0.15
    assert offset() == pytest.approx(before, abs=1e-5)
    assert np.abs(cameras.pose("left_camera") - pose).max() > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("surface", ["wall", "floor", "table"])
def test_a_tint_shows_with_or_without_a_texture(surface):
    scene = tabletop(cameras=CAMERAS)
    materials = scene.part(Materials)
    color, picture = materials.color(surface), scene.render("head_camera").astype(int)
    materials.tint(surface, np.array([0.5, 1, 1]))
    assert materials.color(surface) == pytest.approx(color * [0.5, 1, 1], abs=0.003)
    change = scene.render("head_camera") - picture
    assert (change[..., 0] < -20).mean() > 0.03
    assert np.abs(change[..., 1:]).max() <= 1


@pytest.mark.slow
def test_the_lean_shaders_draw_what_sapiens_own_do(monkeypatch):
    def picture():
        return tabletop("pick_object", cameras=CAMERAS).render("head_camera")

    lean = picture()
    monkeypatch.setattr(room, "lean_shaders", render.get_camera_shader_dir)
    assert np.array_equal(picture(), lean)
