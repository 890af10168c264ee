"""Any reference's vocabulary, for tests. Copies in the shared folder stand in for the makers' repositories."""

import hashlib
import lzma
import tempfile
from functools import cache
from pathlib import Path

import pytest

from tokenprint.method import ANCHOR, get_method
from tokenprint.references import bundled_library
from tokenprint.vocabularies import SOURCES, Vocabulary, load_file, load_named
from tokenprint.vocabularies.sources import ENTRIES

SHARED = Path(__file__).parents[2] / "shared" / "data"

_REACHABLE = "o200k cl100k p50k llama3 llama4 qwen2 tekken mistral-v1 gpt2 smollm2 t5 xlm-r whisper"
FROM_MAKERS = (*_REACHABLE.split(), "bert", "bert-cased", "bert-multilingual")
"""The references whose files the tests fetch from their makers. No test asks for any other maker's."""


def shared_file(relative: str) -> Path:
    if not (SHARED / relative).exists():
        pytest.skip(f"../shared/data/{relative} is absent")
    return SHARED / relative


def copy_of(name: str) -> bytes:
    [packed] = shared_file(f"vocabularies/{name}").glob("*.xz")
    content = lzma.decompress(packed.read_bytes())
    assert hashlib.sha256(content).hexdigest() == SOURCES[name].sha256
    return content


@cache
def vocabulary(name: str) -> Vocabulary:
    """The vocabulary of a reference, by its name or alias. The test is skipped if it needs an absent copy."""
    reference = bundled_library(get_method()).find(name)
    own_name = reference.name if reference else name
    if own_name in FROM_MAKERS:
        return load_named(name if name in SOURCES else own_name)
    if ENTRIES[own_name].reconstructed:
        return _stand_in(own_name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vocabulary")
        path.write_bytes(copy_of(own_name))
        return load_file(path)


def _stand_in(name: str) -> Vocabulary:
    """A counter that is exact for anchored messages, alone or packed, inside any template.

    Each of the method's strings costs its figure. Any other text costs a token a word, which is not what Claude counts.
    """
    method = get_method("anchored")
    costs = zip((string.text for string in method.strings), ENTRIES[name].rows[method.label], strict=True)
    longest_first = sorted(costs, key=lambda pair: -len(pair[0]))

    def count(text: str) -> int:
        total = 0
        for string, cost in longest_first:
            while (anchored := f"{ANCHOR} {string} {ANCHOR}") in text:
                text = text.replace(anchored, f"{ANCHOR} {ANCHOR}", 1)
                total += cost
        return total + len(text.split())

    return Vocabulary(count, sha256=f"a stand-in for {name}")
