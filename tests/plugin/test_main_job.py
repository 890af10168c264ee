"""Measure, replay, catch a swap, accept it: the user's story."""

import json
import socket

import httpx
import pytest
import vcr
from shared_vocabularies import FROM_MAKERS
from suites import reference_rows, snapshot

from tokenprint.lab import TEMPLATES, LabModel, faults


def test_a_first_measurement_is_named_recorded_and_accepted(suite):
    result = suite.add("a", LabModel("llama3", "llama3"), expect="llama3").run("--measure", "-v")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*test_is_measurable[[]lab/a[]] PASSED*", "lab/a*measured*new*llama3*UTC*"])
    model = suite.model("a")
    assert (model["tokenizer"], model["overhead"], model["rows"]) == ("llama3", 10, reference_rows("llama3"))
    assert len(suite.posts) == 55
    [record] = (suite.root / "fingerprints").glob("*.json")
    assert json.loads(record.read_text())["accepted"]["anchored-1"]["rows"] == reference_rows("llama3")


@pytest.mark.real
def test_every_reference_is_named_behind_every_template(suite):
    names = FROM_MAKERS
    for name in names:
        for template in TEMPLATES:
            suite.add(f"{name}.{template}", LabModel(name, template), expect=name)
    assert suite.run("--measure").ret == 0
    assert len(TEMPLATES) >= 6
    for model in suite.report["models"]:
        name = model["model"].partition(".")[0]
        assert (model["tokenizer"], model["rows"]) == (name, reference_rows(name))


def test_replay_needs_no_key_and_no_socket_and_changes_no_evidence(suite, monkeypatch):
    suite.endpoints["lab"]["key_env"] = "LAB_KEY"
    monkeypatch.setenv("LAB_KEY", "some-key")
    live = suite.open_gate().report
    before = snapshot(suite.root / "cassettes"), snapshot(suite.root / "fingerprints")
    monkeypatch.delenv("LAB_KEY")
    with monkeypatch.context() as blocked:
        blocked.setattr(socket, "socket", lambda *_, **__: pytest.fail("replay opened a socket"))
        result = suite.run()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["This is a replay*"])
    assert suite.report == live | {"spending": None}
    assert (snapshot(suite.root / "cassettes"), snapshot(suite.root / "fingerprints")) == before


def test_stock_vcr_replays_a_cassette(suite):
    suite.add("a").run("--measure")
    [path] = suite.cassettes("a")
    served = {request.text: suite.lab.models["a"].count(request.text) for request in suite.posts}
    with vcr.use_cassette(path, serializer="json", record_mode="none", match_on=["uri", "raw_body"]) as cassette:
        for request in suite.posts:
            reply = httpx.post("https://lab.invalid/v1/chat/completions", json=request.body)
            assert reply.json()["usage"]["prompt_tokens"] == served[request.text]
        assert cassette.all_played


def test_a_swap_fails_until_accepted_and_leaves_the_publication_alone(suite):
    published = snapshot(suite.open_gate().add("d", "o200k").root / "reports/published")
    suite.run("--measure", "-k", "lab/d")
    suite.serve("d", "tekken")
    result = suite.run("--measure")
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        [
            "lab/d changed: tokenizer*",
            "*accepted*matches o200k on 50 of 50*",
            "*measured*matches tekken on 50 of 50*",
            "*digits-thirty*11*31*(+20)",
            "*pytest --accept-fingerprints --tokenprint-model=lab/d",
        ]
    )
    assert (suite.model("d")["change"], suite.gate["state"]) == ("tokenizer", "failed")
    assert suite.run().ret == suite.run("--measure").ret == 1
    assert snapshot(suite.root / "reports/published") == published
    assert suite.run("--accept-fingerprints", "--tokenprint-model=lab/d").ret == 0
    assert suite.run().ret == 0
    assert (suite.model("d")["change"], suite.gate["state"]) == ("unchanged", "open")


def test_a_swap_that_is_undone_still_needs_accepting(suite):
    suite.add("a").run("--measure")
    suite.serve("a", "qwen2")
    suite.run("--measure")
    suite.serve("a", "llama3")
    for _ in range(4):
        assert suite.run("--measure").ret == 1
    assert suite.run("--accept-fingerprints").ret == 0


@pytest.mark.parametrize(("tokens", "change", "status"), [(2, "unchanged", 0), (40, "template", 1)])
def test_a_longer_template_is_not_a_new_tokenizer(suite, tokens, change, status):
    suite.add("a").run("--measure")
    suite.serve("a", LabModel("llama3", faults=[faults.OverheadStep(tokens)]))
    assert suite.run("--measure").ret == status
    assert (suite.model("a")["change"], suite.model("a")["tokenizer"]) == (change, "llama3")


def test_a_first_run_that_contradicts_expect_is_not_accepted(suite):
    result = suite.add("a", "qwen2", expect="llama3").run("--measure")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["lab/a contradicts expect = 'llama3'*", "*matches qwen2*"])
    suite.serve("a", "llama3")
    assert suite.run("--measure").ret == 0


def test_in_ci_a_model_with_nothing_to_compare_fails(suite, monkeypatch):
    monkeypatch.setenv("CI", "true")
    suite.add("a").add("b", expect="llama3")
    result = suite.run("--measure")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["lab/a has neither an accepted fingerprint nor an `expect`*"])
    assert not suite.model("b")["problems"]
    assert suite.run("--measure", "--accept-fingerprints").ret == suite.run("--measure").ret == 0


def test_an_outage_fails_the_live_run_and_is_a_note_in_replay(suite):
    suite.add("a").add("b").run("--measure")
    del suite.lab.models["a"]
    assert suite.run("--measure").ret == 1
    assert (suite.model("a")["status"], suite.model("a")["change"]) == ("unreachable", None)
    result = suite.run()
    assert (result.ret, suite.model("a")["status"]) == (0, "measured")
    result.stdout.fnmatch_lines(["lab/a: It was unreachable later*404*"])
    suite.settings["max_age_days"] = 0
    suite.run().stdout.fnmatch_lines(["lab/a was last measured*max_age_days*"])


def test_unsound_counts_after_a_good_run_are_a_verdict_in_replay_too(suite):
    suite.add("a").run("--measure")
    suite.serve("a", LabModel("llama3", faults=[faults.Rounded()]))
    assert suite.run("--measure").ret == suite.run().ret == suite.run("--accept-fingerprints").ret == 1
    assert (suite.model("a")["status"], suite.model("a")["change"]) == ("unmeasurable", "accounting")


def test_a_declared_unmeasurable_model_does_not_fail_unless_it_is_down(suite):
    suite.add("a").add("z", LabModel("llama3", faults=[faults.ZeroCount()]), unmeasurable="It reports zero.")
    assert suite.run("--measure").ret == 0
    del suite.lab.models["z"]
    assert suite.run("--measure").ret == 1


@pytest.mark.parametrize("damage", [None, b"", b'{"version": 1, "inter', b"[]", b"\xff\xfe", b"[" * 100_000])
def test_a_lost_or_damaged_cassette_fails_that_model_alone(suite, damage):
    suite.add("a").add("b").run("--measure")
    [path] = suite.cassettes("a")
    path.unlink() if damage is None else path.write_bytes(damage)
    result = suite.run()
    result.assert_outcomes(failed=1, passed=3, skipped=4)
    result.stdout.fnmatch_lines([f"*{path.name}*Record it again: pytest --measure --tokenprint-model=lab/a"])
    assert suite.model("b")["status"] == "measured"
    assert suite.run("--measure", "--tokenprint-model=lab/a").ret == suite.run().ret == 0


def test_deleting_the_cassette_of_a_swap_does_not_hide_it(suite):
    suite.add("a").run("--measure")
    suite.serve("a", "qwen2")
    suite.run("--measure")
    suite.cassettes("a")[-1].unlink()
    assert suite.run().ret == suite.run("--accept-fingerprints").ret == 1


def test_a_damaged_record_is_never_replaced_unasked(suite):
    suite.add("a").run("--measure")
    [record] = (suite.root / "fingerprints").glob("*.json")
    record.write_text("<<<<<<< HEAD")
    assert suite.run("--measure").ret == 1
    assert record.read_text() == "<<<<<<< HEAD"
    assert suite.run("--accept-fingerprints").ret == suite.run().ret == 0


def test_an_edited_count_fails_the_checksum(suite):
    suite.add("a").run("--measure")
    [path] = suite.cassettes("a")
    cassette = json.loads(path.read_text())
    cassette["interactions"][5]["response"]["body"]["string"] = '{"usage":{"prompt_tokens":12}}'
    path.write_text(json.dumps(cassette))
    assert suite.run().ret == 1
    assert suite.model("a")["fault"] == "not-additive"


def test_k_selects_by_model_id_and_not_by_the_names_of_tests(suite):
    assert suite.add("one").add("sura").run("--measure", "-k", "sura").ret == 0
    assert {request.model for request in suite.posts} == {"sura"}
    result = suite.run("--measure", "-k", "nothing")
    assert (result.ret, suite.posts) == (4, [])
    result.stderr.fnmatch_lines(["*no models to measure*"])


def test_collecting_sends_nothing(suite):
    suite.catalogues.append({"endpoint": "lab"})
    assert suite.add("a").run("--measure", "--collect-only").ret == 0
    assert suite.lab.requests == []


def test_the_bare_method_is_the_string_alone_and_is_never_compared_with_anchored(suite):
    suite.add("plain", LabModel("o200k", "none"), expect="o200k")
    suite.add("trimmed", LabModel("llama3", "llama3"), expect="llama3").run("--measure")
    suite.settings["method"] = "bare"
    assert suite.run().ret == 1
    assert suite.run("--measure").ret == 0
    plain, trimmed = suite.model("plain"), suite.model("trimmed")
    assert (plain["change"], plain["rows"]) == ("new", reference_rows("o200k", "bare"))
    assert (trimmed["rows"]["repeated-word"], trimmed["tokenizer"], trimmed["group"]) == (21, None, "llama3")
    [link] = next(group["links"] for group in suite.report["groups"] if group["name"] == "llama3")
    assert link["rows"] == ["repeated-word"]
    del suite.settings["method"]
    assert suite.run().ret == 0


def test_publish_false_gives_verdicts_and_no_nagging(suite):
    suite.settings["publish"] = False
    suite.add_controlled_trio().run("--measure")
    result = suite.run("--measure")
    assert result.ret == 0
    result.stdout.no_fnmatch_line("gate:*")
    assert not (suite.root / "reports/published").exists()
