"""A name never accuses an honest seller, and exposes nearly every model of another maker."""

from dataclasses import replace

import pytest
from names import NAME_LISTS, catalogue_cases, score, written_cases
from shared_vocabularies import shared_file

from tokenprint.method import get_method
from tokenprint.references import bundled_library, sold_as
from tokenprint.references.names import rules

LIBRARY = bundled_library(get_method())


def outcome(vocabulary, *names, library=LIBRARY):
    sale, reference = sold_as(library, *names), library.find(vocabulary)
    if sale is None:
        return None
    assert not (sale.fits(reference) and sale.rules_out(reference))
    return "fits" if sale.fits(reference) else "ruled out" if sale.rules_out(reference) else "undecided"


@pytest.fixture(scope="module")
def catalogue():
    shared_file("vocabularies/catalogue-vocabularies.json")
    return score(LIBRARY, catalogue_cases())


def test_the_real_catalogue_served_honestly_is_never_accused(catalogue):
    assert catalogue.accused == []
    assert catalogue.in_library >= 275
    assert catalogue.confirmed >= 250


def test_the_real_catalogue_served_by_other_makers_is_exposed(catalogue):
    assert catalogue.with_family >= 260
    assert catalogue.ruled_out >= 0.95
    assert catalogue.fitting == []


@pytest.mark.parametrize("path", NAME_LISTS, ids=lambda path: path.stem)
def test_names_as_sellers_spell_them(path):
    total = score(LIBRARY, written_cases(path))
    assert (total.accused, total.fitting) == ([], [])
    assert total.with_family >= 100
    assert total.ruled_out >= 0.75


@pytest.mark.parametrize(
    "name", ["gpt-4o", "claude-opus", "Llama 3.1", "llama-70b", "Mistral Nemo", "o200k", "Llama3", "Claude", "grok-4"]
)
def test_another_makers_name_rules_out_qwen(name):
    assert outcome("qwen2", name) == "ruled out"


@pytest.mark.parametrize(
    ("vocabulary", "name", "expected"),
    [
        ("qwen2", "Qwen2.5-72B", "fits"),
        ("qwen2", "qwen3", "fits"),
        ("qwen2", "deepseek-r1-distill-qwen", "fits"),
        ("qwen2", "deepseek-r1", "undecided"),
        ("qwen2", "hermes-4", "undecided"),
        ("cl100k", "gpt-4", "fits"),
        ("cl100k", "GPT", "fits"),
        ("cl100k", "GPT-4o", "ruled out"),
        ("claude2", "claude-opus-5", "undecided"),
        ("claude3", "claude-opus-5", "ruled out"),
        ("starcoder", "starcoder2", "undecided"),
        ("o200k", "llama-5", "undecided"),
        ("o200k", "nova-pro", "undecided"),
        *(("qwen2", name, None) for name in ["Acme", "novasky", "a", "model-12", "mystery", "stealth", "", "Other"]),
    ],
)
def test_what_a_name_says_of_a_vocabulary(vocabulary, name, expected):
    assert outcome(vocabulary, name) == expected


@pytest.mark.parametrize(
    ("name", "label", "maker", "known"),
    [
        ("openai/gpt-5-mini", "gpt-5", "openai", ["o200k"]),
        ("deepseek-r1-distill-llama-70b", "llama", "meta", []),
        ("llama3.1:8b-instruct-q4_K_M", "llama-3.1", "meta", ["llama3"]),
        ("llama-3-swallow-8b", "llama-3", "meta", []),
        ("gpt-6", "gpt-6", "openai", []),
        ("claude-opus-4-1", "claude-opus-4.1", "anthropic", []),
        ("claude3", "claude3", "anthropic", []),
        ("kimi-k2", "kimi-k2", "moonshot", ["kimi"]),
    ],
)
def test_a_vocabulary_is_known_only_for_the_very_release(name, label, maker, known):
    sale = sold_as(LIBRARY, name)
    assert (sale.label, sale.maker, [reference.name for reference in sale.known]) == (label, maker, known)


def test_a_references_name_fits_that_reference_alone():
    for reference in LIBRARY:
        for name in (reference.name, *reference.aliases):
            assert [each for each in LIBRARY if sold_as(LIBRARY, name).fits(each)] == [reference]


def test_a_hub_id_settles_what_the_name_leaves_open():
    assert outcome("qwen2", "deepseek/deepseek-r1", "deepseek-ai/DeepSeek-R1", "DeepSeek") == "ruled out"
    assert outcome("qwen2", "house-model", "Qwen/Qwen3-8B", None) == "fits"
    assert sold_as(LIBRARY, "llama-3-8b", "acme/Extended-8B").known == ()


def test_names_that_disagree_accuse_only_where_both_do():
    names = ("llama-3.1-8b", "Qwen/Qwen3-8B", None)
    assert [outcome(each, *names) for each in ("llama3", "qwen2", "kimi")] == ["undecided", "undecided", "ruled out"]


def test_a_catalogues_label_alone_confirms_and_never_accuses():
    names = ("acme/story-12b", None, "Qwen")
    assert [outcome(each, *names) for each in ("qwen2", "tekken")] == ["fits", "undecided"]


def test_a_suites_own_reference_is_sold_by_its_name_and_never_ruled_out_by_a_rule():
    own = replace(LIBRARY.find("kimi"), name="my-grok", sha256="", rows=(1,) * 50)
    library = LIBRARY.with_own([own])
    assert [outcome(each, "My-Grok", library=library) for each in ("my-grok", "kimi")] == ["fits", "ruled out"]
    assert sold_as(library, "my-grok").known == ()
    assert outcome("my-grok", "grok-4", library=library) == "undecided"


def test_claude_is_still_contradicted_where_it_has_no_figures():
    assert outcome("qwen2", "claude-opus-5", library=bundled_library(get_method("bare"))) == "ruled out"


def test_every_rule_compiles_and_names_references():
    releases = [release for families in rules().families.values() for each in families for release in each.releases]
    assert all(release.regex for release in releases)
    assert {name for each in releases for name in (*each.fits, *each.allows)} <= {each.name for each in LIBRARY}
    assert {each.certainty for each in releases} == {"file", "release", "family", "borrower", "none"}
