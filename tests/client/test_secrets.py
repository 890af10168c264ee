"""No key, part of a key, cookie or account id reaches anything that a run leaves behind."""

import json
import re
import shutil

import pytest
from suites import snapshot

from tokenprint.client.address import Surroundings, resolve_address
from tokenprint.config.schema import Endpoint
from tokenprint.lab import Lab, LabModel, faults
from tokenprint.redaction import Redactor
from tokenprint.vocabularies import named_file
from tokenprint.wire import BUILT_IN_FORMATS

KEY = "sk-Zq7PlantedKeyMiddle93xW"
PLANTED = [
    "Zq7Planted",
    "KeyMiddle",
    "93xW",
    "acct-planted-7731",
    "QueryPlanted",
    "HeaderPlanted",
    "body-planted",
    "210987654321",
    "private-deployment",
]


@pytest.mark.parametrize("api", ["openai", "gemini", "bedrock"])
def test_planted_secrets_are_found_nowhere(suite, monkeypatch, api):
    monkeypatch.setenv("LAB_KEY", KEY)
    monkeypatch.setenv("LAB_URL", f"{suite.lab.url}?key=QueryPlanted1")
    monkeypatch.setenv("LAB_HEADER", "HeaderPlanted2")
    monkeypatch.setenv("WRONG_PATH_URL", f"{suite.lab.url}/private-deployment/v1")
    suite.endpoints["lab"] = {
        "url_env": "LAB_URL",
        "api": api,
        "key_env": "LAB_KEY",
        "headers_env": {"OpenAI-Organization": "LAB_HEADER"},
        "body": {"user": "body-planted"},
    }
    suite.endpoints |= {"echo": suite.endpoints["lab"], "lost": {"url_env": "WRONG_PATH_URL"}}
    leaks = faults.LeaksAccount("acct-planted-7731")
    suite.add("arn:aws:bedrock:eu-west-1:210987654321:inference-profile/a", LabModel("llama3", faults=[leaks]))
    suite.add("b", LabModel("llama3", faults=[leaks, faults.Failing(400)]))
    suite.add("c", LabModel("llama3", faults=[leaks, faults.EchoesKey()]), endpoint="echo")
    suite.add("d", endpoint="lost")
    result = suite.run(
        "--measure", "-l", "-vv", "--full-trace", "--junitxml=junit.xml", "--log-file=log", "--log-level=DEBUG"
    )
    assert [model["status"] for model in suite.report["models"]] == ["measured"] + ["unreachable"] * 3
    assert all("cookie" not in request.headers for request in suite.posts)
    for archive in list(suite.root.rglob("*.zip")):
        shutil.unpack_archive(archive, archive.with_suffix(""))
    texts = {path: content for path, content in snapshot(suite.root).items() if path.suffix not in (".pyc", ".zip")}
    left = {str(path): content.decode() for path, content in texts.items()}
    del left["models.toml"]
    for name, text in (left | {"terminal": result.stdout.str() + result.stderr.str()}).items():
        assert not [secret for secret in [*PLANTED, "127.0.0.1"] if secret in text + name], name


@pytest.mark.parametrize(
    ("message", "secret"),
    [
        ("Incorrect API key provided: sk-Zq7Pl*************93xW. Find yours online.", "93xW"),
        ("Authentication Fails, Your api key: ****93xW is invalid", "93xW"),
        ("Your key ending in 93xW was revoked", "93xW"),
        ("Consumer 'api_key:AIzaSyOtherKeyThanOurs' has been suspended.", "AIzaSy"),
        ("Key Hash (Token) =9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c", "9f86d081"),
        ("Rate limit reached in organization `org_01hqzexample` on tokens", "01hqz"),
        ("User: arn:aws:iam::210987654321:user/ops is not authorized", "210987654321"),
        ("Quota exceeded for project my-project-4417", "my-project-4417"),
        ("upstream http://10.0.3.7:8000/v1 failed; ask ops@corp.example", "10.0.3.7|ops@"),
        ("cannot open /home/someone/models/a.gguf", "someone"),
    ],
)
def test_secrets_inside_error_text(message, secret):
    assert not re.search(secret, Redactor([KEY]).message(message))


def test_terminal_escapes_in_an_error_stay_text():
    assert Redactor().message("bad \x1b[2J\u202e\nthing") == r"bad \x1b[2J\u202e thing"


def test_a_key_never_follows_a_redirect(suite, monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
    suite.endpoints["lab"]["key_env"] = "LAB_KEY"
    with Lab({"a": LabModel("llama3")}) as elsewhere:
        redirect = faults.Redirect(f"{elsewhere.url}/v1/chat/completions")
        assert suite.add("a", LabModel("llama3", faults=[redirect])).run("--measure").ret == 1
    assert not elsewhere.requests
    assert "redirect" in suite.model("a")["reason"]


def test_a_presets_key_never_goes_to_the_users_url(suite, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    suite.endpoints = {"openai": suite.endpoints["lab"]}
    assert suite.add("a", endpoint="openai").run("--measure").ret == 0
    assert KEY not in json.dumps([dict(request.headers) for request in suite.posts])
    assert suite.model("openai/a")["local"]


def test_a_cassette_holds_counts_and_no_generated_text(suite):
    suite.add("a").run("--measure")
    [interaction, *_] = json.loads(suite.cassettes("a")[0].read_text())["interactions"]
    assert interaction["request"]["uri"] == "https://lab.invalid/v1/chat/completions"
    assert json.loads(interaction["response"]["body"]["string"]).keys() == {"usage"}
    assert {*interaction["request"]["headers"], *interaction["response"]["headers"]} == {"content-type"}


@pytest.mark.parametrize("folder", ["cassettes", "fingerprints", "reports"])
def test_a_link_cannot_lead_a_write_outside_the_suite(suite, tmp_path, folder):
    (suite.root / folder).symlink_to(tmp_path)
    result = suite.add("a").run("--measure")
    assert (result.ret != 0, list(tmp_path.iterdir())) == (True, [])
    assert "outside the suite" in result.stdout.str() + result.stderr.str()


def test_what_the_url_and_the_body_name_is_scrubbed_from_errors(tmp_path):
    endpoint = Endpoint(url="https://acme-eu.llm.example.com/openai/deployments/acme-legal", body={"user": "dept-tax"})
    redactor = resolve_address(endpoint, BUILT_IN_FORMATS["openai"], Surroundings("", tmp_path, {})).redactor
    message = redactor.message("Requests to acme-legal on acme-eu by dept-tax in `projects/acme-prod/x` are limited")
    assert ("acme" in message, "dept" in message, message.endswith("are limited")) == (False, False, True)


def test_the_folder_of_an_expect_file_stays_private(suite):
    assert suite.add("a", expect=str(file := named_file("llama3"))).run("--measure").ret == 0
    left = snapshot(suite.root / "reports") | snapshot(suite.root / "fingerprints")
    assert not [path for path, content in left.items() if str(file.parent).encode() in content]
