"""The budget holds when a provider ignores the cap, bills by the call or has no known price."""

import re
from types import SimpleNamespace

import pytest
from fault_helpers import FULL_RUN, by_name, dollars, faulty, listed, planned, record, serve_catalogue
from hypothesis import example, given, settings
from hypothesis import strategies as st
from suites import UserSuite

from tokenprint.lab import Lab, faults

PRICE = {"input": 3, "output": 15}
DEFAULT_UNPRICED_TOKENS = 150_000


def reasoner():
    """A full run of this model costs about $3.25 at PRICE, and its first reply gives no warning of that."""
    return faulty(faults.HiddenOutput(200, until=1), faults.HiddenOutput(4000, after=1))


def overspent(lab, budget, price):
    """Return what the lab billed beyond the budget and the one request that may pass it."""
    costs = [
        dollars(request.bill, price) + price.get("request", 0) for request in lab.requests if request.status == 200
    ]
    return round(max(0, sum(costs) - budget - max(costs, default=0)), 9)


def test_reasoning_outside_the_cap_passes_the_budget_by_one_request_at_most(suite):
    result = suite.add("a", reasoner(), price=PRICE).run("--measure", "--measure-budget=0.5")
    assert (result.ret, overspent(suite.lab, 0.5, PRICE)) == (1, 0)
    assert suite.report["spending"]["usd"] == pytest.approx(dollars(suite.lab.billed, PRICE))


def test_what_was_learnt_of_a_models_cost_is_kept(suite):
    record(suite.add("a", reasoner(), price=PRICE), budget=0.5)
    first_night = dollars(suite.lab.billed, PRICE)
    assert planned(suite)[1] > 0.5
    record(suite, budget=0.5)
    assert dollars(suite.lab.billed, PRICE) < first_night / 2


def test_when_money_is_short_models_finish_one_by_one(suite):
    for name in "abcdef":
        suite.add(name, reasoner(), price=PRICE)
    finished = []
    for _ in range(2):
        models = record(suite, budget=5)
        assert overspent(suite.lab, 5, PRICE) == 0
        finished.append(
            {name for name, model in models.items() if any(line.status == "measured" for line in model.history)}
        )
    assert set() < finished[0] < finished[1]


@settings(max_examples=15)
# Several first requests at once, and then costs that leap with the prompt, are the hard cases.
@example(price=PRICE, hidden=[faults.HiddenOutput(4000)] * 3, ignored_cap_words=0, affordable_requests=1.1)
@example(price=PRICE, hidden=[faults.HiddenOutput(0, per_prompt_token=30)], ignored_cap_words=0, affordable_requests=10)
@given(
    price=st.fixed_dictionaries(
        {"input": st.integers(0, 100), "output": st.integers(1, 500), "request": st.sampled_from([0, 0.005])}
    ),
    hidden=st.lists(
        st.builds(
            faults.HiddenOutput,
            tokens=st.sampled_from([0, 40, 4000]),
            per_prompt_token=st.sampled_from([0, 1, 30]),
            in_total_only=st.booleans(),
        ),
        min_size=1,
        max_size=3,
    ),
    ignored_cap_words=st.sampled_from([0, 30, 600]),
    affordable_requests=st.floats(0, 100),
)
def test_spending_passes_a_budget_by_one_request_at_most(
    tmp_path_factory, price, hidden, ignored_cap_words, affordable_requests
):
    # The budget is drawn in typical requests, so that it runs out in mid-run whatever the prices are.
    output = 16 + hidden[0].tokens + 25 * hidden[0].per_prompt_token + ignored_cap_words
    budget = affordable_requests * ((25 * price["input"] + output * price["output"]) / 1e6 + price.get("request", 0))
    with Lab({}, faults=[faults.IgnoresCap()] if ignored_cap_words else []) as lab:
        suite = UserSuite(SimpleNamespace(path=tmp_path_factory.mktemp("suite")), lab)
        for number, fault in enumerate(hidden):
            suite.add(f"m{number}", faulty(fault, reply=lambda _: "Yes" + " yes" * ignored_cap_words), price=price)
        record(suite, budget=budget)
    assert overspent(lab, budget, price) == 0


@pytest.mark.parametrize("limit", [None, 10_000], ids=["default", "stated"])
def test_models_with_no_price_are_bounded_and_shown_in_tokens(suite, limit):
    suite.settings |= {"max_unpriced_tokens": limit} if limit else {}
    for name in "abc":
        suite.add(name, faulty(faults.HiddenOutput(2000)))
    result = suite.run("--measure")
    billed, replies = suite.lab.billed, len(suite.posts)
    assert result.ret == 1
    assert 0 < 2000 * (replies - 1) <= (limit or DEFAULT_UNPRICED_TOKENS) * 1.01  # The cap covers a few tokens.
    assert 1900 * replies <= suite.report["spending"]["unpriced_tokens"] <= billed.prompt_tokens + billed.output_tokens
    assert re.search(r"\d.* tokens", result.stdout.str())
    assert "max_unpriced_tokens" in result.stdout.str()
    assert limit or "measured" in by_name(suite, "status").values()


@pytest.mark.parametrize("spelling", ["number", "ticks", "object"])
def test_a_stated_cost_is_counted_in_any_spelling(suite, spelling):
    suite.add("a", faulty(faults.StatesCost(0.01, spelling)), price=PRICE)
    assert record(suite)["a"].spent == pytest.approx(suite.lab.billed.stated_usd)
    record(suite, budget=0.2)
    assert suite.lab.billed.stated_usd <= 0.2 + 0.01 + 1e-9


@pytest.mark.parametrize(("parameters", "cost"), [([], FULL_RUN * 0.005), (["tools"], 0)], ids=["always", "as a tool"])
def test_a_search_fee_is_counted_unless_searching_is_a_tool(suite, parameters, cost):
    pricing = {"prompt": "0", "completion": "0", "web_search": "0.005"}
    serve_catalogue(suite, listed("a", pricing=pricing, supported_parameters=["max_tokens", *parameters]))
    assert planned(suite)[1] == pytest.approx(cost, rel=0.2)
    assert record(suite)["a"].spent == pytest.approx(cost)


def test_essays_are_in_the_plan(suite):
    requests, cost = planned(suite.add("a", price=PRICE))
    suite.settings["writing"] = {"attributor": "attributor"}
    suite.entries[0]["essays"] = 3
    with_essays = planned(suite)
    assert with_essays[0] == requests + 3
    assert with_essays[1] > cost + 3 * 300 * PRICE["output"] / 1e6


def test_an_absurd_listed_rate_is_distrusted(suite):
    serve_catalogue(suite, listed("a", pricing={"prompt": "0.08", "completion": "0.30"}))
    assert planned(suite)[1] is None
    assert record(suite)["a"].status == "measured"


@pytest.mark.parametrize("rate", ["0.08", "0.001"], ids=["absurd", "plausible"])
def test_a_stated_price_wins_over_a_listed_one(suite, rate):
    serve_catalogue(suite.add("a", price=PRICE), listed("a", pricing={"prompt": rate, "completion": rate}))
    assert record(suite, budget=0.1)["a"].spent == pytest.approx(dollars(suite.lab.billed, PRICE))
    assert len(suite.posts) == FULL_RUN
