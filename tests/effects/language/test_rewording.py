import dataclasses

import pytest

from jostle.effects.registry import find_effect
from jostle.episode.probe import probe
from jostle.scenes import SceneSettings
from jostle.scenes.wordings import Wordings
from jostle.study.suite import WORDINGS, effect
from support.suite import on_both, scene_on, watch


def told(scene, *perturbations, **options):
    return watch(scene, lambda seen: seen["instruction"], perturbations, **options)


def with_wordings(monkeypatch, content):
    scene = scene_on("sapien")
    own = Wordings(scene.task, SceneSettings(instructions={scene.task: content}))
    others = [part for part in scene.parts if not isinstance(part, Wordings)]
    monkeypatch.setattr(scene, "parts", [*others, own])
    return scene


@on_both
@pytest.mark.parametrize("name", WORDINGS.values())
def test_fifty_episodes_hear_fifty_sentences(backend, name):
    scene = scene_on(backend)
    (usual,) = told(scene).seen
    sentences = {told(scene, effect(name, index=index)).seen[0] for index in range(50)}
    assert len(sentences - {usual}) == 50
    assert not any(mark in sentence for sentence in sentences for mark in ("{", "|", "(", ".."))
    assert {usual in sentence for sentence in sentences} == {name == "distract_instruction"}


@on_both
def test_a_drawn_sentence_holds_for_the_episode_and_is_recorded(backend):
    scene, drawn = scene_on(backend), set()
    for seed in range(6):
        record, seen = told(scene, effect("goal_instruction"), seed=seed, steps=2)
        assert seen == [record.draws[0]["sentence"]] * 2
        drawn.add(seen[0])
    assert len(drawn) > 3


@on_both
def test_rewording_names_the_object_by_what_it_is_for(backend):
    scene = scene_on(backend)
    for seed in range(6):
        noun = told(scene, seed=seed).seen[0].rstrip(".").split()[-1]
        assert f" {noun} " not in told(scene, effect("reword_instruction"), seed=seed).seen[0]
        assert noun in told(scene, effect("goal_instruction"), seed=seed).seen[0]


def test_an_instruction_is_wrapped_as_text_whatever_it_holds(monkeypatch):
    scene, odd = scene_on("sapien"), r"Take (a|b) {instruction} \1!"
    observe = scene.observe
    monkeypatch.setattr(scene, "observe", lambda: observe() | {"instruction": odd})
    assert f": {odd} " in told(scene, effect("distract_instruction")).seen[0]


def test_a_user_s_own_distraction_takes_the_place_of_the_bundled_one(monkeypatch):
    scene = with_wordings(monkeypatch, {"distract": ["Nice day. {instruction}"]})
    (usual,) = told(scene).seen
    assert told(scene, effect("distract_instruction")).seen == [f"Nice day. {usual}"]


@pytest.mark.parametrize(
    ("content", "refusal"),
    [({"goal": ["Done."]}, "`instructions` file"), ({"reword": ["Get {it}."]}, "the slot {it}")],
)
def test_a_plan_is_refused_without_usable_wordings(monkeypatch, content, refusal):
    capabilities = probe(with_wordings(monkeypatch, content), {}, {})
    (fault,) = find_effect("reword_instruction").check_scene(capabilities, {})
    assert refusal in fault
    assert not list(find_effect("distract_instruction").check_scene(capabilities, {}))
    mute = dataclasses.replace(capabilities, offers={"field": {"states": {}}})
    assert "gives none" in next(find_effect("distract_instruction").check_scene(mute, {}))
