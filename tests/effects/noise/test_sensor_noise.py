import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from jostle.effects import Moment
from jostle.effects.registry import find_effect
from jostle.study.suite import NOISES, effect
from support.suite import CAMERAS, picture, scene_on, watch, with_pictures


def noisy(name, value, **args):
    rng = np.random.default_rng(0)
    made = find_effect(name)(None, ["images.front"], args, rng)
    return made.transform(value, Moment("images.front", 0, lambda: rng))


@with_pictures
@pytest.mark.parametrize(("severity", "radius", "sigma"), [(0, 3, 1), (1, 15, 8)])
def test_level_motion_blur_is_a_gaussian_along_the_rows(backend, severity, radius, sigma):
    clean = picture(backend).astype(float)
    expected = ndimage.gaussian_filter1d(clean, sigma, axis=1, mode="mirror", radius=radius)
    blurred = picture(backend, effect("motion_blur", severity=severity, angle=0))
    assert abs(blurred - expected).max() <= 1


@pytest.mark.parametrize("angle", [-30, 12, 30])
def test_motion_blur_smears_a_dot_along_its_angle(angle):
    dot = np.zeros((61, 61, 3), np.float32)
    dot[30, 30] = 1
    smear = noisy("motion_blur", dot, severity=1, angle=angle)[..., 0].clip(0)
    down, right = np.indices(smear.shape).reshape(2, -1)
    (across, along), axes = np.linalg.eigh(np.cov([right, -down], aweights=smear.ravel(), ddof=0))
    assert np.degrees(np.arctan(axes[1, 1] / axes[0, 1])) == pytest.approx(angle, abs=0.5)
    assert along > 100 * across
    assert smear.sum() == pytest.approx(1, abs=1e-4)


@with_pictures
@pytest.mark.parametrize("sigma", [0, 1, 10])
def test_gaussian_blur_is_scipy_s(backend, sigma):
    clean = picture(backend).astype(float)
    expected = ndimage.gaussian_filter(clean, (sigma, sigma, 0), mode="mirror", truncate=3)
    assert abs(picture(backend, effect("gaussian_blur", sigma=sigma)) - expected).max() <= 1


@with_pictures
@pytest.mark.parametrize(("severity", "largest", "step"), [(0, 1.11, 0.01), (1, 1.56, 0.03)])
def test_zoom_blur_is_the_mean_of_exact_zooms(backend, severity, largest, step):
    clean = picture(backend).astype(float)
    centre = (np.array(clean.shape) - 1) / 2
    scales = [np.array([1 / z, 1 / z, 1]) for z in np.arange(1, largest + 1e-6, step)]
    zooms = [ndimage.affine_transform(clean, np.diag(s), centre * (1 - s), order=1) for s in scales]
    expected = np.mean(zooms, axis=0)
    error = abs(picture(backend, effect("zoom_blur", severity=severity)) - expected).mean()
    assert error < min(1, abs(clean - expected).mean() / 4)


@with_pictures
@pytest.mark.parametrize("alpha", [0, 0.3, 1.5])
def test_fog_fades_to_white(backend, alpha):
    expected = 255 - (255 - picture(backend)) * np.exp(-3 * alpha)
    assert abs(picture(backend, effect("fog", alpha=alpha)) - expected).max() <= 0.51


@with_pictures
def test_glass_blur_grows_with_severity_and_keeps_flat_places(backend):
    clean = picture(backend)
    changes = [abs(picture(backend, effect("glass_blur", severity=s)) - clean) for s in (0, 0.5, 1)]
    assert 0 < changes[0].mean() < changes[1].mean() < changes[2].mean()
    reach = ndimage.maximum_filter(clean, (7, 7, 1)) - ndimage.minimum_filter(clean, (7, 7, 1))
    assert (changes[0] <= reach).all()


@pytest.mark.parametrize(("severity", "reach", "sigma", "rounds"), [(0, 1, 0.5, 1), (1, 5, 2.5, 3)])
def test_glass_blur_spreads_an_edge_as_its_rounds_add_up(severity, reach, sigma, rounds):
    edge = np.zeros((2000, 100, 3), np.uint8)
    edge[:, 50:] = 255
    slope = np.diff(noisy("glass_blur", edge, severity=severity).mean(axis=(0, 2))).clip(0)
    variance = np.cov(np.arange(99), aweights=slope, ddof=0)
    assert variance == pytest.approx(rounds * (reach * (reach + 1) / 3 + sigma**2), rel=0.07)


@with_pictures
def test_noise_reaches_every_camera_unless_one_is_named(backend):
    main, wrist = CAMERAS[backend]
    fields = [f"images.{main}", f"images.{wrist}"]

    def pictures(*perturbations):
        scene = scene_on(backend, pictures=True)
        return watch(scene, lambda seen: [seen[field] for field in fields], perturbations).seen[0]

    clean = np.array(pictures())
    assert (pictures(effect("fog")) != clean).any(axis=(1, 2, 3)).tolist() == [True, True]
    named = pictures(effect("fog") | {"target": fields[1]})
    assert (named != clean).any(axis=(1, 2, 3)).tolist() == [False, True]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(list(NOISES.values())), st.floats(0, 1), *2 * [st.integers(1, 90)])
def test_any_size_of_picture_keeps_its_shape_and_is_left_alone(kind, severity, height, width):
    name, level, mild, harsh = kind
    value = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)[::-1]
    value.flags.writeable = False
    result = noisy(name, value, angle=20, **{level: mild + severity * (harsh - mild)})
    assert (result.shape, result.dtype) == (value.shape, np.uint8)
