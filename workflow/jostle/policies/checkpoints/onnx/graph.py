"""What an ONNX file declares, read from its protobuf encoding without any library."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jostle.errors import JostleError

# The numbers of fields in onnx.proto. A tuple leads through nested messages.
GRAPH, OPERATOR_SET = 7, 8
INITIALIZER, INPUT, OUTPUT = 5, 11, 12
NAME, INITIALIZER_NAME, DIMENSION_VALUE = 1, 8, 1
ELEMENT_TYPE, DIMENSIONS = (2, 1, 1), (2, 1, 2, 1)
# Protobuf's encodings of a field, but for 0, which is a number of variable length.
SIZED, WIDTHS = 2, {1: 8, 5: 4}
DTYPES = {
    **{1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64"},
    **{8: "object", 9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64"},
}
# These two may lie in any subgraph: the length of the name of a file of weights, and the type of
# a node that draws random numbers.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")
_RANDOM_NODE = re.compile(rb"\x22[\x09-\x11](Random(Normal|Uniform)|Multinomial|Bernoulli)")


class Tensor(NamedTuple):
    """An input or an output."""

    name: str
    dtype: str
    shape: tuple[int | None, ...]
    """None for an axis of any length."""


class Graph:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            model = _Message(content, 0, len(content))
            try:
                (graph,), _ = model.at(GRAPH), model.at(OPERATOR_SET)[0]
                weights = {name.text for name in graph.at(INITIALIZER, INITIALIZER_NAME)}
                inputs, outputs = ([*map(_tensor, graph.at(key))] for key in (INPUT, OUTPUT))
            except (ValueError, LookupError):
                raise JostleError(
                    f"'{path.name}' is cut off, or no ONNX model. Copy or export it again."
                ) from None
            self.inputs = {each.name: each for each in inputs if each.name not in weights}
            self.outputs = {each.name: each for each in outputs}
            self.samples = bool(_RANDOM_NODE.search(content))
            starts = [found.start(1) for found in _LOCATION.finditer(content)]
            self.files_of_weights = sorted({_sized(content, start).text for start in starts})
            """The other files in which it keeps its weights, as PyTorch's exporter does."""


class _Message(NamedTuple):
    """A stretch of a file, which holds a message, a text or a number."""

    content: mmap.mmap
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.content[self.start : self.end].decode(errors="replace")

    @property
    def number(self) -> int:
        return _varint(self.content, self.start)[0]

    def at(self, key: int, *deeper: int) -> list["_Message"]:
        found = [field for number, field in self.fields() if number == key]
        return [inner for field in found for inner in field.at(*deeper)] if deeper else found

    def fields(self) -> Iterator[tuple[int, "_Message"]]:
        content, place = self.content, self.start
        while place < self.end:
            tag, place = _varint(content, place)
            if tag & 7 == SIZED:
                field = _sized(content, place)
            else:
                end = place + WIDTHS[tag & 7] if tag & 7 else _varint(content, place)[1]
                field = _Message(content, place, end)
            if tag < 8 or field.end > self.end:
                raise ValueError
            yield tag >> 3, field
            place = field.end


def _varint(content: mmap.mmap, start: int) -> tuple[int, int]:
    """A number of variable length, and the place after it."""
    number = 0
    for place, byte in enumerate(content[start : start + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, start + place + 1
    raise ValueError


def _sized(content: mmap.mmap, start: int) -> _Message:
    length, start = _varint(content, start)
    return _Message(content, start, start + length)


def _tensor(value: _Message) -> Tensor:
    sizes = [_number(each, DIMENSION_VALUE) for each in value.at(*DIMENSIONS)]
    shape = tuple(size if 0 < size < 1 << 63 else None for size in sizes)  # Some write -1.
    dtype = DTYPES.get(_number(value, *ELEMENT_TYPE), "float32")
    return Tensor(value.at(NAME)[0].text, dtype, shape)


def _number(message: _Message, *keys: int) -> int:
    return next((field.number for field in message.at(*keys)), 0)
