"""Reading the metadata at the head of a GGUF file. The weights that follow it are never read."""

import struct
from typing import Any, BinaryIO

MAGIC = b"GGUF"

_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LONGEST = 1 << 26
"""No real string or array has this many bytes. A longer one is damage, and reading it could exhaust the memory."""


def read_metadata(file: BinaryIO) -> dict[str, Any]:
    """The keys and values of a GGUF file that is open at its start. A damaged one raises ValueError."""
    magic, version, _tensors, keys = _unpack(file, "4sIQQ")
    if magic != MAGIC or version not in (2, 3):
        raise ValueError("it is not a little-endian GGUF file of version 2 or 3")
    return {_string(file): _value(file, *_unpack(file, "I")) for _ in range(keys)}


def _read(file: BinaryIO, size: int) -> bytes:
    content = file.read(size) if size <= _LONGEST else b""
    if len(content) != size:
        raise ValueError("its metadata is cut short or damaged")
    return content


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", _read(file, struct.calcsize(f"<{layout}")))


def _string(file: BinaryIO) -> str:
    return _read(file, int.from_bytes(_read(file, 8), "little")).decode(errors="replace")


def _value(file: BinaryIO, kind: int) -> Any:
    if kind == _STRING:
        return _string(file)
    if kind in _NUMBERS:
        return _unpack(file, _NUMBERS[kind])[0]
    if kind == _ARRAY:
        kind, length = _unpack(file, "IQ")
        if kind == _STRING:
            return [_string(file) for _ in range(length)]
        if kind in _NUMBERS and length <= _LONGEST:
            return _unpack(file, f"{length}{_NUMBERS[kind]}")
    raise ValueError("its metadata holds a value of an unknown type")
