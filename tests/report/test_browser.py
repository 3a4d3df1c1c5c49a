"""The report in headless Chromium. Screenshots are left in each test's temporary folder."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from ruamel.yaml import YAML

from jostle.report.page import write_report
from support.browser import chromium, firefox, wait_until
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


def text(tab, selector):
    return tab.evaluate(f"document.querySelector({selector!r}).innerText")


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
    assert {url.partition("?")[0] for url in tab.requests()} == {
        (run / "report.html").resolve().as_uri()
    }


def test_the_demo(tab, tmp_path):
    """With two seeds in place of twenty, and of sixty, and without the hunt."""
    config, scenarios = (YAML().load(CHECKOUT / name) for name in ("config.yaml", "scenarios.yaml"))
    sets = [dict(keys) | {"seeds": 2} for keys in scenarios["scenario_sets"] if "hunt" not in keys]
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
        assert tab.evaluate(f"{video}.controls && {video}.seekable.end(0) === {video}.duration")
    check_sound(tab, run, tmp_path)


def test_five_policies_fifty_tasks_and_a_hundred_thousand_episodes(tab, tmp_path):
    run = large_run(tmp_path / "study")
    write_report(run)
    assert (run / "report.html").stat().st_size < 15_000_000
    tab.open_report(run / "report.html")
    assert shown(tab)[0] == "1 to 20 of 100,000"
    assert tab.evaluate("document.querySelectorAll('*').length") < 30_000

    assert "On the task toy_envs:Reach7-v0, checkpoint-50k succeeds in 0 of" in text(
        tab, "#breaks li"
    )
    assert text(tab, "#tasks tbody th") == "toy_envs:Reach7-v0"
    for _ in range(2):
        tab.evaluate("document.querySelector('#tasks thead th').click()")
    assert text(tab, "#tasks tbody th") == "toy_envs:Reach49-v0"

    names = {"policy": "checkpoint-50k", "task": "toy_envs:Reach49-v0", "condition": "noisy-state"}
    first = choose(tab, **names)[1]
    tab.evaluate("document.getElementById('next').click()")
    count, second = shown(tab)
    assert count == "21 to 40 of 40"
    assert [cells[-1] for cells in first + second] == commands(run, **names)

    tab.evaluate("document.getElementById('episode-count').textContent = ''")
    tab.call("Page.reload")
    tab.wait_for("!!document.getElementById('episode-count')?.textContent")
    assert shown(tab) == ["1 to 20 of 40", first]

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


def test_a_copy_of_the_page_alone_saves_its_files_and_follows_a_dark_theme(tab, tmp_path):
    write_report(run := large_run(tmp_path / "study", policies=2, tasks=3, seeds=5))
    tab.open_report(Path(shutil.copy(run / "report.html", tmp_path)))
    tab.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    for name in ("figures/comparisons.pdf", "tables/comparisons.csv", "tables/comparisons.tex"):
        saved = tmp_path / Path(name).name
        tab.evaluate(f"document.querySelector('[download=\"{saved.name}\"]').click()")
        wait_until(lambda: saved.exists() and saved.read_bytes() == (run / name).read_bytes())  # noqa: B023

    def ink(scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        tab.call("Emulation.setEmulatedMedia", features=features)
        return tab.evaluate("Number(getComputedStyle(document.body).color.match(/\\d+/))")

    assert ink("dark") > 128 > ink("light")


def test_firefox_shows_the_same_page(tmp_path):
    write_report(run := large_run(tmp_path / "study", policies=2, tasks=3, seeds=5))
    (tmp_path / "profile").mkdir()
    with firefox(tmp_path / "profile") as evaluate:
        assert "checkpoint-20k" in evaluate("document.title", run / "report.html")
        wait_until(lambda: evaluate("document.getElementById('episode-count').textContent"))
        assert evaluate("document.getElementById('episode-count').textContent") == "1 to 20 of 300"
        assert evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert evaluate("document.querySelector('#curves svg').getBBox().width") > 100
