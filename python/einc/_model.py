"""What an ONNX model declares about itself. The compiler reads its nodes and weights."""

import io
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from . import _native

# The first version of the format in which an input may override its initializer.
_FIRST_OVERRIDING_VERSION = 4
# ONNX's names of element types, in the order of their codes.
ELEMENT_NAMES = [
    *("undefined", "float", "uint8", "int8", "uint16", "int16", "int32", "int64", "string"),
    *("bool", "float16", "double", "uint32", "uint64", "complex64", "complex128", "bfloat16"),
]


def _read_varint(data: bytes, position: int) -> tuple[int, int]:
    """An integer in protobuf's encoding, and the position after it."""
    number = shift = 0
    while data[position] & 0x80:
        number |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return number | data[position] << shift, position + 1


class _Message:
    """A protobuf message in a file. A nested field is read only when it is asked for."""

    def __init__(self, file: BinaryIO, parts: Sequence[tuple[int, int]]) -> None:
        self._file = file
        self._integers: dict[int, int] = {}
        self._ranges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for position, end in parts:
            while position < end:
                file.seek(position)
                head = file.read(20)  # That holds a tag and an integer of any size.
                tag, used = _read_varint(head, 0)
                field, kind = divmod(tag, 8)
                if kind in (1, 5):
                    position += used + (8 if kind == 1 else 4)
                    continue
                number, used = _read_varint(head, used)
                position += used
                if kind == 0:
                    self._integers[field] = (number + (1 << 63)) % (1 << 64) - (1 << 63)
                elif kind == 2 and position + number <= end:
                    self._ranges[field].append((position, position + number))
                    position += number
                else:
                    raise IndexError

    def has(self, field: int) -> bool:
        return bool(self._ranges.get(field))

    def integer(self, field: int, otherwise: int = 0) -> int:
        return self._integers.get(field, otherwise)

    def text(self, field: int) -> str:
        start, end = (self._ranges[field] or [(0, 0)])[-1]
        self._file.seek(start)
        return self._file.read(end - start).decode(errors="replace")

    def message(self, field: int) -> "_Message":
        return _Message(self._file, self._ranges[field])

    def messages(self, field: int) -> list["_Message"]:
        return [_Message(self._file, [part]) for part in self._ranges[field]]


class Declaration(NamedTuple):
    """An input or an output. An axis has a size, a name, or neither."""

    name: str
    element_code: int
    shape: tuple[int | str | None, ...] | None


class ModelMetadata(NamedTuple):
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


# The numbers of the fields below are those in onnx.proto.


def _read_declaration(info: _Message) -> Declaration:
    tensor = info.message(2).message(1)
    shape = tuple(
        axis.integer(1) if axis.integer(1, -1) >= 0 else axis.text(2) or None
        for axis in tensor.message(2).messages(1)
    )
    return Declaration(info.text(1), tensor.integer(1), shape if tensor.has(2) else None)


def _read_metadata(model: _Message, graph: _Message) -> ModelMetadata:
    return ModelMetadata(
        producer_name=model.text(2),
        graph_name=graph.text(2),
        domain=model.text(4),
        description=model.text(6),
        graph_description=graph.text(10),
        version=model.integer(5, (1 << 63) - 1),  # ONNX Runtime gives this for no version.
        custom_metadata_map={entry.text(1): entry.text(2) for entry in model.messages(14)},
    )


def _list_files(tensors: Sequence[_Message]) -> set[str]:
    """The files that hold the external data of some tensors."""
    entries = (entry for tensor in tensors for entry in tensor.messages(13))
    return {entry.text(2) for entry in entries if entry.text(1) == "location"}


def load_program(
    source: str | bytes,
    entry: str,
    shapes: Sequence[Sequence[int]] = (),
    overridden: Collection[str] = (),
) -> _native.Program:
    """Takes a path or contents. The shapes and names matter only to a model's importer."""
    inputs = _native.ModelInputs()
    inputs.shapes, inputs.overridden = shapes, sorted(overridden)
    if isinstance(source, bytes):
        return _native.Program.parse(source, b"<string>", entry, inputs)
    return _native.Program.load(os.fsencode(source), entry, inputs)


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):  # A damaged model may name a file with a null character.
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Model:
    """A model's source, which is its contents or its absolute path, and its declarations."""

    def __init__(self, source: str | bytes, file: BinaryIO) -> None:
        self.source = source if isinstance(source, bytes) else str(Path(source).absolute())
        self._stamps = {} if isinstance(self.source, bytes) else {self.source: _stamp(self.source)}
        model = _Message(file, [(0, file.seek(0, os.SEEK_END))])
        if not model.has(7):
            raise IndexError
        graph = model.message(7)
        tensors = graph.messages(5) + [sparse.message(1) for sparse in graph.messages(15)]
        initialized = {tensor.text(8) for tensor in tensors}
        if isinstance(self.source, str):
            paths = {os.path.join(os.path.dirname(self.source), x) for x in _list_files(tensors)}
            self._stamps |= {path: _stamp(path) for path in paths}
        # These are in the graph's order, with or without an initializer.
        self.all_inputs = [_read_declaration(info) for info in graph.messages(11)]
        self.inputs = [x for x in self.all_inputs if x.name not in initialized]
        may_override = model.integer(1) >= _FIRST_OVERRIDING_VERSION
        self.overridable = {
            x.name: x for x in self.all_inputs if may_override and x.name in initialized
        }
        self.outputs = [_read_declaration(info) for info in graph.messages(12)]
        self.metadata = _read_metadata(model, graph)

    @staticmethod
    def read(source: str | bytes) -> "Model | None":
        """Gives None for anything but a sound model, and leaves it to the compiler to say why."""
        if isinstance(source, str) and not os.path.isfile(source):
            return None
        try:
            with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
                is_named = isinstance(source, str) and source.lower().endswith(".onnx")
                return Model(source, file) if is_named or file.read(1) == b"\x08" else None
        except (IndexError, OSError):
            return None

    def check_unchanged(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise _native.Error(
                    f"{path}: error: the model must be imported again, "
                    "but this file has changed or is gone"
                ) from None
