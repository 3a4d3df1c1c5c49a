"""The report of runs with made-up outcomes, read as text. test_browser.py opens it."""

import csv
import gzip
import json
import re
import shutil
import subprocess
from base64 import b64decode
from html.parser import HTMLParser

import pyarrow.parquet as pq
import pytest

from jostle.files import read_json, write_json
from jostle.report import episode_list
from jostle.report.page import write_report
from jostle.report.pairs import worst_pairs
from support.reports import HOSTILE, hostile_run, large_run, made_up_run, receipt
from support.studies import REACH, Study, dropping, walker

pytestmark = pytest.mark.usefixtures("without_pdfs")
TWO = {"policies": {"old": walker("old"), "new": walker("new")}, "baseline": "old"}


class Page(HTMLParser):
    def __init__(self, run):
        super().__init__()
        write_report(run)
        self.run, self.source = run, (run / "report.html").read_text(encoding="utf-8")
        self.tags, self._parts, self._part = [], {}, None
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("header", "article", "dl", "section", "script", "style", "h1"):
            self._part = dict(attributes).get("id", tag)

    def handle_endtag(self, tag):
        self._part = "header" if tag == "h1" else self._part
        self.handle_data(" " * (tag in ("td", "th")))

    def handle_data(self, text):
        self._parts[self._part] = self._parts.get(self._part, "") + text

    def __getitem__(self, part):
        return " ".join(self._parts[part].split())

    @property
    def sections(self):
        return [attributes["id"] for tag, attributes in self.tags if tag == "section"]

    @property
    def episodes(self):
        return json.loads(gzip.decompress(b64decode(self["packed-episodes"])))

    def table(self, name):
        with (self.run / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


def succeeding(when):
    return lambda episode, declared, rng: {"success": bool(when(episode))}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """`old` holds up to a rate of 0.4, and `new` to 0.2. The set `late` loses some episodes."""
    sets = [dropping({"sweep": [0.2, 0.4, 0.6]}), dropping(0.1, "late")]
    sets[1]["perturbations"][0] |= {"at_step": 9, "until_step": 15}

    def outcome(episode, declared, rng):
        is_new = episode.setup.policy == "new"
        if episode.cell.condition != "late":
            return {"success": (episode.cell.level or 0) <= (0.2 if is_new else 0.4)}
        if is_new and episode.seed < 2:
            return {"status": "error", "reason": "the weights are on fire", "receipts": []}
        if episode.seed == 5:
            unfired = receipt(0, declared[0], fired_step=None, exposure=None, changed=0, read=False)
            return {"status": "never_fired", "reason": "too late", "receipts": [unfired]}
        exposure = 0.3 if episode.seed == 6 else 0.0
        fired = receipt(0, declared[0], fired_step=9, exposure=exposure, read=is_new)
        return {"success": True, "receipts": [fired]}

    study = Study(tmp_path_factory.mktemp("study"), sets, seeds=16, **TWO)
    return Page(made_up_run(study, outcome))


def test_the_first_screen_says_who_is_worse_where_and_at_what_level(page):
    assert page["h1"] == "new is worse than old."
    assert "160 episodes of 2 policies, on 1 task, in 5 conditions" in page["header"]
    assert page["header"].startswith("Fails the gate")
    # 16 of the 77 valid pairs are lost at 0.4; both policies lose 16 at 0.6.
    assert "new is 20.8 points worse overall: 58.4% against 79.2% over 77 pairs" in page["ship"]
    assert "It loses most in drop/probability=0.4 (−100.0 points)" in page["ship"]
    assert "probability 0.3 (0.2 to 0.4) for new and 0.5 (0.4 to 0.6) for old" in page["breaks"]
    assert "costs new 100.0 points" in page["breaks"]


def test_the_first_screen_says_what_cannot_be_trusted(page):
    assert "the weights are on fire: 2 of 80 episodes of new, all in late." in page["trust"]
    assert "In 2 episodes, a perturbation never fired. They are left out of late." in page["trust"]
    assert "old never read states in late" in page["trust"]
    assert "new never read" not in page["trust"]
    assert "only 13 valid episodes" in page["trust"]
    assert "No episode was left out" not in page["trust"]


def test_the_audit_sets_what_was_measured_against_what_was_declared(page):
    late = {row["policy"]: row for row in page.table("exposure") if row["condition"] == "late"}
    counts = [late["new"][key] for key in ("episodes", "fired", "changed", "first_step")]
    assert counts == ["14", "13", "13", "9"]
    assert (late["old"]["window"], late["old"]["declared"]) == ("step 9 to 15", "0.1")
    assert float(late["old"]["realized"]) == pytest.approx(0.3 / 15)
    assert "15 of 16 9 10% 2% 15 Never read: states" in page["audit"]


def test_every_excluded_episode_is_listed_with_its_reason(page):
    rows = pq.read_table(page.run / "episodes.parquet").to_pylist()
    expected = {(row["episode"], row["reason"]) for row in rows if row["status"] != "ok"}
    assert len(expected) == 4
    assert {(row["episode"], row["reason"]) for row in page.table("excluded_episodes")} == expected


def test_the_list_has_each_episode_once_though_sets_share_the_clean_ones(page):
    packed = page.episodes
    columns = [
        [packed[key]["names"][code] for code in packed[key]["codes"]]
        for key in ("policy", "condition", "outcome")
    ]
    listed = zip(re.findall(".{12}", packed["ids"]), packed["seed"], *columns, strict=True)

    def outcome(row):
        return row["status"] if row["status"] != "ok" else ["failure", "success"][row["success"]]

    rows = pq.read_table(page.run / "episodes.parquet").to_pylist()
    expected = {
        (r["episode"][:12], r["seed"], r["policy"], r["condition"], outcome(r)) for r in rows
    }
    assert sorted(listed) == sorted(expected)
    clean = [row for row in page.table("success_by_condition") if row["condition"] == "clean"]
    assert [row["episodes"] for row in clean] == ["16", "16"]


def test_a_list_that_is_too_long_drops_successes_first(page, monkeypatch):
    monkeypatch.setattr(episode_list, "MOST_LISTED", 10)
    packed = episode_list.packed_episodes(pq.read_table(page.run / "episodes.parquet"))
    outcomes = json.loads(gzip.decompress(b64decode(packed)))["outcome"]["names"]
    assert sorted(outcomes) == ["error", "failure", "never_fired"]


def test_the_table_of_comparisons_is_compare_json(page):
    document = read_json(page.run / "compare.json")
    rows = document["comparisons"] + document["sweeps"]
    table = page.table("comparisons")
    for key in ("difference", "p_adjusted", "pairs"):
        assert [float(row[key]) for row in table] == [row[key] for row in rows]
    assert [[float(row["low"]), float(row["high"])] for row in table] == [
        r["interval"] for r in rows
    ]


def test_nothing_is_fetched_and_every_link_leads_somewhere(page):
    ids = {attributes.get("id") for _, attributes in page.tags}
    links = [attributes for tag, attributes in page.tags if tag == "a"]
    assert all(link["href"][1:] in ids for link in links if "download" not in link)
    carried = {link["download"]: link["href"] for link in links if "download" in link}
    assert {name.rpartition(".")[2] for name in carried} == {"pdf", "csv", "tex"}
    for name, url in carried.items():
        (file,) = page.run.glob(f"*/{name}")
        assert b64decode(url.partition(",")[2]) == file.read_bytes()
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert sources == []
    assert not re.search("https?:", page.source)


def test_provenance_has_the_versions_and_the_files_hashes(page):
    plan = read_json(page.run / "plan.json")
    assert (
        f"gymnasium {plan['setups'][0]['identity']['simulator']['gymnasium']}" in page["provenance"]
    )
    assert f"toy_policy.py {plan['setups'][0]['files']['toy_policy.py']}" in page["provenance"]
    assert page.run.name in page["provenance"]


def test_one_policy_and_no_perturbation(tmp_path):
    run = made_up_run(Study(tmp_path, seeds=40), succeeding(lambda episode: episode.seed % 4))
    page = Page(run)
    assert page["h1"] == "a succeeds in 30 of 40 valid episodes."
    assert page.sections == ["success", "episodes", "provenance"]
    assert "baseline" not in page["header"] + page["trust"]
    assert "75.0%" in page["success"]
    assert Page(run).source == page.source


@pytest.mark.parametrize(
    ("seeds", "headline"), [(20, "a is hurt by 1 of 2 conditions."), (4, "a breaks in drop.")]
)
def test_one_policy_that_breaks(tmp_path, seeds, headline):
    study = Study(tmp_path, [dropping({"sweep": [0.2, 0.4]})], seeds=seeds)
    outcome = succeeding(lambda episode: episode.cell.level != 0.4)
    assert Page(made_up_run(study, outcome))["h1"] == headline


def test_a_run_of_nothing_but_errors(tmp_path):
    study = Study(tmp_path, [dropping({"sweep": [0.2, 0.4]})], **TWO)
    page = Page(
        made_up_run(study, lambda *_: {"status": "error", "reason": "no GPU", "receipts": []})
    )
    assert page["h1"] == "These episodes allow no verdict."
    assert "no GPU: 9 of 9 episodes of old and 9 of 9 episodes of new." in page["trust"]
    assert len(page.table("excluded_episodes")) == 18


@pytest.mark.parametrize(
    ("losses", "options", "headline"),
    [
        ({"new": 1}, {}, "These episodes can’t yet tell new from old."),
        ({"old": 40}, {}, "new is better than old."),
        ({"new": 12}, {"margin": 0.3}, "No policy is more than 30 points worse than old."),
        ({"new": 1}, {"margin": 0.01}, "Not every policy is shown to be within 1 point of old."),
        ({"new": 60}, {"margin": 0.05}, "new is worse than old."),
    ],
)
def test_the_headline_follows_the_gate(tmp_path, losses, options, headline):
    study = Study(tmp_path, seeds=100, compare=options, **TWO)
    outcome = succeeding(lambda episode: episode.seed >= losses.get(episode.setup.policy, 0))
    assert Page(made_up_run(study, outcome))["h1"] == headline


def test_the_headline_of_a_policy_that_is_worse_here_and_better_there(tmp_path):
    sets = [dropping(0.1, "old"), dropping(0.2, "new")]  # Each set fails the policy of its name.
    outcome = succeeding(lambda episode: episode.cell.condition != episode.setup.policy)
    page = Page(made_up_run(Study(tmp_path, sets, seeds=20, **TWO), outcome))
    assert page["h1"] == "new is worse than old in one condition, and better in one."
    assert "worse in new (−100.0 points), but is better in old (+100.0 points)." in page["ship"]


def test_a_suite_has_the_papers_table(tmp_path):
    sets = [{"id": "plus", "scene": "reach", "suite": "robotwin-plus", "seeds": 4}]
    scenes = {"reach": REACH | {"cameras": {"top": {"width": 8, "height": 8}}}}
    outcome = succeeding(lambda episode: "light" not in episode.cell.condition or episode.seed == 0)
    page = Page(made_up_run(Study(tmp_path, sets, scenes=scenes), outcome))
    (row,) = page.table("robustness")
    assert [float(row[key]) for key in ("Original", "Light", "Light_drop")] == [1, 0.25, -0.75]
    assert re.search(r"25\.0 \d+–\d+ −75\.0", page["robustness"])
    assert r" & 25.0$_{5}^{70}$ & " in (page.run / "tables" / "robustness.tex").read_text()


def test_a_replay_that_parted_is_a_caveat(page, tmp_path):
    run = shutil.copytree(page.run, tmp_path / "run")
    episode = worst_pairs(pq.read_table(run / "episodes.parquet"))[0]["episode"]
    entry = {"episode": episode, "video": None, "note": "it parted.", "parted_at": 0}
    write_json(run / "gallery" / "scene.json", {"pairs": [entry]})
    again = Page(run)
    assert "No video: it parted." in again["gallery"]
    assert "may not be repeatable" in again["trust"]
    assert "may not be repeatable" not in page["trust"]


def test_names_stay_text(tmp_path):
    page = Page(hostile_run(tmp_path))
    assert [tag for tag, _ in page.tags].count("script") == 2
    assert not any(name.startswith("on") for _, attributes in page.tags for name in attributes)
    assert page["h1"] == f"{HOSTILE['policy']} is worse than {HOSTILE['baseline']}."
    assert f"depends on {HOSTILE['param']}" in page["breaks"]
    assert f"for {HOSTILE['baseline']}, success doesn't fall to half" in page["breaks"]
    for part in ("comparisons", "curves", "drops", "success", "gallery", "audit"):
        assert HOSTILE["set"] in page[part]
    assert HOSTILE["reason"] in page["audit"]
    assert HOSTILE["reason"] in page.episodes["reason"]["names"]
    for path in (page.run / "tables").glob("*.csv"):
        assert not re.search('(^|,)"?=', path.read_text(encoding="utf-8"), re.MULTILINE)
    assert page.table("drops")[0]["policy"] in (f"'{HOSTILE['baseline']}", HOSTILE["policy"])


def test_exceptions_that_count_as_failures_are_counted_wherever_failures_are_shown(tmp_path):
    study = Study(tmp_path, [dropping({"sweep": [0.2, 0.6]})], seeds=4, **TWO)
    reason = "the policy raised KeyError: 'staets'"

    def outcome(episode, declared, rng):
        raises = episode.setup.policy == "new" and episode.cell.level == 0.6 and episode.seed < 3
        return {"success": not declared, "reason": reason if raises else None}

    page = Page(run := made_up_run(study, outcome))
    compared, curves = (read_json(run / f"{name}.json") for name in ("compare", "curves"))
    assert {p["policy"]: p["exceptions"] for p in compared["policies"]} == {"old": 0, "new": 3}
    note = f"3 of new's 8 failures were exceptions (`on_error: fail`): {reason}."
    assert [text for text in compared["notes"] if "exception" in text] == [note]
    (curve,) = [curve for curve in curves["curves"] if curve["policy"] == "new"]
    assert [point["exceptions"] for point in curve["points"]] == [0, 0, 3]
    assert note.replace("new's", "its") in curve["notes"]
    assert note in page["trust"]
    assert "0/4, 3 exceptions" in page["success"]


def test_crashes_that_differ_only_in_a_number_are_one_cause(tmp_path):
    def outcome(episode, declared, rng):
        if episode.setup.policy == "new" and episode.cell.level == 0.4 and episode.seed % 2:
            reason = f"out of memory: tried to allocate {episode.seed}.5 GiB"
            return {"status": "error", "reason": reason, "receipts": [], "steps": None}
        return {"success": True}

    study = Study(tmp_path, [dropping({"sweep": [0.2, 0.4]})], seeds=20, **TWO)
    page = Page(made_up_run(study, outcome))
    assert "out of memory: tried to allocate … GiB: 10 of 60 episodes of new" in page["trust"]
    assert "lost 10 of 20 episodes at 0.4" in page["curves"]
    assert sum(page.episodes["replayable"]) == 110


def test_a_policy_that_always_crashes_casts_no_doubt_on_the_others(tmp_path):
    def outcome(episode, declared, rng):
        if episode.setup.policy == "broken":
            return {"status": "error", "reason": "no GPU", "receipts": []}
        return {"success": episode.setup.policy == "old"}

    policies = TWO["policies"] | {"broken": walker("broken")}
    page = Page(made_up_run(Study(tmp_path, seeds=20, policies=policies, baseline="old"), outcome))
    assert page["h1"] == "new is worse than old."
    assert "no GPU: 20 of 20 episodes of broken" in page["trust"]
    assert "new" not in page["trust"].split()
    assert {row["finding"] for row in page.table("comparisons") if row["policy"] == "new"} == {
        "worse"
    }


def test_a_policy_that_is_worse_overall_and_much_better_in_one_condition(tmp_path):
    def when(episode):
        is_new, level = episode.setup.policy == "new", episode.cell.level
        return is_new if level == 0.9 else not is_new or episode.seed % 5 > 2

    study = Study(tmp_path, [dropping({"sweep": [0.1, 0.2, 0.3, 0.4, 0.9]})], seeds=40, **TWO)
    page = Page(made_up_run(study, succeeding(when)))
    assert re.search(
        r"worse overall.* It loses most in \S+ \(−60.0 points\), but is better in "
        r"drop/probability=0.9 \(\+100.0 points\)",
        page["ship"],
    )
    assert "most of all in the condition 'drop/probability=0.9'" not in page["comparisons"]


def test_many_policies_with_long_names_can_be_told_apart(tmp_path):
    names = [f"a-very-long-name-of-a-training-run-with-a-learning-rate-seed-{n}" for n in range(12)]
    policies = {name: walker(name) for name in names}
    study = Study(tmp_path, [dropping({"sweep": [0.2, 0.4]})], policies=policies, baseline=names[0])
    page = Page(made_up_run(study, succeeding(lambda episode: episode.cell.level != 0.4)))
    legend = page["curves"].partition("PDF")[0].replace(" ", "")
    assert all(f"{name}:" in legend for name in names)
    assert len(set(re.findall(r'<polyline[^>]* stroke="([^"]+)"', page.source))) >= 12


def test_a_wide_interval_around_a_breaking_point_is_one_statement(tmp_path):
    successes = {None: 6, 0.2: 4, 0.4: 3, 0.6: 2}
    study = Study(tmp_path, [dropping({"sweep": [0.2, 0.4, 0.6]})], seeds=6)
    page = Page(made_up_run(study, succeeding(lambda e: e.seed < successes[e.cell.level])))
    assert "success falls to half between 0.2 and 0.4" in page["breaks"]
    assert "outside the sweep" not in page.source


def test_a_condition_is_said_in_words(page):
    assert "late states zeroed on 10% of steps from step 9 until step 15" in page["conditions"]


def test_two_swept_arguments_get_a_heat_map(tmp_path):
    both = dropping({"sweep": [0.2, 0.4]})
    both["perturbations"].append({"type": "delay_action", "args": {"steps": {"sweep": [1, 3]}}})
    outcome = succeeding(lambda episode: sorted(episode.cell.swept.values()) != [0.4, 3])
    page = Page(made_up_run(Study(tmp_path, [both]), outcome))
    assert page["grids"].endswith("1 3 0.2 100 100 0.4 100 0")


@pytest.mark.slow
def test_every_latex_table_compiles(tmp_path):
    sets = [{"id": "plus", "scene": "reach", "suite": "robotwin-plus", "seeds": 4}]
    scenes = {"reach": REACH | {"cameras": {"top": {"width": 8, "height": 8}}}}
    suite = made_up_run(
        Study(tmp_path / "suite", sets, scenes=scenes), succeeding(lambda e: e.seed)
    )
    runs = [suite, hostile_run(tmp_path / "hostile"), large_run(tmp_path / "large", 2, 3, 5)]
    tables = [path for run in runs for path in Page(run).run.glob("tables/*.tex")]
    assert "robustness.tex" in {path.name for path in tables}
    body = "\n\n".join(path.read_text(encoding="utf-8") for path in tables)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
