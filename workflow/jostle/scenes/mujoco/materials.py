"""The look of a MuJoCo scene's surfaces.

MuJoCo's renderer knows neither roughness nor metal. Roughness becomes shininess. Metal mirrors by
its `reflectance`, which the renderer honours on one box or plane, and loses up to half of its
diffuse colour, which shows everywhere.
"""

import re
from collections import defaultdict
from typing import Any

import mujoco
import numpy as np

from jostle.scenes.mujoco.renderer import Renderer
from jostle.scenes.optics import Finish, Materials
from jostle.scenes.scene import Array, Picture

DIFFUSE_LOST_BY_METAL = 0.5
SHINE_POWER = 2.5
"""(1 − roughness) to this power is near the matching Phong exponent ÷ 128, and never above 1."""
COLOR_TEXTURE = int(mujoco.mjtTextureRole.mjTEXROLE_RGB)
GEOM = int(mujoco.mjtObj.mjOBJ_GEOM)


def role_of(model: Any, geom: int) -> str:
    """A geom's role in ROLES, guessed from its name or, if it has none, from its body's."""
    name = model.geom(geom).name or model.body(model.geom_bodyid[geom]).name
    words = set(re.findall("[a-z]+", name.lower()))
    if model.body_weldid[model.geom_bodyid[geom]] or "leg" in words:
        return "object"
    if words & {"table", "tabletop"}:
        return "table"
    if words & {"wall", "walls"}:
        return "wall"
    is_plane = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE
    return "floor" if is_plane or words & {"floor", "ground"} else "object"


class MujocoMaterials(Materials):
    """MuJoCo's surfaces. Each is the visible geoms of one role and material, or a bare geom."""

    def __init__(self, renderer: Renderer, camera: str) -> None:
        self._renderer, self._camera = renderer, camera
        self._changes: dict[int, dict[str, Any]] = defaultdict(dict)
        self._textures: list[tuple[int, Picture, Picture]] = []
        self._grouped: tuple[Any, dict[str, list[int]]] = None, {}
        renderer.retouches.append(self._retouch)

    def restore(self) -> None:
        self._changes.clear()
        while self._textures:
            texture, pixels, saved = self._textures.pop()
            pixels[:] = saved
            self._renderer.upload_texture(texture)

    def surfaces(self, role: str) -> list[str]:
        return [name for name in self._geoms() if name.startswith(f"{role}/")]

    def finish(self, surface: str) -> Finish:
        staged = self._staged(surface)[0]
        roughness = 1 - staged.shininess ** (1 / SHINE_POWER)
        return Finish(staged.specular, roughness, staged.reflectance)

    def set_finish(self, surface: str, finish: Finish) -> None:
        metallic = self.finish(surface).metallic
        shininess = (1 - finish.roughness) ** SHINE_POWER
        for geom in self._geoms()[surface]:
            self._changes[geom].update(specular=finish.specular, shininess=shininess)
        if finish.metallic != metallic:
            kept = 1 - DIFFUSE_LOST_BY_METAL * np.array([finish.metallic, metallic])
            self._scale_color(surface, kept[0] / kept[1])
            for geom in self._geoms()[surface]:
                self._changes[geom]["reflectance"] = finish.metallic

    def color(self, surface: str) -> Array:
        color = np.mean([staged.rgba[:3] for staged in self._staged(surface)], axis=0, dtype=float)
        if (texture := self._texture(surface)) >= 0:
            color *= self._pixels(texture)[::7, ::7].mean(axis=(0, 1)) / 255
        return np.array(color)

    def tint(self, surface: str, factors: Array) -> None:
        texture = self._own_texture(surface)
        if texture is None:
            self._scale_color(surface, factors)
        else:
            # Lit colour is clamped before the texture multiplies it, so it can't brighten one.
            scaled = np.minimum(np.arange(256)[:, None] * factors, 255).round().astype(np.uint8)
            self._paint(texture, scaled[self._pixels(texture), np.arange(3)])

    def set_texture(self, surface: str, texture: Picture) -> None:
        """Repaint the surface's own texture. Without one, it gets the picture's mean colour.

        A compiled model has no room for another texture.
        """
        own = self._own_texture(surface)
        for staged in self._staged(surface):
            color = texture.mean(axis=(0, 1)) / 255 if own is None else np.ones(3)
            self._changes[staged.objid]["rgba"] = [*color, staged.rgba[3]]
            if own is None:
                self._changes[staged.objid].update(_untextured(staged))
        if own is not None:
            height, width = self._pixels(own).shape[:2]
            # The six faces of a cube's texture lie below each other.
            face = width if height == 6 * width else height
            rows = np.arange(height) % face * len(texture) // face
            self._paint(own, texture[rows][:, np.arange(width) * len(texture) // width])

    def _retouch(self, staged: Any, camera: str) -> None:
        if not self._changes:
            return
        mirrors = any(changes.get("reflectance") for changes in self._changes.values())
        for geom in _visible(staged):
            if mirrors:  # Only the first geom that has a reflectance gets to mirror.
                geom.reflectance = 0
            for field, value in self._changes.get(geom.objid, {}).items():
                setattr(geom, field, value)

    def _geoms(self) -> dict[str, list[int]]:
        model = self._renderer.simulation.model
        if self._grouped[0] is not model:
            groups = defaultdict(list)
            for geom in (staged.objid for staged in _visible(self._renderer.stage(self._camera))):
                material = model.geom_matid[geom]
                name = model.material(material).name if material >= 0 else f"geom{geom}"
                groups[f"{role_of(model, geom)}/{name}"].append(geom)
            self._grouped = model, dict(groups)
        return self._grouped[1]

    def _staged(self, surface: str) -> list[Any]:
        geoms = self._geoms()[surface]
        return [
            each for each in _visible(self._renderer.stage(self._camera)) if each.objid in geoms
        ]

    def _scale_color(self, surface: str, factors: Array) -> None:
        for staged in self._staged(surface):
            color = np.minimum(staged.rgba[:3] * factors, 1)
            self._changes[staged.objid]["rgba"] = [*color, staged.rgba[3]]

    def _texture(self, surface: str) -> int:
        """The id of the surface's colour texture, or −1 if it shows none."""
        model, geom = self._renderer.simulation.model, self._geoms()[surface][0]
        material = self._changes.get(geom, {}).get("matid", model.geom_matid[geom])
        return int(model.mat_texid[material, COLOR_TEXTURE]) if material >= 0 else -1

    def _own_texture(self, surface: str) -> int | None:
        texture = self._texture(surface)
        users = list(map(self._texture, self._geoms())).count(texture)
        return texture if texture >= 0 and users == 1 else None

    def _pixels(self, texture: int) -> Picture:
        """A writable view of a texture's RGB pixels."""
        model = self._renderer.simulation.model
        shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
        data = model.tex_data[model.tex_adr[texture] :][: np.prod(shape)]
        return np.asarray(data.reshape(shape)[..., :3])

    def _paint(self, texture: int, picture: Picture) -> None:
        pixels = self._pixels(texture)
        self._textures.append((texture, pixels, pixels.copy()))
        pixels[:] = picture
        self._renderer.upload_texture(texture)


def _visible(staged: Any) -> list[Any]:
    return [geom for geom in staged.geoms[: staged.ngeom] if geom.objtype == GEOM]


def _untextured(staged: Any) -> dict[str, int]:
    return {field: -1 for field in ("matid", "texid") if hasattr(staged, field)}
