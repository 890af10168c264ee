"""Quick checks, bounded history and shards."""

import shutil

import pytest
from suites import snapshot

import tokenprint
from tokenprint.lab import LabModel, faults


def test_a_quick_check_takes_five_requests_and_counts_as_reproduction(suite):
    suite.add_controlled_trio().run("--measure-quick")
    assert len(suite.posts) == 3 * 55
    assert (suite.run("--measure-quick").ret, len(suite.posts), suite.gate["state"]) == (0, 15, "open")
    assert {(model["check"], model["change"]) for model in suite.report["models"]} == {("quick", "unchanged")}


@pytest.mark.parametrize(
    ("served", "change"),
    [
        (LabModel("p50k"), "tokenizer"),
        (LabModel("gpt2", "hidden-prompt"), "template"),
        (LabModel("gpt2", faults=[faults.Rounded()]), "accounting"),
    ],
)
def test_a_quick_check_measures_in_full_what_differs(suite, served, change):
    suite.add("a", "gpt2").run("--measure")
    suite.serve("a", served)
    assert (suite.run("--measure-quick").ret, suite.model("a")["change"], suite.model("a")["check"]) == (
        1,
        change,
        "full",
    )


def test_quick_checks_give_way_to_a_full_run(suite):
    suite.settings["full_every_days"] = 0
    suite.add("a").run("--measure")
    suite.run("--measure-quick")
    assert len(suite.posts) == 55


def test_a_remembered_output_cap_keeps_a_quick_check_at_five(suite):
    suite.add("a", LabModel("llama3", faults=[faults.RefusesCapName(), faults.OutputLimitReached()])).run("--measure")
    assert (suite.run("--measure-quick").ret, len(suite.posts)) == (0, 5)


def test_history_stays_bounded_and_keeps_both_sides_of_a_change(suite):
    def measure(times):
        for _ in range(times):
            tokenprint.measure(suite.root, quick=True)

    suite.add("a").write()
    measure(6)
    size, last_before = (sum(map(len, snapshot(suite.root / "fingerprints").values())), suite.cassettes("a")[-1])
    assert len(suite.cassettes("a")) == 3
    measure(20)
    assert (len(suite.cassettes("a")), last_before.exists()) == (3, False)
    assert sum(map(len, snapshot(suite.root / "fingerprints").values())) <= size + 1

    suite.serve("a", "qwen2")
    measure(1)
    sides = suite.cassettes("a")[-2:]
    suite.run("--accept-fingerprints")
    measure(10)
    assert (suite.cassettes("a")[:2], len(suite.cassettes("a"))) == (sides, 4)
    suite.run()
    assert [line["runs"] for line in suite.model("a")["history"]] == [26, 11]


def test_nothing_that_the_publication_cites_is_pruned(suite):
    cited = suite.open_gate().model("a")["cassettes"]
    for _ in range(4):
        suite.run("--measure", "-k", "lab/a")
    assert len(cited) == 2
    assert all((suite.root / cassette).exists() for cassette in cited)
    for _ in range(2):
        suite.run("--measure")
    assert not (suite.root / cited[1]).exists()


@pytest.mark.real
def test_three_shards_merged_give_the_verdicts_of_one_run(suite, tmp_path, monkeypatch):
    suite.add_controlled_trio().catalogues.append({"endpoint": "lab"})
    for number in range(6):
        suite.serve(f"listed-{number}", "tekken")
    suite.run("--measure")
    copies = [shutil.copytree(suite.root, tmp_path / str(shard)) for shard in (1, 2, 3)]
    merged = shutil.copytree(suite.root, tmp_path / "merged")
    suite.run("--measure")
    for folder in ("cassettes", "fingerprints"):
        shutil.rmtree(merged / folder)
    measured = []
    for shard, copy in enumerate(copies, 1):
        monkeypatch.chdir(copy)
        assert suite.run("--measure", f"--measure-shard={shard}/3").ret == 0
        assert tokenprint.read_report(copy / "reports").gate.state == "pending"
        measured += {request.model for request in suite.posts}
        shutil.copytree(copy / "reports/shard", merged, dirs_exist_ok=True)
    assert sorted(measured) == sorted(suite.lab.models)
    monkeypatch.chdir(merged)
    assert suite.run("--require-gate").ret == 0
    timeless = {"measured_at", "cassette", "cassettes", "history", "timeline"}
    whole, sharded = (
        [m.model_dump(exclude=timeless) for m in tokenprint.read_report(root / "reports").models]
        for root in (suite.root, merged)
    )
    assert sharded == whole


def test_a_shard_with_no_models_is_no_failure(suite):
    assert [suite.add("a").run("--measure-shard=1/2").ret, suite.run("--measure-shard=2/2").ret] == [0, 0]
    assert suite.run("--measure-shard=0/2").ret == 4


def test_a_shard_hands_on_the_evidence_of_models_that_it_did_not_select(suite):
    suite.add("a").add("b").run("--measure")
    suite.run("--measure-shard=1/1", "-k", "lab/a")
    assert snapshot(suite.root / "reports/shard/fingerprints") == snapshot(suite.root / "fingerprints")
