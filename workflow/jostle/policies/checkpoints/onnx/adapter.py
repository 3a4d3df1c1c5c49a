"""A network in ONNX's format, run by onnxruntime on one thread."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.files import at_home
from jostle.policies.checkpoints.adapter import Adapter, MisfitError, Needs, Offer, existing_file
from jostle.policies.checkpoints.onnx.graph import Graph, Tensor

_IN = re.compile(r"(?<![A-Za-z])in(?![A-Za-z])")


class Ports:
    """What feeds each of a model's inputs, and which of its outputs are read."""

    def __init__(
        self, graph: Graph, output: str | None = None, state: Mapping[str, str] | None = None
    ) -> None:
        self.inputs = graph.inputs
        outputs = list(graph.outputs)
        if state is None:
            twins = {name: _IN.sub("out", name) for name in self.inputs}
            state = {name: twin for name, twin in twins.items() if twin in outputs}
            state = state if len(state) < len(self.inputs) else {}
        elif not isinstance(state, Mapping):
            raise JostleError("`state` must pair inputs with outputs, as in `{h_in: h_out}`.")
        for name, twin in state.items():
            _check_name(name, "input", list(self.inputs))
            _check_name(twin, "output", outputs)
        self.state = state
        self.observed = [name for name in self.inputs if name not in state]
        others = [name for name in outputs if name not in state.values()]
        self.action = graph.outputs[_action_output(output, others)]

    def feed(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        fields = {name: self._field(name, observation) for name in self.observed}
        return {
            name: _fitted(observation[field], field, self.inputs[name])
            for name, field in fields.items()
        }

    def _field(self, name: str, observation: Mapping[str, Any]) -> str:
        fields = list(observation)  # Asking for an absent one would count as reading it.
        if name in fields:
            return name
        if len(self.observed) == 1 and "states" in fields:
            return "states"
        observation.get("states" if len(self.observed) == 1 else name)
        raise MisfitError(
            f"nothing feeds the model's input '{name}'. The fields are: {', '.join(fields)}. Write "
            f"`inputs: {{{name}: FIELD}}`, or `args: {{state: {{{name}: OUTPUT}}}}` for a memory."
        )


class OnnxAdapter(Adapter):
    def __init__(
        self, path: str, output: str | None = None, state: Mapping[str, str] | None = None
    ) -> None:
        """`output` is the action's. `state` gives, for an input, the output that is fed back."""
        self.path = at_home(path)
        self.graph = Graph(self.path)
        self.ports = Ports(self.graph, output, state)
        self.session = _session(self.path, seed=0)
        self.memory: dict[str, Any] = {}

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.suffix.lower() == ".onnx"

    @classmethod
    def needs(cls, folder: Path, path: str, args: Mapping[str, Any]) -> Needs:
        model = existing_file(folder, path)
        graph, files = Graph(model), {"model": model}
        Ports(graph, **args)
        for name in graph.files_of_weights:
            files[f"weights in {name}"] = existing_file(folder, str(Path(path).parent / name))
        return Needs(files, ("onnxruntime",))

    @classmethod
    def check_fit(cls, folder: Path, path: str, args: Mapping[str, Any], offer: Offer) -> None:
        ports = Ports(Graph(existing_file(folder, path)), **args)
        ports.feed(offer.observation)
        if ports.action.shape and (size := ports.action.shape[-1]):
            offer.check_action_size(size)

    def reset(self, seed: int) -> None:
        if self.graph.samples:  # A node takes its seed as the session is made.
            self.session = _session(self.path, seed)
        self.memory = {name: _zeros(self.ports.inputs[name]) for name in self.ports.state}

    def act(self, observation: Mapping[str, Any]) -> Any:
        ports = self.ports
        outputs = [ports.action.name, *ports.state.values()]
        action, *memory = self.session.run(outputs, self.memory | ports.feed(observation))
        self.memory = dict(zip(ports.state, memory, strict=True))
        while action.ndim > 1 and len(action) == 1:
            action = action[0]
        return action


def _session(path: Path, seed: int) -> Any:
    import onnxruntime

    onnxruntime.set_seed(seed)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), settings, ["CPUExecutionProvider"])


def _check_name(name: str, kind: str, known: list[str]) -> None:
    if name not in known:
        raise JostleError(f"the model has no {kind} '{name}'. {options(str(name), known)}")


def _action_output(named: str | None, outputs: list[str]) -> str:
    if named:
        _check_name(named, "output", outputs)
        return named
    likely = [name for name in outputs if name in ("action", "actions")] or outputs
    if len(likely) != 1:
        raise JostleError(
            f"the model's outputs are {', '.join(outputs)}. Name the action among them, with "
            "`args: {output: NAME}`."
        )
    return likely[0]


def _zeros(declared: Tensor) -> Any:
    return np.zeros([size or 1 for size in declared.shape], declared.dtype)


def _fitted(value: Any, field: str, declared: Tensor) -> Any:
    """A field's value in an input's dtype, as a batch of one."""
    array, shape = np.asarray(value, declared.dtype), declared.shape
    batch = array.reshape((1,) * (len(shape) - array.ndim) + array.shape)
    # Taken for a batch, a history of n steps would give n actions, and pass for a chunk.
    wanted = (shape[0] or 1, *shape[1:]) if shape[1:] else shape
    if shape and (
        batch.ndim != len(wanted)
        or any(size not in (None, n) for size, n in zip(wanted, batch.shape, strict=True))
    ):
        raise MisfitError(
            f"the model's input '{declared.name}' has the shape {wanted}, but '{field}' has "
            f"{array.shape}. Was it trained on another environment?"
        )
    return batch
