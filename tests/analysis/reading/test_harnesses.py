"""Files in the shapes that vla-eval 0.8, LeRobot 0.7 and Isaac Lab Arena write."""

import json

import pytest

from jostle.analysis.reading.standard import reading_notes
from jostle.api import JostleError, compare, read_results
from support.results import own_table, played, write_run


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save(tmp_path):
    def write(name, *documents):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\n".join(map(json.dumps, documents)))
        return name

    return write


def vla_eval(benchmark, episodes, **params):
    config = {"benchmark": f"vla_eval.benchmarks.x:{benchmark}Benchmark", "params": params}
    listed = [{"metrics": {"success": each.pop("won", True)}} | each for each in episodes]
    return {"config": config, "tasks": [{"task": "open it", "episodes": listed}]}


def lerobot(group, seeds, wins=range(10_000)):
    episodes = [{"seed": seed, "success": seed in wins} for seed in seeds]
    metrics = {"successes": [each["success"] for each in episodes], "per_episode": episodes}
    return {"per_task": [{"task_group": group, "task_id": 0, "metrics": metrics}]}


def pooled(*paths, **options):
    """The pairs, the difference and the notes of a comparison with the first policy."""
    table = read_results(*paths, **options)
    row = compare(table, baseline=table["policy"][0].as_py()).to_json()["comparisons"][0]
    return row["pairs"], row["difference"], " ".join(reading_notes(table))


def test_libero_90s_tasks_of_one_name_stay_apart(save):
    def run(*tasks):
        episodes = [
            {"episode_id": n, "task_id": task, "won": task == 4} for n in range(9) for task in tasks
        ]
        return vla_eval("LIBERO", episodes, suite="libero_90")

    both = save("a.json", run(4, 7))
    assert pooled(both, save("b.json", run(7, 4)))[:2] == (18, 0)
    assert pooled(both, save("b.json", run(7)))[:2] == (9, 0)


def test_repeated_ids_with_nothing_to_tell_them_apart_are_not_paired(save):
    run = vla_eval("LIBERO", [{"episode_id": n % 9} for n in range(18)])
    pairs, _, notes = pooled(save("a.json", run), save("b.json", run))
    assert pairs == 0
    assert "episode ids repeat" in notes


def test_early_and_late_ids_pair(save):
    early = vla_eval("LIBERO", [{"episode_id": f"open it_ep{n}"} for n in range(12)])
    late = vla_eval("LIBERO", [{"episode_id": n} for n in range(12)])
    assert pooled(save("a.json", early), save("b.json", late))[0] == 12


def test_robotwin_pairs_on_its_seed_and_not_on_its_place(save):
    def run(seeds, **params):
        episodes = [
            {"episode_id": 0, "task_idx": place, "seed": seed, "won": seed % 2 == 0}
            for place, seed in enumerate(seeds)
        ]
        return vla_eval("RoboTwin", episodes, **params)

    first = save("a.json", run(range(20)))
    assert pooled(first, save("b.json", run(range(1, 21))))[:2] == (19, 0)
    cluttered = save("c.json", run(range(20), task_config="demo_randomized"))
    conditions = read_results(f"a={first}", f"a={cluttered}")["condition"].unique()
    assert conditions.to_pylist() == ["clean", "demo_randomized"]


@pytest.mark.parametrize(
    ("benchmark", "ours", "theirs", "pairs"),
    [
        ("LIBERO", {"seed": 0}, {"seed": 7}, 12),
        ("RoboTwin", {}, {}, 0),
        ("ManiSkill2", {}, {}, 0),
        ("SimplerEnv", {}, {}, 12),
        ("SimplerEnv", {"deterministic_episodes": False}, {}, 0),
        ("RoboCasa", {}, {}, 0),
        ("RoboCasa", {"seed": 3}, {"seed": 3}, 12),
        ("Kinetix", {}, {"seed": 2}, 10),
        ("Kinetix", {}, {"seed": 500}, 0),
    ],
)
def test_vla_eval_pairs_where_the_start_is_fixed(save, benchmark, ours, theirs, pairs):
    paths = [
        save(name, vla_eval(benchmark, [{"episode_id": n} for n in range(12)], **params))
        for name, params in (("a.json", ours), ("b.json", theirs))
    ]
    found, difference, notes = pooled(*paths)
    assert (found, difference, "not paired" in notes) == (pairs, 0, not pairs)


@pytest.mark.parametrize(
    ("group", "pairs"),
    [
        *((group, 20) for group in ("PushT-v0", "AlohaInsertion-v0", "very_hard", "push-v3")),
        *((group, 0) for group in ("libero_10", "CloseFridge")),
    ],
)
def test_lerobot_pairs_where_the_seed_fixes_the_start(save, group, pairs):
    save("a/eval_info.json", lerobot(group, range(20)))
    save("b/eval_info.json", lerobot(group, range(20), wins=range(15)))
    assert pooled("a", "b")[:2] == (pairs, pytest.approx(-0.25))
    assert pooled("a", "b", columns={"seed": "episode_seed"})[0] == 20


def test_lerobots_runs_with_other_seeds_are_compared_unpaired(save):
    save("a/eval_info.json", lerobot("PushT-v0", range(20)))
    save("b/eval_info.json", lerobot("PushT-v0", range(1000, 1020), wins=()))
    assert pooled("a", "b")[:2] == (0, -1)


def test_different_step_limits_on_libero_spatial_are_noted(save):
    save("a/eval_info.json", lerobot("libero_spatial", range(3)))
    save("b/eval_info.json", lerobot("libero_spatial", range(3)))
    save("c.json", vla_eval("LIBERO", [{"episode_id": 0}], suite="libero_spatial"))
    save("d.json", [{"task": "libero_spatial/0", "success": 1}])
    save("e.json", [{"task": "lift", "success": 1}])
    for other, noted in (("b", False), ("c.json", True), ("d.json", True), ("e.json", False)):
        assert ("280 steps" in " ".join(reading_notes(read_results("a", other)))) == noted


def arena(job, wins):
    return [
        {
            "job_name": job,
            "env_id": n % 2,
            "episode_in_env": n // 2,
            "seed": 42,
            "success": n < wins,
        }
        for n in range(10)
    ]


def test_arenas_seed_is_the_runs_and_its_folder_is_the_policy(save):
    for job, wins in (("old", 10), ("new", 2)):
        for rank in range(2):
            save(f"{job}/episode_results_rank{rank}.jsonl", *arena(job, wins))
    assert pooled("old", "new")[:2] == (0, pytest.approx(-0.8))
    assert read_results("old", "new")["policy"].to_pylist() == ["old"] * 20 + ["new"] * 20


def test_arenas_jobs_are_not_pooled_unasked(save):
    path = save("all.jsonl", *arena("old", 10), *arena("new", 2))
    with pytest.raises(JostleError, match="policy=job_name"):
        read_results(path)
    assert pooled(path, columns={"policy": "job_name"})[1] == pytest.approx(-0.8)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a/eval/eval_info.json", "b/eval/eval_info.json"),
        ("a/results.json", "b/results.json"),
        ("a/eval/eval_info.json", "eval.json"),
    ],
)
def test_paths_that_give_one_name_are_refused(save, one, other):
    paths = [save(name, lerobot("libero_10", range(5))) for name in (one, other)]
    with pytest.raises(JostleError, match=r"would both be the policy .* NAME=PATH"):
        read_results(*paths)
    assert read_results(*(f"p={path}" for path in paths)).num_rows == 10


def test_a_path_may_not_give_a_name_that_is_taken(save):
    unnamed = save("new.json", [{"success": 1}] * 3)
    for named in (save("b.json", [{"policy": "new", "success": 0}] * 3), "new=b.json"):
        with pytest.raises(JostleError, match="NAME=PATH"):
            read_results(unnamed, named)


def test_parts_of_one_policy_join_with_a_note(save, tmp_path):
    suites = [save(f"{n}/pi/eval_info.json", lerobot(n, range(5))) for n in ("easy", "hard")]
    assert "pi is one policy made of 2 files" in reading_notes(read_results(*suites))[0]
    first, same, other = (
        write_run(tmp_path / name, own_table(played("p", [1], seeds, weights=weights, task=task)))
        for name, seeds, weights, task in (
            ("x", 1, "1", "t"),
            ("y", 2, "1", "t"),
            ("z", 1, "2", "u"),
        )
    )
    assert not reading_notes(read_results(first, same))
    assert "p is one policy made of 2 files" in reading_notes(read_results(first, other))[0]
