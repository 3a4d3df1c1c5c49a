import ctypes
import os
import subprocess
import sys
from types import SimpleNamespace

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
def test_workers_take_turns_on_gpus_that_cuda_does_not_know(visible, devices):
    gpus = dict.fromkeys([0, 2, 3])
    assert [gl.choose_device(gpus, slot, visible) for slot in range(4)] == devices


def driver(cuda_numbers):
    """EGL's C interface to NVIDIA GPUs with these numbers in CUDA, and a software renderer."""
    names = [ctypes.create_string_buffer(b"EGL_NV_device_cuda") for _ in cuda_numbers]
    names.append(ctypes.create_string_buffer(b"EGL_MESA_device_software"))

    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
    def string(device, _):
        return ctypes.addressof(names[device - 1])

    @ctypes.CFUNCTYPE(
        ctypes.c_uint, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(ctypes.c_ssize_t)
    )
    def attribute(device, name, value):
        value[0] = cuda_numbers[device - 1] or 0
        return name == 0x323A and cuda_numbers[device - 1] is not None

    functions = {"eglQueryDeviceStringEXT": string, "eglQueryDeviceAttribEXT": attribute}
    return SimpleNamespace(
        EGL_EXTENSIONS=0x3055,
        eglGetError=lambda: 0x3000,
        eglGetProcAddress=lambda name: ctypes.cast(functions[name], ctypes.c_void_p).value,
        eglQueryDevicesEXT=lambda: range(1, len(names) + 1),
    )


@pytest.mark.parametrize(
    ("cuda_numbers", "visible", "devices"),
    [
        ([2, 0, 1], "", [1, 2, 0]),
        ([0, None, None], "2", [0, 0, 0]),
        ([1, None, 0], "1,2", [2, 0, 2]),
        ([None, None, 0], "GPU-8f6c", [2, 2, 2]),
        ([2, 0, 1], "2,1", [0, 2, 0]),
    ],
)
def test_a_worker_renders_on_a_gpu_that_cuda_may_use(monkeypatch, cuda_numbers, visible, devices):
    for slot, device in enumerate(devices):
        variables = {"JOSTLE_WORKER_SLOT": str(slot), "CUDA_VISIBLE_DEVICES": visible}
        monkeypatch.setattr(os, "environ", variables)
        gl._spread_workers(driver(cuda_numbers))
        assert variables["MUJOCO_EGL_DEVICE_ID"] == str(device)


@pytest.mark.skipif(sys.platform != "linux", reason="EGL is the default on Linux")
def test_a_worker_with_a_slot_gets_a_context(monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "JOSTLE_WORKER_SLOT": "5"})
    context = gl.Context()
    from OpenGL import GL

    with context.current():
        assert GL.glGetString(GL.GL_RENDERER)
    context.free()
