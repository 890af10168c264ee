"""What the static site says, for small suites and with no browser."""

import re
from html import unescape

import pytest
from suites import reference_rows

from tokenprint.files import portable_name
from tokenprint.lab import LabModel, faults
from tokenprint.probes.counts.probe import Counts
from tokenprint.probes.essays.schema import WritingSignal
from tokenprint.reports.site import render_site
from tokenprint.verdicts import gate
from tokenprint.verdicts.schema import Report

PAGE = f"models/{portable_name('lab/a')}.html"


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html.decode())).split())


def rendered(report, **outcomes):
    return render_site(gate.judge(report, gate.Outcomes(**outcomes)))


@pytest.mark.parametrize("method", ["anchored", "bare"])
def test_the_worked_subtraction_has_the_counts_that_the_endpoint_reported(suite, method):
    suite.settings["method"] = method
    served = LabModel("llama3", "hidden-prompt", faults=[faults.Filtered("👍")])
    suite.add("a", served).run("--measure")
    page, described = (text_of((suite.root / "reports/site" / PAGE).read_bytes()), suite.report["method"])
    baseline, row = served.count(described["baseline"]), described["strings"][1]
    reported, cost = served.count(row["message"]), reference_rows("llama3", method)[row["id"]]
    assert f"the endpoint reported {baseline} prompt tokens" in page
    assert f"{reported} − {reported - cost} = {cost} . That is the row {row['id']}" in page


def test_a_boundary_link_is_on_its_models_page(suite):
    suite.settings["method"] = "bare"
    suite.add("a", LabModel("llama3", "llama3")).run("--measure")
    [link] = suite.report["groups"][0]["links"]
    page = text_of((suite.root / "reports/site" / PAGE).read_bytes())
    assert f"{link['signatures'][0]} , on {', '.join(link['rows'])}" in page


def test_withheld_claims_appear_nowhere(suite):
    report = Report.model_validate(suite.open_gate().report)
    writing = WritingSignal(essays=5, family="Quillfeather", reason="Five essays agree.")
    report.models[0] = report.models[0].model_copy(update={"writing": writing})
    passing = dict.fromkeys(Counts.gating_controls, "pass")
    claims = (
        "very-high",
        "consistent with",
        "shared lineage",
        "observed only",
        "moderate",
        "confidence",
        "quillfeather",
    )
    for controls, expected in ((passing, claims), (passing | {"divergence": "fail"}, ())):
        files = rendered(report, controls=controls)
        everything = b"".join(files.values()).decode().lower()
        assert tuple(claim for claim in claims if claim in everything) == expected
    assert "The gate failed" in text_of(files["index.html"])
    assert "llama3, equal on all 50 clean rows" in text_of(files[PAGE])


def test_a_control_that_did_not_run_is_not_shown_as_passed(suite):
    report = Report.model_validate(suite.open_gate().report)
    index = rendered(report, controls=dict.fromkeys(Counts.gating_controls[1:], "pass"))["index.html"]
    assert re.search(r"Current result family pending [^.]*\. The family control did not run\.", text_of(index))
    assert "The gate is pending" in text_of(index)


def test_a_suite_that_does_not_publish_is_not_nagged(suite):
    suite.settings["publish"] = False
    suite.add("a").run("--measure")
    index = text_of((suite.root / "reports/site/index.html").read_bytes())
    assert "lab/a" in index
    assert not re.search(r"\bgate\b|pytest --measure|Give two", index)


def test_a_suite_with_no_models_has_a_site(suite):
    suite.run()
    assert "lists no models" in text_of((suite.root / "reports/site/index.html").read_bytes())
