"""Renaming a model or an endpoint, or changing the method, never launders a swap."""

import shutil
import tomllib

import pytest
from fault_helpers import cli, files_holding, record

import tokenprint


def rename_endpoint(suite):
    suite.endpoints = {"work": suite.endpoints["lab"]}
    for entry in suite.entries:
        entry["endpoint"] = "work"


def configured(suite):
    models = tomllib.loads((suite.root / "models.toml").read_text())["models"]
    return [f"{model['endpoint']}/{model['model']}" for model in models]


@pytest.fixture(params=["already found", "not yet found"])
def swapped(suite, request):
    record(suite.add("a"))
    suite.serve("a", "qwen2")
    if request.param == "already found":
        record(suite)
    return suite


def test_a_swap_still_fails_after_the_endpoint_is_renamed_by_hand(swapped):
    rename_endpoint(swapped)
    result = swapped.run("--measure")
    assert result.ret == 1
    assert (swapped.report["orphans"], "lab/a" in result.stdout.str()) == (["lab/a"], True)


def test_a_swap_still_fails_after_the_method_is_changed(swapped):
    swapped.settings["method"] = "bare"
    assert swapped.run("--measure").ret == 1


def test_renaming_an_endpoint_keeps_what_was_accepted(suite):
    record(suite.add("a").add("b"))
    assert cli("rename", "lab", "work", "--suite", suite.root).exit_code == 0
    assert configured(suite) == ["work/a", "work/b"]
    rename_endpoint(suite)
    suite.serve("a", "qwen2")
    assert suite.run("--measure-quick").ret == 1
    assert [suite.model(id)["change"] for id in ("work/a", "work/b")] == ["tokenizer", "unchanged"]
    assert suite.report["orphans"] == []


def test_renaming_a_model_keeps_its_history(suite):
    history = record(suite.add("a"))["a"].history
    assert cli("rename", "lab/a", "lab/b", "--suite", suite.root).exit_code == 0
    assert configured(suite) == ["lab/b"]
    suite.entries[0]["model"] = "b"
    assert (suite.run().ret, suite.report["orphans"]) == (0, [])
    assert (suite.model("b")["tokenizer"], len(suite.model("b")["history"])) == ("llama3", len(history))


def test_renaming_overwrites_nothing_and_needs_a_name_that_exists(suite):
    record(suite.add("a").add("b", "qwen2"))
    for old, new, named in (("lab/a", "lab/b", "lab/b"), ("lab/absent", "lab/c", "lab/absent")):
        result = cli("rename", old, new, "--suite", suite.root)
        assert (result.exit_code, named in result.output, configured(suite)) == (2, True, ["lab/a", "lab/b"])


def test_a_model_deleted_by_hand_is_an_orphan_until_it_is_removed(suite):
    record(suite.add("kept").add("dropped").add("retired"))
    assert cli("remove", "lab/retired", "--suite", suite.root).exit_code == 0
    assert configured(suite) == ["lab/kept", "lab/dropped"]
    del suite.entries[1:]
    assert (suite.run().ret, suite.report["orphans"]) == (0, ["lab/dropped"])
    assert cli("remove", "lab/dropped", "--suite", suite.root).exit_code == 0
    assert files_holding(suite, "dropped", "retired", folders=["cassettes", "fingerprints"]) == {}


@pytest.mark.parametrize("git_follows_the_folder", [True, False])
def test_a_swap_that_another_branch_recorded_under_the_old_name_still_fails(suite, tmp_path, git_follows_the_folder):
    record(suite.add("a"))
    other = shutil.copytree(suite.root, tmp_path / "other")
    suite.serve("a", "qwen2")
    tokenprint.measure(other)
    suite.serve("a", "llama3")
    assert cli("rename", "lab", "prod").exit_code == 0
    [old], [new] = ((root / "cassettes").iterdir() for root in (other, suite.root))
    place = new if git_follows_the_folder else new.with_name(old.name)
    place.mkdir(exist_ok=True)
    shutil.copy(max(old.glob("*.json")), place)
    assert suite.pytester.runpytest_inprocess("-p", "no:hypothesispytest", "--measure").ret == 1
    if not git_follows_the_folder:
        assert cli("rename", "lab/a", "prod/a").exit_code == 0
    assert tokenprint.replay(suite.root).models[0].change == "tokenizer"
