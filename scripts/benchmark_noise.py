"""Time N1 to N5 on a 320 × 240 picture against plain NumPy and SciPy, on one thread.

    python scripts/benchmark_noise.py

Exits 1 if one is less than 1.5 times as fast as the plain version, or takes over 10 ms.
"""

import sys
import time
from types import SimpleNamespace

import cv2
import numpy as np
from scipy import ndimage

from jostle.effects import Moment
from jostle.effects.registry import find_effect
from jostle.study.suite import NOISES

LEAST_RATIO, MOST_MS = 1.5, 10
ANGLE = 30


def plain_motion_blur(picture, severity):
    radius, sigma = round(3 + 12 * severity), 1 + 7 * severity
    kernel = np.zeros((2 * radius + 1,) * 2)
    kernel[radius] = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    kernel = ndimage.rotate(kernel, ANGLE, reshape=False, order=1)
    return ndimage.correlate(picture, (kernel / kernel.sum())[..., None], mode="mirror")


def plain_gaussian_blur(picture, sigma):
    return ndimage.gaussian_filter(picture, (sigma, sigma, 0), mode="mirror", truncate=3)


def plain_zoom_blur(picture, severity):
    zooms = np.arange(1, 1.11 + 0.45 * severity + 1e-9, 0.01 + 0.02 * severity)
    centre = (np.array(picture.shape[:2]) - 1) / 2
    total = np.zeros_like(picture)
    for zoom in zooms:
        for channel in range(3):
            total[..., channel] += ndimage.affine_transform(
                picture[..., channel], np.eye(2) / zoom, centre * (1 - 1 / zoom), order=1
            )
    return total / len(zooms)


def plain_fog(picture, alpha):
    kept = np.float32(np.exp(-3 * alpha))
    return picture * kept + 255 * (1 - kept)


def plain_glass_blur(picture, severity):
    rng, reach = np.random.default_rng(0), round(1 + 4 * severity)
    last = np.array(picture.shape[:2]) - 1
    places = np.moveaxis(np.indices(picture.shape[:2]), 0, -1)
    for _ in range(round(1 + 2 * severity)):
        sources = np.clip(places + rng.integers(-reach, reach + 1, places.shape), 0, last)
        moved = picture[sources[..., 0], sources[..., 1]]
        picture = plain_gaussian_blur(moved, 0.5 + 2 * severity)
    return picture


def milliseconds(work, repeats):
    """The median CPU time, and the result."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return 1000 * np.median(times), result


def compare(picture, name, args, level):
    rng = np.random.default_rng(0)
    effect = find_effect(name)(SimpleNamespace(), ["images.head_camera"], args, rng)
    moment = Moment("images.head_camera", 0, lambda: rng)
    plain = globals()[f"plain_{name}"]
    ours, result = milliseconds(lambda: effect.transform(picture, moment), 41)
    theirs, expected = milliseconds(
        lambda: np.rint(plain(picture.astype(np.float32), args[level])).astype(np.uint8), 5
    )
    return ours, theirs, np.abs(result.astype(int) - expected).mean()


def main():
    cv2.setNumThreads(1)
    noise = np.random.default_rng(0).normal(128, 600, (240, 320, 3))
    picture = plain_gaussian_blur(noise, 5).clip(0, 255).astype(np.uint8)
    print("effect         level  Jostle ms  plain ms  ratio  mean difference (of 255)")
    passed = True
    for name, level, mild, harsh in NOISES.values():
        for value in (mild, (mild + harsh) / 2, harsh):
            ours, theirs, apart = compare(picture, name, {level: value, "angle": ANGLE}, level)
            ratio = theirs / ours
            print(f"{name:14}{value:6.1f}{ours:11.2f}{theirs:10.2f}{ratio:7.1f}{apart:7.2f}")
            passed &= ratio >= LEAST_RATIO and ours <= MOST_MS
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
