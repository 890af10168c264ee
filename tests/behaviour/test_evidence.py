"""The probe's decisions over many trials, with the real inquiry and no HTTP."""

import json
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from suites import SHARED

from tokenprint.client.questions import Output
from tokenprint.lab import LabModel, Weights, faults
from tokenprint.lab.simulation import asks_for_logprobs, simulate_behaviour
from tokenprint.probes.behaviour.enrolling import enrolment_of
from tokenprint.probes.behaviour.enrolment import Enrolment, Manner
from tokenprint.probes.behaviour.readings import (
    Reading,
    has_logprobs,
    read_step,
    steps_in,
    summarise_choice,
    summarise_text,
)
from tokenprint.wire import BUILT_IN_FORMATS
from tokenprint.wire.logprobs import Step, chat_steps

KINDS = {
    "log-probabilities": [],
    "greedy text": [faults.IgnoresLogprobs()],
    "sampled answers": [faults.IgnoresLogprobs(), faults.IgnoresTemperature()],
}
recorded = pytest.mark.skipif(not SHARED.is_dir(), reason="others' recordings are not part of this repository")


def serving(*fleet, seed=0):
    """Each request goes to one of the models at random."""
    random = Random(seed)

    def write(question):
        answer = random.choice(fleet).write(
            question.text, question.cap, question.temperature, 5 * asks_for_logprobs(question)
        )
        steps = [Step(word.token, dict(word.top)) for word in answer.logprobs]
        return Output(answer.text, answer.reached_cap, steps), answer.count

    return write


def model(weights, kind):
    return LabModel("llama3", faults=KINDS[kind], weights=weights)


def causes(write, enrolment, trials=3):
    return {simulate_behaviour(write, enrolment, seed=seed)[0].notes.cause for seed in range(trials)}


@pytest.mark.parametrize("kind", KINDS)
def test_a_fleet_with_two_modes_raises_nothing_and_a_swap_from_it_is_seen(kind):
    fleet = [model("mode-1", kind)] * 3 + [model("mode-2", kind)] * 2
    enrolment = simulate_behaviour(serving(*fleet))[0].enrolment
    assert causes(serving(*fleet, seed=1), enrolment) == {None}
    if kind != "sampled answers":
        assert causes(serving(model("small", kind)), enrolment, 1) == {"behaviour"}


def test_slow_drift_is_seen_although_each_night_is_like_the_last():
    def drifted(nights):
        def write(question):
            output, tokens = serving(model("large", "log-probabilities"))(question)
            steps = [
                Step(token, {t: value * (1 + nights / 20) for t, value in top.items()})
                for token, top in output.logprobs
            ]
            return output._replace(logprobs=steps), tokens

        return write

    first, last_night = (simulate_behaviour(drifted(nights))[0].enrolment for nights in (0, 9))
    assert causes(drifted(10), last_night, 1) == causes(drifted(1), first, 1) == {None}
    assert causes(drifted(10), first, 1) == {"behaviour"}


def test_one_odd_round_is_not_a_change_until_fresh_requests_confirm_it():
    honest, odd, sent = (
        serving(model("large", "log-probabilities")),
        serving(model("odd", "log-probabilities")),
        count(),
    )
    enrolment = simulate_behaviour(honest)[0].enrolment
    run, requests = simulate_behaviour(lambda question: (odd if next(sent) < 5 else honest)(question), enrolment)
    assert (run.notes.cause, requests) == (None, 20)


def test_a_cache_of_prompts_is_not_enrolled_and_a_cache_of_requests_changes_nothing():
    def cached(key):
        write, kept = serving(model("large", "sampled answers")), {}
        return lambda question: kept.setdefault(key(question), write(question))

    assert "a cache answers" in simulate_behaviour(cached(lambda question: question.text))[0].notes.why_not
    enrolment = simulate_behaviour(cached(lambda question: (question.text, question.cap)))[0].enrolment
    assert enrolment.evidence == "sampled answers"
    assert causes(serving(replace(model("large", "sampled answers"), seed=1)), enrolment) == {None}


def test_made_up_logprobs_hide_no_swap():
    def faked(weights, top):
        def write(question):
            output, tokens = serving(model(weights, "greedy text"))(question)
            listed = [{"token": token, "logprob": value} for token, value in top.items()]
            items = [{"token": word, "top_logprobs": listed} for word in output.text.split()]
            return output._replace(logprobs=chat_steps(items)), tokens

        return write

    for top in ({"a": 0, "b": 0, "c": 0}, {"a": -0.1, "b": -3, "c": -4}):
        enrolment = simulate_behaviour(faked("large", top))[0].enrolment
        assert causes(faked("large", top), enrolment, 1) == {None}
        assert causes(faked("small", top), enrolment, 1) == {"behaviour"}


@pytest.mark.parametrize("kind", ["greedy text", "sampled answers"])
def test_a_stock_opening_hides_no_swap(kind):
    def chatty(weights):
        def write(question):
            output, tokens = serving(honest[weights])(question)
            return output._replace(text=f"Okay, the user wants me to say {output.text}"), tokens

        return write

    honest = {weights: model(weights, kind) for weights in ("large", "small")}
    enrolment = simulate_behaviour(chatty("large"))[0].enrolment
    assert enrolment.evidence == kind
    assert causes(chatty("small"), enrolment, 1) == {"behaviour"}


def test_noisy_logprobs_raise_the_threshold():
    def check(noise):
        write = serving(model(Weights("large", noise), "log-probabilities"))
        return simulate_behaviour(write, simulate_behaviour(write)[0].enrolment)[0].notes

    quiet, noisy = check(0.01), check(0.6)
    assert quiet.cause is noisy.cause is None
    assert noisy.measured[0] > quiet.measured[1] / 2
    assert noisy.measured[1] > 2 * quiet.measured[1]


def test_lists_may_hold_fillers_be_short_or_put_the_sampled_token_first():
    def trace(*pairs):
        top = [{"token": token, "logprob": value} for token, value in pairs]
        return summarise_text(Output("a", False, chat_steps([top[0] | {"top_logprobs": top}])))["trace"]

    assert not has_logprobs(trace(("a", 0.0), ("b", -9999.0), ("c", -9999.0)))
    assert not has_logprobs(trace(("a", -0.1)))
    [step] = steps_in(trace(("z", -9.0), *((letter, -1.0 - place) for place, letter in enumerate("abcde"))))
    assert list(read_step(step)[1].values()) == [1, 2, 3, 4, 5]


def test_togethers_shape_is_read():
    logprobs = {"tokens": ["a"], "token_logprobs": [-0.1], "top_logprobs": [{"b": -3, "a": -0.1}]}
    assert BUILT_IN_FORMATS["openai"].logprobs({"choices": [{"logprobs": logprobs}]}) == [
        Step("a", {"a": -0.1, "b": -3})
    ]


JSON = st.recursive(
    st.none() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["token", "logprob", "top_logprobs"]), inner)
    ),
)


@given(st.text(), st.booleans(), JSON)
def test_any_reply_gives_a_trace_that_can_be_stored(text, cut_off, logprobs):
    output = Output(text, cut_off, chat_steps(logprobs))
    readings = [
        Reading("ferry", summarise_text(output)["trace"]),
        Reading("city-en", summarise_choice(output)["trace"]),
    ]
    enrolment = enrolment_of(Manner(), readings, None)
    assert sorted(Enrolment.model_validate_json(enrolment.model_dump_json()).readings) == sorted(readings)


def test_one_answer_has_one_trace_however_it_is_dressed():
    traces = [summarise_choice(Output(text, False))["trace"] for text in ("Café", "**cafe**.", "“CAFÉ”!", "cat")]
    assert traces[0] == traces[1] == traces[2] != traces[3]


@recorded
def test_real_replies_with_logprobs_are_read():
    entries = json.loads((SHARED / "data/behaviour/logprob-reply-shapes.json").read_bytes())
    wires = {"gemini": BUILT_IN_FORMATS["gemini"], "responses": BUILT_IN_FORMATS["openai-responses"]}
    found = [wires[each["api"]].logprobs(each["body"]) for each in entries if "body" in each]
    assert [steps[0].token if steps else None for steps in found] == ["2", "Hello", None, "The"]
    assert len(found[0][0].top) == 5


@recorded
@pytest.mark.real
def test_others_recordings_give_about_the_figures_in_the_docs(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path(__file__).parents[2] / "benchmarks")])
    import behaviour_answers
    import behaviour_logprobs

    by_logprobs = behaviour_logprobs.score(trials=2)
    assert by_logprobs["unchanged"][0] == by_logprobs["months apart"][0] == 0
    assert by_logprobs["sibling"][0] >= 0.95 * by_logprobs["sibling"][1]
    by_answers = behaviour_answers.score(behaviour_answers.usable_models("test"), False, trials=1, honest_checks=4)
    assert by_answers["unknown siblings caught"] >= 0.8
    assert by_answers["enrolled siblings caught"] >= 0.9
    assert by_answers["false alarms"][0] == 0
    assert by_answers["honest requests, median"] <= 20
