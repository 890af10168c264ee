"""Near relatives of real vocabularies, which the library does not hold."""

import itertools
import json

from tokenprint.vocabularies import Vocabulary, named_file
from tokenprint.vocabularies.formats import rank_counter, read_ranks, tekken_ranks
from tokenprint.vocabularies.patterns import PATTERNS, Pattern

RANKED = ["o200k", "cl100k", "llama3", "llama4", "qwen2", "tekken"]


def without_its_last(name: str, per_cent: int) -> Vocabulary:
    content = named_file(name).read_bytes()
    if name == "tekken":
        document = json.loads(content)
        ranks, pattern = tekken_ranks(document), Pattern(document["config"]["pattern"])
    else:
        ranks, pattern = read_ranks(content), PATTERNS[name]
    kept = dict(itertools.islice(ranks.items(), len(ranks) * (100 - per_cent) // 100))
    return Vocabulary(count=rank_counter(kept, pattern), sha256=f"{name} less {per_cent}%")
