"""The loaders count as the makers do, and say what is wrong with a file, a download or a repository."""

import base64
import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import huggingface_hub
import pytest
from huggingface_hub import errors as hub_errors
from shared_vocabularies import shared_file, vocabulary

from tokenprint.errors import TokenprintError
from tokenprint.method import get_method
from tokenprint.vocabularies import SOURCES, VocabularyUnavailable, load_file, load_hub, load_named, named_file
from tokenprint.vocabularies.named import rows_digest

BARE = get_method("bare")
KNOWN_STRINGS = {
    "emoji-skin-tones": "".join(f"\N{THUMBS UP SIGN}{chr(tone)}" for tone in range(0x1F3FB, 0x1F400)),
    "emoji-family": "\N{ZERO WIDTH JOINER}".join("\N{MAN}\N{WOMAN}\N{GIRL}\N{BOY}") * 3,
    "digits-thirty": "1234567890" * 3,
    "repeated-word": "buffalo " * 20,
    "emoji-flags": "".join(chr(0x1F1E6 + ord(letter) - ord("A")) for letter in "GBUSJPDE"),
}


def rows(vocabulary):
    return BARE.offline_rows(vocabulary.count)


def rank_lines(tokens):
    return b"".join(b"%b %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))


@pytest.fixture(scope="module")
def real_counts():
    return json.loads(shared_file("real-endpoint-counts.json").read_bytes())


@pytest.fixture
def local_index(tmp_path, monkeypatch):
    """An empty cache, and a folder as pip's only index. Call it to publish a wheel there as Qwen's."""
    monkeypatch.setenv("TOKENPRINT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    version = SOURCES["qwen2"].requirement.partition("==")[2]

    def publish(content):
        path = tmp_path / f"qwen_agent-{version}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            info = f"qwen_agent-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: qwen-agent\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\n")
            wheel.writestr(SOURCES["qwen2"].member, content)
        return path

    return publish


@pytest.fixture(scope="module")
def qwen_file():
    return named_file("qwen2").read_bytes()


@pytest.mark.parametrize(
    ("name", "published"),
    [("o200k", [13, 33, 10, 22, 16]), ("llama3", [30, 45, 10, 22, 24]), ("tekken", [40, 57, 30, 41, 32])],
)
def test_the_published_values_reproduce(name, published):
    assert KNOWN_STRINGS.items() <= {probe.id: probe.text for probe in BARE.strings}.items()
    assert [load_named(name).count(text) for text in KNOWN_STRINGS.values()] == published


@pytest.mark.parametrize("name", ["qwen2", "o200k", "llama3", "deepseek"])
def test_counts_measured_on_real_endpoints_reproduce(real_counts, name):
    count = vocabulary("deepseek-v3" if name == "deepseek" else name).count
    [endpoint] = [endpoint for endpoint, equal in real_counts["equal_offline"].items() if equal == name]
    assert [count(text) - count("a") for text in real_counts["probes"].values()] == real_counts["measured"][endpoint]


def test_qwen_normalises_first_and_llama_does_not():
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    assert load_named("qwen2").count(composed) == load_named("qwen2").count(decomposed)
    assert load_named("llama3").count(f" {composed}") < load_named("llama3").count(f" {decomposed}")


def test_truncation_padding_and_special_tokens_are_ignored(tmp_path):
    document = json.loads(named_file("bert").read_bytes())
    document["truncation"] = {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0}
    document["padding"] = {
        "strategy": {"Fixed": 4},
        "direction": "Right",
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    count = load_file(tmp_path).count
    assert (count("the"), count("the " * 600)) == (1, 600)


@pytest.mark.parametrize("name", ["llama3", "mistral-v1", "gpt2"])
def test_threads_can_share_a_vocabulary(name):
    vocabulary = load_named(name)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(rows, [vocabulary] * 32)) == {rows(vocabulary)}


def test_an_unknown_rank_file_needs_its_pattern(tmp_path):
    path = tmp_path / "mine.tiktoken"
    path.write_bytes(rank_lines([*(bytes([byte]) for byte in range(256)), b"12"]))
    with pytest.raises(TokenprintError, match=r"does not say how text is split\. Use the model's tokenizer"):
        load_file(path)
    with pytest.raises(TokenprintError, match="Unknown split pattern"):
        load_file(path, pattern="llama")
    assert [load_file(tmp_path, pattern=name).count("12") for name in ["llama3", "qwen2"]] == [1, 2]


@pytest.mark.parametrize(
    "content", [b"", b"hello", b'{"model": 3}', b'{"model": {}}', b'{"a": 1}', b'{"model', rank_lines([b"a"])]
)
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "tokenizer.model").write_bytes(content)
    with pytest.raises(TokenprintError, match=r"tokenizer\.model is not a readable"):
        load_file(tmp_path, pattern="llama3")


def test_a_missing_file_or_name_is_named(tmp_path):
    with pytest.raises(TokenprintError, match="holds no vocabulary file"):
        load_file(tmp_path)
    with pytest.raises(TokenprintError, match="No such file"):
        load_file(tmp_path / "absent.json")
    with pytest.raises(TokenprintError, match="Use one of: o200k"):
        load_named("llama")


def test_a_download_is_made_once_and_again_when_damaged(qwen_file, local_index):
    wheel = local_index(qwen_file)
    with ThreadPoolExecutor(4) as pool:
        [path] = set(pool.map(named_file, ["qwen2"] * 4))
    wheel.unlink()
    assert named_file("qwen2").read_bytes() == qwen_file
    path.write_bytes(qwen_file[:1000])
    with pytest.raises(VocabularyUnavailable, match="pip could not download qwen-agent"):
        named_file("qwen2")


def test_a_download_with_another_hash_is_not_kept(local_index, tmp_path):
    local_index(b"something else")
    with pytest.raises(VocabularyUnavailable, match="not the pinned"):
        named_file("qwen2")
    assert not list(tmp_path.glob("cache/vocabularies/[!.]*"))


def test_a_makers_file_with_no_known_hash_is_checked_by_its_counts(monkeypatch, tmp_path):
    files = {"falcon": named_file("gpt2"), "jamba": named_file("mistral-v1")}
    monkeypatch.setitem(SOURCES, "jamba", replace(SOURCES["jamba"], rows_digest=rows_digest(load_named("mistral-v1"))))
    monkeypatch.setenv("TOKENPRINT_CACHE", str(tmp_path))
    hub = {SOURCES[name].repository: file for name, file in files.items()}
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda repository, *args, **options: hub.pop(repository))
    assert named_file("jamba").read_bytes() == named_file("jamba").read_bytes() == files["jamba"].read_bytes()
    with pytest.raises(VocabularyUnavailable, match="does not count as the reference does"):
        named_file("falcon")


@pytest.mark.parametrize(("name", "message"), [("claude3", "is reconstructed"), ("grok1", "xai-org/grok-1")])
def test_a_vocabulary_that_cannot_be_fetched_says_why(name, message, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKENPRINT_CACHE", str(tmp_path))
    with pytest.raises(VocabularyUnavailable, match=message):
        named_file(name)


@pytest.mark.real
@pytest.mark.skipif(huggingface_hub.is_offline_mode(), reason="it downloads from the hub")
def test_a_hub_repository_and_its_sentencepiece_file_agree():
    pieces = load_file(huggingface_hub.hf_hub_download("google-t5/t5-small", "spiece.model"))
    assert rows(load_hub("google-t5/t5-small")) == rows(pieces) == rows(load_named("t5"))


def refused(kind, status):
    return kind("refused", response=httpx.Response(status, request=httpx.Request("GET", "http://hub.invalid")))


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (refused(hub_errors.GatedRepoError, 403), "is gated"),
        (refused(hub_errors.RepositoryNotFoundError, 404), "is missing"),
        (hub_errors.LocalEntryNotFoundError("no connection"), "offline"),
        (httpx.ReadTimeout("slow"), "ReadTimeout"),
    ],
)
def test_an_unavailable_repository_states_the_cause(monkeypatch, error, cause):
    def fail(*args, **options):
        raise error

    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    with pytest.raises(VocabularyUnavailable, match=f"acme/model .*{cause}"):
        load_hub("acme/model")


def test_a_repository_with_only_code_has_no_vocabulary(monkeypatch, tmp_path):
    (tmp_path / "tokenization_acme.py").touch()
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *args, **options: str(tmp_path))
    with pytest.raises(VocabularyUnavailable, match="has no tokenizer file"):
        load_hub("acme/model")
