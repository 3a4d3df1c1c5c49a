from pathlib import Path

import numpy as np
import pytest

from jostle.errors import JostleError
from jostle.policies.checkpoints.adapter import MisfitError, Offer
from jostle.policies.checkpoints.onnx.adapter import OnnxAdapter
from jostle.policies.checkpoints.onnx.graph import Graph
from support.checkpoints import libraries

LEAKY_SUM = Path(__file__).parents[2] / "releases/studies/checkpoints/leaky_sum.onnx"


def test_a_model_that_is_cut_off_anywhere_is_refused(tmp_path):
    content = LEAKY_SUM.read_bytes()
    for length in range(1, len(content)):
        (tmp_path / "cut.onnx").write_bytes(content[:length])
        with pytest.raises(JostleError, match="is cut off"):
            Graph(tmp_path / "cut.onnx")


@pytest.mark.parametrize(
    ("observation", "action_size", "message"),
    [
        (
            {"states": np.zeros(3)},
            2,
            r"input 'obs' has the shape \(1, 2\), but 'states' has \(3,\)",
        ),
        ({"pixels": np.zeros(2)}, 2, "nothing feeds the model's input 'obs'"),
        ({"obs": np.zeros(2)}, 4, "its action has 2 numbers, and the scene takes 4"),
    ],
)
def test_a_model_must_fit_its_scene(observation, action_size, message):
    def check(observation, action_size):
        offer = Offer(observation, action_size, 1, 10)
        OnnxAdapter.check_fit(LEAKY_SUM.parent, LEAKY_SUM.name, {}, offer)

    check({"states": np.zeros(2)}, 2)
    with pytest.raises(MisfitError, match=message):
        check(observation, action_size)


@pytest.mark.slow
def test_it_reads_what_the_library_writes_and_acts_as_it_does(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(libraries())
    import onnx
    from onnx import helper

    weights = np.arange(600.0).reshape(300, 2)
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["obs", "w"], ["action"])],
        "linear",
        [  # Old exporters list the weights among the inputs.
            helper.make_tensor_value_info("obs", onnx.TensorProto.DOUBLE, ["batch", 300]),
            helper.make_tensor_value_info("w", onnx.TensorProto.DOUBLE, [300, 2]),
        ],
        [helper.make_tensor_value_info("action", onnx.TensorProto.DOUBLE, ["batch", 2])],
        [onnx.numpy_helper.from_array(weights, "w")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    assert list(Graph(tmp_path / "m.onnx").inputs.values()) == [("obs", "float64", (None, 300))]
    assert tmp_path / "m.data" in OnnxAdapter.needs(tmp_path, "m.onnx", {}).files.values()
    policy, states = OnnxAdapter(str(tmp_path / "m.onnx")), np.arange(300, dtype=np.float32)
    policy.reset(0)
    assert policy.act({"states": states}).tolist() == (states @ weights).tolist()
