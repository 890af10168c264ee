"""How the echo's words were chosen: one at a time, each to part the vocabularies that are still closest.

python benchmarks/choose_echo_words.py
"""

import itertools
import json
from pathlib import Path

import numpy as np
from shared_vocabularies import vocabulary

from tokenprint.method.echo import NOT_FOR_CHAT, boundaries_in
from tokenprint.vocabularies.sources import ENTRIES

WORDS = 96

candidates = Path(__file__).with_name("echo-candidates.txt").read_text().split()
names = [name for name, entry in ENTRIES.items() if not (entry.reconstructed or name in NOT_FOR_CHAT)]
boundaries = np.array([boundaries_in(vocabulary(name).token_ends, candidates) for name in names])
pairs = list(itertools.combinations(range(len(names)), 2))
differs = np.array([boundaries[one] != boundaries[other] for one, other in pairs])

chosen: list[int] = []
for _ in range(WORDS):
    # A pair counts for less with each chosen word that already parts it.
    worth = 0.7 ** differs[:, chosen].sum(axis=1) @ differs
    worth[chosen] = -1
    chosen.append(int(worth.argmax()))
print(json.dumps(sorted(candidates[word] for word in chosen)))
for apart, (one, other) in sorted(zip(differs[:, chosen].sum(axis=1), pairs, strict=True))[:12]:
    print(f"{names[one]} and {names[other]} differ on {apart} words")
