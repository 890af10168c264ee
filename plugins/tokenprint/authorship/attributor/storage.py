"""Nested dataclasses of arrays as safetensors. The types come from the code, never from the file."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

Stored = TypeVar("Stored")

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def to_bytes(value: object) -> bytes:
    return safetensors.numpy.save(dict(_flattened(value, "")))


def from_bytes(kind: type[Stored], content: bytes) -> Stored:
    value: Stored = _rebuilt(kind, "", safetensors.numpy.load(content))
    return value


def _flattened(value: Any, path: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, csr_matrix):
        value = {part: getattr(value, part) for part in _SPARSE_PARTS}
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _flattened(part, f"{path}/{name}")
    else:
        yield path, np.asarray(value, order="C")


def _rebuilt(kind: Any, path: str, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: _rebuilt(hint, f"{path}/{name}", arrays) for name, hint in hints.items()})
    if kind is csr_matrix:
        *parts, shape = (arrays[f"{path}/{part}"] for part in _SPARSE_PARTS)
        matrix = csr_matrix(tuple(parts), shape=tuple(shape))
        matrix.check_format()  # SciPy trusts the indices from here on.
        return matrix
    if get_origin(kind) is dict:
        key_kind, value_kind = get_args(kind)
        below = (name.removeprefix(f"{path}/") for name in arrays if name.startswith(f"{path}/"))
        keys = sorted({name.partition("/")[0] for name in below})
        return {key_kind(key): _rebuilt(value_kind, f"{path}/{key}", arrays) for key in keys}
    return float(arrays[path]) if kind is float else arrays[path]
