import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jostle.errors import JostleError
from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene
from jostle.scenes.libero import wordings as libero
from jostle.scenes.robosuite import wordings as robosuite
from jostle.scenes.wordings import Wordings, check_wordings, count_sentences, nth_sentence

WORDINGS = robosuite.WORDINGS | libero.WORDINGS


def sentences(templates):
    return [nth_sentence(templates, index) for index in range(count_sentences(templates))]


words = st.text("abc", min_size=1, max_size=3)
groups = st.lists(st.lists(words, min_size=2, max_size=3), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=50)
@given(st.lists(groups, min_size=1, max_size=3))
def test_indices_give_every_combination_once(templates):
    written = [" ".join(f"({'|'.join(group)})" for group in each) for each in templates]
    expected = [" ".join(picks) for each in templates for picks in itertools.product(*each)]
    assert sorted(sentences(written)) == sorted(expected)


def test_plain_brackets_are_text_and_an_alternative_may_be_empty():
    assert sentences(["Go (|very) fast (now)."]) == ["Go fast (now).", "Go very fast (now)."]


def test_a_user_s_file_replaces_the_bundled_wordings_kind_by_kind():
    own = SceneSettings(instructions={"Lift": {"goal": "The {thing} is up."}, "Door": {}})
    bundled = {"goal": ["Up."], "reword": ["Hoist {thing}, {{as is}}."]}
    wordings = Wordings("Lift", own, bundled, lambda: {"thing": "(cube|die)"})
    assert sentences(wordings.templates("goal")) == ["The cube is up.", "The die is up."]
    assert wordings.templates("reword") == ["Hoist (cube|die), {{as is}}."]
    assert wordings.templates("distract") == []


def test_a_backend_without_wordings_takes_a_user_s():
    own = SceneSettings(instructions={"CartPole-v1": {"goal": "The pole stands."}})
    scene = open_scene("gymnasium", "CartPole-v1", own)
    assert scene.part(Wordings).templates("goal") == ["The pole stands."]


def test_a_file_in_robotwin_plus_s_shape_is_read():
    content = {
        "task_name": "stack",
        "full_description": "stack them",
        "schema": "{A} is a block",
        "r1_distraction": ["Hello. Stack them."],
        "r2_commonsense": ["Pile up the {{toys}}."],
        "r3_reasoning": ["They form a tower."],
    }
    check_wordings(content)
    offers = Wordings("stack", SceneSettings(instructions=content)).offers()["wording"]
    assert {kind: traits["unknown_slots"] for kind, traits in offers.items()} == {
        "distract": [],
        "reword": [],
        "goal": [],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "must map each task"),
        (["Lift it."], "must map each task"),
        ({"reword": ["Lift it."]}, "'reword' must be a task's name"),
        ({"Lift": {}}, "has no wordings"),
        ({"Lift": {"rewords": ["Lift it."]}}, "Did you mean 'reword'?"),
        ({"Lift": {"goal": []}}, "one or more sentences"),
        ({"Lift": {"goal": ["Up.", {"Goal": "it is up"}]}}, "Sentence 2 under 'goal' of 'Lift'"),
        ({"Lift": {"goal": ["(a|(b|c))"]}}, "don't nest"),
        ({"Lift": {"goal": ["Up|down"]}}, "stray '|'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(JostleError, match=re.escape(message)):
        check_wordings(content)


@pytest.mark.parametrize("task", WORDINGS)
@pytest.mark.parametrize("kind", ["reword", "goal"])
def test_each_task_on_robosuite_has_fifty_sentences_of_each_kind(task, kind):
    written = sentences(Wordings(task, SceneSettings(), WORDINGS[task]).templates(kind))
    assert len(set(written)) == len(written) >= 50
