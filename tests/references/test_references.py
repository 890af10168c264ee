"""The bundled library is what the makers' vocabularies give, and is cheap to load."""

import subprocess
import sys

import pytest

from tokenprint.errors import TokenprintError
from tokenprint.method import Anchored, get_method
from tokenprint.references import LIBRARY_FILE, find_reference, library
from tokenprint.references.build import rebuild, reference_from
from tokenprint.vocabularies import SOURCES, load_named

each_method = pytest.mark.parametrize("method", [get_method("anchored"), get_method("bare")], ids=lambda m: m.name)


def test_the_library_equals_a_rebuild(tmp_path):
    assert rebuild(tmp_path / "library.json").read_text() == LIBRARY_FILE.read_text()


@each_method
def test_each_vocabulary_is_found_as_one_distinct_reference(method):
    assert len({reference.rows for reference in library(method)}) == len(library(method))
    names = [name for reference in library(method) for name in (reference.name, *reference.aliases)]
    assert len(names) == len(set(names))
    assert all(reference.used_by for reference in library(method))
    for name in SOURCES:
        counted, found = reference_from(name, "", load_named(name), method), find_reference(name, method)
        assert (counted.rows, counted.rewritten) == (found.rows, found.rewritten)


@each_method
def test_equal_vectors_are_aliases(method):
    assert find_reference("RoBERTa", method).name == "gpt2"
    assert find_reference("mistral-v7", method).name == "mistral-v1"
    assert find_reference("llama", method) is None


@each_method
def test_a_rewriting_lists_only_rows_that_it_moves(method):
    for reference in library(method):
        for rewriting, moved in reference.rewritten.items():
            assert moved
            assert moved.keys() <= method.rewritable[rewriting]
            assert all(cost != reference.rows[row] for row, cost in moved.items())


def test_references_are_never_offered_for_other_strings():
    with pytest.raises(TokenprintError, match="not built for"):
        library(Anchored(get_method().strings[::-1]))


def test_the_library_loads_without_third_party_packages():
    code = (
        "import sys; before = set(sys.modules); import tokenprint.references;"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["tokenprint"]
