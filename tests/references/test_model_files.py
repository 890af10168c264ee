"""The files that lie in a model's folder either count exactly as the maker's vocabulary does, or are refused."""

import json

import gguf
import pytest
import sentencepiece
from llama_server import spelled_for_gguf
from shared_vocabularies import FROM_MAKERS, copy_of

from tokenprint.errors import TokenprintError
from tokenprint.method import get_method
from tokenprint.references import bundled_library
from tokenprint.vocabularies import load_file, named_file
from tokenprint.vocabularies.formats import read_ranks, tekken_ranks
from tokenprint.vocabularies.patterns import GGUF_SPLITS

METHODS = [get_method("anchored"), get_method("bare")]
VOCABULARY_WITH_SPLITTER = {
    "smollm": "smollm2",
    "llama-bpe": "llama3",
    "glm4": "glm4",
    "llama4": "llama4",
    "gpt-4o": "o200k",
    "qwen2": "qwen2",
    "qwen35": "qwen3.5",
    "tekken": "tekken",
    "gpt-2": "gpt2",
    "starcoder": "starcoder2",
    "refact": "starcoder",
    "deepseek-v3": "deepseek-v3",
}
TINY = {"model": "gpt2", "pre": "gpt-2", "tokens": ["a", "b", "ab"], "token_type": [1, 1, 1], "merges": ["a b"]}


def real_after_the_first(cases):
    first, *rest = cases
    return [first, *(pytest.param(case, marks=pytest.mark.real) for case in rest)]


def rows(vocabulary):
    return [method.offline_rows(vocabulary.count) for method in METHODS]


def reference_rows(name):
    return [bundled_library(method).find(name).rows for method in METHODS]


def content_of(name):
    return named_file(name).read_bytes() if name in FROM_MAKERS else copy_of(name)


def byte_pair_tables(name):
    """The tokens in order, the merges, and the added tokens."""
    content = content_of(name)
    if not content.startswith(b"{"):
        return *spelled_for_gguf(read_ranks(content)), []
    document = json.loads(content)
    if "model" not in document:
        return *spelled_for_gguf(tekken_ranks(document)), []
    ids = document["model"]["vocab"]
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in document["model"]["merges"]]
    return sorted(ids, key=ids.get), merges, [token["content"] for token in document["added_tokens"]]


def write_gguf(path, fields):
    writer = gguf.GGUFWriter(path, "llama")
    for key, value in fields.items():
        add = {str: writer.add_string, bool: writer.add_bool, list: writer.add_array}[type(value)]
        add(f"tokenizer.ggml.{key}", value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def write_vocab_json(folder, name):
    tokens, merges, _ = byte_pair_tables(name)
    (folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *merges, ""]), encoding="utf-8")
    return folder / "vocab.json"


@pytest.mark.parametrize("splitter", real_after_the_first(sorted(GGUF_SPLITS, key=lambda name: name != "smollm")))
def test_a_byte_pair_gguf_counts_as_its_makers_file(splitter, tmp_path):
    name = VOCABULARY_WITH_SPLITTER[splitter]
    tokens, merges, added = byte_pair_tables(name)
    tokens, added = list(dict.fromkeys(tokens + added)), set(added)
    kinds = [4 if token in added else 1 for token in tokens]
    fields = {"model": "gpt2", "pre": splitter, "tokens": tokens, "token_type": kinds, "merges": merges}
    assert rows(load_file(write_gguf(tmp_path / "model.gguf", fields))) == reference_rows(name)


@pytest.mark.parametrize("name", real_after_the_first(["mistral-v1", "llama2", "gemma2", "gemma3", "yi"]))
def test_a_sentencepiece_gguf_counts_as_its_makers_file(name, tmp_path):
    pieces = sentencepiece.SentencePieceProcessor(model_proto=content_of(name))
    ids = range(pieces.vocab_size())
    # This is how llama.cpp's converter tells the kinds apart.
    tests = {2: pieces.is_unknown, 3: pieces.is_control, 5: pieces.is_unused, 6: pieces.is_byte}
    fields = {
        "model": "llama",
        "tokens": [pieces.id_to_piece(n) for n in ids],
        "scores": [pieces.get_score(n) for n in ids],
        "token_type": [next((kind for kind, test in tests.items() if test(n)), 1) for n in ids],
        "add_space_prefix": name in ("mistral-v1", "llama2"),
    }
    assert rows(load_file(write_gguf(tmp_path / "model.gguf", fields))) == reference_rows(name)


def test_the_weights_of_a_gguf_are_neither_read_nor_hashed(tmp_path):
    path = write_gguf(tmp_path / "model.gguf", TINY)
    before = load_file(path)
    with path.open("ab") as file:
        file.truncate(1 << 30)
    assert (load_file(tmp_path).sha256, load_file(path).count("abab")) == (before.sha256, 2)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (TINY | {"pre": "new-splitter"}, "splits text in a way, 'new-splitter'"),
        (TINY | {"model": "t5"}, "a kind of vocabulary, 't5'"),
        (TINY | {"model": "llama", "scores": [0.0] * 3}, "has lost the order"),
        ({}, "holds no vocabulary"),
    ],
)
def test_a_gguf_that_might_count_wrongly_is_refused(fields, message, tmp_path):
    with pytest.raises(TokenprintError, match=f"{message}.*Use the model's tokenizer.json"):
        load_file(write_gguf(tmp_path / "model.gguf", fields))


def test_a_gguf_that_is_cut_short_is_refused(tmp_path):
    path = write_gguf(tmp_path / "model.gguf", TINY)
    content = path.read_bytes()
    for length in range(4, len(content), 7):
        path.write_bytes(content[:length])
        with pytest.raises(TokenprintError, match="cut short"):
            load_file(path)


def test_vocab_json_is_read_where_its_pattern_is_certain(tmp_path):
    assert rows(load_file(write_vocab_json(tmp_path, "gpt2"))) == reference_rows("gpt2")
    (tmp_path / "added_tokens.json").write_text(json.dumps({" " * 8: 50257}))
    assert load_file(tmp_path).count(" " * 8) == 1


@pytest.mark.real
def test_qwens_vocab_json_is_read(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "Qwen2Tokenizer"}')
    assert rows(load_file(write_vocab_json(tmp_path, "qwen2"))) == reference_rows("qwen2")


def test_any_other_vocab_json_is_refused_unless_tokenizer_json_is_beside_it(tmp_path):
    path = write_vocab_json(tmp_path, "smollm2")
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    with pytest.raises(TokenprintError, match="does not say how text is split"):
        load_file(path)
    (tmp_path / "merges.txt").unlink()
    with pytest.raises(TokenprintError, match=r"needs merges\.txt beside it"):
        load_file(path)
    (tmp_path / "tokenizer.json").write_bytes(content_of("smollm2"))
    assert rows(load_file(path)) == reference_rows("smollm2")


@pytest.mark.parametrize("name", ["bert", "bert-cased"])
def test_vocab_txt_is_read_only_with_its_settings(name, tmp_path):
    ids = json.loads(content_of(name))["model"]["vocab"]
    path, config = tmp_path / "vocab.txt", tmp_path / "tokenizer_config.json"
    path.write_text("".join(f"{token}\n" for token in sorted(ids, key=ids.get)), encoding="utf-8")
    with pytest.raises(TokenprintError, match="whether text is lower-cased"):
        load_file(path)
    config.write_text('{"do_lower_case": false, "tokenizer_class": "BertJapaneseTokenizer"}')
    with pytest.raises(TokenprintError, match="not split as BERT"):
        load_file(path)
    config.write_text(json.dumps({"do_lower_case": name == "bert"}))
    assert rows(load_file(path)) == reference_rows(name)


def test_kimis_rank_file_needs_no_pattern(tmp_path):
    (tmp_path / "tiktoken.model").write_bytes(copy_of("kimi"))
    assert rows(load_file(tmp_path)) == reference_rows("kimi")
