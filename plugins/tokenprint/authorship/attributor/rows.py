"""Selects and joins the rows of dataclasses whose arrays all have a row for each text."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

import numpy as np

from tokenprint.authorship.attributor.features import Integers

Rows = TypeVar("Rows")


def joined(parts: Sequence[Rows]) -> Rows:
    first: Any = parts[0]
    whole: Any
    if is_dataclass(parts[0]):
        whole = type(first)(*(joined([getattr(part, field.name) for part in parts]) for field in fields(first)))
    else:
        whole = None if first is None else np.concatenate([np.asarray(part) for part in parts])
    return cast(Rows, whole)


def selected(whole: Rows, rows: Integers) -> Rows:
    value: Any = whole
    if is_dataclass(whole):
        return cast(Rows, type(value)(*(selected(getattr(value, field.name), rows) for field in fields(value))))
    return cast(Rows, None if value is None else value[rows])
