"""Run in LIBERO's environment: what Jostle makes of the goals of some tasks, as JSON."""

import json
import sys

from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene


def describe(suite, task):
    scene = open_scene("libero", task, SceneSettings(options={"suite": suite}))
    scene.reset(Start(0, 0, {}))
    watch = scene.watch()
    for _ in range(2):
        scene.step(scene.idle_action())
        watch.after_step()
    objective = watch.objective
    return {
        "milestones": scene.milestones,
        "targets": objective.targets,
        "equipment": sorted(set(objective.equipment)),
        "idle": [
            any(watch.reached().values()),
            any(goal.is_near() for goal in objective.goals),
            watch.mishap(),
            watch.collision_force(),
            scene.reward(),
        ],
        "on the table": all(
            -0.02 < watch.height(name) - objective.table_height < 0.4 for name in objective.targets
        ),
    }


print(json.dumps([describe(*each.split("/")) for each in sys.argv[1:]]))
