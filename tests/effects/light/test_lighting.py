import numpy as np
import pytest

from jostle.scenes.optics import Lights
from jostle.study.suite import effect
from support.suite import CAMERAS, TABLE, picture, scene_on, watch, with_pictures


@with_pictures
def test_a_tint_changes_each_channel_its_own_way(backend):
    clean, tinted = picture(backend), picture(backend, effect("light_color", tint=[1, 0.2, 3]))
    red, green, blue = np.moveaxis(tinted - clean, 2, 0)
    assert not red.any()
    assert green.max() <= 0 <= blue.min()
    assert green.mean() < -20
    assert blue.mean() > 5


@with_pictures
def test_a_tint_can_end(backend):
    field = f"images.{CAMERAS[backend][0]}"
    scene, dim = scene_on(backend, pictures=True), effect("light_color", tint=[0.5, 0.25, 2])

    def look(observation):
        return observation[field]

    clean = watch(scene, look, steps=2).seen
    dimmed = watch(scene, look, [dim | {"until_step": 1}], steps=2).seen
    assert (dimmed[0] != clean[0]).any()
    assert (dimmed[1] == clean[1]).all()


@with_pictures
def test_light_shines_down_and_grazes_the_table_from_the_side(backend):
    lit = [
        picture(backend, effect("light_direction", zenith=zenith, azimuth=90))[TABLE].mean()
        for zenith in (8, 60, 82)
    ]
    assert lit[0] > lit[1] > lit[2]


@with_pictures
def test_light_comes_from_its_azimuth(backend):
    scene = scene_on(backend, pictures=True)
    turn = effect("light_direction", zenith=60, azimuth=90)
    (lights,) = watch(scene, lambda _: scene.part(Lights).lights(), [turn]).seen
    (direction,) = [light.direction for light in lights.values() if light.direction is not None]
    assert direction == pytest.approx([0, -np.sqrt(0.75), -0.5], abs=1e-5)
    other_side = effect("light_direction", zenith=60, azimuth=270)
    assert (picture(backend, turn) != picture(backend, other_side)).any()


@with_pictures
def test_highlights_grow_with_strength_and_change_with_shininess(backend):
    weak, strong, sharp = (
        picture(backend, effect("specular", strength=strength, shininess=shininess))
        for strength, shininess in [(0.3, 10), (6, 10), (6, 250)]
    )
    assert (strong - weak).mean() > 1
    assert abs(sharp - strong).mean() > 0.5


@with_pictures
def test_shadows_darken_a_part_of_the_picture_and_switch_off_again(backend):
    on, off = effect("shadows", enabled=True), effect("shadows", enabled=False)
    clean = picture(backend)
    assert 0.002 < (picture(backend, on) < clean - 15).all(axis=2).mean() < 0.3
    assert (picture(backend, on, off) == clean).all()
    assert (picture(backend, off) == clean).all()
