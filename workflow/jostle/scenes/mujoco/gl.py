"""An OpenGL context with no display, on the right GPU."""

import ctypes
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jostle.errors import JostleError, describe

INSTALL_GL = (
    "Install the system's EGL and GL libraries: `apt install libegl1 libgl1 libgl1-mesa-dri "
    "libglib2.0-0` on Debian or Ubuntu, `dnf install mesa-libEGL mesa-libGL mesa-dri-drivers` on "
    "Fedora."
)
_CUDA_DEVICE = 0x323A  # EGL_CUDA_DEVICE_NV


def default_to_egl() -> None:
    if sys.platform != "linux" or os.environ.get("MUJOCO_GL"):
        return
    try:
        ctypes.CDLL("libEGL.so.1")
    except OSError:
        # Physics must still import. A picture, if one is wanted, names what is missing.
        os.environ["MUJOCO_GL"] = "disable"
    else:
        os.environ["MUJOCO_GL"] = "egl"


def choose_device(gpus: dict[int, int | None], slot: int, visible: str | None) -> int:
    """The EGL device for a worker's slot, round robin. `visible` is CUDA_VISIBLE_DEVICES.

    `gpus` maps EGL's number for each GPU to CUDA's, where the driver gives one. The two differ.
    """
    entries = [entry.strip() for entry in (visible or "").split(",") if entry.strip()]
    by_cuda = {cuda: device for device, cuda in gpus.items() if cuda is not None}
    if by_cuda and len(by_cuda) <= len(entries):
        # The driver has applied the variable: it numbered only the visible GPUs, from 0.
        entries = []
    numbered = by_cuda or dict(enumerate(gpus))
    listed = [int(entry) for entry in entries if entry.isdigit() and int(entry) in numbered]
    allowed = listed or sorted(numbered)
    return numbered[allowed[slot % len(allowed)]]


def _gpus(egl: Any) -> dict[int, int | None]:
    """CUDA's number for each of EGL's devices, without Mesa's software renderer."""
    extensions_of = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int)(
        egl.eglGetProcAddress("eglQueryDeviceStringEXT")
    )
    query = ctypes.CFUNCTYPE(
        ctypes.c_uint, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(ctypes.c_ssize_t)
    )(egl.eglGetProcAddress("eglQueryDeviceAttribEXT"))
    gpus = {}
    for index, device in enumerate(egl.eglQueryDevicesEXT()):
        extensions, cuda = extensions_of(device, egl.EGL_EXTENSIONS) or b"", ctypes.c_ssize_t(-1)
        if b"EGL_MESA_device_software" not in extensions:
            known = b"EGL_NV_device_cuda" in extensions and query(device, _CUDA_DEVICE, cuda)
            gpus[index] = cuda.value if known and cuda.value >= 0 else None
    egl.eglGetError()  # Clears a refused query's error, which MuJoCo would take for its own.
    return gpus


def _spread_workers(egl: Any) -> None:
    slot = os.environ.get("JOSTLE_WORKER_SLOT")
    if slot is None or "MUJOCO_EGL_DEVICE_ID" in os.environ:
        return
    gpus = _gpus(egl)
    if len(gpus) > 1:
        device = choose_device(gpus, int(slot), os.environ.get("CUDA_VISIBLE_DEVICES"))
        os.environ["MUJOCO_EGL_DEVICE_ID"] = str(device)


class Context:
    def __init__(self) -> None:
        if sys.platform == "linux":
            chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
            library = {"osmesa": "osmesa", "glfw": "glfw", "glx": "glfw"}.get(chosen, "egl")
        else:
            library = "cgl" if sys.platform == "darwin" else "glfw"
        try:
            module = importlib.import_module(f"mujoco.{library}")
            self._egl = module.EGL if library == "egl" else None
            if self._egl:
                _spread_workers(self._egl)
            with self._keeping_current():
                self._context = module.GLContext(640, 480)
        except Exception as error:
            raise JostleError(
                f"MuJoCo can't render with {library} ({describe(error)}). {INSTALL_GL}"
            ) from error

    @contextmanager
    def current(self) -> Iterator[None]:
        with self._keeping_current():
            self._context.make_current()
            yield

    def free(self) -> None:
        with self._keeping_current():
            self._context.free()

    @contextmanager
    def _keeping_current(self) -> Iterator[None]:
        """Restore the current GL context afterwards, for an environment that renders for itself."""
        egl = self._egl
        theirs = egl.eglGetCurrentContext() if egl else None
        display = egl.eglGetCurrentDisplay() if egl and theirs else None
        try:
            yield
        finally:
            if egl and theirs:
                egl.eglBindAPI(egl.EGL_OPENGL_API)
                egl.eglMakeCurrent(display, egl.EGL_NO_SURFACE, egl.EGL_NO_SURFACE, theirs)
            elif egl:
                egl.eglReleaseThread()
