"""What the static site says, for small suites and with no browser."""

import re
from datetime import timedelta

import pytest
from site_helpers import MARKUP, checks, model_in, page_of, released_report, text_of, with_a_behaviour_swap, with_model
from suites import reference_rows

from tokenprint.lab import LabModel, faults
from tokenprint.probes.behaviour.schema import BehaviourVerdict, SameAs
from tokenprint.probes.counts.probe import Counts
from tokenprint.probes.counts.reporting.schema import EchoVerdict, SoldAs
from tokenprint.probes.essays.schema import WritingSignal
from tokenprint.reports.site import render_site
from tokenprint.reports.site.answers import answer_for
from tokenprint.reports.site.plot import plot_of
from tokenprint.reports.site.prose import prose
from tokenprint.verdicts import gate
from tokenprint.verdicts.schema import Failure, Gate, PastChange, Report

PAGE = page_of("a")
PASSING = dict.fromkeys(Counts.gating_controls, "pass")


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
    assert f"{reported} − {reported - cost} = {cost}. That is the cost of the test string {row['id']}" in page


def test_a_boundary_link_is_on_its_models_page(suite):
    suite.settings["method"] = "bare"
    suite.add("a", LabModel("llama3", "llama3")).run("--measure")
    [link] = suite.report["groups"][0]["links"]
    page = text_of((suite.root / "reports/site" / PAGE).read_bytes())
    assert f"{link['signatures'][0]}, on {', '.join(link['rows'])}" in page


def test_withheld_claims_appear_nowhere(suite):
    report = Report.model_validate(suite.open_gate().report)
    writing = WritingSignal(essays=5, family="Quillfeather", reason="Five essays agree.")
    report.models[0] = report.models[0].model_copy(update={"writing": writing})
    claims = (
        "very-high",
        "consistent with",
        "shared lineage",
        "observed only",
        "moderate",
        "confidence",
        "quillfeather",
    )
    for controls, expected in ((PASSING, claims), (PASSING | {"divergence": "fail"}, ())):
        files = rendered(report, controls=controls)
        everything = b"".join(files.values()).decode().lower()
        assert tuple(claim for claim in claims if claim in everything) == expected
    assert "The gate failed" in text_of(files["index.html"])
    assert "llama3, equal on all 50 test strings" in text_of(files[PAGE])


def test_a_control_that_did_not_run_is_not_shown_as_passed(suite):
    report = Report.model_validate(suite.open_gate().report)
    index = rendered(report, controls=dict.fromkeys(Counts.gating_controls[1:], "pass"))["index.html"]
    row = text_of(index).partition("Result family ")[2].partition(" divergence ")[0]
    assert (row.startswith("not settled"), "The family control did not run." in row) == (True, True)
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


def quiet_report(**fields):
    """One model that nothing is wrong with, and an open gate."""
    report = released_report()
    fitting = {"sold_as": SoldAs(label="llama3", outcome="fits", detail="it counts as llama3")}
    model = model_in(report, "essayist").model_copy(update=fitting | fields)
    return report.model_copy(update={"models": [model], "gate": Gate(state="open", controls=PASSING)})


def headline_of(report):
    return re.search(r'id="answer" class="panel (\w+)">\s*<h1>(.*)</h1>', render_site(report)["index.html"].decode())


def behaving(outcome, same_as=None):
    twin = same_as and SameAs(model="lab/twin", outcome=same_as, detail="so it seems")
    return {"behaviour": BehaviourVerdict(outcome=outcome, detail="So it seems.", same_as=twin)}


def failing(check, code):
    return {"problems": {check: "It failed."}, "failures": [Failure(code=code, text="It failed.")], "codes": [code]}


@pytest.mark.parametrize(
    ("fields", "answer", "tone"),
    [
        ({}, "fits", "pass"),
        ({"sold_as": None}, "unnamed", "pass"),
        (behaving("same", "matches"), "fits", "pass"),
        ({"sold_as": SoldAs(label="gpt-5", outcome="contradicts", detail="it is not")}, "contradicted", "fail"),
        ({"sold_as": SoldAs(label="gpt-5", outcome="undecided", detail="who knows")}, "undecided", "pending"),
        ({"change": "evidence"}, "changed", "fail"),
        (behaving("changed"), "changed", "fail"),
        (behaving("undecided"), "undecided", "pending"),
        (behaving("same", "undecided"), "undecided", "pending"),
        (behaving("same", "contradicted"), "problem", "fail"),
        ({"echo": EchoVerdict(tokenizer="x", candidates=["x"], outcome="disagrees", detail="x")}, "problem", "fail"),
        (failing("accepted", "a-plugins-own-code"), "problem", "fail"),
        ({"status": "excluded"} | failing("measurable", "vanished"), "unchecked", "pending"),
        (failing("measurable", "stale"), "unchecked", "pending"),
        (failing("expect", "expect-undecided"), "unchecked", "pending"),
        ({"codes": ["latest-attempt-failed"]}, "unchecked", "pending"),
        (failing("expect", "same-as-unchecked"), "unchecked", "pending"),
        ({"codes": ["skipped-now"]}, "unchecked", "pending"),
        ({"codes": ["gateway-counted"]}, "unchecked", "pending"),
        ({"status": "unmeasurable", "exception": "It is known to round."}, "unchecked", "pending"),
        ({"status": "excluded"}, "unmeasured", "pending"),
    ],
)
def test_the_headline_is_green_only_when_the_model_was_checked_and_passed(fields, answer, tone):
    report = quiet_report(**fields)
    assert (answer_for(report.models[0]).key, headline_of(report)[1]) == (answer, tone)


def test_the_headline_is_not_green_when_the_run_itself_falls_short():
    report = quiet_report()
    shortfalls = ({"gate": Gate()}, {"gate": Gate(state="failed", claims_withheld=True)}, {"problems": ["No list."]})
    assert [headline_of(report.model_copy(update=each))[1] for each in shortfalls] == ["plain", "fail", "fail"]


def test_the_first_screen_says_truly_how_the_method_fared():
    report = quiet_report()
    optional = report.controls[0].model_copy(update={"name": "behaviour-separation", "state": "fail", "gates": False})
    for fields, expected in (
        ({"controls": [optional]}, "passed all 4 required tests. A further test failed: behaviour-separation."),
        ({"gate": Gate(controls=PASSING)}, "passed its tests, but some evidence is missing"),
        ({"gate": Gate(controls=PASSING | {"family": "pending"})}, "has not been fully tested"),
        ({"gate": Gate(controls={"divergence": "fail"}, claims_withheld=True)}, "Unrelated models gave the same"),
    ):
        assert expected in text_of(render_site(report.model_copy(update=fields))["index.html"])


def test_a_stored_suites_swaps_are_named_and_dated():
    report = released_report()
    files = render_site(report)
    for name, heading in (("accepted", "Its latest change"), ("pending", "What changed"), ("reverted", "What changed")):
        model, page = model_in(report, name), text_of(files[page_of(name)])
        swap = model.changes[0]
        before, after = map(reference_rows, swap.vocabularies)
        assert swap.rows == {id: (before[id], after[id]) for id in before if before[id] != after[id]}
        assert "{} Its vocabulary changed from {} to {}.".format(heading, *swap.vocabularies) in page
        assert [each.time for each in model.open_changes] == [swap.time] * (name != "accepted")
        assert ("A later run gave the earlier result again" in page) == (name == "reverted")
        counted = [each.result.partition(";")[0] for each in model.timeline if each.probe == "counts"]
        assert counted[:2] == [f"counts as {each}" for each in swap.vocabularies]


def test_after_two_swaps_the_timeline_tells_each_and_the_verdict_compares_with_what_was_accepted():
    first = model_in(released_report(), "pending").changes[0].model_copy(update={"vocabularies": ("a", "b")})
    second = first.model_copy(update={"vocabularies": ("b", "c"), "time": first.time + timedelta(days=1)})
    standing = second.model_copy(update={"vocabularies": ("a", "c")})
    report = quiet_report(change="tokenizer", changes=[first, second], open_changes=[standing])
    above, _, timeline = text_of(render_site(report)[page_of("essayist")]).partition("Timeline")
    assert set(re.findall(r"from (\w) to (\w)", above)) == {("a", "c")}
    assert re.findall(r"from (\w) to (\w)", timeline) == [("b", "c"), ("a", "b")]


def test_a_swap_that_two_probes_saw_is_listed_once_and_any_probes_change_is_told():
    swap = model_in(released_report(), "pending").changes[0]
    by_echo = PastChange(time=swap.time, cause="tokenizer", probe="echo", before="writes as a", after="writes as b")
    by_plugin = by_echo.model_copy(update={"cause": "rudeness", "probe": "manners"})
    index = text_of(render_site(quiet_report(changes=[swap, by_echo, by_plugin]))["index.html"])
    assert (index.count("Its vocabulary changed"), index.count("The manners probe saw a change (rudeness)")) == (1, 1)


def test_a_behaviour_swap_is_on_the_index_and_on_the_models_page():
    files = render_site(with_a_behaviour_swap(released_report(), "essayist", like="pending"))
    index, page = text_of(files["index.html"]), text_of(files[page_of("essayist")])
    assert "lab/essayist first seen 2027-03-04 00:00 UTC It began to answer differently." in index
    assert "It tells 5 of 6 pairs apart. 1 pair whose swap would probably still go unseen" in index
    assert f"lab/pending and {MARKUP}" in index
    for expected in (
        f"changed Its probabilities moved by 1.0. {MARKUP}",
        "Now resembles lab/pending",
        "Should behave as elsewhere/original contradicted They are 0.8 apart.",
        "2 of 5 checks were above the threshold. The latest, at 2027-03-05 00:00 UTC, had a distance of 0.9",
    ):
        assert expected in page


def test_the_index_says_for_how_many_models_a_swap_within_one_vocabulary_passes():
    report = with_model(released_report(), "essayist", **behaving("same"))
    index = text_of(render_site(with_model(report, "pending", **behaving("undecided")))["index.html"])
    assert f"1 of {len(report.models)} recorded models is also watched for a change in behaviour. For the rest" in index
    assert "passes unless the behaviour probe is on" in text_of(render_site(released_report())["index.html"])


def test_the_plot_is_in_proportion_and_needs_only_one_check():
    plot = plot_of(checks(0, 0.5, 1))
    assert [(mark.y, mark.is_above) for mark in plot.marks] == [(130, False), (70, False), (10, True)]
    assert plot.marks[1].x - plot.marks[0].x == plot.marks[2].x - plot.marks[1].x > 0
    assert set(re.findall(r"V([\d.]+)", plot.threshold)) == {"70.0"}
    [only] = plot_of(checks(0)).marks
    assert (plot.left < only.x < plot.right, only.y) == (True, plot.bottom)


def test_code_and_markup_in_a_sentence_stay_text():
    html = prose(f"Set `{MARKUP}` at 2027-01-02 03:04 UTC for a/{MARKUP}")
    assert text_of(html.encode()) == f"Set {MARKUP} at 2027-01-02 03:04 UTC for a/{MARKUP}"
    assert set(re.findall(r"<(\w+)", html)) == {"code", "bdi", "span"}


def test_an_own_test_that_runs_for_each_model_is_one_row_and_one_reason():
    own_tests = {f"controls/test_own.py::test_each[lab/{n}]": "fail" if n < 7 else "pass" for n in range(316)}
    index = text_of(rendered(released_report(), controls=PASSING, own_tests=own_tests)["index.html"])
    assert index.count("test_own.py::test_each") == 2
    assert "test_each failed for lab/0, lab/1, lab/2, lab/3, lab/4 and 2 more." in index
    assert ("7 cases failed" in index, "309 cases passed" in index) == (True, True)


def test_a_fit_says_when_it_rests_on_counts_that_could_be_faked():
    agrees = EchoVerdict(tokenizer="llama3", candidates=["llama3"], outcome="agrees", detail="it writes as llama3")
    undecided = EchoVerdict(tokenizer=None, candidates=[], outcome="undecided", detail="it reasons first")
    for echo, warned in ((None, True), (undecided, True), (agrees, False)):
        files = render_site(quiet_report(echo=echo))
        pages = (text_of(files[name]) for name in ("index.html", page_of("essayist")))
        assert ["which it could fake" in page for page in pages] == [warned] * 2
