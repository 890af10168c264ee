"""Which models a suite has: those named in `models.toml`, and those that its catalogues list."""

from tokenprint.roster.reading import read_roster
from tokenprint.roster.targets import News, Roster, Target

__all__ = ["News", "Roster", "Target", "read_roster"]
