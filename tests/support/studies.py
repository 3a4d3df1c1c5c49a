"""Studies on disk, run as a user would run them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
from ruamel.yaml import YAML

from jostle.plan.make import make_plan
from jostle.stages.planning import draft_plan
from jostle.store.layout import Results
from jostle.study.study import read_study

BIN = Path(sys.executable).parent
TOY = Path(__file__).parent / "toy"
REACH = {"backend": "gymnasium", "tasks": ["toy_envs:Reach-v0"], "max_steps": 20}


def walker(label, **args):
    return {"python": "toy_policy:Walk", "args": {"label": label, **args}}


def dropping(probability, id="drop", **keys):
    drop = {"type": "drop_observation", "target": "states", "probability": probability}
    return {"id": id, "scene": "reach", "perturbations": [drop], **keys}


class Study:
    """The toy scene and policy, unless `config` says otherwise. Edit `config` and `sets` freely."""

    def __init__(self, folder, sets=None, **config):
        self.folder = Path(folder)
        shutil.copytree(TOY, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__*"))
        defaults = {"scenes": {"reach": dict(REACH)}, "policies": {"a": walker("a")}, "seeds": 3}
        # Without the episodes that are played twice, a test can count those that were simulated.
        self.config = defaults | {"recheck": False} | config
        self.sets = sets or [{"id": "plain", "scene": "reach"}]
        self.results = Results(self.folder / "results")
        self.calls = self.folder.with_name(f"{self.folder.name}.calls")
        self.save()

    def save(self):
        YAML().dump(self.config, self.folder / "config.yaml")
        YAML().dump({"scenario_sets": self.sets}, self.folder / "scenarios.yaml")

    def draft(self):
        self.save()
        study = read_study(self.folder / "config.yaml")
        if any(declared.keys.hunt for declared in study.sets):  # Its axes need the probe.
            return draft_plan(study, self.results, use_conda=False)
        return make_plan(study, self.results)

    def environment(self, **more):
        return os.environ | {"TOY_CALLS": str(self.calls), **more}

    def jostle(self, *arguments, code=0, **environment):
        """Returns all that it printed. A `code` of None allows any."""
        self.save()
        self.calls.unlink(missing_ok=True)
        done = subprocess.run(
            [BIN / "jostle", *map(str, arguments)],
            cwd=self.folder,
            env=self.environment(**environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        assert code is None or done.returncode == code, done.stdout
        assert "Traceback (most" not in done.stdout, done.stdout
        return done.stdout

    def simulated(self):
        """The toy policies' labels, one for each episode that the last command began."""
        lines = self.calls.read_text().splitlines() if self.calls.exists() else []
        return sorted(line.split()[0] for line in lines)

    def rows(self, name="episodes"):
        return pq.read_table(self.results.latest / f"{name}.parquet").to_pylist()
