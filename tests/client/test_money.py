"""Plans, budgets and request caps."""

import pytest

from tokenprint.lab import LabModel, faults
from tokenprint.wire import BUILT_IN_FORMATS

PRICE = {"input": 100, "output": 200}


def true_cost(suite):
    prompt = sum(suite.lab.models[request.model].count(request.text) for request in suite.posts)
    return (100 * prompt + 200 * 3 * len(suite.posts)) / 1e6  # The lab's reply is three tokens.


def measured(suite):
    return {request.model for request in suite.posts}


def test_a_plan_sends_nothing_and_needs_no_key(suite):
    suite.endpoints["lab"]["key_env"] = "NOT_SET_ANYWHERE"
    result = suite.add("a", price=PRICE).add("b").run("--measure-plan")
    assert (result.ret, suite.lab.requests, (suite.root / "cassettes").exists()) == (0, [], False)
    result.stdout.fnmatch_lines(["lab/a*full*55*$0.*", "lab/b*55*unknown", "total*110*"])


def test_what_was_spent_is_reported(suite):
    suite.add("a", price=PRICE).run("--measure")
    assert suite.report["spending"]["usd"] == suite.model("a")["spent"] == pytest.approx(true_cost(suite))
    assert (suite.report["spending"]["requests"], suite.report["spending"]["budget_usd"]) == (55, 10)


def test_a_budget_goes_to_the_stalest_models(suite):
    suite.endpoints["lab"]["price"] = PRICE
    for name in "cab":
        suite.add(name).run("--measure", f"--tokenprint-model=lab/{name}")
    result = suite.run("--measure", "--measure-budget=0.7")
    assert (result.ret, measured(suite)) == (1, {"c", "a"})
    result.stdout.fnmatch_lines(["lab/b could not be checked*budget of $0.7*"])
    suite.run("--measure", "--measure-budget=0.4")
    assert measured(suite) == {"b"}


@pytest.mark.parametrize("budget", [0, 0.3, 0.6, 1.2, 2.5])
def test_a_budget_holds_when_the_estimate_is_far_too_low(suite, budget):
    suite.endpoints["lab"]["price"] = PRICE
    for name in "abc":
        suite.add(name, LabModel("llama3", "hidden-prompt"))
    assert suite.run("--measure", f"--measure-budget={budget}").ret == 1
    assert true_cost(suite) <= budget


def test_an_explicit_budget_refuses_an_unknown_price_unless_requests_are_capped(suite):
    result = suite.add("a").run("--measure", "--measure-budget=5")
    assert (result.ret, suite.posts) == (1, [])
    result.stdout.fnmatch_lines(["*price is unknown*max_requests*"])
    suite.endpoints["lab"]["max_requests"] = 55
    assert suite.run("--measure", "--measure-budget=5").ret == 0


def test_a_request_cap_is_spent_on_whole_models(suite):
    suite.endpoints["lab"]["max_requests"] = 120
    assert suite.add("a").add("b").add("c").run("--measure").ret == 1
    assert len(suite.posts) <= 120
    assert [model["status"] for model in suite.report["models"]] == ["measured", "measured", "unreachable"]


def test_reasoning_that_only_the_total_shows_is_charged():
    usage = {"prompt_tokens": 20, "completion_tokens": 1, "total_tokens": 520}
    assert BUILT_IN_FORMATS["openai"].output_tokens({"usage": usage}) == 500


def test_a_swap_seen_just_before_the_cap_is_not_forgotten(suite):
    suite.add("a").run("--measure")
    suite.serve("a", LabModel("qwen2", faults=[faults.Miscounts("buffalo", 3)]))
    suite.endpoints["lab"]["max_requests"] = 20
    assert suite.run("--measure-quick").ret == suite.run().ret == suite.run("--accept-fingerprints").ret == 1
    assert "left the accepted fingerprint, and then the cap" in suite.model("a")["reason"]
    del suite.endpoints["lab"]["max_requests"]
    suite.serve("a", "llama3")
    assert (suite.run("--measure-quick").ret, len(suite.posts)) == (0, 55)
