import json

import pyarrow as pa
import pyarrow.parquet
import pytest

from jostle.analysis.reading.standard import reading_notes, standardise
from jostle.analysis.reading.text import MOST_BYTES
from jostle.analysis.results import study_settings
from jostle.api import JostleError, compare, read_results
from support.results import own_table, played, write_run

CSV = """policy,task,scenario,seed,level,success
old,café,1,0,,true
old,café,1,0,0.5,false
new,café,2,1,0.25,true
"""
FORMS = {
    "semicolons": CSV.replace(",", ";").replace(".", ","),
    "tabs": CSV.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CSV,
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "capitals": CSV.replace("true", "TRUE").replace("false", "No"),
    "numbers": CSV.replace("true", "1.0").replace("false", "0").replace(",1,", ",1.0,"),
    "a title": "Success, by policy\n\n" + CSV,
    "a padded title": "Results,,,,,\n,,,,,\n" + CSV,
    "empty rows": CSV.replace("\n", "\n\n,,,,,\n  \n"),
    "headers in another case": CSV.replace("policy,task", "Policy, TASK "),
    "spaces": CSV.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "trailing delimiters": CSV.replace("\n", ",,\n"),
    "a decomposed accent": CSV.replace("é", "e\u0301", 1),
    "no last line end": CSV.rstrip(),
    "Windows-1252": CSV.encode("cp1252"),
    "Excel's Unicode text": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "a Mac's line ends": CSV.replace("\n", "\r"),
    "pass and fail": CSV.replace("true", "Pass").replace("false", "FAIL"),
    "Y and N": CSV.replace("true", "Y").replace("false", "n"),
    "success and failure": CSV.replace("true", "success").replace("false", "failure"),
    "is_success": CSV.replace("success", "is_success"),
    "a task in another case": CSV.replace("new,café", "new,CAFÉ"),
}


def saved(folder, text, name="table.csv"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def test_a_table_becomes_standard_episodes(tmp_path):
    found = read_results(saved(tmp_path, CSV)).to_pydict()
    assert found["condition"] == ["clean", "level=0.5", "level=0.25"]
    assert (found["base"], found["success"]) == (["1", "1", "2"], [True, False, True])


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it(tmp_path, form):
    clean = read_results(saved(tmp_path, CSV))
    assert read_results(saved(tmp_path, FORMS[form])).equals(clean)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["à", "ÄÖÜ", "±5 µm", "10°", "pick – place", "légère"])
def test_short_accented_names_are_not_taken_for_another_script(tmp_path, name, encoding):
    text = "task,seed,success\n" + "".join(f"{name},{seed},1\n" for seed in range(60))
    assert read_results(saved(tmp_path, text.encode(encoding)))["task"][0].as_py() == name


def test_a_text_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(JostleError, match="larger than 1,000 MB"):
        read_results(tmp_path / "a.csv")


def test_a_column_for_each_policy(tmp_path):
    long = read_results(saved(tmp_path, "policy,seed,success\nA,0,1\nA,1,1\nB,0,0\nB,1,\n"))
    wide = read_results(saved(tmp_path, "Trials\nseed,A,B\n0,Y,N\n1,Y,\n"))
    assert wide.equals(long)
    assert reading_notes(wide) == ["These columns were each read as a policy: A, B."]
    path = saved(tmp_path, "seed,A,remark,B\n0,Y,slow,N\n1,Y,,\n")
    with pytest.raises(JostleError, match="--column 'success=A,B'"):
        read_results(path)
    assert read_results(path, columns={"success": "A,B"}).equals(long)


def test_an_unread_column_that_seems_to_hold_the_policy_is_pointed_at(tmp_path):
    path = saved(tmp_path, "Model name,env_steps,success\na,9,1\nb,9,0\n")
    [note] = reading_notes(read_results(path))
    assert "--column 'policy=Model name'" in note
    assert not reading_notes(read_results(path, columns={"policy": "model name"}))


def test_data_frames_and_plain_python_are_tables():
    pandas = pytest.importorskip("pandas")
    columns = {"policy": list("aabb"), "seed": [0, 1, 0, 1], "success": [True, "no", 1, None]}
    frame = pandas.DataFrame(columns | {"env": [object()] * 4}).astype({"policy": "category"})
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for given in (columns, records, frame, frame.set_index(["policy", "seed"])):
        found = standardise(given).to_pydict()
        assert (found["policy"], found["seed"]) == (list("aabb"), list("0101"))
        assert found["success"] == [True, False, True, None]
    with pytest.raises(JostleError, match="read_results"):
        standardise("episodes.csv")


def test_every_format_gives_the_same_table(tmp_path):
    names = ["policy", "task", "scenario", "seed", "level", "success"]
    rows = [("old", "café", 1, 0, None, True), ("old", "café", 1, 0, 0.5, False)]
    rows = [
        dict(zip(names, row, strict=True)) for row in [*rows, ("new", "café", 2, 1, 0.25, True)]
    ]
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    lines = saved(tmp_path, "\n\n".join(map(json.dumps, rows)), "a.jsonl")
    for path in (tmp_path / "a.parquet", lines, saved(tmp_path, json.dumps(rows), "a.json")):
        assert read_results(path).equals(read_results(saved(tmp_path, CSV)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", CSV.replace("false", "1.7"), "Data row 2 has the success '1.7'"),
        ("a.csv", CSV.replace("success", "sucess"), "Did you mean 'sucess'"),
        ("a.csv", CSV.replace("seed", "Task"), "Two columns are named 'task'"),
        ("a.csv", CSV.replace("new,café", "new,"), "Data row 3 has no task"),
        ("a.csv", CSV.replace("0.25", '"1,250"'), "decimals or thousands"),
        ("a.csv", CSV.replace("0.25", "high"), "the level 'high'"),
        ("a.csv", CSV + "total,2\n", "this row has 2: 'total,2'"),
        ("a.csv", bytes(range(256)), "Save it as UTF-8"),
        ("a.csv", "model,outcome\na,success\na,failure\n", "--column success=NAME"),
        ("a.csv", "condition,success\nblur,1\n,1\n,0\nfog,0\n,0\n,0\n", "merged cell"),
        ("a.csv", "seed,a,b,c\n0,1,0,1\n1,1,1,O\n", "'c' holds something other"),
        ("a.csv", "seed,a,b,a\n0,1,0,1\n", "Two columns are named"),
        ("a.csv", "policy,won,crashed\na,yes,no\n", "--column success=NAME"),
        ("a.csv", "policy,success\n", "no episode"),
        ("a.csv", "", "No header"),
        ("a.csv", "success,status\n1,done\n", "--column status="),
        ("a.csv", "success,status\n,ok\n", "'ok' but has no success"),
        ("a.jsonl", '{"success": 1}\n{"succ', "Line 2 isn't JSON"),
        ("a.jsonl", "[1]\n", "must be an object"),
        ("a.json", '{"success": 1}\n{"success": 1}', "must end in .jsonl"),
        ("a.json", '{"tasks": [{"task": "t", "episodes": [{"episode_id": 0}]}]}', "success"),
        ("a.json", '{"overall": {}}', "neither"),
        ("a.parquet", "PAR1", "Parquet"),
        ("a.xlsx", "PK", "isn't a sound .xlsx"),
        ("a.xls", "", "Save it as .csv"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(JostleError) as refusal:
        read_results(saved(tmp_path, content, name))
    assert name in str(refusal.value)
    assert cause in str(refusal.value)


def test_other_names_for_columns(tmp_path):
    clean = read_results(saved(tmp_path, CSV))
    path = saved(tmp_path, CSV.replace("scenario", "Init State").replace("success", "won"))
    assert read_results(path, columns={"scenario": "init state", "success": "won"}).equals(clean)
    with pytest.raises(JostleError, match="No column is named 'start'"):
        read_results(path, columns={"scenario": "start", "success": "won"})
    with pytest.raises(JostleError, match="Did you mean 'scenario'"):
        read_results(path, columns={"scenaro": "init state", "success": "won"})


def test_an_empty_success_is_an_error_and_not_a_failure(tmp_path):
    found = read_results(saved(tmp_path, CSV.replace("false", "")))
    assert found["status"].to_pylist() == ["ok", "error", "ok"]


def test_vla_evals_own_failures_are_errors(tmp_path):
    def write(name, episodes):
        numbered = [episode | {"episode_id": n} for n, episode in enumerate(episodes)][::-1]
        return saved(tmp_path, json.dumps({"tasks": [{"task": "t", "episodes": numbered}]}), name)

    timeout = {"success": False, "failure_reason": "timeout"}
    flaky = write("flaky.json", [timeout] * 12 + [{"success": True}] * 28)
    steady = write("steady.json", [{"metrics": {"success": True}}] * 40)
    episodes = read_results(flaky, f"new={steady}")
    result = compare(episodes, baseline="flaky")
    pooled = result.to_json()["comparisons"][0]
    assert (pooled["pairs"], pooled["excluded"]["error"], pooled["p"]) == (28, 12, 1)
    assert (result.exit_code, compare(episodes, baseline="new").exit_code) == (0, 2)


@pytest.mark.parametrize("by_task", [True, False])
def test_lerobots_results_are_named_by_folder_and_compared_unpaired(tmp_path, by_task):
    for name, successes in (("old", [True] * 20), ("new", [True] * 5 + [False] * 10)):
        info = {"per_episode": [{"success": success, "seed": None} for success in successes]}
        if by_task:
            task = {"task_group": "libero", "task_id": 0, "metrics": {"successes": successes}}
            info = {"per_task": [task], "overall": {"pc_success": float("nan")}}
        saved(tmp_path, json.dumps(info), f"{name}/eval_info.json")
    episodes = read_results(tmp_path / "old", tmp_path / "new", tmp_path / "new/eval_info.json")
    result = compare(episodes, baseline="old")
    assert "33.3% against 100.0% over 35 unpaired episodes" in result.summary
    assert result.exit_code == 1


def test_two_runs_join_under_new_names(tmp_path):
    before = write_run(tmp_path / "a", own_table(played("p", [1] * 10, weights="1")))
    after = write_run(tmp_path / "b", own_table(played("p", [0] * 10, weights="2")))
    assert compare(read_results(f"old={before}", f"new={after}"), baseline="old").exit_code == 1
    with pytest.raises(JostleError, match="holds several"):
        read_results(f"both={saved(tmp_path, CSV)}")


def test_runs_that_name_different_baselines_name_none(tmp_path):
    runs = [
        write_run(tmp_path / name, own_table(played(name, [1]), baseline=name)) for name in "ab"
    ]
    assert study_settings(read_results(runs[0]))["baseline"] == "a"
    assert study_settings(read_results(*runs))["baseline"] is None


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(JostleError, match="Upgrade Jostle"):
        read_results(write_run(tmp_path / "run", own_table(played("p", [1]), format=2)))


def test_two_checkouts_that_share_ids_are_not_one_policy(tmp_path):
    runs = {
        str(files): write_run(tmp_path / str(files), own_table(played("a", [1, 0], loaded=files)))
        for files in ("one", "other", None)
    }
    joined = compare(read_results(runs["one"], runs["None"]), baseline="a").to_json()
    assert (joined["policies"][0]["episodes"], joined["notes"]) == (2, [])
    rivals = read_results(runs["one"], runs["other"])
    assert "a is one policy made of 2 files" in reading_notes(rivals)[0]
    for table in (rivals, read_results(runs["None"], runs["one"], runs["other"])):
        with pytest.raises(JostleError, match="Two different episodes"):
            compare(table, baseline="a")
