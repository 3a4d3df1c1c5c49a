import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from jostle.errors import JostleError
from jostle.policies.wiring import resize
from jostle.policies.wiring.inputs import read_inputs
from jostle.policies.wiring.shown import Shown, as_tree

SIDES = st.tuples(st.integers(1, 90), st.integers(1, 90))
PICTURE = np.arange(2 * 4 * 3, dtype=np.uint8).reshape(2, 4, 3)
OBSERVATION = {
    "images.top": PICTURE,
    "states": np.array([0.1, 0.2, 0.3]),
    "width": 7.0,
    "instruction": "lift",
}


def compose(inputs, observation):
    return Shown(as_tree(inputs), [observation]).whole()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(old=SIDES, new=SIDES)
@example(old=(256, 256), new=(224, 224))
@example(old=(320, 240), new=(224, 168))
@example(old=(128, 128), new=(224, 224))
def test_resizing_gives_pillows_bytes(old, new):
    picture = np.random.default_rng(0).integers(0, 256, (*old[::-1], 3), dtype=np.uint8)
    picture[: old[1] // 3] = 255
    across = Image.fromarray(picture).resize((new[0], old[1]), Image.BILINEAR)
    expected = np.asarray(across.resize(new, Image.BILINEAR))
    np.testing.assert_array_equal(resize.stretch(picture, *new), expected)


def test_a_picture_is_centred_on_black():
    fitted = resize.fit(np.full((240, 320, 3), 255, np.uint8), 224, 224)
    assert fitted[:, 0, 0].tolist() == [0] * 28 + [255] * 168 + [0] * 28
    assert (fitted == fitted[:, :1]).all()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("states", np.array([0.1, 0.2, 0.3])),
        (["width", "states"], np.array([7, 0.1, 0.2, 0.3])),
        ({"from": "states", "indices": [-1, 0], "dtype": "float32"}, np.float32([0.3, 0.1])),
        ({"from": "images.top", "flip": "horizontal"}, PICTURE[:, ::-1]),
        ({"from": "images.top", "flip": "vertical"}, PICTURE[::-1]),
        ({"from": "images.top", "flip": "both"}, np.rot90(PICTURE, 2)),
        ({"from": "images.top", "channels": "bgr"}, PICTURE[..., [2, 1, 0]]),
        ({"from": "images.top", "channels": "rgb"}, PICTURE),
        ({"from": "images.top", "channels_first": True}, PICTURE.transpose(2, 0, 1)),
        ({"from": "images.top", "channels_first": False}, PICTURE),
        ({"from": "images.top", "size": 4}, np.pad(PICTURE, [(1, 1), (0, 0), (0, 0)])),
        (
            {"from": "images.top", "size": {"width": 1, "height": 2}, "stretch": True},
            np.asarray(Image.fromarray(PICTURE).resize((1, 2), Image.BILINEAR)),
        ),
    ],
)
def test_each_rule(rule, expected):
    (each,) = inputs = read_inputs({"key": rule})
    assert not list(each.faults())
    np.testing.assert_array_equal(compose(inputs, OBSERVATION)["key"], expected, strict=True)


def test_groups_keep_their_order_and_constants_stay_as_they_are():
    declared = {"text": {"z": "instruction", "a": {"value": {"from": 1}}}, "gone": None}
    message = compose(read_inputs(declared), OBSERVATION)
    assert list(message) == ["text"]
    assert list(message["text"].items()) == [("z", "lift"), ("a", {"from": 1})]


def test_a_key_whose_field_was_taken_away_is_left_out():
    inputs = read_inputs({"state": ["width", "states"], "prompt": "instruction"})
    assert compose(inputs, {"width": 1.0, "instruction": "lift"}) == {"prompt": "lift"}


def test_a_picture_of_floats_is_not_resized_as_bytes():
    with pytest.raises(JostleError, match="needs uint8"):
        compose(read_inputs({"x": {"from": "depth", "size": 8}}), {"depth": PICTURE / 255})
