"""Saves and loads nested dataclasses of arrays as safetensors.

Field names become the keys in the file, so renaming a field breaks saved attributors. When loading, the types come from
the dataclasses' annotations and never from the file.
"""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from math import isqrt
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

Value = TypeVar("Value")


def to_bytes(value: object) -> bytes:
    return safetensors.numpy.save(dict(_flattened(value, "")))


def from_bytes(kind: type[Value], content: bytes, moved: Mapping[str, str]) -> Value:
    """`moved` gives the present path of each part that the file keeps under another."""
    arrays = safetensors.numpy.load(content)
    for old, new in moved.items():
        arrays = {new + name.removeprefix(old) if name.startswith(old) else name: each for name, each in arrays.items()}
    value: Value = _rebuilt(kind, "", arrays)
    return value


def _flattened(value: Any, path: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, csr_matrix):
        counts, gaps = _packed(value.data), _packed(np.diff(value.indices, prepend=0))
        value = {"counts": counts, "gaps": gaps, "indptr": value.indptr, "shape": value.shape}
    elif np.ndim(value) == 2 and len(value) == value.shape[1] and not np.triu(value, 1).any():
        value = {"triangle": value[np.tril_indices_from(value)]}
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _flattened(part, f"{path}/{name}")
    elif value is not None:
        yield path, np.asarray(value, order="C")


def _rebuilt(kind: Any, path: str, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(kind, UnionType):  # An optional dataclass.
        present = any(name.startswith(f"{path}/") for name in arrays)
        return _rebuilt(get_args(kind)[0], path, arrays) if present else None
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: _rebuilt(hint, f"{path}/{name}", arrays) for name, hint in hints.items()})
    if kind is csr_matrix:
        counts, gaps = (_unpacked(arrays[f"{path}/{part}"]) for part in ("counts", "gaps"))
        parts = (counts.astype(np.float32), gaps.cumsum(), arrays[f"{path}/indptr"])
        matrix = csr_matrix(parts, shape=tuple(arrays[f"{path}/shape"]))
        matrix.check_format()  # SciPy trusts the indices from here on.
        return matrix
    if get_origin(kind) is dict:
        key_kind, value_kind = get_args(kind)
        below = (name.removeprefix(f"{path}/") for name in arrays if name.startswith(f"{path}/"))
        keys = sorted({name.partition("/")[0] for name in below})
        return {key_kind(key): _rebuilt(value_kind, f"{path}/{key}", arrays) for key in keys}
    if (triangle := arrays.get(f"{path}/triangle")) is not None:
        square = np.zeros((isqrt(2 * len(triangle)),) * 2)
        square[np.tril_indices_from(square)] = triangle
        return square
    return float(arrays[path]) if kind is float else arrays[path]


def _packed(whole_numbers: NDArray[Any]) -> NDArray[np.uint8]:
    """Compress integers. Their bytes are grouped by position, so that small numbers give long runs of zeros."""
    planes = whole_numbers.astype("<i4").view(np.uint8).reshape(-1, 4).T
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return np.frombuffer(packer.compress(planes.tobytes()) + packer.flush(), np.uint8)


def _unpacked(packed: NDArray[np.uint8]) -> NDArray[np.int32]:
    return np.frombuffer(zlib.decompress(packed.tobytes()), np.uint8).reshape(4, -1).T.ravel().view("<i4")
