import json
import shutil
from dataclasses import replace

import pytest
import torch
from test_attributor import KNOWN, corpus, fresh

from tokenprint.authorship import defaults
from tokenprint.authorship.corpus import Text, read_corpus, write_corpus
from tokenprint.authorship.graphs.classifier import GraphClassifier
from tokenprint.errors import TokenprintError
from tokenprint.lab import LabModel
from tokenprint.probes.essays.prompts import essay_prompts


def verdicts(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def unseen(essays, tmp_path):
    """Trains on topics 0 to 15 in train.jsonl, with some bad texts, and returns the other topics' texts."""
    bad = [Text("empty", "", "owl", "owl-v1"), Text("lonely", essays[0].text, "rare", "rare-v1")]
    write_corpus(tmp_path / "train.jsonl", [*(text for text in essays if int(text.topic[1:]) < 16), *bad])
    texts = [text for text in essays if int(text.topic[1:]) >= 16]
    write_corpus(tmp_path / "new.jsonl", [Text("\x1b[2J", "Too short."), *(Text(t.id, t.text) for t in texts)])
    return texts


@pytest.mark.parametrize("classifier", ["default", *defaults.ARCHITECTURES])
def test_train_then_attribute(cli, classifier, unseen, tiny_graphs, tmp_path):
    options = [] if classifier == "default" else ["--classifier", classifier, "--edges", "argmax", *tiny_graphs]
    model = tmp_path / "model"
    trained = cli("train", tmp_path / "train.jsonl", "--out", model, *options)
    assert "Skipped empty: the text is empty" in trained.stderr
    assert "'rare' has 1 of the 5" in trained.stderr
    assert "It will only guess, because the corpus was too small" in trained.stderr
    assert {file.suffixes[0] for file in model.iterdir()} == {".json", ".safetensors"}

    short, *rest = verdicts(cli("attribute", tmp_path / "new.jsonl", "--model", model, "--json"))
    assert (short["best"], short["family"], "too short" in short["reason"]) == (None, None, True)
    assert [row["id"] for row in rest] == [text.id for text in unseen]
    assert sum(row["best"] == text.family for row, text in zip(rest, unseen, strict=True)) >= 14
    assert "\\x1b[2J" in cli("attribute", tmp_path / "new.jsonl", "--model", model).stdout

    write_corpus(tmp_path / "foxes.jsonl", [text for text in unseen if text.family == "fox"])
    [pooled] = verdicts(cli("attribute", tmp_path / "foxes.jsonl", "--model", model, "--pool", "--json"))
    assert (pooled["best"], {row["family"] for row in [pooled, *rest]}) == ("fox", {None})
    assert "name several families" in cli("attribute", tmp_path / "train.jsonl", "--model", model, "--pool").stderr


@pytest.mark.parametrize("fields", [{}, {"prompt": None}, {"topic_id": None}, {"prompt": None, "topic_id": None}])
def test_train_says_when_it_cannot_know_which_texts_share_a_topic(cli, fields, tmp_path):
    write_corpus(tmp_path / "train.jsonl", [replace(text, **fields) for text in corpus(["header", "lister"], 6)])
    said = cli("train", tmp_path / "train.jsonl", "--out", tmp_path / "model").stderr
    assert ("No row has a `prompt` or a `topic_id`" in said) == (len(fields) == 2)


def test_a_graph_classifier_names_only_what_the_attributor_verifies(cli, tiny_graphs, tmp_path, monkeypatch):
    model = tmp_path / "model"
    write_corpus(tmp_path / "train.jsonl", corpus(topics=21))
    cli("train", tmp_path / "train.jsonl", "--out", model, "--classifier", "gcn", "--threshold", "T3", *tiny_graphs)

    def attributed(author, guess, *options):
        """What the command says when the network's guess is `guess`."""
        ranking = torch.eye(len(KNOWN))[KNOWN.index(guess)]
        monkeypatch.setattr(GraphClassifier, "_log_probabilities", lambda _, texts: ranking.repeat(len(texts), 1))
        write_corpus(tmp_path / "new.jsonl", [Text(str(place), text) for place, text in enumerate(fresh(author, 10))])
        rows = verdicts(cli("attribute", tmp_path / "new.jsonl", "--model", model, "--json", *options))
        assert {row["best"] for row in rows} == {guess}
        return {(row["family"], row["release"]) for row in rows}, rows[0]["reason"]

    assert attributed("lister", "lister", "--pool")[0] == {("lister", "lister")}
    assert attributed("lister", "lister")[0] == {("lister", "lister"), (None, None)}
    assert attributed("mimic", "lister")[0] == attributed("mimic", "lister", "--pool")[0] == {(None, None)}
    assert attributed("lister", "talker", "--pool") == (
        {(None, None)},
        "the signs disagree: the graph points to talker, the style to lister",
    )

    path = model / defaults.GRAPH_MODEL_FILE
    description = json.loads(path.read_text())
    path.write_text(json.dumps(description | {"attributor_corpus_sha256": "0"}))
    with pytest.raises(TokenprintError, match="another model's"):
        attributed("lister", "lister")
    del description["attributor_corpus_sha256"]
    path.write_text(json.dumps(description | {"format": 1}))
    found, reason = attributed("lister", "lister", "--pool")
    assert (found, "train it again" in reason) == ({(None, None)}, True)


def test_a_model_carries_its_fast_scorer_and_notices_damage(cli, unseen, tiny, tmp_path):
    encoder, scorer, model = (shutil.copytree(tiny / "mpnet", tmp_path / "mpnet"), tmp_path / "s", tmp_path / "m")
    texts = tmp_path / "train.jsonl"
    cli("train-scorer", texts, "--distil", tiny / "arir", "--pairs", 50, "--encoder", encoder, "--out", scorer)
    cli("train", texts, "--out", model, "--classifier", "gat", "--scorer", scorer, "--label", "model")
    shutil.rmtree(scorer)
    attribute = ["attribute", tmp_path / "new.jsonl", "--model", model, "--json"]
    assert {row["best"] for row in verdicts(cli(*attribute))[1:]} <= {text.model for text in unseen}

    with pytest.raises(TokenprintError, match="another kind of model"):
        cli("train", texts, "--out", model)
    (encoder / "config.json").write_text("{}")
    with pytest.raises(TokenprintError, match="has moved or changed"):
        cli(*attribute)
    (model / "graph-classifier.safetensors").write_bytes(b"cut short")
    with pytest.raises(TokenprintError, match="missing or damaged"):
        cli(*attribute)
    (model / "graph-classifier.json").write_text('{"format": 2}')
    with pytest.raises(TokenprintError, match="does not describe a trained model"):
        cli(*attribute)


def test_a_graph_option_is_never_silently_ignored(cli, essays_file, tmp_path):
    with pytest.raises(TokenprintError, match="--layers is for the graph networks"):
        cli("train", essays_file, "--out", tmp_path, "--layers", 2)


def test_generate_keeps_what_arrived_and_asks_only_for_the_rest(cli, suite, essays):
    patchy = LabModel("gpt2", reply=lambda prompt: "" if "argues against" in prompt else essays[0].text)
    suite.add("a", patchy, family="owl").add("b", LabModel("gpt2", reply=lambda _: essays[-1].text)).write()
    with pytest.raises(TokenprintError, match="lab/b has no `family`"):
        cli("generate", "lab/a", "lab/b", "--out", "corpus.jsonl")
    assert not suite.posts

    command = ["generate", "lab/a", "lab/b=fox/later", "--topics", 2, "--out", "corpus.jsonl"]
    with pytest.raises(TokenprintError, match="2 essays are missing"):
        cli(*command)
    assert len(read_corpus(suite.root / "corpus.jsonl")) == 6
    patchy.reply = lambda _: essays[1].text
    suite.lab.requests.clear()
    cli(*command)
    assert len(suite.posts) == 2
    texts = read_corpus(suite.root / "corpus.jsonl")
    assert [text.family for text in texts] == ["owl"] * 4 + ["fox"] * 4
    labels, prompt = ("fox", "lab/b", "later", "topic-02"), essay_prompts(4)[-1].prompt
    assert texts[-1] == Text("lab/b/topic-02/against", essays[-1].text, *labels, prompt=prompt)


def test_a_budget_too_small_sends_nothing(cli, suite):
    suite.add("a", "gpt2", family="owl", price={"input": 100, "output": 100}).write()
    with pytest.raises(TokenprintError, match="No usable essay"):
        cli("generate", "--topics", 1, "--budget", 0.01, "--out", "corpus.jsonl")
    assert not suite.posts


def test_obfuscating_through_an_endpoint_adds_to_the_corpus(cli, suite, essays, tiny):
    def reverse_sentences(prompt):
        return ". ".join(prompt.partition("\n\n")[2].rstrip(".").split(". ")[::-1]) + "."

    suite.add("editor", LabModel("gpt2", reply=reverse_sentences)).write()
    texts = [replace(text, split=split) for text, split in zip(essays, ["train", "test", "test"], strict=False)]
    write_corpus(suite.root / "a.jsonl", texts)
    command = ["obfuscate", "a.jsonl", "--out", "a.jsonl", "--method", "paraphrase", "--via", "lab/editor"]
    for _ in range(2):
        cli(*command, "--split", "test", "--topics", 1, "--encoder", tiny / "mpnet")
    *originals, added = read_corpus(suite.root / "a.jsonl")
    assert (originals, len(suite.posts)) == (texts, 1)
    assert (added.variant, added.topic, added.split) == ("paraphrase", "t1", "test")
    assert added.text == reverse_sentences("\n\n" + texts[1].text)
