"""Tells which model family is really behind an LLM endpoint, and whether that has changed.

pytest imports this package at every start, so the API below is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tokenprint.api.auditing import Audit as Audit
    from tokenprint.api.auditing import audit as audit
    from tokenprint.api.comparing import Comparison as Comparison
    from tokenprint.api.comparing import compare as compare
    from tokenprint.api.identifying import identify as identify
    from tokenprint.api.suites import measure as measure
    from tokenprint.api.suites import read_report as read_report
    from tokenprint.api.suites import replay as replay
    from tokenprint.errors import TokenprintError as TokenprintError
    from tokenprint.verdicts.schema import ModelVerdict as ModelVerdict
    from tokenprint.verdicts.schema import Report as Report

_MODULE_OF = {
    "Audit": "api.auditing",
    "Comparison": "api.comparing",
    "ModelVerdict": "verdicts.schema",
    "Report": "verdicts.schema",
    "TokenprintError": "errors",
    "audit": "api.auditing",
    "compare": "api.comparing",
    "identify": "api.identifying",
    "measure": "api.suites",
    "read_report": "api.suites",
    "replay": "api.suites",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
