"""The report in headless Chromium. Screenshots are left in each test's temporary folder."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from ruamel.yaml import YAML

from jostle.report.page import write_report
from support.browser import chromium
from support.reports import HOSTILE, hostile_run, large_run
from support.studies import Study

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
WIDE, NARROW = 1280, 375


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def choose(tab, **names):
    """Set the filters as a user would. Returns the count, and the cells of the rows shown."""
    tab.evaluate(f"""
        for (const menu of document.querySelectorAll("#filters select")) {{
          const wanted = {json.dumps(names)}[menu.name] ?? "all";
          menu.value = [...menu.options].find((option) => option.text === wanted).value;
          menu.dispatchEvent(new Event("change", {{ bubbles: true }}));
        }}""")
    return shown(tab)


def shown(tab):
    return tab.evaluate("""[
        document.getElementById("episode-count").textContent,
        [...document.querySelectorAll("#episode-table tbody tr")]
          .map((row) => [...row.cells].map((cell) => cell.innerText))]""")


def commands(run, **wanted):
    rows = pq.read_table(run / "episodes.parquet", columns=["episode", *wanted]).to_pylist()
    matching = (row for row in rows if wanted.items() <= row.items())
    return list(dict.fromkeys(f"jostle replay {row['episode'][:12]}" for row in matching))


def check_sound(tab, run, folder):
    assert tab.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    tab.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true })")
    for width in (WIDE, 820, NARROW):
        tab.resize(width, 800)
        tab.evaluate("scrollTo(0, 0)")
        tab.screenshot(folder / f"{width}.png")
        assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert tab.complaints() == []
    assert tab.requests() == [(run / "report.html").resolve().as_uri()]


def test_the_demo(tab, tmp_path):
    """With two seeds in place of twenty, and of sixty."""
    config, scenarios = (YAML().load(CHECKOUT / name) for name in ("config.yaml", "scenarios.yaml"))
    sets = [dict(keys) | {"seeds": 2} for keys in scenarios["scenario_sets"]]
    study = Study(tmp_path / "demo", sets, **config)
    study.jostle("run", "--cores", 1)
    run = study.results.latest
    tab.open_report(run / "report.html")
    assert tab.evaluate("document.querySelector('header').getBoundingClientRect().bottom") < 800

    condition = next(row["condition"] for row in study.rows() if not row["success"])
    for names, wanted in (
        ({"policy": "camera", "condition": "clean"}, {"policy": "camera", "condition": "clean"}),
        ({"task": "Lift", "condition": condition}, {"condition": condition}),
        ({"policy": "state", "outcome": "failure"}, {"policy": "state", "success": False}),
    ):
        assert [cells[-1] for cells in choose(tab, **names)[1]] == commands(run, **wanted)
    assert choose(tab, condition="clean", outcome="failure") == ["No episode matches.", []]

    videos = tab.evaluate("document.querySelectorAll('video').length")
    assert videos == tab.evaluate("document.querySelectorAll('#gallery figure').length") > 0
    for number in range(videos):
        video = f"document.querySelectorAll('video')[{number}]"
        tab.evaluate(f"{video}.scrollIntoView()")
        tab.wait_for(f"{video}.error || {video}.currentTime > 0.5")
        assert tab.evaluate(f"{video}.getVideoPlaybackQuality().totalVideoFrames") > 1
        assert tab.evaluate(f"{video}.click(), {video}.paused")
    check_sound(tab, run, tmp_path)


def test_five_policies_fifty_tasks_and_a_hundred_thousand_episodes(tab, tmp_path):
    run = large_run(tmp_path / "study")
    write_report(run)
    assert (run / "report.html").stat().st_size < 15_000_000
    tab.open_report(run / "report.html")
    assert shown(tab)[0] == "1 to 20 of 100,000"
    assert tab.evaluate("document.querySelectorAll('*').length") < 30_000

    names = {"policy": "checkpoint-50k", "task": "toy_envs:Reach49-v0", "condition": "noisy-state"}
    first = choose(tab, **names)[1]
    tab.evaluate("document.getElementById('next').click()")
    count, second = shown(tab)
    assert count == "21 to 40 of 40"
    assert [cells[-1] for cells in first + second] == commands(run, **names)

    tab.evaluate("document.querySelector('#audit [data-outcome]').click()")
    count, rows = shown(tab)
    assert count == f"1 to 20 of {len(commands(run, status='error'))}"
    assert {cells[5] for cells in rows} == {"error\ntimed out"}
    check_sound(tab, run, tmp_path)


def test_names_stay_text(tab, tmp_path):
    run = hostile_run(tmp_path / "study")
    write_report(run)
    tab.open_report(run / "report.html")
    assert tab.evaluate("document.title").startswith(f"{HOSTILE['policy']} is worse")
    (cells,) = choose(tab, policy=HOSTILE["policy"], outcome="left out")[1]
    assert cells[0] == HOSTILE["policy"]
    assert cells[1].endswith(f"{HOSTILE['param']}=0")
    assert cells[2].startswith(HOSTILE["set"])
    assert cells[5] == f"error\n{HOSTILE['reason']}"
    assert tab.evaluate("[document.scripts.length, document.images.length]") == [2, 1]
    check_sound(tab, run, tmp_path)
