"""Faults that real endpoints have, over real sockets: the result is right, or plainly undecided."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from suites import reference_rows, snapshot

from tokenprint.lab import LabModel, faults
from tokenprint.wire import BUILT_IN_FORMATS


def measure(suite, *troubles, api="openai", vocabulary="llama3", **entry):
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": api}
    result = suite.add("a", LabModel(vocabulary, faults=troubles), **entry).run("--measure")
    return result, suite.model("a")


@pytest.mark.parametrize(
    ("trouble", "note"),
    [
        (faults.MissingOnRepeat(), "zero or missing count"),
        (faults.MissingOnRepeat(0), "zero or missing count"),
        (faults.ZeroCount(share=1 / 3), "zero or missing count"),
        (faults.FlippingOverhead((5, 84)), "flips between 13 and 92"),
        (faults.OverheadStep(7, after=20), "stepped from 8 to 15"),
        (faults.CachedTokens(150), "150 cached tokens for a prompt of 10"),
        (faults.NullDetails(), ""),
        (faults.MinimumCap(16), ""),
        (faults.RefusesCapName("max_tokens", nested=True), ""),
        (faults.RefusesCapName("max_completion_tokens"), ""),
        (faults.OutputLimitReached(64), ""),
        (faults.ErrorIn200(share=0.1), ""),
        (faults.WhitespaceOnly(share=0.1), ""),
        (faults.Failing(500, share=0.1), ""),
        (faults.HangsUp(share=0.1), ""),
        (faults.RefusesBlank(), ""),
        (faults.ReplacesBlank(), ""),
        (faults.LeadingWhitespace(), ""),
        (faults.Compressed(), ""),
    ],
    ids=lambda value: type(value).__name__ if not isinstance(value, str) else "",
)
def test_the_fingerprint_is_exact_despite(suite, trouble, note):
    result, model = measure(suite, trouble)
    assert (result.ret, model["rows"]) == (0, reference_rows("llama3"))
    assert note in " ".join(model["notes"])
    assert all(json.loads(path.read_bytes()) for path in suite.cassettes("a"))


@pytest.mark.parametrize("api", BUILT_IN_FORMATS)
def test_every_format_gives_the_whole_prompt_when_part_is_cached(suite, api):
    _, model = measure(suite, faults.CachedTokens(6), api=api)
    assert (model["rows"], model["overhead"]) == (reference_rows("llama3"), 8)


@pytest.mark.parametrize("trouble", [faults.RefusesBlank(), faults.ReplacesBlank()])
def test_no_bare_string_is_blank(suite, trouble):
    suite.settings["method"] = "bare"
    assert measure(suite, trouble)[1]["rows"] == reference_rows("llama3", "bare")


def test_a_refused_string_loses_that_row_only(suite):
    result, model = measure(suite, faults.Filtered("buffalo"))
    assert (result.ret, model["tokenizer"], model["signature"]) == (0, "llama3", None)
    assert model["rows"] == reference_rows("llama3") | {"repeated-word": None}


@pytest.mark.parametrize(("corrupt", "status"), [(7, "measured"), (8, "unmeasurable")])
def test_eight_implausible_rows_are_too_many(suite, corrupt, status):
    texts = ["buffalo", "bisect", "memcmp", "middle", "gradient", "65536", "three", "raspberries"][:corrupt]
    _, model = measure(suite, *(faults.Miscounts(text, 5000) for text in texts))
    assert model["status"] == status
    assert list(model["rows"].values()).count(None) == (7 if status == "measured" else 0)


@pytest.mark.parametrize(
    ("trouble", "fault", "reason"),
    [
        (faults.ZeroCount(), "no-counts", "no usable prompt-token count"),
        (faults.NonAdditive(), "not-additive", "checksum failed"),
        (faults.Padded(1.1), "padded", r"padded to about 1\.(09|1\d) times those of llama3"),
        (faults.Rounded(8), "rounded", "multiples of 8"),
        (faults.LengthEstimator(), "estimated", "0.25 tokens a character"),
        (faults.SecondBackend("qwen2", share=0.3), "two-backends", "llama3 .* and qwen2"),
        (faults.Jitter(2), "unstable", "did not settle"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_unsound_counts_are_unmeasurable_with_their_own_reason(suite, trouble, fault, reason):
    suite.settings["echo"] = False
    result, model = measure(suite, trouble)
    assert (result.ret, model["status"], model["fault"]) == (1, "unmeasurable", fault)
    assert re.search(reason, model["reason"])
    assert (model["rows"], model["tokenizer"], model["group"]) == ({}, None, None)
    assert fault == "no-counts" or len(model["counts"]) == 51


def test_two_endpoints_that_report_zero_do_not_match_each_other(suite):
    suite.settings["echo"] = False
    for name in "ab":
        suite.add(name, LabModel("llama3", faults=[faults.ZeroCount()]), family="llama3")
    suite.run("--measure")
    assert (suite.report["groups"], suite.gate["controls"]["family"]) == ([], "pending")


@pytest.mark.parametrize(
    ("estimator", "control"), [(faults.LengthEstimator(), "corruption"), (faults.SecondBackend("cl100k"), "divergence")]
)
def test_one_estimator_for_all_fails_the_gate_and_no_output_attributes_anything(suite, estimator, control):
    suite.settings["echo"] = False
    for name in ("llama3", "qwen2", "tekken"):
        suite.add(name, LabModel(name, faults=[estimator]))
    suite.controls["unrelated"] = [["lab/llama3", "lab/qwen2"]]
    result = suite.run("--measure", "-v", "--junitxml=reports/junit.xml")
    assert (result.ret, suite.gate["controls"][control]) == (1, "fail")
    assert {(model["claim"], model["confidence"], model["family"]) for model in suite.report["models"]} == {(None,) * 3}
    outputs = {path: content for path, content in snapshot(suite.root / "reports").items() if "schema" not in path.name}
    for path, content in (outputs | {"terminal": result.stdout.str().encode()}).items():
        assert not re.search(rb"(?i)consistent with (the|cl100k)|tokenprint\.claim|match is exact", content), path


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (faults.Failing(500), "HTTP 500"),
        (faults.ErrorIn200(), "inside an HTTP 200 reply"),
        (faults.WhitespaceOnly(), "no JSON body"),
        (faults.MinimumCap(100_000, nested=True), "100000"),
        (faults.Failing(503, after=20), "HTTP 503"),
    ],
)
def test_an_endpoint_that_fails_is_unreachable_after_bounded_retries(suite, trouble, cause):
    result, model = measure(suite, trouble)
    assert (result.ret, model["status"], model["rows"]) == (1, "unreachable", {})
    assert cause in model["reason"]
    assert len(suite.posts) <= (250 if trouble.after else 8)
    assert suite.run().ret == 1


def test_awkward_ids_get_short_distinct_portable_file_names(suite):
    names = ["x" * 300, "x" * 300 + "y", "Acme/a:free", "acme/a:free", "acme-a-free", "~acme/../../a", "nul", "模型"]
    for name in names:
        suite.add(name)
    assert suite.run("--measure").ret == 0
    folders = [path.name for path in (suite.root / "cassettes").glob("[!_]*")]
    assert len({name.lower() for name in folders}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9-]{12,60}", name) for name in folders)


@pytest.mark.parametrize(
    ("rewriting", "named"), [("nfkc", "NFKC"), ("zero-width", "zero-width"), ("whitespace", "collapsed")]
)
def test_rewriting_is_named_and_is_not_a_new_tokenizer(suite, rewriting, named):
    measure(suite, expect="llama3")
    suite.serve("a", LabModel("llama3", faults=[faults.Rewrites(rewriting)]))
    assert suite.run("--measure").ret == 1
    model = suite.model("a")
    assert (model["change"], model["tokenizer"], model["expect"]["outcome"]) == ("accounting", "llama3", "matches")
    assert named in model["rewriting"]


def test_vocabularies_that_differ_only_in_whitespace_are_still_a_swap(suite):
    measure(suite, vocabulary="p50k", expect="p50k")
    suite.serve("a", "gpt2")
    suite.run("--measure")
    assert (suite.model("a")["change"], suite.model("a")["expect"]["outcome"]) == ("tokenizer", "contradicted")


@dataclass(frozen=True)
class Recounts(faults.Fault):
    how: Callable[[int, str], int]

    def recount(self, count, turn):
        return self.how(count, turn.text)


@pytest.mark.parametrize("method", ["anchored", "bare"])
@pytest.mark.parametrize(
    "how",
    [lambda _, text: 3 + len(text.split()), lambda _, text: len(re.findall(r"\w+|[^\w\s]", text)), lambda *_: 100],
    ids=["words", "words and signs", "constant"],
)
def test_an_estimator_that_adds_up_is_no_vocabulary(suite, method, how):
    suite.settings["method"] = method
    assert measure(suite, Recounts(how))[1]["status"] == "unmeasurable"


@pytest.mark.parametrize(
    "trouble", [faults.FlippingOverhead((0, 5, 9, 84), share=0.2), Recounts(lambda count, _: 2 * count, share=0.15)]
)
def test_one_vocabulary_is_not_accused_of_being_two(suite, trouble):
    assert measure(suite, trouble)[1]["fault"] in (None, "unstable")


def test_a_second_backend_once_caught_stands_until_accepted(suite):
    measure(suite)
    for trouble, status in ((faults.Rounded(), 0), (faults.SecondBackend("qwen2", share=0.4), 1)):
        suite.serve("a", LabModel("llama3", faults=[trouble]))
        suite.run("--measure")
        suite.serve("a", "llama3")
        assert suite.run("--measure").ret == status
        assert "counts were unusable" in " ".join(suite.model("a")["notes"])
    assert suite.run("--accept-fingerprints").ret == 0


@pytest.mark.parametrize(("share", "change"), [(0.05, "unchanged"), (0.4, "template"), (0.95, "template")])
def test_a_hidden_prompt_on_most_requests_is_a_new_template(suite, share, change):
    measure(suite)
    suite.serve("a", LabModel("llama3", faults=[faults.FlippingOverhead((0, 400), share=share)]))
    suite.run("--measure")
    assert suite.model("a")["change"] == change


def test_a_size_limit_that_refuses_every_pack_is_an_outage(suite):
    class Short(faults.Fault):
        def admit(self, request):
            if len(request.text) > 250:
                faults.Failing(413).admit(request)

    _, model = measure(suite, Short())
    assert (model["status"], "HTTP 413" in model["reason"], len(suite.posts) < 70) == ("unreachable", True, True)


def test_a_masked_link_is_no_accusation(suite):
    measure(suite, expect="llama3")
    suite.serve("a", LabModel("llama3", faults=[faults.Miscounts("https://", -9)]))
    assert suite.run("--measure").ret == 1
    assert (suite.model("a")["change"], suite.model("a")["expect"]["outcome"]) == ("accounting", "undecided")


def test_expect_is_undecided_when_the_telling_rows_are_lost(suite):
    result, model = measure(suite, faults.Rewrites("whitespace"), vocabulary="gpt2", expect="p50k")
    assert (result.ret, model["expect"]["outcome"], model["tokenizer"]) == (1, "undecided", None)


def test_a_second_backend_caught_on_the_first_run_stands_too(suite):
    measure(suite, faults.SecondBackend("qwen2", share=0.4))
    suite.serve("a", "llama3")
    assert [suite.run("--measure").ret for _ in range(3)] == [1, 1, 1]
    assert suite.run("--accept-fingerprints").ret == 0


def test_an_outage_in_mid_run_casts_no_doubt_on_counts_that_agreed(suite):
    measure(suite)
    suite.serve("a", LabModel("llama3", faults=[faults.Failing(404, after=20)]))
    assert (suite.run("--measure").ret, suite.run().ret) == (1, 0)
