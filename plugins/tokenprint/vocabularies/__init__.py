"""Real vocabularies as token counters: from a file, a hub repository, or by name from their makers."""

from tokenprint.vocabularies.formats import Vocabulary, VocabularyUnavailable, load_file
from tokenprint.vocabularies.hub import load_hub
from tokenprint.vocabularies.named import load_named, named_file
from tokenprint.vocabularies.sources import SOURCES

__all__ = ["SOURCES", "Vocabulary", "VocabularyUnavailable", "load_file", "load_hub", "load_named", "named_file"]
