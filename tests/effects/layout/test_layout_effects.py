import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jostle.scenes import Bodies
from jostle.scenes.layout import Layout
from jostle.study.suite import effect
from support.suite import assert_fills, on_both, picture, scene_on, watch, with_pictures

CROWDED = [
    ("robosuite", "Lift"),
    pytest.param("robosuite", "Stack", marks=pytest.mark.slow),
    pytest.param("robosuite", "NutAssembly", marks=pytest.mark.slow),
    *(("sapien", task) for task in ("pick_object", "place_block", "hand_over", "lift_pot")),
]


def poses(scene, *perturbations, **options):
    layout = scene.part(Layout)

    def look(_):
        return {name: layout.pose(name) for name in layout.objects() + layout.props()}

    return watch(scene, look, perturbations, **options)


def assert_tidy(scene):
    layout = scene.part(Layout)
    boxes = [layout.bounds(name) for name in layout.objects() + layout.props()]
    table = layout.table()
    for box in boxes:
        assert (table[0, :2] <= box[0, :2]).all()
        assert (box[1, :2] <= table[1, :2]).all()
        assert box[0, 2] > table[1, 2] - 1e-3
    pairs = [*itertools.combinations(boxes, 2), *itertools.product(boxes, layout.obstacles())]
    for one, other in pairs:
        assert (np.minimum(one[1], other[1]) - np.maximum(one[0], other[0])).min() < 1.1e-3
    assert not scene.at_goal()


@on_both
@pytest.mark.parametrize("count", [3, 15])
def test_distractors_are_as_many_as_asked_and_lie_still(backend, count):
    scene = scene_on(backend)
    clean = poses(scene, steps=8).seen
    record, seen = poses(scene, effect("distractors", count=count), steps=8)
    props = seen[0].keys() - clean[0].keys()
    assert len(props) == count == record.receipts[0].after.count("prop")
    for name in props:
        assert seen[-1][name] == pytest.approx(seen[0][name], abs=0.005)
    for name in clean[0]:
        assert (seen[0][name] == clean[0][name]).all()
        assert seen[-1][name] == pytest.approx(clean[-1][name], abs=1e-3)


@with_pictures
def test_more_distractors_add_to_the_picture_of_fewer(backend):
    clean = picture(backend)
    few, many = (
        (picture(backend, effect("distractors", count=count)) != clean).any(axis=2)
        for count in (5, 15)
    )
    assert 0 < few.sum() < many.sum() < 0.2 * many.size
    assert many[few].mean() > 0.98


@on_both
def test_a_distractor_can_be_knocked_about(backend):
    scene = scene_on(backend)

    def kick(_):
        (prop,), bodies = scene.part(Layout).props(), scene.part(Bodies)
        bodies.push(prop, bodies.mass(prop) * np.array([0.5, 0, 0]))
        return bodies.position(prop)

    before, after = watch(scene, kick, [effect("distractors", count=1)], steps=2).seen
    assert after[0] - before[0] > 0.005


@pytest.mark.parametrize(("backend", "task"), CROWDED)
def test_nothing_ends_up_inside_another_thing_off_the_table_or_at_the_goal(backend, task):
    scene = scene_on(backend, task=task)
    wide = effect("target_pose", std=0.3, degrees=180)
    for seed in range(12):
        crowd = [effect("distractors", count=15)] * (seed < 2 or backend == "sapien")
        order = [wide, *crowd][:: 1 if seed % 2 else -1]
        assert watch(scene, lambda _: assert_tidy(scene), order, seed).record.status == "ok"


@on_both
def test_objects_shift_by_two_centimetres_and_turn_about_the_vertical(backend):
    scene, shifts, turns = scene_on(backend), [], []
    for seed in range(120 if backend == "robosuite" else 40):
        (usual,) = poses(scene, seed=seed).seen
        record, (moved,) = poses(scene, effect("target_pose"), seed=seed)
        for name, pose in moved.items():
            shifts.append(pose[:3, 3] - usual[name][:3, 3])
            turn = Rotation.from_matrix(pose[:3, :3] @ usual[name][:3, :3].T)
            turns.append(turn.as_rotvec(degrees=True))
            x, y, yaw = (record.draws[0][f"{name}.{part}"] for part in ("x", "y", "yaw"))
            assert [*shifts[-1], *turns[-1]] == pytest.approx([x, y, 0, 0, 0, yaw], abs=1e-4)
    assert np.std(shifts, axis=0)[:2] == pytest.approx([0.02, 0.02], abs=0.004)
    assert_fills(np.array(turns)[:, 2], -15, 15)


@on_both
def test_an_object_on_its_side_still_turns_about_the_vertical(backend):
    scene = scene_on(backend)
    layout = scene.part(Layout)

    def tip_over(_):
        name = layout.objects()[0]
        pose = layout.pose(name)
        tipped = pose.copy()
        tipped[:3, :3] = Rotation.from_euler("x", 90, degrees=True).as_matrix()
        tipped[2, 3] += 0.02
        layout.set_pose(name, tipped)
        return pose[2, :3]

    up = watch(scene, tip_over, [effect("target_pose") | {"at_step": 1}], steps=2).seen[1]
    assert up == pytest.approx([0, 1, 0], abs=0.02)


@on_both
def test_a_shift_with_nowhere_to_go_is_an_error_that_names_the_fix(backend):
    record = poses(scene_on(backend), effect("target_pose", std=1000), expect_error=True).record
    assert "Lower its `std`" in record.reason


@on_both
def test_a_table_without_room_is_an_error_rather_than_fewer_distractors(backend, monkeypatch):
    scene = scene_on(backend)
    layout = scene.part(Layout)
    monkeypatch.setattr(layout, "reserved", lambda: [layout.table()])
    record = poses(scene, effect("distractors", count=4), expect_error=True).record
    assert "room for only 0 of 4" in record.reason
