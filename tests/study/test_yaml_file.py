import pytest

from jostle.errors import JostleError
from jostle.study.study import read_study
from jostle.study.yaml_file import read_yaml

CONFIG = """\
scenes:
  lift: {backend: robosuite, tasks: [Lift]}
policies:
  mine:
    python: "policy:Policy"
    args: {gain: 0.001}
seeds: 10
"""
SCENARIOS = "scenario_sets:\n  - {id: plain, scene: lift}\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(config=CONFIG, scenarios=SCENARIOS):
        (tmp_path / "config.yaml").write_bytes(
            config.encode() if isinstance(config, str) else config
        )
        (tmp_path / "scenarios.yaml").write_text(scenarios)
        return read_study()

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.replace("\n", "\r\n"),
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace("0.001", "1e-3"),
        CONFIG.replace("[Lift]", "Lift"),
        CONFIG.replace("10", '"10"'),
        "# A study\n---\n\n" + CONFIG + "\n\n",
        CONFIG.replace("{gain: 0.001}", "{<<: {gain: 5}, gain: 0.001}"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, saved):
    assert read(saved).config == read().config


def test_no_is_a_name_or_a_switch_where_that_is_clear(read):
    config = CONFIG.replace("mine", "no") + "baseline: no\ncompare: {sequential: yes}\n"
    study = read(config, SCENARIOS.replace("plain", "off"))
    assert (study.config.baseline, study.sets[0].keys.id) == ("no", "off")
    assert study.config.compare.sequential is True


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", r"config.yaml:7: unknown key 'seed'.*Did you mean 'seeds'"),
        ("args", "arg", r"config.yaml:6: unknown key 'arg'.*Did you mean 'args'"),
        ("]}", "], cameras: {top: {widht: 1}}}", r"config.yaml:2: unknown key 'widht'.*'width'"),
        ("seeds: 10", "compare: {margn: 1}", r"config.yaml:7: unknown key 'margn'.*'margin'"),
        ("seeds: 10", "compare: {margin: 5}", r"config.yaml:7: .*0.05 is 5 points"),
        ("seeds: 10", "compare: {margin: {return: -1}}", r"config.yaml:7: .*greater than 0"),
        ("seeds: 10", "compare: {measures: [retrun]}", r"config.yaml:7: .*Did you mean .return"),
        ("seeds: 10", "compare: {measures: [success, return], margin: 0.1}", "return: X"),
        ("seeds: 10", "compare: {measures: [steps], margin: {return: 9}}", "add it to `measures`"),
        (
            "seeds: 10",
            "seeds: 1\nseeds: 2",
            r"config.yaml:8: the key 'seeds' is repeated from line 7",
        ),
        ("    python", "\tpython", r"config.yaml:5: .*tab"),
        ("0.001", "no", r"config.yaml:6: .*`no` could be text or a boolean"),
        ("0.001", ".nan", r"config.yaml:6: .*must be finite"),
        ("0.001", "{{task}}", r"config.yaml:6: .*quote it"),
        ("0.001", "!!python/object/apply:os.getcwd x", r"config.yaml:6: "),
        ("0.001", "[w/{task}.pt]", r"config.yaml:6: .*quote it"),
        ("    python: ", "    python:\u00a0", r"config.yaml:\d: .*Line 5 has a no-break space"),
        ("10", "true", r"config.yaml:7: seeds: must be a number"),
        ("10", "0", r"config.yaml:7: seeds: must be greater"),
        ("[Lift]", "[Lift", r"config.yaml:2: "),
        ("robosuite", "robosuit", r"config.yaml:2: .*Did you mean 'robosuite'\?$"),
        ("]}", "], success: done}", r"config.yaml:2: .*doesn't read `success`"),
        ("policy:Policy", "policy.py", r"config.yaml:5: .*`module:Name`"),
        ('python: "policy:Policy"\n    args', "openpi: ws://x\n    inputs", "needs a `version`"),
        ("args: {gain: 0.001}", "version: 1.10", r"config.yaml:6: .*reads this as 1.1.*Quote it"),
        ("seeds: 10", "  two: {python: 'a:B'}", r"config.yaml:3: .*`baseline: mine`"),
        ("seeds: 10", "baseline: min", r"config.yaml:7: .*Did you mean 'mine'"),
        ("  lift:", "  lyft:", r"scenarios.yaml:2: set 'plain': there is no scene 'lift'"),
        (CONFIG, "", r"`scenes` is required"),
        (CONFIG, "- a list", r"the file must hold keys"),
    ],
)
def test_a_fault_is_named_with_its_line(read, old, new, message):
    with pytest.raises(JostleError, match=message):
        read(CONFIG.replace(old, new))


def test_text_in_another_encoding_is_named(read):
    with pytest.raises(JostleError, match="Save it as UTF-8"):
        read(("# café\n" + CONFIG).encode("cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
        "a0: &a0 {x: 1}\n"
        + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(12)),
        "a: &a [*a]",
        "a: &a {<<: *a}",
        "[" * 5000,
        "#" * 1_000_001,
    ],
    ids=["aliases", "merges", "cycle", "merge cycle", "nesting", "size"],
)
def test_a_file_past_the_limits_is_refused(tmp_path, text):
    (tmp_path / "big.yaml").write_text(text)
    with pytest.raises(JostleError, match=r"more than|is over"):
        read_yaml(tmp_path / "big.yaml")
