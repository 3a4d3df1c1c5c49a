"""Pictures as a video: panels side by side, each above a timeline of its perturbation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from jostle.errors import JostleError, counted, describe, options
from jostle.files import replacing

STEPS_PER_SECOND = 20
SUFFIXES = (".mp4", ".gif")
_HOLD_S = 1.2
_LEAST_HEIGHT, _GAP, _STRIP, _OUTLINE = 320, 12, 48, 4  # Pixels.
_PAPER, _INK, _TRACK, _PLAYED, _IN_FORCE = "#FFFFFF", "#1D2126", "#EEEFF1", "#C2C7CE", "#D55E00"


@dataclass(frozen=True)
class Panel:
    pictures: Any
    """An RGB picture for each of `steps`."""
    steps: Sequence[int]
    in_force: Sequence[bool]
    """For every step, whether a perturbation was in force."""
    outcome: str
    """The caption after the episode's end. It holds no user's text: the font has few letters."""

    @property
    def size(self) -> tuple[int, int]:
        """The width and height, enlarged by a whole factor so that each pixel stays a square."""
        height, width = self.pictures.shape[1:3]
        factor = -(-_LEAST_HEIGHT // max(height, width))
        return factor * width, factor * height


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise JostleError(
            f"Can't save a video as {path}: its suffix sets the format. "
            + options(path.suffix, SUFFIXES)
        )


def write_video(path: Path, panels: Sequence[Panel], every: int = 1) -> Image.Image:
    """Write a frame for each `every` steps, at least 4 a second, and return the last frame."""
    end = max(panel.steps[-1] for panel in panels)
    rate = max(STEPS_PER_SECOND / every, 4)
    last = _frame(panels, end, end)

    def frames() -> Iterator[Image.Image]:
        yield from (_frame(panels, step, end) for step in range(0, end, every))
        yield from [last] * round(_HOLD_S * rate)

    with replacing(path) as draft:
        draft.touch()  # If the path is unwritable, this says why, and ffmpeg wouldn't.
        if path.suffix.lower() == ".gif":
            rest = frames()
            next(rest).save(draft, save_all=True, append_images=rest, duration=1000 / rate, loop=0)
        else:
            _encode(draft, frames(), last.size, rate)
    return last


def _encode(path: Path, frames: Iterator[Image.Image], size: tuple[int, int], rate: float) -> None:
    """Encode the frames as H.264 in 4:2:0, which every browser plays."""
    settings = ["-crf", "22", "-preset", "veryfast", "-threads", "1", "-movflags", "+faststart"]
    writer = imageio_ffmpeg.write_frames(
        str(path.absolute()),
        size,
        fps=rate,
        codec="libx264",
        quality=None,
        macro_block_size=2,
        output_params=settings,
    )
    try:
        writer.send(None)
        for frame in frames:
            writer.send(frame.tobytes())
    except RuntimeError as error:
        raise JostleError(f"Can't run ffmpeg: {describe(error)}") from error
    finally:
        writer.close()
    if not path.stat().st_size:
        raise JostleError("ffmpeg wrote no video.")


def _frame(panels: Sequence[Panel], step: int, end: int) -> Image.Image:
    width = sum(panel.size[0] + _GAP for panel in panels) - _GAP
    height = max(panel.size[1] for panel in panels)
    frame = Image.new("RGB", (width + width % 2, height + height % 2 + _STRIP), _PAPER)
    left = 0
    for panel in panels:
        frame.paste(_picture(panel, step), (left, 0))
        frame.paste(_strip(panel, step, end), (left, height))
        left += panel.size[0] + _GAP
    return frame


def _picture(panel: Panel, step: int) -> Image.Image:
    place = int(np.searchsorted(panel.steps, step, side="right")) - 1
    pixels = np.clip(panel.pictures[place], 0, 255).astype(np.uint8)
    picture = Image.fromarray(pixels).resize(panel.size, Image.Resampling.NEAREST)
    if panel.in_force[panel.steps[place]]:
        box = (0, 0, picture.width - 1, picture.height - 1)
        ImageDraw.Draw(picture).rectangle(box, outline=_IN_FORCE, width=_OUTLINE)
    return picture


def _strip(panel: Panel, step: int, end: int) -> Image.Image:
    """The timeline under a panel. All share one scale, so a short episode has a short bar."""
    width, own_end = panel.size[0], panel.steps[-1]
    strip = Image.new("RGB", (width, _STRIP), _PAPER)
    pen = ImageDraw.Draw(strip)
    edges = np.linspace(0, width, max(end, 1) + 1).round().tolist()
    pen.rectangle((0, 8, width, 15), _TRACK)
    pen.rectangle((0, 8, edges[own_end], 15), _PLAYED)
    for perturbed in np.flatnonzero(panel.in_force[:own_end]).tolist():
        pen.rectangle((edges[perturbed], 8, edges[perturbed + 1], 15), _IN_FORCE)
    now = min(max(edges[min(step, own_end)], 1), width - 2)
    pen.rectangle((now - 1, 4, now + 1, 19), _INK)
    text = f"step {step}" if step < own_end else panel.outcome
    pen.text((0, 23), text, _INK, ImageFont.load_default(17))
    return strip


def outcome_text(success: bool | None, steps: int, is_error: bool = True) -> str:
    """An episode's end in words. Without a success, `is_error` says whether that is why."""
    words = {
        True: "succeeded in",
        False: "failed after",
        None: "an error after" if is_error else "ended after",
    }
    return f"{words[success]} {counted(steps, 'step')}"
