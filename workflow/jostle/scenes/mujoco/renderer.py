"""Pictures of a MuJoCo simulation."""

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from jostle.errors import JostleError, options
from jostle.scenes.mujoco.gl import Context
from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.scene import PICTURE_PREFIX, Picture

FREE_CAMERA = "free"
ONLOOKER = "onlooker"
"""The view for videos of a scene without `cameras`. It follows the robot, if any camera does."""
MOST_GEOMS = 10_000


class Renderer:
    """An offscreen renderer. It opens OpenGL on first use, and again after a model is rebuilt.

    `free_camera` holds MjvCamera's settings for the camera `free`, in a scene that offers it.
    `fast` leaves out multisampling, reflections and shadows, which changes pixels.
    """

    def __init__(
        self,
        simulation: Simulation,
        cameras: dict[str, dict[str, int]],
        *,
        fast: bool = False,
        free_camera: dict[str, Any] | None = None,
    ) -> None:
        self.simulation = simulation
        self.options = mujoco.MjvOption()
        self.retouches: list[Callable[[Any, str], None]] = []
        """Hooks that edit the MjvScene staged for a camera, before it is drawn."""
        self._staged: tuple[Any, Any] = None, None
        self._sizes = {name: (size["width"], size["height"]) for name, size in cameras.items()}
        self._fast = fast
        self._free_camera = free_camera
        self._gl: Context | None = None
        self._context: Any = None
        self._model: Any = None
        for camera in cameras:
            if camera not in (*self.cameras(), ONLOOKER):
                known = options(camera, self.cameras())
                raise JostleError(f"The scene has no camera '{camera}'. {known}")

    def cameras(self) -> list[str]:
        names = list(self.simulation.names("camera"))
        offers_free = self._free_camera is not None and FREE_CAMERA not in names
        return [*names, FREE_CAMERA] if offers_free else names

    def can_render(self, camera: str) -> bool:
        return camera in self._sizes

    def alternatives(self, field: str) -> dict[str, list[str]]:
        others = [name for name in self.cameras() if PICTURE_PREFIX + name != field]
        is_picture = field in (PICTURE_PREFIX + name for name in self._sizes)
        return {"camera": others} if is_picture and others else {}

    def render(self, camera: str, size_of: str | None = None) -> Picture:
        """An upright picture, at the size of the scene's camera `size_of` (default: its own)."""
        width, height = self._sizes[size_of or camera]
        viewport = mujoco.MjrRect(0, 0, width, height)
        picture = np.empty((height, width, 3), np.uint8)
        with self._open().current():
            mujoco.mjr_render(viewport, self.stage(camera), self._context)
            mujoco.mjr_readPixels(picture, None, viewport, self._context)
        return picture[::-1].copy()

    def stage(self, camera: str) -> Any:
        """The MjvScene that the camera's picture is drawn from, valid until the next call."""
        model, data = self.simulation.model, self.simulation.data
        if self._staged[0] is not model:
            self._staged = model, mujoco.MjvScene(model, MOST_GEOMS)
        staged, everything = self._staged[1], mujoco.mjtCatBit.mjCAT_ALL
        staged.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = not self._fast
        staged.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = not self._fast
        options = self.options
        if camera == ONLOOKER and camera not in self.cameras():
            camera, options = self._onlooker()
        view = self._view(camera)
        mujoco.mjv_updateScene(model, data, options, None, view, everything, staged)
        for retouch in self.retouches:
            retouch(staged, camera)
        return staged

    def upload_texture(self, texture: int) -> None:
        """Send a texture to OpenGL again, after its pixels were edited in the model."""
        if self._gl is not None and self._model is self.simulation.model:
            with self._gl.current():
                mujoco.mjr_uploadTexture(self._model, self._context, texture)

    def close(self) -> None:
        if self._gl is not None:
            self._free_context(self._gl)
            self._gl.free()
            self._gl = None

    def _onlooker(self) -> tuple[str, Any]:
        """Its camera and options. A robot without its meshes has only geoms that are hidden."""
        model, options = self.simulation.model, mujoco.MjvOption()
        moving = model.geom_group[model.body_weldid[model.geom_bodyid] > 0]
        if not options.geomgroup[moving].any():
            options.geomgroup[:] = 1
        named = self.simulation.names("camera")
        following = (n for n in named if model.cam_mode[self.simulation.index("camera", n)])
        return next(following, FREE_CAMERA), options

    def _view(self, camera: str) -> Any:
        view = mujoco.MjvCamera()
        if camera in self.simulation.names("camera"):
            view.type = mujoco.mjtCamera.mjCAMERA_FIXED
            view.fixedcamid = self.simulation.index("camera", camera)
        else:
            mujoco.mjv_defaultFreeCamera(self.simulation.model, view)
            for setting, value in (self._free_camera or {}).items():
                setattr(view, setting, value)
        return view

    def _open(self) -> Context:
        self._gl = self._gl or Context()
        model = self.simulation.model
        if self._model is not model:
            self._free_context(self._gl)
            with self._gl.current():
                self._context = self._make_context(model)
            self._model = model
        return self._gl

    def _make_context(self, model: Any) -> Any:
        """A render context. MuJoCo reads its size from the model, so that is edited briefly."""
        buffer, quality = model.vis.global_, model.vis.quality
        declared = buffer.offwidth, buffer.offheight, quality.offsamples
        buffer.offwidth, buffer.offheight = map(max, zip(*self._sizes.values(), strict=True))
        if self._fast:
            quality.offsamples = 0
        try:
            context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        finally:
            buffer.offwidth, buffer.offheight, quality.offsamples = declared
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        return context

    def _free_context(self, gl: Context) -> None:
        # Left to the garbage collector, it would delete the textures of whichever is current.
        if self._context is not None:
            with gl.current():
                self._context.free()
        self._context = self._model = None
