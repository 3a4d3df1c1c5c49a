"""An episode is reused only for the code and data that it really ran."""

import os
import random
import shutil
import sys

import pytest

from jostle.plan.explain import reasons
from jostle.plan.outcomes import Outcomes
from jostle.run.probe import probe_here
from jostle.store.store import Store
from support.faults import outcomes_of, shards_of, simulate, tally_of
from support.studies import Study

SCENE = """
import numpy as np
from jostle.scenes import Outcome, Scene

class Rail(Scene):
    action_size, step_limit = 1, 3

    def reset(self, start):
        self.x = np.array([start.seed % 7 / 100])

    def observe(self):
        return {"states": self.x.copy()}

    def step(self, action):
        self.x = self.x + action
        return Outcome(bool(self.x[0] > 1))

    def state(self):
        return self.x
"""
POLICY = """
import glob, importlib, os, sys
from pathlib import Path

HERE = Path(__file__).parent

def imported(name, folder=None):
    sys.path += [str(folder)] if folder else []
    return importlib.import_module(name).PUSH

class Push:
    def act(self, observation):
        return [float({})]
"""
ROUTES = {
    "a folder put on sys.path": ("imported('gains', HERE / 'src')", "src/gains.py", "PUSH = {}"),
    "a name of the standard library": ("imported('wave')", "wave.py", "PUSH = {}"),
    "PYTHONPATH": ("imported('common')", "../lib/common.py", "PUSH = {}"),
    "beside a module on PYTHONPATH": ("imported('reader')", "../lib/push.txt", "{}"),
    "a hidden folder": ("Path('.runs/best').read_text()", ".runs/best", "{}"),
    "beside the policy": ("(HERE / 'push.txt').read_text()", "push.txt", "{}"),
    "outside the study": ("open(HERE.parent / 'far.txt').read()", "../far.txt", "{}"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def rail(folder, expression, **config):
    defaults = {
        "scenes": {"reach": {"backend": "rail:Rail", "tasks": ["go"]}},
        "policies": {"a": {"python": "push:Push"}},
        "seeds": 1,
    }
    study = Study(folder, **defaults | config)
    write(folder / "rail.py", SCENE)
    write(folder / "push.py", POLICY.format(expression))
    return study


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    """A folder on PYTHONPATH, for the planner and for its workers."""

    def use(folder):
        reader = "import pathlib\nPUSH = pathlib.Path(__file__).with_name('push.txt').read_text()"
        write(folder / "reader.py", reader)
        monkeypatch.setenv("PYTHONPATH", str(folder))
        monkeypatch.syspath_prepend(folder)

    use(tmp_path / "lib")
    return use


def results(study):
    """Each planned episode's policy and outcome, once what is missing has been simulated."""
    simulate(study)
    plan = study.draft().plan
    outcomes = outcomes_of(study, plan)
    return [
        (e.setup.policy, outcomes[e][:2], outcomes[e].trajectory_digest)
        for e in plan.fixed_episodes()
    ]


def successes(study):
    return [success for _, (_, success), _ in results(study)]


def why(study):
    plan = study.draft().plan
    return list(reasons(plan, tally_of(study), outcomes_of(study, plan), None))


def test_an_edit_by_any_route_is_named_and_undoing_it_reuses_the_old_episodes(tmp_path):
    study = rail(tmp_path / "study", " * ".join(f"float({each[0]})" for each in ROUTES.values()))
    for _, name, text in ROUTES.values():
        write(study.folder / name, text.format(1))
    assert successes(study) == [True]
    ids = [episode.id for episode in study.draft().plan.fixed_episodes()]
    for route, (_, name, text) in ROUTES.items():
        write(study.folder / name, text.format(0))
        assert why(study) == [f"{name} changed"], route
        assert [episode.id for episode in study.draft().plan.fixed_episodes()] == ids
        write(study.folder / name, text.format(1))
        assert not shards_of(study), route

    write(study.folder / "push.txt", "0")
    assert successes(study) == [False]
    write(study.folder / "push.txt", "1")
    assert (shards_of(study), successes(study)) == ([], [True])
    write(study.folder / ".runs/best", "2")
    study.config["ignore_files"] = [".runs/*"]
    study.folder = study.folder.rename(tmp_path / "moved")
    study.results = type(study.results)(study.folder / "results")
    assert not shards_of(study)


def test_another_folder_on_pythonpath_is_another_input(tmp_path, library):
    study = rail(tmp_path / "study", "imported('reader')")
    write(tmp_path / "lib/push.txt", "1")
    assert successes(study) == [True]
    library(tmp_path / "other")
    write(tmp_path / "other/push.txt", "1")
    assert not shards_of(study)
    write(tmp_path / "other/push.txt", "0")
    assert why(study) == ["../other/push.txt changed"]


@pytest.mark.parametrize(
    ("expression", "new", "reason"),
    [
        (
            "max(glob.glob('saved/*.pt'))[-4]",
            "saved/1.pt",
            "the files that match saved/*.pt changed",
        ),
        (
            "max(Path('saved').glob('*.pt')).stem",
            "saved/1.pt",
            "the files that match saved/*.pt changed",
        ),
        ("max(os.listdir('saved'))[0]", "saved/1.pt", "the files that match saved/* changed"),
        ("optional()", "saved/boost", "saved/boost is new"),
        ("Path('saved/boost').exists()", "saved/boost", "saved/boost is new"),
        ("os.path.isfile('saved/boost')", "saved/boost", "saved/boost is new"),
        (
            "len(glob.glob('../train/results/*.pt'))",
            "../train/results/1.pt",
            "the files that match ../train/results/*.pt changed",
        ),
    ],
)
def test_a_new_file_counts_where_the_policy_looked_for_one(tmp_path, expression, new, reason):
    study = rail(tmp_path / "study", expression)
    with (study.folder / "push.py").open("a") as file:
        file.write(
            "def optional():\n try: return open('saved/boost').read()\n except OSError: return 0"
        )
    write(study.folder / "saved/0.pt", "")
    assert successes(study) == [False]
    write(study.folder / "notes.txt", "")
    assert not shards_of(study)
    write(study.folder / new, "1")
    assert why(study) == [reason]
    assert successes(study) == [True]


def test_a_link_that_leads_elsewhere_is_another_input(tmp_path):
    reads = (
        "float(open('../runs/latest/push').read()) * float(Path('best').resolve().read_text())"
        " * float(open(os.path.realpath('chosen') + '/push').read())"
    )
    study = rail(tmp_path / "study", reads)
    links = {"../runs/latest": "", "best": "/push", "chosen": ""}

    def point(link, run):
        (study.folder / link).unlink(missing_ok=True)
        (study.folder / link).symlink_to(f"{tmp_path}/runs/{run}{links[link]}")

    for push in "01":
        write(tmp_path / "runs" / push / "push", push)
    for link in links:
        point(link, 1)
    assert successes(study) == [True]
    for link, name in zip(links, ["../runs/latest/push", "best", "chosen/push"], strict=True):
        point(link, 0)
        assert why(study) == [f"{name} changed"]
        point(link, 1)
        assert not shards_of(study)


def test_a_checkpoint_that_appears_after_the_policy_has_chosen_one_is_noticed(tmp_path):
    study = rail(tmp_path / "study", "NEWEST + os.system('touch saved/1.pt')")
    with (study.folder / "push.py").open("a") as file:
        file.write("NEWEST = int(max(os.listdir('saved'))[0])")
    write(study.folder / "saved/0.pt", "")
    (row,) = simulate(study)
    assert row["reason"].startswith("the list of saved/* changed while it was in use")
    assert successes(study) == [True]


def test_two_checkouts_with_one_id_keep_their_own_episodes(tmp_path):
    policies = {name: {"python": "push:Push", "path": name} for name in ("old", "new")}
    policies["here"] = {"python": "push:Push"}
    study = rail(
        tmp_path / "study", ROUTES["beside the policy"][0], policies=policies, baseline="old"
    )
    for name in ("old", "new"):
        write(study.folder / name / "push.py", (study.folder / "push.py").read_text())
    for name, push in (("old", "1"), ("new", "0"), (".", "0.2")):
        write(study.folder / name / "push.txt", push)
    assert len({episode.id for episode in study.draft().plan.fixed_episodes()}) == 1
    assert successes(study) == [True, False, False]
    assert len({digest for *_, digest in results(study)}) == 3

    (study.folder / "old").rename(study.folder / "v1")
    policies["old"]["path"] = "v1"
    assert not shards_of(study)


def test_a_checkout_with_a_flag_file_keeps_its_own_episodes_in_an_archive_without_it(tmp_path):
    policies = {name: {"python": "push:Push", "path": name} for name in ("old", "new")}
    study = rail(tmp_path / "study", "(HERE / 'flag').exists()", policies=policies, baseline="old")
    for name in policies:
        write(study.folder / name / "push.py", (study.folder / "push.py").read_text())
    write(study.folder / "new/flag", "")
    assert successes(study) == [False, True]

    plan = study.draft().plan
    episodes, outcomes = list(plan.fixed_episodes()), outcomes_of(study, plan)
    pinned = {(e.setup.policy, outcomes[e].loaded) for e in episodes}
    (study.folder / "new/flag").unlink()
    archived = Outcomes(Store(study.results).index(), outcomes_of(study, plan).now, pinned)
    assert [archived[episode].success for episode in episodes] == [False, True]


def test_what_it_wrote_itself_installed_code_and_ignored_files_are_left_out(tmp_path):
    reads = (
        "Path('log').write_text('1') * float(Path('log').read_text())"
        " * bool(importlib.import_module('jinja2')) * float(Path('clock.txt').read_text())"
        " * (os.path.exists('fetched') or not os.system('touch fetched'))"
        " * float(open('../torchinductor_me/kernel').read())"
    )
    study = rail(tmp_path / "study", reads, ignore_files=["clock.*"])
    write(study.folder / "clock.txt", "1")
    write(tmp_path / "torchinductor_me/kernel", "1")
    assert [(row["status"], row["loaded"]) for row in simulate(study)] == [("ok", "")]


@pytest.mark.slow
@pytest.mark.parametrize("declared", [["push.txt"], []])
def test_no_episode_is_kept_for_weights_that_were_overwritten_while_it_ran(tmp_path, declared):
    overwrite = "os.system('test -e cue && rm cue && echo 0 > push.txt') * 0"
    policy = {"python": "push:Push", "files": declared}
    study = rail(
        tmp_path / "study",
        f"{overwrite} + float(Path('push.txt').read_text())",
        seeds=3,
        policies={"a": policy},
    )
    write(study.folder / "push.txt", "1")
    write(study.folder / "cue", "")
    simulate(study)
    write(study.folder / "push.txt", "1")
    assert successes(study) == [True] * 3


def test_a_models_includes_and_assets_are_followed_and_an_engine_is_recorded(tmp_path):
    load = "importlib.import_module('mujoco').MjModel.from_xml_path('model/scene.xml').body_mass[1]"
    study = rail(tmp_path / "study", load)
    corners = "v 0 0 0\nv {0} 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    files = {
        "scene.xml": '<mujoco><compiler meshdir="shapes"/><include file="parts/arm.xml"/></mujoco>',
        "parts/arm.xml": '<mujoco><asset><mesh name="m" file="wedge.obj"/></asset>'
        '<worldbody><body><geom type="mesh" mesh="m"/></body></worldbody></mujoco>',
        "shapes/wedge.obj": corners.format(1),
    }
    for name, text in files.items():
        write(study.folder / "model" / name, text)
    assert successes(study) == [True]
    for name, text in files.items():
        write(study.folder / "model" / name, text + "\n")
        assert why(study) == [f"model/{name} changed"]
        write(study.folder / "model" / name, text)


def test_a_file_that_a_scenes_options_name_counts_though_nothing_opens_it(tmp_path):
    study = rail(tmp_path / "study", "1")
    study.config["scenes"]["reach"]["options"] = {"model": "./arm.urdf"}
    write(study.folder / "arm.urdf", "<robot/>")
    assert successes(study) == [True]
    write(study.folder / "arm.urdf", "<robot name='arm'/>")
    assert why(study) == ["arm.urdf changed"]


def test_a_temporary_file_hides_nothing_that_lies_beside_it(tmp_path):
    scratch = "bool(importlib.import_module('tempfile').NamedTemporaryFile(dir=HERE))"
    study = rail(tmp_path / "study", f"{scratch} * float(Path('push.txt').read_text())")
    for push in (1, 0):
        write(study.folder / "push.txt", str(push))
        assert successes(study) == [bool(push)]


def test_a_scene_is_probed_again_when_a_file_that_it_read_changes(tmp_path):
    study = rail(tmp_path / "study", "0")
    write(study.folder / "rail.py", SCENE.replace("1, 3", "1, int(open('limit').read())"))
    for limit in (3, 5):
        write(study.folder / "limit", str(limit))
        offered, _ = probe_here(study.draft().probes, study.folder, study.results, 60)
        assert offered["reach", "go"].max_steps == limit
        assert study.draft().probes[0].cached(study.results)


@pytest.mark.slow
def test_an_engines_upgrade_is_named(tmp_path):
    def install(version):
        shutil.rmtree(tmp_path / "lib/site-packages", ignore_errors=True)
        write(tmp_path / "lib/site-packages/pymunk.py", "PUSH = 1")
        metadata = f"Name: pymunk\nVersion: {version}"
        write(tmp_path / f"lib/site-packages/pymunk-{version}.dist-info/METADATA", metadata)

    python = tmp_path / "python"
    write(python, f'#!/bin/sh\nPYTHONPATH={tmp_path}/lib/site-packages exec {sys.executable} "$@"')
    python.chmod(0o755)
    study = rail(tmp_path / "study", "imported('pymunk')")
    study.config["scenes"]["reach"]["interpreter"] = str(python)
    install("6.1")
    assert successes(study) == [True]
    install("7.0")
    assert why(study) == ["pymunk 6.1 → 7.0"]


@pytest.mark.slow
def test_a_file_that_hdf5_reads_natively_is_seen(tmp_path):
    import h5py

    study = rail(tmp_path / "study", "importlib.import_module('h5py').File('net.h5')['w'][()]")
    for weight in (1, 0):
        with h5py.File(study.folder / "net.h5", "w") as file:
            file["w"] = weight
        assert successes(study) == [bool(weight)]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_results_are_those_of_a_fresh_store(tmp_path, seed):
    """Two checkouts, a MuJoCo model with an include, and every route, edited at random."""
    rng = random.Random(seed)
    mass = "importlib.import_module('mujoco').MjModel.from_xml_path('scene.xml').body_mass[1]"
    routes = [each for route, each in ROUTES.items() if route != "outside the study"]
    expression = " + ".join(
        [mass, *(f"{n + 2} * float({each[0]})" for n, each in enumerate(routes))]
    )
    policies = {name: {"python": "push:Push", "path": name} for name in ("old", "new")}
    study = rail(tmp_path / "study", "0", policies=policies, baseline="old", seeds=2)
    write(study.folder / "scene.xml", '<mujoco><include file="arm.xml"/></mujoco>')
    files = {"arm.xml": '<mujoco><worldbody><body><geom size="1.{}"/></body></worldbody></mujoco>'}
    files["rail.py"] = SCENE.replace("% 7", "% 1{}")
    for name in policies:
        files[f"{name}/push.py"] = POLICY.format(f"{expression} + {{}}")
    for _, name, text in routes:
        own = name in ("src/gains.py", "push.txt")
        files |= {f"{folder}/{name}": text for folder in (policies if own else ["."])}
    for name, text in files.items():
        write(study.folder / name, text.replace("{}", "0"))

    for _ in range(8):
        for name in rng.sample(sorted(files), rng.randint(1, 2)):
            before = (study.folder / name).stat()
            write(study.folder / name, files[name].replace("{}", rng.choice("01")))
            os.utime(study.folder / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        reused = results(study)
        study.results.root.rename(tmp_path / "kept")
        assert reused == results(study)
        assert {status for _, (status, _), _ in reused} == {"ok"}
        shutil.rmtree(study.results.root)
        (tmp_path / "kept").rename(study.results.root)
