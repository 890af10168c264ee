"""The bundled library is what the makers' vocabularies give, and is cheap to load."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from shared_vocabularies import shared_file, vocabulary

from tokenprint.errors import TokenprintError
from tokenprint.method import Anchored, anchor, get_method
from tokenprint.references import LIBRARY_FILE, bundled_library
from tokenprint.references.build import rebuild, reference_from
from tokenprint.vocabularies import SOURCES, VocabularyUnavailable, load_named

ANCHORED = get_method("anchored")
LIBRARY = bundled_library(ANCHORED)
each_method = pytest.mark.parametrize("method", [ANCHORED, get_method("bare")], ids=lambda m: m.name)


def only_gpt2(name):
    if name != "gpt2":
        raise VocabularyUnavailable("it is gated.")
    return load_named(name)


@pytest.mark.real
def test_the_library_equals_a_recount_of_every_file(tmp_path):
    said = []
    rebuilt = rebuild(tmp_path / "library.json", load=vocabulary.__wrapped__, say=said.append)
    assert (rebuilt.read_text(), said) == (LIBRARY_FILE.read_text(), [])


def test_a_rebuild_keeps_the_figures_of_what_it_cannot_fetch_and_says_so(tmp_path, capsys):
    assert rebuild(tmp_path / "library.json", load=only_gpt2).read_text() == LIBRARY_FILE.read_text()
    said = capsys.readouterr().err.splitlines()
    assert len(said) == 49
    assert "kimi was not counted, so it keeps its figures: it is gated." in said


def test_the_rows_equal_those_counted_independently():
    listed = json.loads(shared_file("vocabularies/sources.json").read_bytes())["vocabularies"]
    assert len(listed) == 36
    for entry in listed:
        for name in (entry["name"], *entry["aliases"]):
            assert LIBRARY.find(name).rows == tuple(entry["rows"])


@each_method
def test_references_have_distinct_names_and_fingerprints(method):
    library = bundled_library(method)
    fingerprints = [rows for reference in library for rows in (reference.rows, *reference.variants)]
    names = [name for reference in library for name in (reference.name, *reference.aliases)]
    assert (len(set(fingerprints)), len(set(names))) == (len(fingerprints), len(names))
    assert all(reference.used_by and reference.verified and reference.maker for reference in library)
    assert all(library.find(name) for name in SOURCES)


def test_reconstructed_references_have_anchored_figures_only():
    assert [reference.name for reference in LIBRARY if reference.reconstructed] == ["claude3", "claude4.7"]
    assert (len(LIBRARY), len(bundled_library(get_method("bare")))) == (52, 50)


@pytest.mark.parametrize("name", ["claude3", "claude4.7"])
def test_the_stand_in_for_a_reconstruction_adds_up_its_figures(name):
    count, rows = vocabulary(name).count, LIBRARY.find(name).rows
    assert ANCHORED.offline_rows(count) == rows
    assert count(anchor([string.text for string in ANCHORED.strings])) == sum(rows) + 51


def test_the_older_gemma_2_conversion_is_a_variant():
    gemma = LIBRARY.find("gemma2")
    [variant] = gemma.variants
    moved = [(row, a, b) for row, a, b in zip(ANCHORED.ids, gemma.rows, variant, strict=True) if a != b]
    assert moved == [("whitespace-spaces", 6, 7)]


@pytest.mark.real
@each_method
@pytest.mark.parametrize("name", ["tekken-240911", "mistral-v2", "mistral-v3", "mistral-v7", "roberta"])
def test_another_file_of_a_vocabulary_has_its_fingerprint(name, method):
    counted, found = reference_from(name, "", load_named(name), method), bundled_library(method).find(name)
    assert (counted.rows, counted.rewritten) == (found.rows, found.rewritten)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("RoBERTa", "gpt2"),
        ("mistral-v7", "mistral-v1"),
        ("zai-org/glm-4.7-flash", "glm5"),
        ("gpt-5", "o200k"),
        ("openai/gpt-4o-mini", "o200k"),
        ("Llama 3.1", "llama3"),
        ("claude-opus-4-1", "claude3"),
        *((name, None) for name in ["llama", "gpt-6", "claude", "mistral-large", "grok-4", "qwen3-max"]),
        # A repository or a file is read, since its name proves nothing.
        *((name, None) for name in ["acme/Llama-3-8B", "llama-3-8b.gguf", "./qwen2.5-7b"]),
    ],
)
def test_what_expect_means(name, meant):
    assert getattr(LIBRARY.expected(name), "name", None) == meant


def test_a_suites_own_references_follow_the_bundled_ones():
    mine = replace(LIBRARY.find("kimi"), name="Mine", aliases=("o200k",), rows=(1,) * 50)
    library = LIBRARY.with_own([mine])
    assert library.references == (*LIBRARY, mine)
    assert (library.find("mine"), library.find("o200k").name, LIBRARY.find("mine")) == (mine, "o200k", None)


@each_method
def test_a_rewriting_lists_only_rows_that_it_moves(method):
    for reference in bundled_library(method):
        for rewriting, moved in reference.rewritten.items():
            assert moved
            assert moved.keys() <= method.rewritable[rewriting]
            assert all(cost != reference.rows[row] for row, cost in moved.items())


def test_references_are_never_offered_for_other_strings():
    with pytest.raises(TokenprintError, match="not built for"):
        bundled_library(Anchored(ANCHORED.strings[::-1]))


def test_the_library_loads_without_third_party_packages():
    code = (
        "import sys; before = set(sys.modules); import tokenprint.references as r, tokenprint.method as m;"
        "r.sold_as(r.bundled_library(m.get_method()), 'gpt-5');"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["tokenprint"]
