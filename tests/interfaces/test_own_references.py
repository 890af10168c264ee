"""`tokenprint add-reference` gives a name to a vocabulary that the library lacks."""

import pytest
from relatives import without_its_last
from suites import cli as run

from tokenprint.lab import LabModel


@pytest.fixture
def measured(suite):
    suite.add("closed", LabModel(without_its_last("llama3", 10))).add("open", "qwen2").run("--measure")
    return suite


def test_the_name_is_used_by_groups_expect_and_identify(measured):
    assert run("add-reference", "acme1", "lab/closed").exit_code == 0
    measured.add("resold", LabModel(without_its_last("llama3", 10), "llama3"), expect="acme1")
    assert measured.run("--measure").ret == 0
    assert [measured.model(name)["tokenizer"] for name in ("closed", "resold")] == ["acme1", "acme1"]
    assert {group["name"] for group in measured.report["groups"]} == {"acme1", "qwen2"}
    assert "acme1" in run("references", "--suite", ".").stdout
    identified = run("identify", "open", "--endpoint", "lab", "--suite", ".", "--expect", "acme1")
    assert (identified.exit_code, "contradicts" in identified.stdout) == (1, True)
    assert measured.add("fake", "llama3", expect="acme1").run("--measure").ret == 1


def test_a_model_in_someone_elses_report(measured, tmp_path):
    run("init", tmp_path)
    assert run("add-reference", "acme1", "reports/report.json#lab/closed", "--suite", tmp_path).exit_code == 0
    assert "50 of 50" in run("compare", "acme1", "reports/report.json#lab/closed", "--suite", tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "model", "cause"),
    [
        ("llama3", "lab/closed", "already means"),
        ("acme1", "lab/open", "exactly as the reference qwen2"),
        ("../acme", "lab/closed", "small letters"),
        ("acme1", "lab/closd", "lab/closed"),
    ],
)
def test_bad_input_adds_nothing(measured, name, model, cause):
    assert cause in run("add-reference", name, model).stderr
    assert not (measured.root / "fingerprints/_references").exists()


def test_a_name_does_not_clear_a_contradiction(measured):
    assert measured.add("gpt-5", LabModel(without_its_last("llama3", 10))).run("--measure").ret == 1
    run("add-reference", "acme1", "lab/closed")
    assert (measured.run().ret, measured.model("gpt-5")["sold_as"]["outcome"]) == (1, "contradicts")
