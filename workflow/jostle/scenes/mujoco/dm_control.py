"""The pictures of an environment built on dm_control, which all come from `physics.render`."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import mujoco
import numpy as np

from jostle.scenes.mujoco.renderer import FREE_CAMERA, Renderer
from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.scene import Picture


class View(NamedTuple):
    """What one call of `physics.render` asks for."""

    camera: str
    width: int
    height: int


class PhysicsRenderer(Renderer):
    """Draws with dm_control's own renderer, and retouches the environment's pictures as well."""

    def __init__(self, simulation: Simulation, cameras: dict[str, dict[str, int]]) -> None:
        super().__init__(simulation, cameras, free_camera={})
        self._stand_in: Callable[[View], Picture] | None = None

    def attach(self, physics: Any) -> None:
        """Adopt the environment's physics, after it is built and after each reset."""
        # A cycle would leave its OpenGL context to be freed in the middle of another's picture.
        self._physics = weakref.proxy(physics)
        physics.render = partial(self._intercept, partial(type(physics).render, self._physics))

    def render(self, camera: str, size_of: str | None = None) -> Picture:
        return self.draw(View(camera, *self._sizes[size_of or camera]))

    def draw(self, view: View) -> Picture:
        index = self.simulation.names("camera").get(view.camera, -1)
        return np.array(self._physics.render(view.height, view.width, index))

    def upload_texture(self, texture: int) -> None:
        contexts = self._physics.contexts
        with contexts.gl.make_current() as gl:
            gl.call(mujoco.mjr_uploadTexture, self.simulation.model, contexts.mujoco.ptr, texture)

    def follow(self, observe: Callable[[], dict[str, Any]]) -> dict[str, View]:
        """Find the fields of `observe` that show a view, by turning one view white at a time.

        Their cameras can be rendered from then on. A view that no field shows is left out, since
        an effect on its camera would change nothing that a policy sees.
        """
        asked: dict[View, None] = {}

        def note(view: View) -> Picture:
            asked[view] = None
            return _plain(view)

        with self.standing_in(note):
            dark = observe()
        shown: dict[str, Any] = {}
        for white in asked:
            with self.standing_in(partial(_plain, white=white)):
                lit = observe()
            shown |= {name: white for name in dark if not np.array_equal(dark[name], lit[name])}
        for view in shown.values():
            self._sizes.setdefault(view.camera, (view.width, view.height))
        return shown

    @contextmanager
    def standing_in(self, picture: Callable[[View], Picture] | None = None) -> Iterator[None]:
        """A context in which nothing is drawn: the environment gets `picture`, or black."""
        self._stand_in = picture or _plain
        try:
            yield
        finally:
            self._stand_in = None

    def _intercept(
        self,
        render: Callable[..., Any],
        height: int = 240,
        width: int = 320,
        camera_id: int | str = -1,
        *more: Any,
        scene_callback: Callable[[Any, Any], None] | None = None,
        **options: Any,
    ) -> Any:
        names = [*self.simulation.names("camera"), FREE_CAMERA]
        camera = camera_id if isinstance(camera_id, str) else names[camera_id]
        if self._stand_in and not (more or options.get("depth") or options.get("segmentation")):
            return self._stand_in(View(camera, width, height))

        def retouch(physics: Any, staged: Any) -> None:
            if scene_callback:
                scene_callback(physics, staged)
            for each in self.retouches:
                each(staged, camera)

        return render(height, width, camera_id, *more, scene_callback=retouch, **options)


@cache
def _plain(view: View, white: View | None = None) -> Picture:
    return np.full((view.height, view.width, 3), 255 * (view == white), np.uint8)
