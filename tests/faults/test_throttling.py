"""The client slows down for a busy endpoint, waits out a short outage, and makes do with a small daily allowance."""

from contextlib import ExitStack

import pytest
from fault_helpers import FULL_RUN, QUICK_CHECK, add_on_own_endpoint, by_name, faulty, record
from suites import SPEED, reference_rows

import tokenprint
from tokenprint.lab import Lab, faults

SECOND = 1 / SPEED
MINUTE = 60 * SECOND
QUOTA = faults.Refuses(429, "You exceeded your quota of concurrent requests.")
CREDIT_IN_FLIGHT = faults.Refuses(402, "Your credit is held by requests in flight.", retry_after=1)

# These are functions because a limit keeps a tally.
PACES = {
    "one-at-a-time": lambda: faults.Slots(1, SECOND),
    "queue": lambda: faults.Slots(1, 3 * SECOND, queue=True),
    "one-a-second": lambda: faults.RateLimit(1, SECOND),
    "three-a-minute": lambda: faults.RateLimit(3, MINUTE),
}
PASSING_TROUBLES = {
    "quota": lambda: faults.Slots(2, SECOND, refusal=QUOTA),
    "credit-in-flight": lambda: faults.Slots(2, SECOND, refusal=CREDIT_IN_FLIGHT),
    "loading": lambda: faults.Outage(5 * SECOND),
    "down-for-a-minute": lambda: faults.Outage(MINUTE),
    "deploying-in-mid-run": lambda: faults.Outage(MINUTE, after=3),
}


def measure_side_by_side(suite, limits, **settings):
    """Measure a model behind each limit in one run, so that their waits overlap. Return each one's requests."""
    with ExitStack() as stack:
        labs = {name: stack.enter_context(Lab({name: faulty()}, faults=[limit()])) for name, limit in limits.items()}
        for name, lab in labs.items():
            add_on_own_endpoint(suite, name, None, lab.url, **settings.get(name, {}))
        result = suite.run("--measure")
    assert [name for name, rows in by_name(suite, "rows").items() if rows != reference_rows("llama3")] == []
    assert result.ret == 0
    return {name: len(lab.requests) for name, lab in labs.items()}


@pytest.mark.parametrize("limit", PACES | PASSING_TROUBLES)
def test_identify_finishes_despite(lab, limit):
    lab.models["a"] = faulty((PACES | PASSING_TROUBLES)[limit]())
    verdict = tokenprint.identify("a", url=lab.url)
    assert verdict.tokenizer == "llama3", verdict.reason


@pytest.mark.real
def test_a_slow_server_takes_at_most_half_as_many_requests_again(suite):
    # Sixteen requests in the queue would outlast this timeout, which is in real seconds.
    requests = measure_side_by_side(suite, PACES | {"unlimited": faults.Fault}, queue={"timeout": 0.4})
    assert {name: sent for name, sent in requests.items() if sent > 1.5 * requests["unlimited"]} == {}


def test_a_throttle_in_other_words_or_a_short_outage_fails_nothing(suite):
    requests = measure_side_by_side(suite, PASSING_TROUBLES)
    assert {name: sent for name, sent in requests.items() if sent > 2 * FULL_RUN} == {}


def test_models_that_share_one_slot_share_what_is_learnt_of_it(suite):
    suite.lab.faults = [faults.Slots(1, SECOND / 2)]
    models = record(suite.add("a").add("b").add("c"))
    assert {model.tokenizer for model in models.values()} == {"llama3"}
    assert len(suite.posts) <= 1.5 * 3 * FULL_RUN


@pytest.mark.parametrize(
    ("api", "message"),
    [("openai", "capacity_exhausted"), ("gemini", "Quota exceeded for metric: requests_per_model, model: a")],
)
def test_only_the_throttled_model_waits(suite, api, message):
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": api, "concurrency": 2}
    record(suite.add("a").add("b"))
    suite.serve("a", faulty(faults.Refuses(429, message, retry_after=50, until=1)))
    assert {model.change for model in record(suite, quick=True).values()} == {"unchanged"}
    answered = [request.model for request in suite.posts if request.status == 200]
    assert answered == ["b"] * QUICK_CHECK + ["a"] * QUICK_CHECK


@pytest.mark.parametrize("stated", [False, True], ids=["met unawares", "stated as max_requests"])
def test_fifty_requests_a_day_enrol_and_check_a_known_vocabulary(suite, stated):
    suite.lab.faults = [allowance := faults.DailyLimit(50)]
    suite.endpoints["lab"] |= {"max_requests": 50} if stated else {}
    assert suite.add("a").run("--measure").ret == 0
    assert (suite.model("a")["tokenizer"], suite.model("a")["check"]) == ("llama3", "quick")
    allowance.reset()
    assert (record(suite, quick=True)["a"].change, len(suite.posts)) == ("unchanged", QUICK_CHECK)
    assert tokenprint.identify("a", url=suite.lab.url).tokenizer == "llama3"
    allowance.reset()
    suite.serve("a", "qwen2")
    assert suite.run("--measure-quick").ret == 1
