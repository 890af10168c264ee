"""The rules for change, acceptance and retention. They hold for any probe, and they read and write nothing."""

from tokenprint.review.cases import Case, Change, Track
from tokenprint.review.judge import SAME, Comparison, Doubt, Judge, Run

__all__ = ["SAME", "Case", "Change", "Comparison", "Doubt", "Judge", "Run", "Track"]
