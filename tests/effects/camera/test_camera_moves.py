import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jostle.scenes.optics import Cameras
from jostle.study.suite import effect
from support.suite import CAMERAS, HEIGHT, WIDTH, picture, scene_on, watch, with_pictures


def poses(backend, *perturbations, camera=0, **options):
    scene = scene_on(backend, pictures=True)
    name = CAMERAS[backend][camera]
    return watch(scene, lambda _: scene.part(Cameras).pose(name), perturbations, **options).seen


def red_pixels(seen):
    """Rows and columns from the centre. Each scene has one red object."""
    red = (seen[..., 0] > 1.8 * seen[..., 1]) & (seen[..., 0] > 1.8 * seen[..., 2])
    return np.argwhere(red) - [(HEIGHT - 1) / 2, (WIDTH - 1) / 2]


def aim(backend, pose):
    """The distance along the line of sight to the middle of the table."""
    return pose[:3, 0] @ (scene_on(backend, pictures=True).part(Cameras).subject() - pose[:3, 3])


@with_pictures
def test_a_nearer_camera_magnifies(backend):
    nearer = effect("camera_distance", factor=0.85)
    (usual,), (moved,) = poses(backend), poses(backend, nearer)
    assert aim(backend, moved) == pytest.approx(0.85 * aim(backend, usual), abs=1e-5)
    assert moved[:3, :3] == pytest.approx(usual[:3, :3], abs=1e-5)
    growth = len(red_pixels(picture(backend, nearer))) / len(red_pixels(picture(backend)))
    assert growth == pytest.approx(1 / 0.85**2, rel=0.25)


@with_pictures
def test_an_orbit_keeps_looking_at_one_point(backend):
    orbit = effect("camera_orbit", azimuth=10, elevation=-7, factor=1.1)
    (usual,), (moved,) = poses(backend), poses(backend, orbit)
    distance = aim(backend, usual)
    pivot = usual[:3, 3] + distance * usual[:3, 0]
    assert moved[:3, 3] + 1.1 * distance * moved[:3, 0] == pytest.approx(pivot, abs=1e-4)

    def bearing(pose):
        x, y, z = pose[:3, 3] - pivot
        return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])

    assert bearing(moved) - bearing(usual) == pytest.approx([10, -7], abs=0.01)
    assert abs(picture(backend, orbit) - picture(backend)).mean() > 3


@with_pictures
def test_turning_a_camera_shifts_the_picture_the_other_way(backend):
    def shift(**angles):
        turn = effect("camera_rotation", **{"yaw": 0, "pitch": 0, "roll": 0} | angles)
        return red_pixels(picture(backend, turn)).mean(axis=0) - usual

    usual = red_pixels(picture(backend)).mean(axis=0)
    down, right = shift(yaw=5)
    assert right > 5 > 3 * abs(down) / 2
    down, right = shift(pitch=5)
    assert -down > 5 > 3 * abs(right) / 2
    assert shift(roll=180) == pytest.approx(-2 * usual, abs=0.3)


@with_pictures
def test_a_level_turns_the_same_way_by_exactly_that_much(backend):
    def angles(degrees, seed):
        (usual,) = poses(backend, seed=seed)
        (moved,) = poses(backend, effect("camera_rotation", degrees=degrees), seed=seed)
        return Rotation.from_matrix(usual[:3, :3].T @ moved[:3, :3]).as_euler("ZYX", degrees=True)

    assert abs(angles(2, seed=1)) == pytest.approx([2, 2, 2], abs=1e-3)
    assert angles(4, seed=1) == pytest.approx(2 * angles(2, seed=1), abs=1e-3)


@with_pictures
@pytest.mark.parametrize(
    "nothing",
    [
        effect("camera_distance", factor=1),
        effect("camera_orbit", degrees=0),
        effect("camera_rotation", degrees=0),
    ],
    ids=lambda declared: declared["type"],
)
def test_no_move_is_valid_and_changes_no_pixel(backend, nothing):
    assert (picture(backend, nothing) == picture(backend)).all()


@with_pictures
def test_only_the_main_camera_moves_unless_another_is_named(backend):
    turn = effect("camera_rotation", degrees=5)
    assert (picture(backend, turn, camera=1) == picture(backend, camera=1)).all()
    wrist = turn | {"target": CAMERAS[backend][1]}
    assert (picture(backend, wrist) == picture(backend)).all()
    assert (picture(backend, wrist, camera=1) != picture(backend, camera=1)).any()


@with_pictures
def test_a_wrist_camera_keeps_its_offset_as_the_arm_moves(backend):
    jolt = effect("joint_noise") | {"at_step": 1}
    turn = effect("camera_rotation", degrees=5) | {"target": CAMERAS[backend][1]}
    usual = poses(backend, jolt, camera=1, steps=3)
    moved = poses(backend, jolt, turn, camera=1, steps=3)
    assert abs(usual[2] - usual[0]).max() > 0.01
    offsets = np.linalg.inv(usual) @ moved
    assert offsets[2] == pytest.approx(offsets[0], abs=1e-4)
