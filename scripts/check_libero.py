"""Check the robustness suite on LIBERO's 40 standard tasks, and draw a sheet for each suite.

    PYTHONPATH=workflow .envs/libero/bin/python scripts/check_libero.py FOLDER [SUITE[:INDEX] ...]

Each task plays one step under each branch. Layout is then tried at its harshest on more starts.
It prints what is wrong with each task, and fails if anything is.
"""

import argparse
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageDraw

from jostle.episode.perturbation import Perturbation
from jostle.episode.probe import offers
from jostle.episode.rollout import Rollout
from jostle.errors import JostleError
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.scenes.layout import Layout
from jostle.scenes.libero.suites import STARTS, SUITES
from jostle.scenes.libero.wordings import BY_SUITE
from jostle.seeding import seed_global_generators
from jostle.study.suite import SUITE, suite_branches

CAMERA, SIZE = "agentview", 224
BRANCHES = suite_branches(SUITE, None, None)
(HARSHEST_LAYOUT,) = suite_branches(SUITE, ["demo_objects_plus"], 1)
LAYOUT_TRIALS = 5
SETTLING_STEPS = 5
MOST_DRIFT = 0.015
"""How far, in metres, anything may go by itself once it is placed. A flat tin sinks by 0.011."""


def begin(scene, declared, seed):
    rollout = Rollout(scene, [Perturbation(**each) for each in declared])
    seed_global_generators(seed)
    try:
        rollout.reset(Start(seed, seed % STARTS, {}))
    except JostleError:
        rollout.close()
        raise
    return closing(rollout)


def refusals(scene):
    """What a plan would refuse, of all the effects that a branch may pick."""
    scene.reset(Start(0, 0, {}))
    offered = SimpleNamespace(offers=offers(scene))
    for each in (Perturbation(**each) for branch in BRANCHES for each in branch.possible):
        yield from (f"{each.type}: {fault}" for fault in each.effect.check_scene(offered, {}))


def pixels_by_body(scene):
    """How many pixels show each body, by MuJoCo's segmentation."""
    import mujoco  # Only now, since Jostle has to choose its OpenGL first.

    flags = [int(mujoco.mjtRndFlag.mjRND_SEGMENT), int(mujoco.mjtRndFlag.mjRND_IDCOLOR)]
    staged, model = scene.renderer.stage(CAMERA), scene.simulation.model
    staged.flags[flags] = True
    codes = Counter((scene.render(CAMERA) @ [1, 2**8, 2**16]).ravel().tolist())
    staged.flags[flags] = False
    pixels = Counter()
    for geom in staged.geoms[: staged.ngeom]:
        if geom.objtype == mujoco.mjtObj.mjOBJ_GEOM:
            pixels[model.body(model.geom_bodyid[geom.objid]).name] += codes[geom.segid + 1]
    return pixels


def drifts(scene):
    """The objects and props that fall or slide while the robot waits."""
    layout = scene.part(Layout)
    placed = {name: layout.pose(name)[:3, 3] for name in layout.objects() + layout.props()}
    for _ in range(SETTLING_STEPS):
        scene.step(scene.idle_action())
    for name, position in placed.items():
        if (drift := np.linalg.norm(layout.pose(name)[:3, 3] - position)) > MOST_DRIFT:
            yield f"{name} moves {drift:.3f} m by itself"


def play(scene, declared, seed, tiles):
    """Add an episode's first picture and instruction to `tiles`, and yield its faults."""
    with begin(scene, declared, seed) as rollout:
        seen = rollout.observe()
        picture, told = seen[f"images.{CAMERA}"], seen["instruction"]
        seen.end_step()
        if tiles and np.array_equal(picture, tiles[0][0]) and told == tiles[0][1]:
            yield "it looks and reads like the clean episode"
        tiles.append((picture, told))
        if props := scene.part(Layout).props():
            pixels = pixels_by_body(scene)
            yield from (f"{name} is out of sight" for name in props if not pixels[name])
            yield from drifts(scene)
        rollout.step(scene.idle_action())
    if (record := rollout.record(False, None)).status != "ok":
        yield f"{record.status}: {record.reason}"


def try_layout(scene, declared, seed):
    """Props are placed but never built, which would take most of the time."""
    with patch.object(scene.part(Layout), "add_props"), begin(scene, declared, seed) as rollout:
        if not rollout.windows[0].effect.drawn:
            yield "no object moves"
        yield from drifts(scene)


def check(scene, number, tiles):
    """The faults of a task. Its `number` gives it other starts and draws than the others."""
    yield from refusals(scene)
    rng = np.random.default_rng(number)
    trials = {"clean": play(scene, [], number, tiles)}
    for branch in BRANCHES:
        trials[branch.name] = play(scene, branch.perturbations(number, rng), number, tiles)
    for seed in range(LAYOUT_TRIALS * number, LAYOUT_TRIALS * (number + 1)):
        declared = HARSHEST_LAYOUT.perturbations(seed, rng)
        trials[f"harshest layout, seed {seed}"] = try_layout(scene, declared, seed)
    for name, faults in trials.items():
        try:
            yield from (f"{name}: {fault}" for fault in faults)
        except JostleError as error:
            yield f"{name}: {error}"


def draw_sheet(rows, path):
    """A row for each task, with the clean picture and then each branch's."""
    names, height = ["clean", *(branch.name for branch in BRANCHES)], SIZE + 16
    sheet = Image.new("RGB", (SIZE * len(names), 16 + height * len(rows)), "white")
    pen = ImageDraw.Draw(sheet)
    for column, name in enumerate(names):
        pen.text((SIZE * column, 2), name, "black")
    for row, tiles in enumerate(rows):
        for column, (picture, _) in enumerate(tiles):
            sheet.paste(Image.fromarray(picture), (SIZE * column, 16 + height * row))
        pen.text((0, height * (row + 1) + 2), f"{tiles[0][1]}  ->  {tiles[-1][1]}", "black")
    sheet.save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the sheets go")
    parser.add_argument("suites", nargs="*", default=BY_SUITE, metavar="SUITE[:INDEX]")
    arguments, failed = parser.parse_args(), False
    arguments.folder.mkdir(parents=True, exist_ok=True)
    cameras = {CAMERA: {"width": SIZE, "height": SIZE}}
    for choice in arguments.suites:
        suite, _, only = choice.partition(":")
        settings = SceneSettings(options={"suite": suite, "fast_rendering": True}, cameras=cameras)
        rows = []
        for index in [int(only)] if only else range(len(SUITES[suite])):
            rows.append([])
            with closing(open_scene("libero", SUITES[suite][index], settings)) as scene:
                faults = list(check(scene, 10 * list(SUITES).index(suite) + index, rows[-1]))
            print(f"{suite}:{index}", *faults or ["ok"], sep="\n  " if faults else " ", flush=True)
            failed |= bool(faults)
        draw_sheet(rows, arguments.folder / f"{choice.replace(':', '-')}.jpg")
    sys.exit(failed)


if __name__ == "__main__":
    main()
