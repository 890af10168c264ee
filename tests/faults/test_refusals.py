"""A refusal costs only the model or the row that was refused, and the terminal gives the server's cause."""

import re

import pytest
from fault_helpers import add_on_own_endpoint, by_name, cli, faulty, listed, serve_catalogue
from suites import reference_rows

import tokenprint
from tokenprint.lab import faults

KEY = "lab-key-0123456789abcdef"
ERROR_SHAPES = {
    "array": lambda cause: [{"error": {"code": 400, "message": cause}}],
    "detail": lambda cause: {"detail": {"error": {"message": cause}}},
    "object": lambda cause: {"error": {"message": {"reason": cause}}},
    "text": lambda cause: cause,
    "page": lambda cause: f"<html><head><style>p {{ color: red }}</style></head><body><h1>{cause}</h1></body></html>",
}
HOME_PAGE = faults.Refuses(200, body="<!doctype html><html><title>Chat</title><div id='root'></div></html>")


@pytest.fixture
def keyed(suite, monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
    suite.lab.key = KEY
    suite.endpoints["lab"]["key_env"] = "LAB_KEY"
    return suite


def test_models_that_are_refused_stop_alone_and_a_working_key_is_not_blamed(keyed):
    refusals = {401: "Incorrect API key provided upstream", 402: "Guthaben aufgebraucht", 403: "该令牌无权使用模型"}
    for status, message in refusals.items():
        keyed.add(f"a{status}", faulty(faults.Refuses(status, message)))
    result = keyed.add("y").add("z", "qwen2").run("--measure")
    output = result.stdout.str()
    assert result.ret == 1
    assert by_name(keyed, "tokenizer") == {"a401": None, "a402": None, "a403": None, "y": "llama3", "z": "qwen2"}
    assert [message for message in refusals.values() if message not in output] == []
    assert not re.search("LAB_KEY|key_env", output)
    assert sum(request.status != 200 for request in keyed.posts) <= 4 * len(refusals)


def test_a_wrong_key_stops_a_large_catalogue_quickly(keyed):
    serve_catalogue(keyed, *(listed(f"m{number}") for number in range(40)))
    keyed.lab.key = "another"
    result = keyed.run("--measure")
    assert (result.ret, "LAB_KEY" in result.stdout.str()) == (1, True)
    assert 0 < len({request.model for request in keyed.posts}) <= 12


def firewall(status, texts):
    return faulty(*(faults.Refuses(status, body="<html>Blocked</html>", containing=text) for text in texts))


FIREWALLS = [(403, ["buffalo"]), (403, ["buffalo", "bisect", "memcmp"]), (500, ["buffalo", "bisect", "memcmp"])]


@pytest.mark.parametrize(("status", "texts"), FIREWALLS, ids=["403 for one", "403 for three", "500 for three"])
def test_identify_names_a_model_behind_a_firewall(lab, status, texts):
    lab.models["a"] = firewall(status, texts)
    assert tokenprint.identify("a", url=lab.url).tokenizer == "llama3"


def test_a_firewall_costs_only_the_rows_that_it_blocks(suite):
    for number, (status, texts) in enumerate(FIREWALLS):
        suite.add(f"m{number}", firewall(status, texts))
    assert suite.run("--measure").ret == 0
    for number, (_, texts) in enumerate(FIREWALLS):
        model = suite.model(f"m{number}")
        lost = [cost for id, cost in model["rows"].items() if cost != reference_rows("llama3")[id]]
        assert (model["tokenizer"], lost) == ("llama3", [None] * len(texts))


@pytest.mark.parametrize("shape", ERROR_SHAPES)
def test_identify_shows_the_cause_in_any_shape(lab, shape):
    lab.models["a"] = faulty(faults.Refuses(400, body=ERROR_SHAPES[shape]("The marmalade ran out")))
    result = cli("identify", "a", "--url", lab.url)
    assert (result.exit_code, "The marmalade ran out" in result.output) == (1, True)
    assert not re.search("<h1>|color: red", result.output)


def test_identify_points_to_the_url_when_a_web_page_answers(lab):
    lab.models["a"] = faulty(HOME_PAGE)
    result = cli("identify", "a", "--url", lab.url)
    assert result.exit_code == 1
    assert re.search(r"(?is)(web page|html).*\burl\b", result.output)


def test_a_run_shows_the_cause_in_any_shape(suite):
    for shape, body in ERROR_SHAPES.items():
        add_on_own_endpoint(suite, shape, faulty(faults.Refuses(400, body=body(f"The {shape} marmalade ran out"))))
    add_on_own_endpoint(suite, "home", faulty(HOME_PAGE))
    output = suite.run("--measure").stdout.str()
    assert set(by_name(suite, "status").values()) == {"unreachable"}
    assert [shape for shape in ERROR_SHAPES if f"The {shape} marmalade ran out" not in output] == []
    assert re.search(r"(?i)(web page|html).*\burl\b", output)
