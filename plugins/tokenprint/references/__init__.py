"""Offline fingerprints, and what a model's name says of them. Replay loads this, so it needs no third party."""

from tokenprint.references.library import LIBRARY_FILE, Library, bundled_library
from tokenprint.references.reference import Reference
from tokenprint.references.sales import Sale, sold_as

__all__ = ["LIBRARY_FILE", "Library", "Reference", "Sale", "bundled_library", "sold_as"]
