"""The outputs other than the site, and the publication."""

import csv
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from suites import snapshot

from tokenprint.lab import LabModel, faults
from tokenprint.reports.json_schema import report_schema
from tokenprint.scaffold import write_suite

RELEASED = Path(__file__).parents[1] / "released"


def test_the_report_fits_its_schema_and_the_schema_is_current(suite):
    suite.add("down", None).add("zero", LabModel("llama3", faults=[faults.ZeroCount()])).add("a").run("--measure")
    schema = json.loads((suite.root / "reports/report.schema.json").read_text())
    jsonschema.validate(suite.report, schema)
    assert schema["required"] == json.loads(report_schema())["required"]
    assert (
        schema["$defs"]["ModelVerdict"]["required"] == json.loads(report_schema())["$defs"]["ModelVerdict"]["required"]
    )


def test_text_from_users_and_endpoints_stays_text(suite):
    name = "<img src=x>|[link](http://x) @team"
    suite.add(name, LabModel("llama3", provider="=HYPERLINK(1)\x1b[2J")).run("--measure", "--junitxml=junit.xml")
    with (suite.root / "reports/report.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["id"], row["provider"], row["digits-thirty"]) == (f"lab/{name}", r"'=HYPERLINK(1)\x1b[2J", "11")
    heading, _, line = [line for line in (suite.root / "reports/report.md").read_text().splitlines() if line[:1] == "|"]
    assert (line.count("|"), set("<[@") & set(line), "http://" in line) == (heading.count("|"), set(), False)
    assert (
        ElementTree.parse(suite.root / "junit.xml").find(".//property[@name='tokenprint.id']").get("value")
        == f"lab/{name}"
    )


@pytest.mark.parametrize("workers", ["0", "2"])
def test_junit_properties(suite, workers):
    suite.open_gate().run("--junitxml=junit.xml", "-n", workers)
    tree = ElementTree.parse(suite.root / "junit.xml")

    def properties(path):
        return {each.get("name"): each.get("value") for each in tree.findall(f"{path}/properties/property")}

    assert properties("testsuite")["tokenprint.gate"] == "open"
    assert properties("testsuite")["tokenprint.claim.lab/c"].startswith("family, high")
    assert properties(".//testcase[@name='test_is_measurable[lab/c]']")["tokenprint.tokenizer"] == "qwen2"


def test_a_publication_names_its_commit_and_reproduces_itself_elsewhere(suite, tmp_path, monkeypatch):
    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    suite.catalogues.append({"endpoint": "lab"})
    suite.serve("listed", "tekken")
    suite.open_gate()
    for command in (["init"], ["add", "."], ["commit", "-m", "Record"]):
        git(*command)
    suite.run()
    assert suite.report["commit"] == git("rev-parse", "HEAD")
    published = snapshot(suite.root / "reports/published")
    assert not any(b"127.0.0.1" in content for content in published.values())

    git("clone", ".", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    suite.run()
    assert snapshot(tmp_path / "clone/reports/published") == published

    write_suite(copy := shutil.copytree(suite.root / "reports/published", tmp_path / "copy"))
    monkeypatch.chdir(copy)
    assert suite.run("--require-gate").ret == 0
    assert json.loads((copy / "reports/report.json").read_bytes()) == suite.report | {"commit": None}


def test_a_failed_gate_keeps_the_proof_in_a_site_fit_to_share(suite):
    suite.open_gate().serve("a", "qwen2")
    suite.run("--measure")
    model = suite.model("a")
    assert (model["claim"], model["tokenizer"], model["expect"]["outcome"]) == (None, "qwen2", "contradicted")
    assert [(suite.root / "reports/site" / cassette).exists() for cassette in model["cassettes"]] == [True, True]


@pytest.mark.parametrize("release", sorted(RELEASED.glob("*/")), ids=lambda path: path.name)
def test_files_stored_by_a_release_still_give_its_verdicts(pytester, release):
    write_suite(shutil.copytree(release, pytester.path, dirs_exist_ok=True))
    pytester.runpytest()
    found = json.loads((pytester.path / "reports/report.json").read_bytes())["models"]
    recorded = json.loads((release / "verdicts.json").read_bytes())
    assert [{field: model[field] for field in recorded[0]} for model in found] == recorded
