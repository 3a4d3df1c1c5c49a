"""Textures that tile, drawn from a random generator, so that no image file is needed."""

from collections.abc import Callable

import numpy as np

from jostle.scenes.scene import Array, Picture

SIZE = 256
_DOWN, _ACROSS = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE


def _clouds(rng: np.random.Generator, stretch: float = 1) -> Array:
    """Smooth noise of unit variance."""
    down, across = np.fft.fftfreq(SIZE, 1 / SIZE)[:, None], np.fft.rfftfreq(SIZE, 1 / SIZE)
    spectrum = np.fft.rfft2(rng.standard_normal((SIZE, SIZE)))
    noise = np.fft.irfft2(spectrum / (3 + np.hypot(down, across * stretch)) ** 1.7)
    return np.asarray((noise - noise.mean()) / noise.std())


def _bricks(rng: np.random.Generator) -> Array:
    rows = 2 * rng.integers(3, 7)
    down = _DOWN * rows
    across = _ACROSS * rows / 2 + np.floor(down) / 2
    return np.asarray((down % 1 < 0.14) | (across % 1 < 0.07), float)


def _checks(rng: np.random.Generator) -> Array:
    squares = 2 * rng.integers(2, 8)
    return np.asarray((np.floor(_DOWN * squares) + np.floor(_ACROSS * squares)) % 2)


def _dots(rng: np.random.Generator) -> Array:
    dots = rng.integers(5, 14)
    return np.asarray(np.hypot(_DOWN * dots % 1 - 0.5, _ACROSS * dots % 1 - 0.5) < 0.3, float)


def _marble(rng: np.random.Generator) -> Array:
    return np.asarray(1 - abs(np.sin(2 * np.pi * (_DOWN + _ACROSS) + _clouds(rng))) ** 0.5)


def _stripes(rng: np.random.Generator) -> Array:
    phase = _ACROSS * rng.integers(4, 14) + _DOWN * rng.integers(-6, 7)
    return np.asarray(phase % 1 < 0.5, float)


def _wood(rng: np.random.Generator) -> Array:
    return np.asarray((_DOWN * rng.integers(8, 16) + 0.6 * _clouds(rng, stretch=5)) % 1)


PATTERNS: dict[str, Callable[[np.random.Generator], Array]] = {
    "bricks": _bricks,
    "checks": _checks,
    "dots": _dots,
    "marble": _marble,
    "stripes": _stripes,
    "wood": _wood,
}


def draw_texture(pattern: str, rng: np.random.Generator) -> Picture:
    """The pattern in a light and a dark colour, both muted, so that a tint has room to show."""
    light, dark = rng.uniform(0.5, 0.8, 3), rng.uniform(0.15, 0.4, 3)
    share = PATTERNS[pattern](rng)[..., None]
    colors = (light + share * (dark - light)) * (1 + 0.05 * _clouds(rng)[..., None])
    return np.asarray(np.rint(255 * colors.clip(0, 1)), np.uint8)
