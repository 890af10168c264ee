import json
import random
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from tokenprint.authorship import defaults
from tokenprint.authorship.corpus import write_corpus
from tokenprint.authorship.evaluation.experiments import BEST, CHOSEN, Plan, Row, conduct
from tokenprint.authorship.evaluation.study import Column, arrange
from tokenprint.authorship.evaluation.trials import Network, Outcome, controlled
from tokenprint.authorship.graphs import fitting
from tokenprint.authorship.graphs.builder import Graph
from tokenprint.authorship.graphs.networks import Design
from tokenprint.authorship.graphs.relations import pairs
from tokenprint.errors import TokenprintError
from tokenprint.markdown import table


def graph_whose_edges_say(label, rng):
    """Nodes that are all alike, and either a chain of inferences or no relation at all."""
    scores = np.tile(np.float32([0, 0, 0, 1]), (6, 1))
    scores[[0, 2, 5]] = [label, 0, 0, 1 - label]
    vectors = np.eye(4, 8, dtype=np.float32) + rng.normal(0, 0.01, (4, 8)).astype(np.float32)
    return Graph(list("abcd"), vectors, pairs(4), scores)


@pytest.mark.parametrize("architecture", defaults.ARCHITECTURES)
def test_each_network_learns_from_edges_unless_the_control_removes_them(architecture):
    rng = np.random.default_rng(0)
    labels = [0, 1] * 60
    graphs = [graph_whose_edges_say(label, rng) for label in labels]

    def accuracy(control):
        examples = [
            fitting.example(graph, controlled(graph, graph.edges("T1"), control, rng), label)
            for graph, label in zip(graphs, labels, strict=True)
        ]
        network, _ = fitting.fit(Design(architecture, 2, "T1"), 2, examples[:60], examples[60:80], seed=0)
        return (fitting.logits(network, examples[80:]).argmax(dim=1).numpy() == labels[80:]).mean()

    assert accuracy(None) == 1
    assert accuracy("no edges") < 0.75


def test_shuffled_edges_keep_the_shape_and_move_the_sentences():
    rng = np.random.default_rng(1)
    graph = graph_whose_edges_say(1, rng)
    real, shuffled = graph.edges(), controlled(graph, graph.edges(), "shuffled edges", rng)
    assert not np.array_equal(real.ends, shuffled.ends)
    assert sorted(np.bincount(shuffled.ends[0], minlength=4)) == [0, 1, 2, 3]


def test_settings_are_chosen_for_each_version_by_dev_loss():
    liked = {"v1": Design("gat", 2, "T3", "argmax"), "v2": Design("gat", 5, "none", "probs")}

    def loss(trial):
        if not isinstance(trial.system, Network):
            return 0
        return sum(value != getattr(liked[trial.version], name) for name, value in vars(trial.system.design).items())

    def run(trials):
        return {trial: Outcome(guesses=[], dev_loss=loss(trial), hardware="") for trial in trials}

    experiments = conduct(Plan(), ["v1", "v2"], run)
    assert experiments.rows[Row("GAT", CHOSEN)] == {version: Network(own) for version, own in liked.items()}
    assert experiments.rows[Row("GAT", "probs", BEST)]["v1"] == Network(Design("gat", 2, "T3", "probs"))
    assert experiments.rows[Row("GAT", "no edges")]["v2"] == Network(liked["v2"], "no edges")
    assert len(experiments.of(Row("shuffled labels"), "v1")) == 3


def test_only_originals_of_other_topics_are_learnt_from(essays):
    rewritten = [replace(text, id=f"{text.id}/x", variant="bt-fr") for text in essays]
    study, _ = arrange(essays + rewritten)
    learnt = study.train["v1"] + study.dev["v1"]
    assert {(text.version, text.variant) for text in learnt} == {("v1", "original")}
    assert not {text.topic for text in learnt} & {text.topic for text in study.test}
    assert len(study.columns()) == 8
    assert list(arrange(essays, "model")[0].columns()) == [Column("all", "all", "original")]


def test_a_version_that_cannot_be_learnt_is_still_tested_on(essays):
    study, skipped = arrange([text for text in essays if text.model != "fox-v2"])
    assert list(study.columns()) == [Column("v1", "v1", "original"), Column("v1", "v2", "original")]
    assert "in the version 'v2'" in skipped[0].reason
    with pytest.raises(TokenprintError, match="two values"):
        arrange(essays[:40])


def test_one_command_writes_both_tables_and_resumes(cli, essays, tiny, tiny_graphs, tmp_path, monkeypatch):
    # In the second version the families trade styles, so what is learnt on one is wrong on the other.
    traded = {"owl": "<fox>", "fox": "o|wl"}, {"owl": "o|wl", "fox": "<fox>"}
    texts = [replace(text, family=traded[text.version == "v1"][text.family]) for text in essays]
    random.Random(0).shuffle(texts)
    write_corpus(tmp_path / "corpus.jsonl", texts)
    command = ["evaluate", tmp_path / "corpus.jsonl", "--out", tmp_path, *tiny_graphs, "--seeds", 1]
    command += ["--classifier", "gcn", "--max-layers", 1, "--baseline", tiny / "longformer"]
    tables = cli(*command, "--jobs", 2).stdout
    assert "## Same version" in tables
    assert "v2 to v1, original (n=12)" in tables
    [results] = json.loads((tmp_path / "results.json").read_text())
    for column in results["columns"]:
        scores = {(row["model"], row["edges"]): score["value"] for row, score in column["scores"]}
        same = column["column"]["trained_on"] == column["column"]["tested_on"]
        assert scores["character n-grams", ""] == same
        assert scores["GCN", CHOSEN] == pytest.approx(float(same), abs=0.2)
        assert {str(tiny / "longformer"), "length alone", "shuffled labels"} < {model for model, _ in scores}
    assert "<fox>" in ElementTree.parse(tmp_path / "confusions.svg").getroot().itertext()
    monkeypatch.setattr(fitting, "fit", None)
    assert cli(*command).stdout == tables


def test_table_cells_stay_text():
    assert table(["a"], [["<b>|[x](y)\n"]]).splitlines()[2] == "| &#60;b&#62;&#124;&#91;x&#93;(y) |"
