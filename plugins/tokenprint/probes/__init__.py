"""Probes: the kinds of signal that tokenprint reads. Each is one folder, and none imports another."""

from tokenprint.probes.protocol import (
    Assessment,
    Conclusion,
    Derived,
    Explanation,
    Inquiry,
    Naming,
    Occasion,
    Plan,
    Probe,
    Signal,
)

__all__ = [
    "Assessment",
    "Conclusion",
    "Derived",
    "Explanation",
    "Inquiry",
    "Naming",
    "Occasion",
    "Plan",
    "Probe",
    "Signal",
]
