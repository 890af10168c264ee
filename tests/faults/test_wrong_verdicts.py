"""What an endpoint says of itself is heard, and an error or an estimate is never taken for a model's count."""

import pytest
from fault_helpers import by_name, failures_of, faulty, record

import tokenprint
from tokenprint.lab import Hosts, LabModel, Template, faults


def naming_upstream(name):
    return faults.AddsHeaders({"x-litellm-model-name": name})


@pytest.mark.parametrize("naming", [faults.ReportsName, naming_upstream], ids=["in the reply", "in a header"])
def test_an_endpoint_that_names_another_model_has_changed(suite, naming):
    record(suite.add("a", faulty(naming("big-70b"))))
    suite.serve("a", faulty(naming("small-8b")))
    status, failures = failures_of(suite, "--measure-quick")
    assert (status, suite.model("a")["change"]) == (1, "model")
    assert ("big-70b" in failures, "small-8b" in failures) == (True, True)
    assert suite.run("--accept-fingerprints").ret == 0
    assert record(suite, quick=True)["a"].change == "unchanged"


@pytest.mark.parametrize(
    ("later", "change"),
    [
        ("BIG_70B-2025-01-31", "unchanged"),
        ("acme/big-70b-2025-01-31", "unchanged"),
        ("big-70b", "unchanged"),
        ("big-70b-2025-06-30", "model"),
        ("big-7b-2025-01-31", "model"),
    ],
)
def test_another_spelling_is_not_another_model(suite, later, change):
    record(suite.add("a", faulty(reports_as="big-70b-2025-01-31")))
    suite.serve("a", faulty(reports_as=later))
    assert record(suite, quick=True)["a"].change == change


def test_names_that_alternated_from_the_start_raise_no_alarm(suite):
    record(suite.add("a", faulty(faults.ReportsName("south", share=0.5), reports_as="north")))
    for name, change in (("south", "unchanged"), ("north", "unchanged"), ("west", "model")):
        suite.serve("a", faulty(reports_as=name))
        assert record(suite, quick=True)["a"].change == change, name


def test_a_new_system_fingerprint_is_only_a_note(suite):
    record(suite.add("a", faulty(faults.AddsFields({"system_fingerprint": "fp_1111"}))))
    suite.serve("a", faulty(faults.AddsFields({"system_fingerprint": "fp_2222"})))
    model = record(suite, quick=True)["a"]
    assert (model.change, model.problems) == ("unchanged", {})
    assert any("system_fingerprint" in note or "fp_2222" in note for note in model.notes)


def test_a_hidden_prompt_on_part_of_the_traffic_is_a_new_template(suite):
    record(suite.add("a"))
    suite.serve("a", faulty(faults.FlippingOverhead((0, 500), share=0.6)))
    assert (suite.run("--measure").ret, suite.model("a")["change"]) == (1, "template")


def test_a_hidden_prompt_that_comes_with_a_new_provider_is_a_new_template(suite):
    suite.lab.catalogue = [{"id": "a"}]
    record(suite.add("a", Hosts([LabModel("llama3", provider="North")])))
    padded = Template(f"<|im_start|>system\n{'rule ' * 500}<|im_end|>", "<|im_end|>")
    suite.serve("a", Hosts([LabModel("llama3", padded, provider="South")]))
    assert (suite.run("--measure").ret, suite.model("a")["change"]) == (1, "template")


@pytest.mark.parametrize("api", ["anthropic", "openai-responses", "gemini"])
def test_a_count_marked_as_an_estimate_is_no_measurement(suite, api):
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": api, "count_only": True}
    model = record(suite.add("a", faulty(faults.GatewayEstimate(marked=True))))["a"]
    assert (model.status, model.tokenizer, "estimate" in model.reason) == ("unmeasurable", None, True)


@pytest.mark.parametrize("overhead", [6, 7])
def test_tiktoken_chosen_by_a_gateway_earns_no_family_claim(suite, overhead):
    suite.settings["echo"] = False
    for name, vocabulary in (("gpt-4o", "o200k"), ("claude-sonnet-4", "cl100k"), ("gemini-2.5-pro", "cl100k")):
        suite.add(name, faulty(faults.GatewayEstimate(vocabulary, overhead)))
    suite.controls["unrelated"] = [["lab/gpt-4o", "lab/claude-sonnet-4"]]
    suite.run("--measure")
    for name in ("claude-sonnet-4", "gemini-2.5-pro"):
        assert (by_name(suite, "claim")[name], by_name(suite, "family")[name]) == ("observed", None)
    assert suite.gate["controls"]["divergence"] != "pass"


def test_tiktoken_under_its_own_makers_name_is_still_named(lab):
    lab.models["gpt-4o"] = LabModel("o200k", "harmony")
    assert tokenprint.identify("gpt-4o", url=lab.url).family == "o200k"


def test_an_error_in_a_vendors_own_envelope_is_an_outage_in_the_servers_words(suite):
    record(suite.add("a"))
    envelope = {"choices": None, "base_resp": {"status_code": 9, "status_msg": "no credit"}}
    suite.serve("a", faulty(faults.Refuses(200, body=envelope)))
    result = suite.run("--measure")
    assert (result.ret, suite.model("a")["status"], suite.model("a")["change"]) == (1, "unreachable", None)
    assert "no credit" in result.stdout.str()


def test_a_reply_with_no_completion_is_never_a_count(lab):
    lab.models["a"] = faulty(faults.AddsFields({"choices": None}))
    verdict = tokenprint.identify("a", url=lab.url)
    assert (verdict.status, verdict.tokenizer) == ("unreachable", None)


def test_cached_tokens_left_out_of_later_counts_are_noted(suite):
    model = record(suite.add("a", faulty(faults.OverheadStep(1500, until=1), faults.CachedTokens(1500, after=1))))["a"]
    assert model.tokenizer == "llama3"
    assert any("cached" in note and "1500" in note.replace(",", "") for note in model.notes)
