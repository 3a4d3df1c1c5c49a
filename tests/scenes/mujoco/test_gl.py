import os
import subprocess
import sys

import pytest

from jostle.scenes.mujoco import gl

WITHOUT_GL = """
import ctypes, sys
load = ctypes.CDLL.__init__
def refuse(self, name, *args, **kwargs):
    if any(library in str(name) for library in ("EGL", "libGL", "OpenGL")):
        raise OSError(f"{name}: cannot open shared object file")
    load(self, name, *args, **kwargs)
ctypes.CDLL.__init__ = refuse

from jostle.errors import JostleError
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
settings = SceneSettings(cameras={"free": {"width": 8, "height": 8}}, success="reward_survive")
scene = open_scene("gymnasium", "InvertedPendulum-v5", settings)
scene.reset(Start(0, 0, {}))
scene.step(scene.idle_action())
try:
    scene.render("free")
except JostleError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="EGL is the default on Linux")
def test_without_gl_physics_runs_and_a_picture_names_the_packages():
    environment = {name: value for name, value in os.environ.items() if "GL" not in name}
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_GL], env=environment, text=True)
    assert "apt install libegl1" in output


@pytest.mark.parametrize(
    ("visible", "devices"),
    [(None, [0, 2, 3, 0]), ("2,1", [3, 2, 3, 2]), ("1", [2] * 4), ("GPU-8f6c", [0, 2, 3, 0])],
)
def test_workers_take_turns_on_the_visible_gpus(visible, devices):
    assert [gl.choose_device([0, 2, 3], slot, visible) for slot in range(4)] == devices


@pytest.mark.skipif(sys.platform != "linux", reason="EGL is the default on Linux")
def test_a_worker_with_a_slot_gets_a_context(monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "JOSTLE_WORKER_SLOT": "5"})
    context = gl.Context()
    from OpenGL import GL

    with context.current():
        assert GL.glGetString(GL.GL_RENDERER)
    context.free()
