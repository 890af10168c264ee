"""Tells which model family is really behind an LLM endpoint, and whether that has changed.

pytest imports this package at every start, so the API below is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tokenprint.api.comparing import Comparison, compare
    from tokenprint.api.identifying import identify
    from tokenprint.api.suites import measure, read_report, replay
    from tokenprint.errors import TokenprintError
    from tokenprint.verdicts.schema import ModelVerdict, Report

__all__ = [
    "Comparison",
    "ModelVerdict",
    "Report",
    "TokenprintError",
    "compare",
    "identify",
    "measure",
    "read_report",
    "replay",
]

_MODULES = ("errors", "verdicts.schema", "api.suites", "api.comparing", "api.identifying")


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
