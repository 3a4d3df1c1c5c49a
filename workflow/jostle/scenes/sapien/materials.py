"""The look of surfaces in SAPIEN."""

from typing import Any, NamedTuple

import numpy as np

from jostle.scenes.optics import Finish, Materials
from jostle.scenes.sapien.library import render
from jostle.scenes.sapien.scene import WorldPart, WorldScene
from jostle.scenes.sapien.world import ROOM
from jostle.scenes.scene import Array, Picture

MOST_REPEATS = 8


class Surface(NamedTuple):
    role: str
    looks: Any
    """The entity's RenderBodyComponent."""
    shapes: list[Any]

    def materials(self) -> list[Any]:
        distinct: list[Any] = []
        for part in (part for shape in self.shapes for part in shape.parts):
            if part.material not in distinct:
                distinct.append(part.material)
        return distinct


class SapienMaterials(WorldPart, Materials):
    """SAPIEN's surfaces: one per body, except that a table's legs are apart from its top."""

    def __init__(self, scene: WorldScene) -> None:
        super().__init__(scene)
        self._undo: list[tuple[Any, str, Any]] = []

    def restore(self) -> None:
        """Undo every edit, since SAPIEN caches mesh files' materials from one scene to the next."""
        while self._undo:
            setattr(*self._undo.pop())

    def surfaces(self, role: str) -> list[str]:
        names = [*self.world.bodies, "table.legs"]
        return [name for name in names if (found := self._find(name)).shapes and found.role == role]

    def finish(self, surface: str) -> Finish:
        material = self._find(surface).materials()[0]
        return Finish(material.specular, material.roughness, material.metallic)

    def set_finish(self, surface: str, finish: Finish) -> None:
        for material in self._find(surface).materials():
            for name, value in finish._asdict().items():
                self._set(material, name, value)

    def color(self, surface: str) -> Array:
        colors = [
            material.base_color[:3]
            if material.base_color_texture is None
            else _pixels(material).mean(axis=(0, 1)) / 255
            for material in self._find(surface).materials()
        ]
        return np.array(np.mean(colors, axis=0), dtype=float)

    def tint(self, surface: str, factors: Array) -> None:
        for material in self._find(surface).materials():
            if material.base_color_texture is None:
                *color, alpha = material.base_color
                self._set(material, "base_color", [*np.minimum(color * factors, 1), alpha])
            else:
                # The shaders ignore the colour of a material that has a texture.
                tinted = np.minimum(_pixels(material) * factors, 255).round().astype(np.uint8)
                self._set(material, "base_color_texture", make_texture(tinted))

    def set_texture(self, surface: str, texture: Picture) -> None:
        found = self._find(surface)
        metres = np.ptp(found.looks.compute_global_aabb_tight(), axis=0).max()
        tiles = np.ptp(found.shapes[0].parts[0].get_vertex_uv(), axis=0).max()
        repeats = int(np.clip(round(metres / max(tiles, 1)), 1, MOST_REPEATS))
        tiled = make_texture(np.tile(texture, (repeats, repeats, 1)))
        for material in found.materials():
            self._set(material, "base_color_texture", tiled)

    def _find(self, surface: str) -> Surface:
        entity = self.world.bodies["table" if surface == "table.legs" else surface].entity
        looks = entity.find_component_by_type(render.RenderBodyComponent)
        shapes = looks.render_shapes if looks else []
        if surface == "table.legs":
            return Surface("object", looks, shapes[1:])
        shown = shapes[:1] if surface == "table" else shapes
        return Surface(ROOM.get(self.world.name_of(entity), "object"), looks, shown)

    def _set(self, material: Any, name: str, value: Any) -> None:
        self._undo.append((material, name, getattr(material, name)))
        setattr(material, name, value)


def make_texture(picture: Picture) -> Any:
    opaque = np.dstack([picture, np.full(picture.shape[:2], 255, np.uint8)])
    return render.RenderTexture2D(opaque, "R8G8B8A8Unorm", mipmap_levels=4, srgb=True)


def _pixels(material: Any) -> Picture:
    return np.array(material.base_color_texture.download()[..., :3], dtype=np.uint8)
