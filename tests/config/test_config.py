"""Mistakes in models.toml name the file, the entry and the cure, before anything is sent."""

import shutil
from pathlib import Path

import pytest

from tokenprint.config.load import parse_config
from tokenprint.config.presets import presets, with_preset
from tokenprint.errors import TokenprintError
from tokenprint.suite import Suite
from tokenprint.vocabularies import load_named, named_file
from tokenprint.wire import BUILT_IN_FORMATS

ENDPOINT = '[endpoints.work]\nurl = "http://127.0.0.1:1/v1"\n'
MODEL = '[[models]]\nendpoint = "work"\nmodel = "a"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENDPOINT + MODEL + 'famly = "x"', "[[models]] entry 1 (a): `famly` is not a setting. Did you mean `family`?"),
        (ENDPOINT + 'concurrency = "8"', "[endpoints.work]: `concurrency` must be a valid integer"),
        (ENDPOINT + MODEL + MODEL, "entry 2 (work/a): this is a duplicate of entry 1"),
        (MODEL.replace("work", "opnai"), "no endpoint `opnai`. Did you mean `openai`?"),
        (ENDPOINT + '[[models]]\nendpoint = "work"', "entry 1: `model` is missing"),
        (ENDPOINT + MODEL.replace("[[models]]", "[models]"), "double brackets"),
        (ENDPOINT + MODEL + 'expect = "lama3"', "Did you mean `llama3`?"),
        (ENDPOINT + MODEL + 'method = "bare"', "Move it above the first table"),
        (ENDPOINT + 'api = "antropic"', "Did you mean `anthropic`?"),
        (ENDPOINT + 'key = "sk-SECRET"', "name that with `key_env`"),
        (ENDPOINT + 'key_env = "sk-SECRET"', "never its value"),
        (ENDPOINT + 'headers = { Authorization = "SECRET" }', "under `headers_env`"),
        (ENDPOINT.replace("/v1", "/v1?key=SECRET"), "holds a credential"),
        (ENDPOINT.replace("http://", ""), "starts with http://"),
        (ENDPOINT + "count_only = true", "no counting route"),
        (ENDPOINT + "body = { stream = true }", "`body.stream` is set by tokenprint"),
        ('[controls]\nunrelated = [["work/a", "work/b"]]\n' + ENDPOINT + MODEL, "`work/b` is not one of this suite's"),
        ("[endpoints.work]", "give either `url` or `url_env`"),
        ("a = ", "is not valid TOML"),
        ("a = " + "[" * 5000, "is not valid TOML"),
    ],
    ids=range(20),
)
def test_a_mistake_is_explained(text, message):
    with pytest.raises(TokenprintError, match=r"^models\.toml") as raised:
        Suite.of_text(text, Path())
    assert message in str(raised.value)
    assert "SECRET" not in str(raised.value)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"endpoint": "keyed"}, "*models.toml*endpoints.keyed*NOT_SET_ANYWHERE*is not set*"),
        ({"expect": "./nowhere.json"}, "*models.toml*`expect` of lab/b*nowhere.json*"),
        ({"colour": "red"}, "*models.toml*entry 2 (b)*`colour`*"),
    ],
)
def test_pytest_stops_before_any_request_and_without_a_traceback(suite, entry, message):
    suite.endpoints["keyed"] = suite.endpoints["lab"] | {"key_env": "NOT_SET_ANYWHERE"}
    suite.catalogues.append({"endpoint": "lab"})
    result = suite.add("a").add("b", **entry).run("--measure")
    assert (result.ret, suite.lab.requests) == (4, [])
    result.stderr.fnmatch_lines([message])
    assert "Traceback" not in result.stdout.str() + result.stderr.str()


def test_a_file_saved_on_windows_reads_the_same(suite):
    suite.add("a").write()
    path = suite.root / "models.toml"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert suite.pytester.runpytest("--measure").ret == 0


def test_measuring_no_models_fails(suite):
    assert suite.run("--measure").ret == 4
    assert suite.run().ret == 1


@pytest.mark.parametrize("name", presets())
def test_a_preset_needs_no_table(name):
    config = parse_config(MODEL.replace("work", name), "models.toml", BUILT_IN_FORMATS)
    assert config.endpoints[name] == with_preset(name)
    assert config.endpoints[name].url or config.endpoints[name].url_env


@pytest.mark.parametrize("name", ["smollm2", "llama3", "tekken", "mistral-v1"])
def test_expect_takes_a_file_and_replay_does_not_need_it(suite, name):
    copy = shutil.copy(named_file(name), suite.root / f"mine{named_file(name).suffix}")
    suite.add("same", name, expect=f"./{copy.name}").add("other", "qwen2", expect=f"./{copy.name}").run("--measure")
    copy.unlink()
    suite.run()
    assert [suite.model(each)["expect"]["outcome"] for each in ("same", "other")] == ["matches", "contradicted"]


def test_expect_takes_a_hub_repository_and_one_that_cannot_be_had_is_no_pass(suite, monkeypatch):
    def load_hub(repository):
        if repository == "acme/gated":
            raise TokenprintError("acme/gated is gated.")
        return load_named("llama3")

    monkeypatch.setattr("tokenprint.vocabularies.load_hub", load_hub)
    suite.add("a", expect="acme/Llama-3.1-8B").add("b", expect="acme/gated").run("--measure")
    monkeypatch.delattr("tokenprint.vocabularies.load_hub")
    result = suite.run()
    assert (result.ret, suite.model("a")["expect"]["outcome"]) == (1, "matches")
    result.stdout.fnmatch_lines(["lab/b could not be checked against acme/gated: acme/gated is gated."])
