"""The command line and the Python API."""

import json

import pytest
from relatives import without_its_last
from shared_vocabularies import FROM_MAKERS, vocabulary
from suites import cli as run
from suites import reference_rows, snapshot

import tokenprint
from tokenprint.lab import TEMPLATES, LabModel, faults
from tokenprint.lab.simulation import simulate
from tokenprint.method import get_method
from tokenprint.references import bundled_library


def test_init_overwrites_nothing_and_restores_what_is_missing(tmp_path):
    run("init", tmp_path, "--example")
    whole = snapshot(tmp_path)
    (tmp_path / "controls/test_family_control.py").unlink()
    assert run("init", tmp_path).exit_code == 0
    assert snapshot(tmp_path) == whole


def test_init_does_not_shadow_a_projects_pytest_settings(tmp_path):
    (tmp_path / "pyproject.toml").write_text("")
    assert "tokenprint_suite" in run("init", tmp_path).output
    assert not (tmp_path / "pytest.ini").exists()


def test_add_keeps_every_byte_and_refuses_a_duplicate(tmp_path):
    path, before = tmp_path / "models.toml", b"# mine\r\npublish = false  # for now"
    path.write_bytes(before)
    assert run("add", "openrouter/acme/a:free", "--expect", "llama3", "--suite", tmp_path).exit_code == 0
    added = path.read_bytes()
    assert (
        added
        == before + b'\r\n\r\n[[models]]\r\nendpoint = "openrouter"\r\nmodel = "acme/a:free"\r\nexpect = "llama3"\r\n'
    )
    for name, cause in (("openrouter/acme/a:free", "duplicate"), ("nowhere/a", "no endpoint"), ("a", "ENDPOINT/MODEL")):
        result = run("add", name, "--suite", tmp_path)
        assert (result.exit_code, cause in result.output, path.read_bytes()) == (2, True, added)


def test_references_lists_the_library():
    assert "GPT-4o" in run("references").output
    assert [each["name"] for each in json.loads(run("references", "--json").output)][:2] == ["o200k", "cl100k"]


def test_compare_references_models_and_someone_elses_report(suite, tmp_path):
    suite.open_gate()
    assert "50 of 50 rows are equal" in run("compare", "lab/a", "llama3").output
    theirs = f"{suite.root}/reports/published#lab/c"
    assert tokenprint.compare(theirs, "qwen2", suite=tmp_path).differing == []
    assert tokenprint.compare("lab/a", theirs).rows["digits-thirty"] == (11, 31)
    assert "Did you mean `lab/a`" in run("compare", "lab/aa", "llama3").output
    suite.settings["method"] = "bare"
    suite.run("--measure")
    assert "different methods" in run("compare", "lab/a", theirs).output


def test_identify_takes_five_requests_and_writes_nothing(lab, pytester):
    lab.models["a"] = LabModel("llama3", "llama3")
    result = run("identify", "a", "--url", lab.url)
    assert (result.exit_code, len(lab.requests), list(pytester.path.iterdir())) == (0, 5, [])
    pytest.LineMatcher(result.output.splitlines()).fnmatch_lines(
        ["endpoint/a: llama3", "*Llama 3, 3.1*", "*overhead*10 tokens"]
    )
    model = json.loads(run("identify", "a", "--url", lab.url, "--api", "anthropic", "--json").output)
    assert (model["tokenizer"], model["check"], model["confidence"]) == ("llama3", "quick", "moderate")


@pytest.mark.parametrize("names", [FROM_MAKERS, pytest.param(None, marks=pytest.mark.real)], ids=["some", "all"])
def test_five_requests_name_every_reference_behind_every_template(names):
    library = bundled_library(get_method())
    references = [each for each in library if not names or each.name in names]
    for seed, (reference, template) in enumerate((r, t) for r in references for t in TEMPLATES):
        result = simulate(LabModel(vocabulary(reference.name), template), seed, quick=[each.rows for each in library])
        assert (result.measurement.rows, result.requests) == (reference.rows, 5)


def test_identify_escalates_and_then_abstains_or_says_unknown(lab):
    lab.models |= {
        "relative": LabModel(without_its_last("llama3", 3)),
        "flips": LabModel("o200k", faults=[faults.OverheadStep(3, after=2)]),
        "rounds": LabModel("o200k", faults=[faults.Rounded()]),
    }
    assert "unknown, nearest is llama3" in run("identify", "relative", "--url", lab.url).output
    flips = tokenprint.identify("flips", url=lab.url)
    assert (flips.tokenizer, flips.check) == ("o200k", "quick")
    for model, status in (("rounds", "unmeasurable, writes as o200k"), ("absent", "unreachable")):
        result = run("identify", model, "--url", lab.url)
        assert (result.exit_code, result.output.splitlines()[0]) == (1, f"endpoint/{model}: {status}")


def test_identify_recognises_a_closed_family_through_a_suite(suite):
    closed = without_its_last("llama3", 10)
    suite.add("known", LabModel(closed), family="Acme").run("--measure")
    suite.serve("stealth", LabModel(closed, "harmony"))
    suite.lab.requests.clear()
    verdict = tokenprint.identify("stealth", endpoint="lab", suite=suite.root)
    assert (verdict.family, verdict.tokenizer, len(suite.posts)) == ("Acme", None, 5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "either a URL"), (["--endpoint", "opnai"], "`openai`"), (["--url", "nonsense"], "starts with http")],
)
def test_identify_explains_bad_input(arguments, cause):
    result = run("identify", "a", *arguments)
    assert (result.exit_code, cause in result.output) == (2, True)


def test_the_api_measures_and_replays(suite):
    suite.add("a").add("b", "qwen2").write()
    assert [model.status for model in tokenprint.measure(suite.root, ["lab/a"]).models] == ["measured", "unreachable"]
    live = tokenprint.measure(suite.root, quick=True)
    assert [model.check for model in live.models] == ["quick", "full"]
    assert tokenprint.replay(suite.root).models == live.models
    assert live.models[1].rows == reference_rows("qwen2")
    with pytest.raises(tokenprint.TokenprintError, match="not a tokenprint report"):
        tokenprint.read_report(suite.root / "models.toml")
