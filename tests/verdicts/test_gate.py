"""Each control passes, fails and waits; the gate opens only on a whole run in which all passed."""

import pytest
from suites import snapshot

from tokenprint.lab import LabModel, faults

OWN_TEST = """
import pytest

@pytest.mark.tokenprint_gate
def test_own(tokenprint_models):
    {body}
"""


def test_with_no_evidence_every_control_is_pending_and_says_what_would_settle_it(suite):
    result = suite.add("a").run()
    assert result.ret == 1
    assert set(suite.gate["controls"].values()) == {"pending"}
    result.stdout.fnmatch_lines(
        ["  family: Give two*", "  divergence: Measure two*", "  reproducibility: Run*", "  corruption: Measure*"]
    )


def test_reproducibility_waits_for_the_gap(suite):
    del suite.controls["min_gap_hours"]
    suite.add_controlled_trio().run("--measure")
    assert suite.run("--measure").ret == 0
    passing = dict.fromkeys(("family", "divergence", "corruption"), "pass")
    assert suite.gate["controls"] == passing | {"reproducibility": "pending"}
    assert suite.model("a")["provisional"]
    assert suite.run("--require-gate").ret == 1
    assert not (suite.root / "reports/published").exists()


def test_all_four_pass(suite):
    assert suite.open_gate().run("--require-gate").ret == 0
    assert set(suite.gate["controls"].values()) == {"pass"}
    assert (suite.root / "reports/published/report.json").exists()


def test_twelve_of_a_family_pass_only_with_the_exception_in_writing(suite):
    for number in range(11):
        suite.add(f"llama-{number}", LabModel("llama3", ("llama3", "chatml")[number % 2]), family="Llama3")
    result = suite.add("distill", "qwen2", family="Llama3").run("--measure")
    assert (result.ret, suite.gate["controls"]["family"]) == (1, "fail")
    result.stdout.fnmatch_lines(["*11 of 12 models are in group llama3, but not lab/distill (qwen2)"])
    suite.controls["exceptions"] = {"lab/distill": "A cross-family distill."}
    assert (suite.run().ret, suite.gate["controls"]["family"]) == (0, "pass")
    assert "A cross-family distill." in suite.report["controls"][0]["details"][0]


@pytest.mark.parametrize("how", ["listed", "expected"])
def test_unrelated_models_that_count_alike_fail_divergence(suite, how):
    if how == "listed":
        suite.add("a", "cl100k").add("b", "cl100k").controls["unrelated"] = [["lab/a", "lab/b"]]
    else:
        suite.add("a", "cl100k", expect="llama3").add("b", "cl100k", expect="qwen2")
    result = suite.run("--measure")
    assert (result.ret, suite.gate["controls"]["divergence"]) == (1, "fail")
    result.stdout.fnmatch_lines(["*one estimator*one backend*"])


def test_near_relatives_are_not_expected_to_diverge(suite):
    suite.add("a", "gpt2", expect="gpt2").add("b", "p50k", expect="p50k")
    assert (suite.run("--measure").ret, suite.gate["controls"]["divergence"]) == (0, "pending")


def test_an_unaccepted_change_fails_reproducibility(suite):
    suite.open_gate().serve("c", LabModel("qwen2", "hidden-prompt"))
    assert (suite.run("--measure").ret, suite.gate["controls"]["reproducibility"]) == (1, "fail")


@pytest.mark.parametrize(
    ("served", "detail"),
    [
        (LabModel("llama3", faults=[faults.ZeroCount()]), "1 of 1 models are unmeasurable"),
        (LabModel("llama3", faults=[faults.Filtered(text) for text in ("buffalo", "bisect", "memcmp")]), "3 of 50"),
        (None, "1 of 1 models are unreachable"),
    ],
)
def test_each_corruption_bound(suite, served, detail):
    suite.settings["echo"] = False
    result = suite.add("a", served).run("--measure")
    assert (result.ret, suite.gate["controls"]["corruption"]) == (1, "fail")
    result.stdout.fnmatch_lines([f"*{detail}*"])
    suite.controls |= {"max_unmeasurable": 1, "max_corrupt_rows": 1, "max_unreachable": 1}
    suite.run()
    assert suite.gate["controls"]["corruption"] == "pass"


def edit(suite, module, old, new):
    path = suite.root / "controls" / module
    path.write_text(path.read_text().replace(old, new))


def add_test(suite, body, module="test_own.py"):
    (suite.root / "controls" / module).write_text(OWN_TEST.format(body=body))


FAMILY = "test_family_control.py"
SHORTFALLS = {
    "deleted": (lambda suite: (suite.root / "controls" / FAMILY).unlink(), [], "failed"),
    "emptied": (lambda suite: (suite.root / "controls" / FAMILY).write_text(""), [], "pending"),
    "skipped": (lambda suite: edit(suite, FAMILY, "@pytest", "@pytest.mark.skip\n@pytest"), [], "pending"),
    "xfailed": (lambda suite: edit(suite, FAMILY, "@pytest", "@pytest.mark.xfail\n@pytest"), [], "pending"),
    "deselected": (None, ["--deselect", f"controls/{FAMILY}"], "pending"),
    "by keyword": (None, ["-k", "not divergence"], "pending"),
    "a model left out": (None, ["-k", "not lab/c"], "pending"),
    "one file": (None, ["controls/test_each_model.py"], "pending"),
    "setup only": (None, ["--setup-only"], "pending"),
    "-x": (lambda suite: (suite.root / "controls/test_a.py").write_text("def test(): assert 0"), ["-x"], "pending"),
    "own test fails": (lambda suite: add_test(suite, "assert not tokenprint_models"), [], "failed"),
    "own test skips": (lambda suite: add_test(suite, "pytest.skip()"), [], "pending"),
    "own test deselected": (lambda suite: add_test(suite, "pass"), ["-k", "not own"], "pending"),
    "own test ignored": (lambda suite: add_test(suite, "pass"), ["--ignore", "controls/test_own.py"], "pending"),
    "worker crashes": (
        lambda suite: (suite.root / "controls/test_a.py").write_text("import os\ndef test(): os._exit(1)"),
        ["-n", "2"],
        "pending",
    ),
}


@pytest.mark.parametrize(("prepare", "arguments", "state"), SHORTFALLS.values(), ids=SHORTFALLS)
def test_the_gate_fails_closed(suite, prepare, arguments, state):
    suite.open_gate().run("--measure-quick", "--tokenprint-model=lab/a")  # So that publishing would show.
    published = snapshot(suite.root / "reports/published")
    if prepare:
        prepare(suite)
    result = suite.run(*arguments)
    assert suite.gate["state"] == state
    assert state != "failed" or result.ret == 1
    assert snapshot(suite.root / "reports/published") == published


def test_gutting_or_deselecting_a_failing_control_brings_no_claim_back(suite):
    suite.open_gate().controls["unrelated"] = [["lab/a", "lab/b"]]
    suite.run("-k", "not divergence")
    assert (suite.gate["state"], suite.model("a")["claim"]) == ("pending", None)
    edit(suite, "test_divergence_control.py", 'check_control(tokenprint_controls["divergence"])', "pass")
    assert (suite.run().ret, suite.gate["state"]) == (1, "failed")


def test_with_every_control_module_gone_the_run_fails(suite):
    for module in suite.open_gate().root.glob("controls/test_*.py"):
        module.unlink()
    result = suite.run()
    assert (result.ret != 0, suite.gate["state"]) == (True, "failed")
    result.stdout.fnmatch_lines(["*test_each_model.py is missing*"])


def test_own_tests_get_the_fingerprints_and_join_the_gate(suite):
    add_test(suite, "assert tokenprint_models['lab/c'].tokenizer == 'qwen2'")
    (suite.root / "controls/test_each.py").write_text("def test_each(tokenprint_model): assert tokenprint_model.rows")
    suite.open_gate().run().assert_outcomes(passed=17)
    assert suite.gate["own_tests"] == {"controls/test_own.py::test_own": "pass"}


@pytest.mark.real
def test_results_are_the_same_with_two_workers(suite):
    add_test(suite, "assert len(tokenprint_models) == 3")
    suite.add_controlled_trio().run("--measure", "-n", "2")
    assert len(suite.posts) == 3 * 55
    for served, state in (("qwen2", "open"), ("tekken", "failed")):
        suite.serve("c", served)
        suite.run("--measure", "-n", "2")
        assert suite.gate["state"] == state
        serial, report = suite.run().parseoutcomes(), suite.report
        assert (suite.run("-n", "2").parseoutcomes(), suite.report) == (serial, report)
