"""A network in ONNX's format, run by onnxruntime on one thread."""

import mmap
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.files import at_home
from jostle.policies.checkpoints.adapter import Adapter, Needs, existing_file

# Two fields in protobuf's encoding, so that finding them takes no library: the length of the name
# of a file of weights, and the type of a node that draws random numbers.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")
_RANDOM_NODE = re.compile(rb"\x22[\x09-\x11](Random(Normal|Uniform)|Multinomial|Bernoulli)")
_IN = re.compile(r"(?<![A-Za-z])in(?![A-Za-z])")
NUMPY_NAMES = {"float": "float32", "double": "float64"}


class OnnxAdapter(Adapter):
    def __init__(
        self, path: str, output: str | None = None, state: Mapping[str, str] | None = None
    ) -> None:
        """`output` is the action's. `state` gives, for an input, the output that is fed back."""
        self.path = at_home(path)
        self.session = _session(self.path, seed=0)
        self.samples = bool(_RANDOM_NODE.search(self.path.read_bytes()))
        self.inputs = {each.name: each for each in self.session.get_inputs()}
        outputs = [each.name for each in self.session.get_outputs()]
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
        self.outputs = [_action_output(output, others), *state.values()]
        self.memory: dict[str, Any] = {}

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.suffix.lower() == ".onnx"

    @classmethod
    def needs(cls, folder: Path, path: str, args: Mapping[str, Any]) -> Needs:
        model = existing_file(folder, path)
        files = {"model": model}
        for name in _files_of_weights(model):
            files[f"weights in {name}"] = existing_file(folder, str(Path(path).parent / name))
        return Needs(files, ("onnxruntime",))

    def reset(self, seed: int) -> None:
        if self.samples:  # A node takes its seed as the session is made.
            self.session = _session(self.path, seed)
        self.memory = {name: _zeros(self.inputs[name]) for name in self.state}

    def act(self, observation: Mapping[str, Any]) -> Any:
        feed = dict(self.memory)
        for name in self.observed:
            field = self._field(name, observation)
            feed[name] = _fitted(observation[field], field, self.inputs[name])
        action, *memory = self.session.run(self.outputs, feed)
        self.memory = dict(zip(self.state, memory, strict=True))
        while action.ndim > 1 and len(action) == 1:
            action = action[0]
        return action

    def _field(self, name: str, observation: Mapping[str, Any]) -> str:
        fields = list(observation)  # Asking for an absent one would count as reading it.
        if name in fields:
            return name
        if len(self.observed) == 1 and "states" in fields:
            return "states"
        observation.get("states" if len(self.observed) == 1 else name)
        raise LookupError(
            f"nothing feeds the model's input '{name}'. The fields are: {', '.join(fields)}. Write "
            f"`inputs: {{{name}: FIELD}}`, or `args: {{state: {{{name}: OUTPUT}}}}` for a memory"
        )


def _session(path: Path, seed: int) -> Any:
    import onnxruntime

    onnxruntime.set_seed(seed)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(str(path), settings, ["CPUExecutionProvider"])
    except onnxruntime.capi.onnxruntime_pybind11_state.InvalidProtobuf:
        raise JostleError("it is cut off, or no ONNX model. Copy or export it again.") from None


def _files_of_weights(model: Path) -> list[str]:
    """The names of the files in which a model keeps its weights, as PyTorch's exporter does."""
    names = set()
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for end, encoded in [(found.end(), found[1]) for found in _LOCATION.finditer(content)]:
            length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(encoded))
            names.add(content[end : end + length].decode(errors="replace"))
    return sorted(names)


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


def _dtype(declared: Any) -> str:
    name: str = declared.type.removeprefix("tensor(").removesuffix(")")
    return NUMPY_NAMES.get(name, name)


def _zeros(declared: Any) -> Any:
    shape = [size if isinstance(size, int) else 1 for size in declared.shape]
    return np.zeros(shape, _dtype(declared))


def _fitted(value: Any, field: str, declared: Any) -> Any:
    """A field's value in an input's dtype, as a batch of one."""
    array, shape = np.asarray(value, _dtype(declared)), declared.shape
    batch = array.reshape((1,) * (len(shape) - array.ndim) + array.shape)
    # Taken for a batch, a history of n steps would give n actions, and pass for a chunk.
    wanted = [1, *shape[1:]] if shape[1:] and not isinstance(shape[0], int) else shape
    if shape and (
        batch.ndim != len(wanted)
        or any(isinstance(w, int) and w != n for w, n in zip(wanted, batch.shape, strict=True))
    ):
        raise ValueError(
            f"the model's input '{declared.name}' has the shape {tuple(wanted)}, but '{field}' has "
            f"{array.shape}. Was it trained on another environment?"
        )
    return batch
