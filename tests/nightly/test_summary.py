"""summary.txt over a suite's nights: each thing is told once, and nothing is kept quiet."""

import shutil

import pytest
from suites import cli, snapshot

import tokenprint
from tokenprint.lab import LabModel, faults


def night(suite, *arguments):
    """As in CI, nothing but the committed evidence is left from the night before."""
    shutil.rmtree(suite.root / "reports", ignore_errors=True)
    suite.run("--measure-quick", *arguments)
    return (suite.root / "reports/summary.txt").read_text()


def evidence(suite):
    return snapshot(suite.root / "cassettes"), snapshot(suite.root / "fingerprints")


def test_a_swap_is_told_once_and_so_is_the_way_back(suite):
    assert "lab/a was measured for the first time" in night(suite.add("a"))
    assert night(suite) == ""
    suite.serve("a", "qwen2")
    assert night(suite).startswith("lab/a changed its vocabulary from llama3 to qwen2 on ")
    before = evidence(suite)
    suite.run()
    assert ((suite.root / "reports/summary.txt").read_text(), evidence(suite)) == ("", before)
    assert night(suite) == ""
    suite.serve("a", "llama3")
    assert night(suite).startswith("lab/a changed its vocabulary from qwen2 to llama3 on ")
    assert "from llama3 to qwen2. It has since changed back" in (suite.root / "reports/report.md").read_text()


def test_a_run_that_cannot_start_leaves_neither_old_news_nor_silence(suite):
    night(suite.add("a"))
    suite.endpoints["lab"]["key_env"] = "A_KEY_THAT_IS_NOT_SET"
    assert suite.run("--measure-quick").ret == 4
    assert (suite.root / "reports/summary.txt").read_text().startswith("The run stopped before it had checked")


@pytest.mark.real
class TestLongerStories:
    def test_each_outage_is_told_with_its_end_and_brings_back_no_old_news(self, suite):
        assert "lab/a is not what it is sold as" in night(suite.add("a", "qwen2", expect="llama3"))
        for _ in range(2):
            del suite.lab.models["a"]
            assert night(suite).startswith("lab/a could not be checked")
            assert night(suite) == ""
            suite.serve("a", "qwen2")
            assert night(suite).splitlines()[:-1] == ["lab/a can be checked again."]

    def test_a_swap_that_another_run_recorded_and_never_told_is_told(self, suite):
        suite.catalogues.append({"endpoint": "lab"})
        suite.serve("listed", "llama3")
        night(suite)
        suite.serve("listed", "qwen2")
        tokenprint.measure(suite.root)
        assert "lab/listed changed" in night(suite)
        assert (suite.model("listed")["change"], night(suite)) == ("unchanged", "")

    def test_a_swap_within_a_vocabulary_is_told_once_and_again_after_each_acceptance(self, suite):
        suite.settings["behaviour"] = True
        night(suite.add("a", LabModel("llama3", weights="large")))
        for weights in ("small", "smaller"):
            suite.serve("a", LabModel("llama3", weights=weights))
            assert night(suite).startswith("lab/a changed how it answers")
            assert night(suite) == ""
            suite.run("--accept-fingerprints")
        assert night(suite) == ""

    def test_a_settled_past_is_no_news_after_an_upgrade_or_a_rename(self, suite):
        night(suite.add("a"))
        suite.serve("a", "qwen2")
        night(suite)
        shutil.rmtree(suite.root / "cassettes/_told")
        assert night(suite).count("lab/a") == 1
        suite.run("--accept-fingerprints")
        shutil.rmtree(suite.root / "cassettes/_told")
        assert night(suite) == ""
        assert cli("rename", "lab/a", "lab/b").exit_code == 0
        suite.entries[0]["model"] = "b"
        suite.serve("b", LabModel("qwen2", reports_as="a"))
        assert "changed its vocabulary" not in night(suite)

    def test_a_listing_is_news_when_it_changes_or_fails(self, suite):
        suite.catalogues.append({"endpoint": "lab"})
        suite.lab.models.update(x=LabModel("llama3"), y=LabModel("llama3"))
        night(suite)
        suite.lab.models["z"] = suite.lab.models.pop("y")
        assert {"lab now lists z.", "lab no longer lists y."} < set(night(suite).splitlines())
        assert night(suite) == ""
        suite.lab.key = "another-key"
        assert "The listing of lab could not be fetched" in night(suite)
        assert night(suite) == ""

    def test_counts_that_go_wrong_are_one_line(self, suite):
        night(suite.add("a"))
        suite.serve("a", LabModel("llama3", faults=[faults.Padded(1.5)]))
        [line] = [line for line in night(suite).splitlines() if line.startswith("lab/a")]
        assert "padded" in line
        assert night(suite) == ""

    def test_a_failing_test_of_the_users_own_is_told(self, suite):
        suite.pytester.makepyfile(**{"controls/test_own": "def test_short(tokenprint_model): assert False"})
        assert "test_short[lab/a]" in night(suite.add("a"))
        assert night(suite) == ""

    def test_shards_tell_only_of_their_own_models_and_merge_their_marks(self, suite, tmp_path):
        def sharded_night():
            told, merged, start = "", tmp_path / "merged", shutil.copytree(suite.root / "cassettes", tmp_path / "start")
            for shard in (1, 2):
                told += night(suite, f"--measure-shard={shard}/2")
                shutil.copytree(suite.root / "reports/shard/cassettes", merged, dirs_exist_ok=True)
                shutil.rmtree(suite.root / "cassettes")
                shutil.copytree(start, suite.root / "cassettes")
            for used in (start, suite.root / "cassettes"):
                shutil.rmtree(used)
            shutil.move(merged, suite.root / "cassettes")
            return told

        night(suite.add("a").add("d"))
        for _ in range(2):
            del suite.lab.models["a"]
            assert sharded_night().count("lab/a could not be checked") == 1
            suite.serve("a", "llama3")
            assert sharded_night().count("lab/a can be checked again") == 1
