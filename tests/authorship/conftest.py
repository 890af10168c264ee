"""Skipping without the extra, and tiny random models with the architectures of the paper's."""

import importlib.util
import io
import json
import os
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from tokenprint.authorship.corpus import Text, write_corpus
from tokenprint.cli.authorship import EXTRA_MODULES, authorship

MISSING = sorted(name for name in EXTRA_MODULES if importlib.util.find_spec(name) is None)
NEED_NO_EXTRA = {"test_corpus.py", "test_without_extra.py"}
SHARED = Path(__file__).parents[3] / "shared" / "data"

COMMON_WORDS = ["the", "city", "school", "law", "people", "should", "must", "because", "and", "not"]
OWN_WORDS = {
    "owl": ["therefore", "evidence", "premise", "follows", "hence", "reason"],
    "fox": ["wow", "amazing", "really", "totally", "super", "honestly"],
}


class NeedsExtra(pytest.Module):
    def collect(self):
        reason = f"the authorship extra is not installed ({MISSING[0]} is missing)"
        if os.environ.get("TOKENPRINT_REQUIRE_AUTHORSHIP") == "1":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason, allow_module_level=True)


def pytest_pycollect_makemodule(module_path, parent):
    if MISSING and module_path.name not in NEED_NO_EXTRA:
        return NeedsExtra.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKENPRINT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        pytest.skip("the development corpora in ../shared/data are absent")
    return SHARED


@pytest.fixture(scope="session")
def cli():
    """Runs `tokenprint authorship`. A TokenprintError is raised for the test to see."""

    def run(*arguments):
        return CliRunner().invoke(authorship, list(map(str, arguments)), catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def essays():
    """Two families that differ in vocabulary, in two versions, on twenty topics."""
    rng = random.Random(0)

    def essay(family):
        sentences = (" ".join(rng.choices(COMMON_WORDS + OWN_WORDS[family], k=10)) for _ in range(6))
        return " ".join(f"{sentence.capitalize()}." for sentence in sentences)

    return [
        Text(f"{family}-{version}/{topic}", essay(family), family, f"{family}-{version}", version, f"t{topic}")
        for family in OWN_WORDS
        for version in ("v1", "v2")
        for topic in range(20)
    ]


@pytest.fixture(scope="session")
def essays_file(essays, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "essays.jsonl"
    write_corpus(path, essays)
    return path


@pytest.fixture(scope="session")
def tiny(essays, tmp_path_factory):
    """A folder of models: mpnet, arir, longformer, dipper, opus-en-fr and opus-fr-en."""
    import sentencepiece
    import tokenizers
    import torch
    import transformers as hf

    root = tmp_path_factory.mktemp("models")
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    words = [*special, ".", *COMMON_WORDS, *OWN_WORDS["owl"], *OWN_WORDS["fox"]]
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: i for i, w in enumerate(words)}, "<unk>"))
    backend.normalizer = tokenizers.normalizers.Lowercase()
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        **dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), special, strict=True)),
        model_input_names=["input_ids", "attention_mask"],
        model_max_length=500,
    )

    def save(name, model, its_tokenizer=tokenizer):
        model.save_pretrained(root / name)
        its_tokenizer.save_pretrained(root / name)

    torch.manual_seed(0)
    size = {"vocab_size": len(words), "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    size["num_attention_heads"] = 2
    save("mpnet", hf.MPNetModel(hf.MPNetConfig(**size)))
    labels = dict(enumerate(["No-Relation", "Inference", "Conflict", "Rephrase"]))
    arir = hf.RobertaConfig(**size, id2label=labels, initializer_range=0.5)
    save("arir", hf.RobertaForSequenceClassification(arir))
    save("longformer", hf.LongformerModel(hf.LongformerConfig(**size, attention_window=8)))
    t5 = hf.T5Config(vocab_size=len(words), d_model=16, d_ff=16, d_kv=8, num_layers=1, num_heads=2)
    t5.update({"decoder_start_token_id": 1, "pad_token_id": 1, "eos_token_id": 2})
    save("dipper", hf.T5ForConditionalGeneration(t5))

    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text.text for text in essays), model_writer=pieces, vocab_size=40, minloglevel=2
    )
    (root / "pieces.spm").write_bytes(pieces.getvalue())
    names = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue()).id_to_piece(list(range(40)))
    (root / "vocab.json").write_text(json.dumps({name: i for i, name in enumerate([*names, "<pad>"])}))
    files = [str(root / name) for name in ("pieces.spm", "pieces.spm", "vocab.json")]
    marian = hf.MarianConfig(vocab_size=41, d_model=16, encoder_layers=1, decoder_layers=1)
    marian.update({"pad_token_id": 40, "decoder_start_token_id": 40, "eos_token_id": 2})
    for direction, word in (("en-fr", "o"), ("fr-en", "e")):
        model = hf.MarianMTModel(marian)
        # Each direction says one letter and stops, so that a test can tell which one spoke last.
        model.final_logits_bias[0, [names.index(word), 2]] = torch.tensor([50.0, 100.0])
        model.generation_config.min_length = 2
        save(f"opus-{direction}", model, hf.MarianTokenizer(*files))
    return root


@pytest.fixture(scope="session")
def tiny_graphs(tiny):
    """The options that build graphs with the tiny models."""
    return ["--encoder", tiny / "mpnet", "--scorer", tiny / "arir"]
