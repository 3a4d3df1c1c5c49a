import numpy as np
import pytest

from jostle.effects.background._textures import PATTERNS, draw_texture
from jostle.study.suite import effect
from support.suite import TABLE, WALL, picture, with_pictures

AS_IT_IS = {
    "wall_texture": "keep",
    "floor_texture": "keep",
    "wall_tint": [1, 1, 1],
    "floor_tint": [1, 1, 1],
}


def themed(backend, **args):
    return picture(backend, effect("scene_theme", **AS_IT_IS | args))


@with_pictures
def test_a_theme_changes_the_wall_and_the_floor_and_not_the_table(backend):
    clean = picture(backend)
    wall = (themed(backend, wall_texture="checks") != clean).any(axis=2)
    floor = (themed(backend, floor_texture="checks") != clean).any(axis=2)
    assert wall[WALL].all()
    assert floor.mean() > 0.01
    assert not (wall & floor).any()
    assert not (wall | floor)[TABLE].any()
    assert (themed(backend) == clean).all()


@with_pictures
def test_a_new_texture_shows_its_pattern(backend):
    assert themed(backend, table_texture="checks")[-30:].std(axis=(0, 1)).min() > 15


@with_pictures
@pytest.mark.parametrize("texture", ["keep", "wood"])
def test_a_tint_darkens_and_brightens_a_textured_wall(backend, texture):
    plain = themed(backend, wall_texture=texture)[WALL].mean(axis=(0, 1))
    tinted = themed(backend, wall_texture=texture, wall_tint=[0.4, 1, 1.3])[WALL].mean(axis=(0, 1))
    assert tinted / plain == pytest.approx([0.4, 1, 1.3], abs=0.12)


@with_pictures
@pytest.mark.parametrize("change", [{"metallic": 0.8}, {"roughness": 0.95}, {"tint": [0.4, 1, 1]}])
def test_each_quantity_of_the_table_changes_its_pixels_and_no_others(backend, change):
    base = {"metallic": 0.4, "roughness": 0.3, "tint": [0.8, 0.8, 0.8]}
    usual, changed = (picture(backend, effect("table_surface", **base | a)) for a in ({}, change))
    assert (changed != usual)[TABLE].any(axis=2).mean() > 0.5
    assert (changed == usual)[WALL].all()


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_texture_has_contrast_and_differs_between_draws(pattern):
    one, other = (draw_texture(pattern, np.random.default_rng(seed)) for seed in (0, 1))
    assert one.std(axis=(0, 1)).max() > 15
    assert (one != other).mean() > 0.9
