"""Recording essays, which needs no extra."""

import sys

import pytest

from tokenprint.errors import TokenprintError
from tokenprint.lab import LabModel, faults
from tokenprint.probes.essays.prompts import essay_prompts, spread_over_topics
from tokenprint.run.completions import complete
from tokenprint.wire import BUILT_IN_FORMATS


def essayist(**settings):
    return LabModel("llama3", reply=lambda prompt: f"On {prompt[:90]}", **settings)


@pytest.mark.parametrize("api", [name for name, wire in BUILT_IN_FORMATS.items() if wire.cap_fields])
def test_completions_go_through_each_format_at_temperature_one(suite, api):
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": api}
    suite.add("a", essayist()).write()
    assert [each.text for each in complete(suite.root, "lab/a", ["tea", "toast"])] == ["On tea", "On toast"]
    assert "'temperature': 1.0" in str(suite.posts[0].body)


def test_a_second_call_asks_only_for_what_is_missing(suite):
    suite.add("a", essayist(faults=[faults.Filtered("toast")])).write()
    tea, toast = complete(suite.root, "lab/a", ["tea", "toast"])
    assert (tea.text, toast.text, "HTTP 400" in toast.problem) == ("On tea", None, True)
    suite.serve("a", essayist())
    suite.lab.requests.clear()
    assert complete(suite.root, "lab/a", ["tea", "toast"])[0] == tea
    assert [request.text for request in suite.posts] == ["toast"]


def test_essays_stay_within_the_budget(suite):
    suite.add("a", essayist(), price={"input": 0, "output": 1000}).add("unpriced", essayist()).write()
    assert ("budget" in complete(suite.root, "lab/a", ["tea"], budget=1)[0].problem, suite.posts) == (True, [])
    with pytest.raises(TokenprintError, match="price is unknown"):
        complete(suite.root, "lab/unpriced", ["tea"], budget=1)


def test_each_topic_has_both_stances():
    prompts = essay_prompts(100)
    assert (len({each.prompt for each in prompts}), len({each.topic_id for each in prompts})) == (100, 50)


def test_a_suite_repeats_a_topic_only_when_all_are_used():
    asked = [essay_prompts(100)[place] for place in spread_over_topics(100)]
    assert (len(set(asked)), len({each.topic_id for each in asked[:50]})) == (100, 50)
    assert [each.stance for each in asked[:3]] == ["for", "against", "for"]


def test_without_the_extra_essays_are_recorded_and_all_else_runs(suite, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenprint.authorship.attributor", None)
    suite.settings["writing"] = {"attributor": "attributor"}
    result = suite.add("a", essayist(), essays=3).run("--measure")
    assert (result.ret, len(suite.posts), suite.model("a")["confidence"]) == (0, 58, "high")
    assert (suite.model("a")["writing"]["essays"], suite.model("a")["writing"]["family"]) == (3, None)
    result.stdout.fnmatch_lines(["lab/a: No writing signal*needs the `authorship` extra*"])
    suite.run("--measure-quick")
    assert len(suite.posts) == 5
