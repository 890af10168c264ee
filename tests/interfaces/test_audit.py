"""`tokenprint audit`, as a buyer would run it against a relay."""

import json
from collections import Counter

import pytest
from chromium import browser as browser
from shared_vocabularies import shared_file, vocabulary
from suites import cli as run

import tokenprint
from tokenprint.lab import Lab, LabModel, faults
from tokenprint.method import get_method
from tokenprint.references import bundled_library

MARKUP = "<img src=x onerror=alert(1)>" + "x" * 90


def honest_models():
    return {
        "gpt-4o": LabModel("o200k", "chatml"),
        "llama-3.3-70b": LabModel("llama3", "llama3"),
        "claude-sonnet-4-5": LabModel(vocabulary("claude3")),
        "text-embedding-3-small": LabModel("cl100k", "none", embedding=True),
    }


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    models = honest_models() | {
        "gpt-5": LabModel("qwen2"),
        "claude-opus-4-1": LabModel("qwen2"),
        "gemini-2.5-pro": LabModel("llama3", "hidden-prompt"),
        "llama-3.1-8b": LabModel("llama3", faults=[faults.Padded(1.25)]),
        "qwen3-32b": LabModel("qwen2", faults=[faults.Failing(404)]),
        MARKUP: LabModel("tekken"),
    }
    with Lab(models) as lab:
        return tokenprint.audit(lab.url, out=tmp_path_factory.mktemp("audit"))


def test_each_model_is_held_to_its_name(audited):
    summary = audited.summary
    kinds = (summary.contradicted, summary.unchecked, summary.undecided, summary.fitting)
    assert [{model.model for model in kind} for kind in kinds] == [
        {"gpt-5", "claude-opus-4-1", "gemini-2.5-pro"},
        {"llama-3.1-8b", "qwen3-32b"},
        {MARKUP},
        set(honest_models()),
    ]
    assert not audited.passed


def test_the_suite_beside_the_page_replays_to_the_same_verdicts(audited, pytester):
    folder = audited.page.parent
    assert [m.sold_as for m in tokenprint.replay(folder).models] == [m.sold_as for m in audited.report.models]
    assert pytester.runpytest_inprocess("-p", "no:hypothesispytest", folder).parseoutcomes()["failed"] == 5


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_stands_alone_and_fits_the_screen(audited, browser, width, tmp_path):
    (alone := tmp_path / "sent.html").write_bytes(audited.page.read_bytes())
    page, mishaps = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    page.on("console", lambda message: mishaps.append(message.text))
    page.on("request", lambda request: request.url == alone.as_uri() or mishaps.append(request.url))
    page.goto(alone.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (mishaps, page.locator("img, script").count()) == ([], 0)
    assert f"at {audited.summary.host}, 3 are not what they are sold as" in page.inner_text("#answer")
    assert page.locator("#models .badge").all_text_contents()[:4] == [*["contradicts"] * 3, "not checked"]
    assert [text for text in (MARKUP, "claude3 (reconstructed)") if text not in page.text_content("#models")] == []
    seen = page.inner_text("#observations")
    assert [text for text in ("claude-opus-4-1, gpt-5", "hidden prompt", "padded") if text not in seen] == []
    assert page.inner_text("#evidence").count("Reply ids") >= 8


def test_an_honest_relay_passes_at_five_requests_a_model(lab, tmp_path):
    lab.models.update(honest_models())
    result = run("audit", "--url", lab.url, "--out", tmp_path, "--json")
    assert (result.exit_code, "4 fit their names" in result.stderr) == (0, True)
    assert {model["sold_as"]["outcome"] for model in json.loads(result.stdout)["models"]} == {"fits"}
    counting = (r.model for r in lab.requests if r.method == "POST" and not r.text.startswith("Repeat"))
    assert Counter(counting) == dict.fromkeys(lab.models, 5)


@pytest.mark.parametrize(
    "served",
    [LabModel("qwen2"), LabModel("o200k", faults=[faults.Failing(404)]), LabModel("o200k", faults=[faults.Rounded()])],
)
def test_a_model_that_passed_an_earlier_audit_must_pass_again(lab, tmp_path, served):
    lab.models.update(honest_models())
    assert run("audit", "--url", lab.url, "--out", tmp_path).exit_code == 0
    lab.models["gpt-4o"] = served
    assert run("audit", "--url", lab.url, "--out", tmp_path).exit_code == 1


def test_a_swap_since_an_earlier_audit_fails_even_under_a_name_that_says_nothing(lab, tmp_path):
    lab.models["house"] = LabModel("llama3")
    assert tokenprint.audit(lab.url, out=tmp_path).passed
    lab.models["house"] = LabModel("qwen2")
    assert not tokenprint.audit(lab.url, out=tmp_path).passed


def test_a_budget_without_prices_is_refused_with_a_cure_that_works(lab, tmp_path):
    lab.models.update(honest_models())
    arguments = ("audit", "--url", lab.url, "--out", tmp_path / "new", "--budget", 1)
    cure = "price={input=3, output=15}"
    assert (cure in run(*arguments).stderr, (tmp_path / "new").exists()) == (True, False)
    assert run(*arguments, "--set", cure).exit_code == 0


@pytest.mark.parametrize("command", [["audit"], ["identify", "gpt-4o"]])
def test_the_key_can_be_in_the_working_folders_dotenv(lab, pytester, command):
    lab.models.update(honest_models())
    (pytester.path / ".env").write_text("RELAY_KEY=sk-from-the-file\n")
    assert run(*command, "--url", lab.url, "--key-env", "RELAY_KEY").exit_code == 0
    assert lab.requests[-1].headers["authorization"] == "Bearer sk-from-the-file"


def test_a_spent_budget_is_not_a_pass(lab, tmp_path):
    lab.models.update(honest_models())
    audit = tokenprint.audit(lab.url, out=tmp_path, budget=0.002, price={"input": 1.0, "output": 1.0})
    assert (audit.passed, bool(audit.summary.unchecked), audit.report.spending.usd <= 0.0025) == (False, True, True)


def test_bad_input_leaves_no_folder_and_overwrites_no_suite(lab, tmp_path):
    lab.models.update(honest_models())
    result = run("audit", "--url", lab.url, "--include", "nothing*", "--out", tmp_path / "new")
    assert (result.exit_code != 0, "--include" in result.stderr, (tmp_path / "new").exists()) == (True, True, False)
    (tmp_path / "models.toml").write_text("# mine")
    assert "holds another suite" in run("audit", "--url", lab.url, "--out", tmp_path).stderr
    assert (tmp_path / "models.toml").read_text() == "# mine"


@pytest.mark.parametrize(
    ("model", "expect", "status"),
    [("gpt-5", (), 1), ("gpt-5", ("--expect", "qwen2"), 0), ("house", (), 0), ("house", ("--expect", "gpt-4o"), 1)],
)
def test_identify_gives_the_verdict_for_one_model(lab, model, expect, status):
    lab.models[model] = LabModel("qwen2")
    result = run("identify", model, "--url", lab.url, *expect)
    assert (result.exit_code, "contradicts" in result.stdout) == (status, bool(status))
    assert ("confidence" in result.stdout) == (not status)


@pytest.mark.real
@pytest.mark.usefixtures("no_hub")
def test_the_real_catalogue_served_honestly(lab, tmp_path):
    library = bundled_library(get_method())
    lab.catalogue = json.loads(shared_file("providers/openrouter-models.json").read_bytes())["data"]
    labelled = json.loads(shared_file("vocabularies/catalogue-vocabularies.json").read_bytes())
    served = {each["id"]: reference.name for each in labelled if (reference := library.find(each["vocabulary"]))}
    closed = LabModel("llama3", faults=[faults.Miscounts("buffalo", 3)])
    lab.models.update({each["id"]: closed for each in labelled})
    lab.models.update({id: LabModel(vocabulary(name)) for id, name in served.items()})
    audit = tokenprint.audit(lab.url, out=tmp_path, budget=100, concurrency=64)
    named = {model.model: model.tokenizer for model in audit.summary.asked if model.model in served}
    assert (named, len(named) >= 275) == (served, True)
    assert [model.model for model in audit.summary.contradicted if model.model in served] == []


@pytest.mark.parametrize(
    "listed",
    [
        {"hugging_face_id": "Qwen/Qwen3-8B"},
        {"aliases": ["gpt-4o"]},
        {"architecture": {"tokenizer": "Router"}},
        {"architecture": {"tokenizer": "Qwen3", "output_modalities": ["text", "image"]}},
    ],
)
def test_the_sellers_list_cannot_excuse_a_fake(lab, tmp_path, listed):
    lab.models.update({"gpt-4o": LabModel("o200k"), "gpt-5": LabModel("qwen2", listed=listed)})
    assert [model.model for model in tokenprint.audit(lab.url, out=tmp_path).summary.contradicted] == ["gpt-5"]


@pytest.mark.parametrize(
    ("asked", "named", "passes"),
    [
        ("gpt-5", "gpt-4o-mini", False),
        ("gpt-4o", "gpt-4o-mini-2024-07-18", False),
        ("gpt-4o", "qwen3-32b", False),
        ("gpt-4o", "gpt-4o-2024-08-06", True),
        ("gpt-4.1", "openai/gpt-41", True),
        ("gpt-5-chat-latest", "gpt-5.1", True),
        ("gpt-4o", "deployment-7", True),
    ],
)
def test_replies_that_name_another_model_are_no_pass(lab, tmp_path, asked, named, passes):
    lab.models[asked] = LabModel("o200k", reports_as=named)
    result = run("audit", "--url", lab.url, "--out", tmp_path)
    assert (result.exit_code == 0, "itself names it" not in result.stdout) == (passes, passes)


def test_each_pattern_must_match_a_model(lab, tmp_path):
    lab.models.update(honest_models())
    assert "GPT-4o" in run("audit", "--url", lab.url, "--out", tmp_path, "--include=llama*", "--include=GPT-4o").stderr


def test_a_later_audit_keeps_what_the_user_added(lab, tmp_path):
    lab.models["house"] = LabModel("llama3")
    assert tokenprint.audit(lab.url, out=tmp_path).passed
    run("add", "relay/house", "--expect", "qwen2", "--suite", tmp_path)
    assert [model.model for model in tokenprint.audit(lab.url, out=tmp_path).summary.contradicted] == ["house"]


def test_a_private_address_or_path_in_a_reply_is_not_kept(lab, tmp_path):
    lab.models["house"] = LabModel("llama3", provider="gpu7.hushhush.internal", reports_as="/srv/hushhush-v2.gguf")
    assert tokenprint.audit(lab.url, out=tmp_path).passed
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"hushhush" in path.read_bytes()] == []


def test_a_fee_that_one_model_shows_is_expected_of_the_rest(lab, tmp_path):
    lab.models.update({f"m{n}": LabModel("llama3", faults=[faults.StatesCost(2)]) for n in range(12)})
    lab.latency = 0.02
    assert tokenprint.audit(lab.url, out=tmp_path).report.spending.usd <= 10 + 2


def test_the_replay_agrees_when_a_model_is_no_longer_listed(lab, tmp_path):
    lab.models.update({"llama-3": LabModel("llama3"), "qwen": LabModel("qwen2")})
    tokenprint.audit(lab.url, out=tmp_path)
    del lab.models["qwen"]
    assert tokenprint.audit(lab.url, out=tmp_path).passed
    assert not any(model.problems for model in tokenprint.replay(tmp_path).models)
