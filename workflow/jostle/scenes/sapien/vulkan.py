"""Finding a device to render on, and shaders that are quick on a CPU."""

import ctypes
import functools
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from jostle.errors import JostleError
from jostle.hashing import content_hash
from jostle.scenes.sapien.library import render, sapien

LAVAPIPE = "share/vulkan/icd.d/lvp_icd.x86_64.json"
"""The path of Mesa's Vulkan driver for CPUs, within a conda prefix."""

_UNUSED = ("line", "point", "gbuffer1")
_EDITS = {
    "layout(set = SET_NUM, binding = 8) uniform sampler2D samplerBRDFLUT;": "",
    "texture(samplerBRDFLUT, vec2(roughness, dotNV)).xy": "vec2(0)",
}
_COMPOSITE = """#version 450
layout(set = 0, binding = 0) uniform sampler2D samplerLighting;
layout(location = 0) in vec2 inUV;
layout(location = 0) out vec4 outColor;
void main() {
  outColor = vec4(clamp(pow(texture(samplerLighting, inUV).rgb, vec3(1 / 2.2)), 0, 1), 1);
}
"""


def open_renderer() -> Any:
    """A render system on the GPU if Vulkan has one, and on lavapipe otherwise."""
    offer_lavapipe()
    try:
        return render.RenderSystem()
    except RuntimeError as error:
        raise no_device(error, "A scene without `cameras` needs none of this.") from error


def no_device(cause: BaseException, when_needed: str) -> JostleError:
    return JostleError(
        f"SAPIEN found no Vulkan device to render on ({cause}). Without a GPU, install Mesa's "
        "lavapipe: run `make vulkan` in Jostle's checkout, or `micromamba create --prefix "
        f"{Path(sys.prefix, 'lavapipe')} --channel conda-forge mesa-lavapipe=26.2.3`. With a "
        f"GPU, install its Vulkan driver. If VK_ICD_FILENAMES is set, check it. {when_needed}"
    )


@functools.cache
def offer_lavapipe() -> None:
    """Tell Vulkan of this environment's lavapipe. SAPIEN prefers a GPU to it."""
    drivers = [Path(sys.prefix, folder, LAVAPIPE) for folder in ("lavapipe", "")]
    driver = next((str(path) for path in drivers if path.is_file()), None)
    chosen = os.environ.get("VK_ICD_FILENAMES")
    if driver is None or os.environ.get("VK_DRIVER_FILES", driver) != driver:
        return
    # It can't load after the system's older Mesa has, as it does when MuJoCo is imported.
    with suppress(OSError):  # Vulkan will then find no device, which says what to do.
        ctypes.CDLL(str(Path(driver).parents[3] / "lib/libvulkan_lvp.so"))
    if "VK_DRIVER_FILES" in os.environ:
        return
    if not chosen:
        # Without a GPU, the system's drivers can only add an older lavapipe that fails.
        has_gpu = Path("/dev/nvidiactl").exists() or any(Path("/dev/dri").glob("renderD*"))
        os.environ.setdefault("VK_ADD_DRIVER_FILES" if has_gpu else "VK_DRIVER_FILES", driver)
    elif Path(chosen).is_relative_to(Path(sapien.__file__).parent):
        # SAPIEN's own guess at NVIDIA's driver, which a machine for computing may lack.
        os.environ["VK_ICD_FILENAMES"] = chosen + os.pathsep + driver


@functools.cache
def lean_shaders() -> str:
    """A copy of SAPIEN's default shaders, without what a colour picture of solids never uses.

    The look-up table for environment maps takes many seconds to compute on a CPU, and the passes
    for lines, points and transparency slow every picture.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    key = content_hash([sapien.__version__, _UNUSED, _EDITS, _COMPOSITE])
    root = cache.absolute() / "jostle" / f"sapien-shaders-{key[:16]}"
    for name in ("common", "default"):
        for source in (Path(sapien.__file__).with_name("vulkan_shader") / name).iterdir():
            if source.stem in _UNUSED:
                continue
            text = _COMPOSITE if source.name == "composite0.frag" else source.read_text()
            for old, new in _EDITS.items():
                text = text.replace(old, new)
            copy = root / name / source.name
            if not (copy.is_file() and copy.read_bytes() == text.encode()):
                _write(copy, text)
    return str(root / "default")


def _write(path: Path, text: str) -> None:
    """Write a shader atomically. The draft is in the parent folder, as SAPIEN lists this one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parents[1], delete=False) as draft:
            draft.write(text)
        Path(draft.name).replace(path)
    except OSError as error:
        raise JostleError(
            f"Can't write {path}: {error.strerror}. Set XDG_CACHE_HOME to a writable folder."
        ) from error
