"""The behaviour probe in a user's suite, over real sockets."""

import json
from dataclasses import replace
from itertools import count
from urllib.request import Request, urlopen

import pytest
from suites import cli, snapshot

from tokenprint.lab import LabModel, Weights, faults
from tokenprint.probes.behaviour.prompts import PROMPTS

NO_LOGPROBS = [faults.IgnoresLogprobs()]
ONLY_SAMPLES = [faults.IgnoresLogprobs(), faults.IgnoresTemperature()]


def model(weights="large", with_faults=(), template="llama3", vocabulary="llama3"):
    return LabModel(vocabulary, template, with_faults, weights=weights)


@pytest.fixture
def suite(suite):
    suite.settings |= {"behaviour": True, "publish": False}
    return suite


def asked(suite, name=None):
    return [post for post in suite.posts if post.text in PROMPTS.values() and name in (None, post.model)]


def behaviour(suite, name="m"):
    return suite.model(name)["behaviour"]


def enrolled(suite, served=None, **entry):
    assert suite.add("m", served or model(), **entry).run("--measure").ret == 0
    assert behaviour(suite)["outcome"] == "enrolled"


@pytest.mark.parametrize(
    ("with_faults", "evidence", "most_requests"),
    [([], "log-probabilities", 5), (NO_LOGPROBS, "greedy text", 10), (ONLY_SAMPLES, "sampled answers", 44)],
)
def test_a_swap_fails_until_it_is_accepted_and_replays_alike(suite, with_faults, evidence, most_requests):
    enrolled(suite, model("large", with_faults))
    assert behaviour(suite)["evidence"] == evidence
    decisions = snapshot(suite.root / "fingerprints")
    assert suite.run("--measure").ret == 0
    assert (behaviour(suite)["outcome"], suite.model("m")["change"]) == ("same", "unchanged")
    assert 0 < len(asked(suite)) <= most_requests

    suite.serve("m", model("small", with_faults))
    result = suite.run("--measure")
    result.stdout.fnmatch_lines(["*lab/m changed: behaviour*", "*--accept-fingerprints*"])
    live = suite.model("m")
    assert (result.ret, live["change"], live["behaviour"]["outcome"]) == (1, "behaviour", "changed")
    assert [point["distance"] > point["threshold"] for point in live["behaviour"]["points"]] == [False, True]
    assert suite.run().ret == 1
    assert suite.model("m") == live
    assert snapshot(suite.root / "fingerprints") == decisions

    assert suite.run("--accept-fingerprints").ret == 0
    assert not suite.posts
    assert suite.run("--measure").ret == 0
    assert behaviour(suite)["outcome"] == "same"
    assert [change["cause"] for change in suite.model("m")["changes"]] == ["behaviour"]


def test_a_swap_names_the_model_that_it_resembles_and_stands_after_it_is_undone(suite):
    suite.add("small", model("small")).add("other", model("other"))
    enrolled(suite)
    suite.serve("m", model("small"))
    suite.run("--measure").stdout.fnmatch_lines(["*It now answers as lab/small does.*"])
    assert behaviour(suite)["resembles"] == "lab/small"
    first_night = len(asked(suite, "m"))
    assert suite.run("--measure").ret == 1
    assert len(asked(suite, "m")) < first_night / 2, "the new enrolment is carried, not made again"
    suite.serve("m", model())
    assert suite.run("--measure").ret == 1
    assert behaviour(suite)["outcome"] == "changed"
    assert suite.run("--accept-fingerprints").ret == 0
    assert suite.run("--measure").ret == 0


def test_a_catalogues_swap_fails_the_run_that_finds_it_and_is_then_taken_as_news(suite):
    suite.serve("m", model())
    suite.catalogues.append({"endpoint": "lab"})
    assert suite.run("--measure").ret == 0
    suite.serve("m", model("small"))
    assert [suite.run("--measure").ret for _ in range(2)] == [1, 0]
    suite.serve("m", model())
    assert suite.run("--measure").ret == 1


def test_a_hidden_prompt_is_put_down_to_the_template_and_does_not_cover_a_later_swap(suite):
    enrolled(suite)
    suite.serve("m", model(template="hidden-prompt"))
    assert suite.run("--measure").ret == 1
    assert (suite.model("m")["change"], behaviour(suite)["outcome"]) == ("template", "undecided")
    assert suite.run("--accept-fingerprints").ret == 0
    suite.serve("m", model("small", template="hidden-prompt"))
    suite.run("--measure")
    assert suite.model("m")["change"] == "behaviour"


REFUSES_LOGPROBS = faults.Refuses(
    400, "logprobs is not supported with stream or max_tokens", when=lambda r: r.top_logprobs
)


@pytest.mark.parametrize(
    ("before", "after", "weights", "change"),
    [
        ([], NO_LOGPROBS, "large", "evidence"),
        ([], [REFUSES_LOGPROBS], "small", "behaviour"),
        (NO_LOGPROBS, ONLY_SAMPLES, "large", "evidence"),
    ],
)
def test_lost_evidence_is_never_the_same(suite, before, after, weights, change):
    enrolled(suite, model("large", before))
    suite.serve("m", model(weights, after))
    assert suite.run("--measure").ret == 1
    outcome = "changed" if change == "behaviour" else "undecided"
    assert (suite.model("m")["change"], behaviour(suite)["outcome"]) == (change, outcome)
    assert suite.run("--accept-fingerprints").ret == 0
    assert suite.run("--measure").ret == 0
    assert behaviour(suite)["outcome"] == "same"


def test_a_check_that_fails_is_no_pass_in_that_run_or_its_replay(suite):
    enrolled(suite)
    suite.serve("m", model("small", [faults.Refuses(402, "no credit", when=lambda r: r.text in PROMPTS.values())]))
    for arguments in (["--measure"], []):
        assert suite.run(*arguments).ret == 1
        assert behaviour(suite)["outcome"] == "undecided"


def test_an_existing_suite_is_asked_nothing_new_until_it_opts_in(suite):
    del suite.settings["behaviour"]
    assert suite.add("m", model()).run("--measure").ret == 0
    assert (asked(suite), behaviour(suite)) == ([], None)
    assert "vocabulary-only" in suite.model("m")["codes"]
    suite.entries[0]["behaviour"] = True
    result = suite.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*it has not been enrolled yet*"])


def test_a_model_that_gives_nothing_to_enrol_says_so_and_is_not_asked_each_night(suite):
    assert suite.add("m").run("--measure").ret == 0
    assert behaviour(suite)["outcome"] == "undecided"
    assert "same reply to different questions" in behaviour(suite)["detail"]
    assert len(asked(suite)) < 20
    assert suite.run("--measure-quick").ret == 0
    assert not asked(suite)


def test_enrolments_are_planned_and_wait_until_every_model_is_counted(suite):
    suite.endpoints["lab"]["price"] = {"input": 10, "output": 10}
    for name in "abc":
        suite.add(name, model(name, ONLY_SAMPLES if name == "a" else []))
    plan = suite.run("--measure-plan").stdout.str()
    assert "enrolment" in plan
    assert suite.run("--measure", "--measure-budget=0.2").ret == 1
    outcomes = [(each["status"], each["behaviour"]["outcome"]) for each in suite.report["models"]]
    assert outcomes == [("measured", "undecided"), ("measured", "enrolled"), ("measured", "enrolled")]
    assert suite.posts[-len(asked(suite)) :] == asked(suite)
    assert len(asked(suite, "a")) < 80, "an enrolment that cannot be paid for stops early"


def test_same_as_accuses_only_where_no_template_or_host_explains_the_gap(suite):
    del suite.settings["behaviour"]
    served = {
        "honest": model(Weights("large", noise=0.1)),
        "wrapped": model(template="hidden-prompt"),
        "cheap": model("small"),
        "other": model("qwen", template="chatml", vocabulary="qwen2"),
    }
    suite.add("maker", model())
    for name, each in served.items():
        suite.add(name, each, same_as="lab/maker")
    assert suite.run("--measure").ret == 1
    found = {
        name: (behaviour(suite, name)["same_as"]["outcome"], bool(suite.model(name)["problems"])) for name in served
    }
    assert found == {
        "honest": ("matches", False),
        "wrapped": ("undecided", False),
        "cheap": ("contradicted", True),
        "other": ("contradicted", True),
    }
    assert suite.report["behaviour"]["alike"] == [["lab/honest", "lab/maker"]]

    assert "same_as" in cli("remove", "lab/maker", "--suite", suite.root).output
    assert cli("rename", "lab/maker", "lab/origin", "--suite", suite.root).exit_code == 0
    assert (suite.root / "models.toml").read_text().count('same_as = "lab/origin"') == 4


def test_a_same_as_that_names_no_model_is_refused(suite):
    result = suite.add("maker").add("m", same_as="lab/makr").run("--measure")
    assert result.ret != 0
    assert "lab/maker" in result.stderr.str() + result.stdout.str()
    assert not suite.posts


def test_its_controls_wait_pass_and_fail(suite):
    def states():
        return [each["state"] for each in suite.report["controls"] if each["name"].startswith("behaviour")]

    suite.add("a", model("a")).run("--measure")
    assert states() == ["pending", "pending"]
    suite.add("b", model("b", vocabulary="qwen2")).add("c", model("b", vocabulary="tekken"))
    suite.serve("a", model("swapped"))
    suite.run("--measure")
    assert states() == ["fail", "fail"]
    suite.entries.pop()
    suite.serve("a", model("a"))
    suite.run("--measure")
    assert states() == ["pass", "pass"]


def test_no_text_is_stored_and_a_tampered_cassette_is_no_pass(suite):
    enrolled(suite)
    [path] = (path for path in suite.cassettes("m") if "behaviour" in path.name)
    document = json.loads(path.read_bytes())
    replies = [each["response"]["body"] for each in document["interactions"]]
    assert not any(word in json.dumps(replies) for word in ("rain", "stone", "river"))
    replies[0]["string"] = '{"summary": {"trace": "<b>"}}'
    path.write_text(json.dumps(document))
    assert suite.run().ret == 1
    assert behaviour(suite)["outcome"] == "undecided"


@pytest.mark.real
def test_every_wire_format_gives_its_strongest_evidence_streamed_or_not(suite):
    paths = {"openai": "/v1", "openai-responses": "/v1", "gemini": "", "ollama": "", "anthropic": "", "bedrock": ""}
    suite.endpoints = {api: {"url": suite.lab.url + path, "api": api} for api, path in paths.items()}
    served = {"plain": model(), "streamed": model(with_faults=[faults.Streams()])}
    for api in paths:
        for name in served if api != "bedrock" else ["plain"]:
            suite.add(name, served[name], endpoint=api)
    assert suite.run("--measure").ret == 0
    for each in suite.report["models"]:
        has_logprobs = each["endpoint"] not in ("anthropic", "bedrock")
        assert each["behaviour"]["evidence"] == ("log-probabilities" if has_logprobs else "greedy text"), each["id"]
    for name, each in served.items():
        suite.serve(name, replace(each, weights="small"))
    suite.run("--measure-quick")
    assert {each["change"] for each in suite.report["models"]} == {"behaviour"}


class Reasons(faults.Fault):
    """It spends 200 tokens on reasoning, unless the request holds `switch`. Any other such field is refused."""

    def __init__(self, switch):
        super().__init__()
        object.__setattr__(self, "switch", switch)

    def admit(self, request):
        self.__dict__["thinks"] = self.switch not in request.body
        if self.switch != "reasoning_effort" and "reasoning_effort" in request.body:
            faults.Refuses(400, "reasoning_effort needs max_tokens of at least 9000").admit(request)
        request.top_logprobs = 0
        request.cap -= 200 * (self.thinks and request.cap > 200)

    def compose(self, draft, turn):
        draft.text *= not self.thinks or turn.text in PROMPTS.values()

    def annotate(self, answer):
        if self.thinks and answer.reached_cap:
            answer.text = ""


@pytest.mark.parametrize(("switch", "largest_cap"), [("thinking", 40), ("none-will-do", 1040)])
def test_reasoning_is_turned_off_or_else_given_room(suite, switch, largest_cap):
    enrolled(suite, model(with_faults=[Reasons(switch)]))
    assert suite.run("--measure").ret == 0
    assert behaviour(suite)["outcome"] == "same"
    assert all(largest_cap - 25 < post.body["max_tokens"] <= largest_cap for post in asked(suite))
    assert {post.body["max_tokens"] for post in suite.posts if post not in asked(suite)} == {16}


def test_a_refused_temperature_leaves_sampled_answers(suite):
    refusal = faults.Refuses(400, "temperature must be 1", when=lambda request: request.temperature != 1)
    enrolled(suite, model(with_faults=[refusal, *NO_LOGPROBS]))
    assert behaviour(suite)["evidence"] == "sampled answers"


def test_an_audit_finds_two_names_with_one_model_behind_them(lab, tmp_path):
    lab.models |= {"llama-3.3-70b": model("small"), "llama-3.1-8b": model("small"), "llama-3.2-3b": model("tiny")}
    arguments = ("audit", "--url", f"{lab.url}/v1", "--out", tmp_path)
    assert "told apart" not in cli(*arguments).output
    finding = "The answers of llama-3.1-8b, llama-3.3-70b cannot be told apart"
    result = cli(*arguments, "--behaviour")
    assert finding in result.output
    assert finding in (tmp_path / "audit.html").read_text()
    assert result.output.endswith(
        f"2 names answer just as another does.\nTo send to the seller: {tmp_path / 'audit.html'}\n"
    )


def test_it_does_not_make_the_echo_of_the_same_run_look_old(suite):
    suite.settings["echo"] = True
    enrolled(suite)
    assert "by the echo of" not in suite.model("m")["echo"]["detail"]


class Cache(faults.Fault):
    """Keeps the replies to the probe's prompts, by the whole request or by its prompt alone."""

    def __init__(self, key):
        super().__init__()
        self.__dict__.update(key=key, kept={}, numbers=count())

    def admit(self, request):
        self.__dict__["latest"] = self.key(request) if request.text in PROMPTS.values() else None

    def deliver(self, response):
        response.body = response.body.replace(b"chatcmpl-lab", b"chatcmpl-%d" % next(self.numbers))
        return self.kept.setdefault(self.latest, response) if self.latest else response


def test_a_cache_of_whole_requests_never_answers(suite):
    cache = Cache(lambda request: json.dumps(request.body))
    enrolled(suite, model(with_faults=[cache]))
    before = len(cache.kept)
    suite.run("--measure-quick")
    assert len(cache.kept) == before + 5


@pytest.mark.parametrize("with_faults", [[], ONLY_SAMPLES])
def test_a_cache_of_prompts_that_hides_a_swap_is_lost_evidence(suite, with_faults):
    enrolled(suite, model("large", with_faults))
    cache = Cache(lambda request: (request.text, request.top_logprobs))
    warming = model("large", [*with_faults, cache])
    suite.serve("m", warming)
    for prompt in PROMPTS.values():
        body = {"model": "m", "messages": [{"role": "user", "content": prompt}], "max_tokens": 40, "temperature": 0}
        body |= {"logprobs": True, "top_logprobs": 5}
        with urlopen(Request(f"{suite.lab.url}/v1/chat/completions", json.dumps(body).encode())) as reply:
            assert reply.status == 200
    suite.serve("m", replace(warming, weights="small"))
    result = suite.run("--measure-quick")
    result.stdout.fnmatch_lines(["*replies from a cache*"])
    assert (result.ret, behaviour(suite)["outcome"]) == (1, "undecided")


def test_accepting_a_change_whose_enrolment_was_cut_short_is_no_pass(suite):
    enrolled(suite)
    suite.serve("m", model("small", [faults.EmptyBalance(after=30)]))
    assert suite.run("--measure-quick").ret == 1
    assert suite.model("m")["change"] == "behaviour"
    assert suite.run("--accept-fingerprints").ret == 1
    suite.serve("m", model("small"))
    assert suite.run("--measure-quick").ret == 0
    assert behaviour(suite)["outcome"] == "enrolled"


def test_same_as_accuses_nobody_when_the_maker_may_have_changed(suite):
    suite.add("maker", model()).add("m", model(), same_as="lab/maker").run("--measure-quick")
    suite.serve("m", model("next"))
    suite.run("--measure-quick", "--tokenprint-model=lab/m")
    assert behaviour(suite)["same_as"]["outcome"] == "undecided"
    suite.serve("m", model())
    suite.serve("maker", model("next"))
    suite.run("--measure-quick")
    assert "lab/maker that has changed" in behaviour(suite)["same_as"]["detail"]


def test_resuming_enrols_a_model_that_was_only_counted(suite, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr("tokenprint.probes.behaviour.probe.Behaviour.derive", fail)
        assert suite.add("m", model()).run("--measure").ret != 0
    assert suite.run("--measure-resume").ret == 0
    assert behaviour(suite)["outcome"] == "enrolled"
    assert suite.posts == asked(suite)


def test_a_model_is_measured_in_the_shard_of_the_one_that_it_is_held_to(suite):
    suite.add("maker", model()).add("m", model(), same_as="lab/maker").add("n", model(), same_as="lab/m")
    for shard in range(1, 4):
        assert suite.run("--measure-quick", f"--measure-shard={shard}/3").ret == 0
        assert len({post.model for post in suite.posts}) in (0, 3)
