"""The slow tests run a study through a real one-node Slurm, which they start and stop."""

import os
import re
import signal
import socket
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from jostle.episode.pace import Pace
from jostle.errors import JostleError
from jostle.plan.shards import Cluster
from jostle.plan.timings import add_timing
from jostle.run import slurm
from support.faults import CuedStudy, cued, running, shards_of, simulate, stored_rows, wait_until
from support.gauges import GaugeStudy, confirmed, pushing, reader

SCRIPT = Path(__file__).parents[2] / "scripts" / "one_node_slurm.sh"
PROFILE = ("--profile", "slurm", "--jobs", 4, "--slurm-init-seconds-before-status-checks", 1)
ON_GPU = {"gpu": 1, "slurm_partition": "gpu", "mem": "2GB", "runtime": "1h", "cpus_per_task": 2}


def plant_timing(study, start_s, episode_s):
    plan, pace = study.draft().plan, Pace(1, episode_s, 1, actions=1, starts=1, start_s=start_s)
    add_timing(plan, plan.setups[0], study.results, pace)


@pytest.mark.parametrize(
    ("resources", "default", "minutes"), [({"runtime": "1h"}, 600, 60), ({}, 10, 10)]
)
def test_shards_fit_the_time_limit(tmp_path, resources, default, minutes):
    study = CuedStudy(tmp_path, policies={"a": cued("a") | {"resources": resources}}, seeds=1000)
    plant_timing(study, start_s=60, episode_s=20)
    counts = [shard.count for shard in shards_of(study, slots=2, cluster=Cluster(default))]
    assert sum(counts) == 1000
    assert 0.5 * 60 * minutes < 60 + 20 * max(counts) < 0.7 * 60 * minutes


def test_jobs_are_not_split_further_than_helps(tmp_path):
    study = CuedStudy(tmp_path, policies={"a": cued("a") | {"workers": 3}}, seeds=100)
    assert len(shards_of(study, slots=50, cluster=Cluster(60))) == 3
    plant_timing(study, start_s=1, episode_s=0.1)
    assert len(shards_of(study, slots=50, cluster=Cluster(60))) == 1


def test_a_policys_resources_override_its_scenes_whatever_their_units(tmp_path):
    study = CuedStudy(tmp_path, policies={"a": cued("a") | {"resources": {"mem": "2GB"}}})
    study.config["scenes"]["reach"]["resources"] = {"mem_mb": 500, "runtime": "2h"}
    assert shards_of(study)[0].resources() == {"mem_mb": 2000, "runtime": 120}


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ({"runtime": "02:00:00"}, "must be minutes"),
        ({"gpu": "a100:1"}, "gpu_model"),
        ({"mem_mb": "lots"}, "must be megabytes"),
        ({"mem": "1GB", "mem_mb": 5}, "Remove one"),
        ({"slurm-partition": "gpu"}, "can't name a resource"),
    ],
)
def test_a_bad_resource_is_refused_with_its_line(tmp_path, resources, message):
    with pytest.raises(JostleError, match=rf"config.yaml:\d+.*{message}"):
        CuedStudy(tmp_path, policies={"a": cued("a") | {"resources": resources}}).draft()


@pytest.mark.parametrize(
    ("printed", "seconds"),
    [("0:42\n", 42), ("1:02:03\n", 3723), ("2-00:00:01\n", 172801), ("UNLIMITED\n", None)],
)
def test_the_time_left_is_read_in_each_of_slurms_forms(monkeypatch, printed, seconds):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setattr(slurm, "_ask", lambda *command: printed)
    assert slurm.seconds_left() == seconds


def test_a_job_has_ended_once_it_seems_so_twice_in_a_row(monkeypatch, capsys):
    def last_states(listed):
        monkeypatch.setattr(slurm, "_ask", lambda *command: listed)
        return queue.last_states("run", ["1", "2", "3", "4"], on_all_clusters=False)

    queue, held = slurm.Queue(), "4|PENDING|JobHeldAdmin\n"
    assert last_states(f"1|PREEMPTED|None\n2|PREEMPTED|None\n{held}") == {}
    assert last_states(None) == {}  # Slurm's silence says nothing about its jobs.
    ended = last_states(f"1|PREEMPTED|None\n2|PENDING|BeginTime\n{held}")
    assert ended == {"1": "PREEMPTED", "3": "VANISHED"}
    assert "Slurm won't start job 4 (JobHeldAdmin)" in capsys.readouterr().err
    monkeypatch.setattr(slurm, "MOST_SILENCE_S", -1)
    assert last_states(None) == dict.fromkeys("1234", "UNREACHABLE")


def test_a_path_that_snakemake_would_garble_is_refused():
    for name in ("Zoë's study", 'a "b" $HOME'):
        slurm.check_folder(Path(name))
    for name in ("Zoë's $HOME", "a\\b", "100%j", '"it\'s"'):
        with pytest.raises(JostleError, match="Rename it"):
            slurm.check_folder(Path(name))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if os.environ.get("JOSTLE_TEST_SLURM") != "1":
        pytest.skip("set JOSTLE_TEST_SLURM=1, as root, with slurm-wlm and munge installed")
    folder = tmp_path_factory.mktemp("slurm")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("SLURM_PORT", str(port))
        patched.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
        subprocess.run([SCRIPT, "start", folder], check=True, timeout=120)
        try:
            yield folder
        finally:
            subprocess.run([SCRIPT, "stop", folder], check=True, timeout=240)


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def jobs(partition, states="pending,running"):
    return ask("squeue", "-h", "-o%i", "-p", partition, "-t", states).split()


def set_gpu_partition(state):
    ask("scontrol", "update", "PartitionName=gpu", f"State={state}")


def shown(job):
    return dict(re.findall(r"(\S+?)=(\S*)", ask("scontrol", "show", "job", job)))


def two_policies(folder, a=None, **config):
    policies = {
        "a": cued("a") | {"resources": a or {}},
        "b": cued("b", gain=2) | {"resources": ON_GPU, "workers": 1},
    }
    return CuedStudy(folder, policies=policies, baseline="a", seeds=4, **config)


def begun_twice(study):
    counts = Counter(begun[:2] for begun in study.begun())
    return [episode for episode, count in counts.items() if count > 1]


@pytest.mark.slow
def test_a_study_gives_the_same_episodes_through_an_edit_and_a_time_limit(cluster, tmp_path):
    study = two_policies(tmp_path / 'Zoë "1" $HOME', {"runtime": 1}, shard_episodes=4)
    study.cue("hang-a")
    set_gpu_partition("DOWN")
    with running(study, *PROFILE) as run:
        run.reaches(study.is_hanging)
        (limited,), (queued,) = jobs("main", "running"), wait_until(lambda: jobs("gpu"))
        (study.folder / "config.yaml").write_text("seeds: [half an edit")
        set_gpu_partition("UP")
        assert run.wait(600) == 0, run.printed()

    assert (shown(limited)["Restarts"], shown(limited)["MinMemoryNode"]) == ("1", "4000M")
    expected = {"TimeLimit": "01:00:00", "MinMemoryNode": "2000M", "TresPerJob": "gres:gpu:1"}
    assert shown(queued).items() >= expected.items()
    assert (study.folder / "step-b.log").read_text() == "2 cores, GPU 0"
    assert len(begun_twice(study)) == 1  # The one that hung.
    assert len(study.rows()) == 8
    assert stored_rows(study) == simulate(two_policies(tmp_path / "local"))


@pytest.mark.slow
def test_after_scancel_and_a_killed_run_the_next_does_only_what_is_missing(cluster, tmp_path):
    study = two_policies(tmp_path / "Zoë's study", shard_episodes=3)
    study.config["seeds"] = 6
    study.config["policies"]["a"]["workers"] = 1
    study.jostle("plan")  # It probes the scene, which saves a job.
    study.cue("hang-a")
    set_gpu_partition("DOWN")
    with running(study, *PROFILE) as run:
        run.reaches(study.is_hanging)
        # Each policy has two shards, and `workers: 1` holds back its second.
        assert len(wait_until(lambda: jobs("gpu"))) == 1
        (hanging,) = jobs("main")
        ask("scancel", hanging)
        run.reaches(lambda: f"Slurm job {hanging} was cancelled" in run.printed())
        run.reaches(lambda: len(stored_rows(study)) == 5 and not jobs("main"))
    assert {row["status"] for row in stored_rows(study)} == {"ok"}

    printed = study.jostle("run")
    assert "Cancelled 1 job of the run before" in printed
    assert "7 episodes to simulate, and 5 to reuse" in printed
    assert not jobs("gpu")
    assert len(begun_twice(study)) == 1


@pytest.mark.slow
def test_a_job_that_cannot_be_submitted_fails_the_run_with_the_cause(cluster, tmp_path):
    study = two_policies(tmp_path / "study", {"slurm_extra": "--gres=gpu:1"}, shard_episodes=4)
    study.config["policies"]["b"]["resources"] = {"slurm_partition": "nowhere"}
    study.jostle("plan")
    printed = study.jostle("run", *PROFILE, code=2)
    assert "not allowed in the 'slurm_extra' parameter" in printed
    assert "invalid partition specified: nowhere" in printed
    assert printed.count("error: Slurm didn't take a job") == 2


@pytest.mark.slow
def test_a_preempted_job_and_a_vanished_one_end_the_run(cluster, tmp_path):
    study = two_policies(tmp_path / "study", shard_episodes=4)
    study.jostle("plan")
    study.cue("hang-a")
    set_gpu_partition("DOWN")
    with running(study, *PROFILE) as run:
        run.reaches(study.is_hanging)
        (preempted,), (vanished,) = jobs("main", "running"), wait_until(lambda: jobs("gpu"))
        ask("sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true")
        run.reaches(lambda: f"Slurm job {preempted} was preempted" in run.printed())
        # A job that is renamed leaves the run's view, as if Slurm had forgotten it.
        ask("scontrol", "update", f"JobId={vanished}", "JobName=other")
        ask("scancel", vanished)
        assert run.wait(300) == 2
    assert f"Slurm job {vanished} vanished from the queue" in run.printed()
    assert [row["status"] for row in stored_rows(study)] == ["ok", "ok"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_a_signal_leaves_no_job_queued_and_submits_no_more(cluster, tmp_path, send, number):
    policies = {"a": cued("a") | {"resources": {"slurm_partition": "gpu"}}}
    study = CuedStudy(tmp_path / "study", policies=policies, seeds=20, shard_episodes=1)
    study.jostle("plan")
    set_gpu_partition("DOWN")
    cancelled = len(jobs("gpu", "cancelled"))
    with running(study, *PROFILE, "--jobs", 20) as run:
        run.reaches(lambda: jobs("gpu"))
        send(run.pid, number)
        assert run.wait(120) != 0
    assert not jobs("gpu")
    assert 0 < len(jobs("gpu", "cancelled")) - cancelled < 10


@pytest.mark.slow
def test_a_hunt_takes_the_same_episodes_as_on_one_core(cluster, tmp_path):
    hunted, policies = pushing("alone", "left", "right"), {"a": reader() | {"workers": 2}}
    study = GaugeStudy(tmp_path / "cluster", hunted, policies=policies)
    study.jostle("run", *PROFILE)
    assert confirmed(study.hunts()[0]).keys() == {"alone", "left right"}
    assert stored_rows(study) == simulate(GaugeStudy(tmp_path / "local", hunted))
