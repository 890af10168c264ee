import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
import transformers

from tokenprint.authorship import pretrained
from tokenprint.authorship.corpora.segmentation import units
from tokenprint.authorship.drawings import graph_svg
from tokenprint.authorship.graphs import relation_pairs, statistics
from tokenprint.authorship.graphs.builder import Edges, Graph, GraphBuilder
from tokenprint.authorship.graphs.encoder import Encoder
from tokenprint.authorship.graphs.fast_scorer import FastScorer
from tokenprint.authorship.graphs.relations import REACH, CrossEncoder, pairs
from tokenprint.errors import TokenprintError

SCORES = np.float32([[0.8, 0.1, 0, 0.1], [0.1, 0.7, 0.1, 0.1], [0.1, 0.1, 0.2, 0.6]])
GRAPH = Graph(["One <script>.", "Two\x1b & more.", "Three."], np.zeros((3, 2), np.float32), pairs(3), SCORES)


def test_units_are_sentences_without_markdown():
    text = (
        "# The **case**\n\nDr. Lee of the U.S. Senate agreed. It is\nwrapped.\n"
        "1. First *point*\n   - A [link](http://localhost). More.\n\n---\n\n| a | b |\n|-|-|\n| c | d |"
    )
    assert units(text) == [
        *["The case", "Dr. Lee of the U.S. Senate agreed.", "It is wrapped."],
        *["First point", "A link.", "More.", "a; b", "c; d"],
    ]


def test_every_earlier_to_later_pair_is_scored_until_pairs_grow_linearly():
    assert pairs(1).shape == (2, 0)
    assert pairs(3).T.tolist() == [[0, 1], [0, 2], [1, 2]]
    assert pairs(REACH + 1).shape[1] == (REACH + 1) * REACH // 2
    assert pairs(1000).shape[1] - pairs(900).shape[1] == 100 * REACH


@pytest.mark.parametrize(("threshold", "kept"), [("none", [0, 1, 2]), ("T1", [0, 1]), ("T2", [0, 1]), ("T3", [1])])
def test_thresholds_and_encodings(threshold, kept):
    assert GRAPH.edges(threshold).ends.tolist() == pairs(3)[:, kept].tolist()
    assert GRAPH.edges(threshold, "probs").features.tolist() == SCORES[kept].tolist()
    one_hot = [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert GRAPH.edges(threshold, "argmax").features.tolist() == [one_hot[row] for row in kept]


def test_the_cross_encoder_orders_its_labels_by_name(tiny):
    sentences = ["The law must.", "People should not because wow.", "Hence school."]
    alone, scores = CrossEncoder(str(tiny / "arir"), torch.float32).score([sentences[:1], sentences])
    classify = transformers.pipeline("text-classification", str(tiny / "arir"), top_k=None)
    expected = {each["label"]: each["score"] for each in classify({"text": sentences[0], "text_pair": sentences[2]})}
    assert alone.shape == (0, 4)
    order = ("Inference", "Conflict", "Rephrase", "No-Relation")
    assert scores[1] == pytest.approx([expected[label] for label in order], abs=1e-4)


def test_a_model_that_cannot_do_the_job_is_refused_and_never_replaced(tiny, tmp_path):
    with pytest.raises(TokenprintError, match="does not score relations"):
        CrossEncoder(str(tiny / "mpnet")).score([["One.", "Two."]])
    with pytest.raises(TokenprintError, match="Cannot load the model"):
        Encoder(str(tmp_path)).embed(["One."])
    shutil.copytree(tiny / "arir", tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(TokenprintError, match="tokenizer"):
        CrossEncoder(str(tmp_path / "bare")).score([["One.", "Two."]])


def test_a_text_is_embedded_and_scored_once(tiny, essays, monkeypatch):
    def build(text):
        return GraphBuilder(Encoder(str(tiny / "mpnet")), CrossEncoder(str(tiny / "arir"))).build([text])[0]

    first = build(essays[0].text)
    monkeypatch.setattr(pretrained, "load", lambda *_, **__: 1 / 0)
    again = build(essays[0].text)
    assert np.array_equal(first.vectors, again.vectors)
    assert np.array_equal(first.probabilities, again.probabilities)
    with pytest.raises(ZeroDivisionError):
        build(essays[1].text)


def test_a_text_that_is_all_markup_is_one_node(tiny):
    builder = GraphBuilder(Encoder(str(tiny / "mpnet")), CrossEncoder(str(tiny / "arir")))
    assert builder.build(["``` the law"])[0].vectors.shape == (1, 32)


def test_padding_does_not_move_an_embedding(tiny):
    encoder = Encoder(str(tiny / "mpnet"))
    alone = encoder.embed(["the law"])[0]
    beside_a_long_one = encoder.embed(["The law", "wow " * 40])[0]
    assert alone @ beside_a_long_one == pytest.approx(1, abs=0.005)


def test_the_fast_scorer_learns_labelled_pairs_and_their_direction(cli, tiny, tmp_path):
    words = ["the", "city", "school", "law", "people", "should", "must", "because"]
    kinds = {"support": ("hence", "wow"), "conflict": ("wow", "hence"), "none": ("not", "not")}
    rows = [
        {"text_a": f"{a} {a} {one}", "text_b": f"{b} {b} {two}", "label": label}
        | {"split": "test" if one == two else "train"}
        for label, (a, b) in kinds.items()
        for one in words
        for two in words
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows * 4)))
    result = cli("train-scorer", tmp_path / "pairs.jsonl", "--out", tmp_path, "--encoder", tiny / "mpnet")
    assert "96 held-out pairs: 1.00" in result.stdout
    [scores] = FastScorer.load(tmp_path).score([["wow wow law", "hence hence city"]])
    assert scores.argmax(axis=1).tolist() == [1]


def test_a_distilled_scorer_imitates_its_teacher(cli, tiny, essays, essays_file, tmp_path):
    teacher = str(tiny / "arir")
    cli("train-scorer", essays_file, "--distil", teacher, "--out", tmp_path, "--encoder", tiny / "mpnet")
    examples = relation_pairs.distil([text.text for text in essays], CrossEncoder(teacher), 300)
    learnt = np.vstack(FastScorer.load(tmp_path).score([(pair.first, pair.second) for pair in examples]))
    targets = np.array([pair.target for pair in examples])
    assert abs(learnt - targets).mean() < abs(0.25 - targets).mean() * 0.8


def test_a_drawing_has_an_arc_for_each_edge_and_keeps_text_as_text():
    svg = ElementTree.fromstring(graph_svg("<b>", GRAPH, "T1"))
    assert len(svg.findall("{*}path")) == 2
    assert {"1. One <script>.", "2. Two\\x1b & more."} <= set(svg.itertext())


@pytest.mark.parametrize(
    ("ends", "isolated", "single_path"),
    [([[0, 1], [1, 2]], False, True), ([[0, 0], [1, 2]], False, False), ([[0], [2]], True, False)],
)
def test_graph_shapes(ends, isolated, single_path):
    edges = Edges(np.array(ends), np.zeros((len(ends[0]), 4)))
    assert statistics.has_isolated_component(3, edges) == isolated
    assert statistics.is_single_path(3, edges) == single_path


def test_mtld_counts_whole_and_partial_factors():
    assert statistics.mtld(list("aba") * 4) == 3
    assert statistics.mtld(list("abcda")) == pytest.approx(5 / (0.2 / 0.28))


def test_describe_and_draw(cli, essays_file, tiny_graphs, tmp_path):
    rows = [line.split() for line in cli("describe", essays_file, *tiny_graphs, "--no-syntax").stdout.splitlines()]
    cells = [[cell for cell in row if cell != "|"] for row in rows]
    assert cells[2][:6] == ["original", "owl-v1", "20", "60", "±", "0"]
    assert ["original", "fox-v2", "none", "6.0", "15.0", "2.5", "0%", "100%"] in cells
    with pytest.raises(TokenprintError, match="spacy download"):
        cli("describe", essays_file, *tiny_graphs, "--parser", "no_such_pipeline")
    cli("draw", essays_file, "--id", "fox-v1/3", "--threshold", "none", "--out", tmp_path / "a.svg", *tiny_graphs)
    assert len(ElementTree.parse(tmp_path / "a.svg").findall("{*}path")) == 15


def test_clauses_are_counted_for_each_sentence():
    pytest.importorskip("en_core_web_sm", reason="spaCy's English model is not installed")
    texts = [["Cats sleep."], ["Cats sleep because they are tired.", "Dogs bark."]]
    assert statistics.clauses_per_sentence(texts, "en_core_web_sm") == [0, 0.5]
