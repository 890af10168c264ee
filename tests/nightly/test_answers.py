"""What the terminal, the CSV, the Markdown and the summary say of reports that are built by hand."""

import csv
import io
from datetime import UTC, datetime
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import tokenprint
from tokenprint.probes.behaviour.schema import BehaviourPower, BehaviourVerdict, SameAs
from tokenprint.reports.answer import answer_of
from tokenprint.reports.job_page import render_markdown
from tokenprint.reports.plain_markdown import inline, table
from tokenprint.reports.site.answers import FITS, UNNAMED, answer_for
from tokenprint.reports.summary import summarise
from tokenprint.reports.tables import render_csv
from tokenprint.reports.terminal import render_terminal
from tokenprint.verdicts.schema import Gate, ModelVerdict, PastChange, ProbeResult

NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def report_of():
    example = tokenprint.replay(Path(__file__).parents[2])
    blank = {"controls": [], "news": [], "problems": [], "endpoint_notes": {}, "gate": Gate(), "behaviour": None}
    return lambda *models, **fields: example.model_copy(update=blank | {"models": list(models)} | fields)


def model(name="a", **fields):
    sound = {"status": "measured", "change": "unchanged", "tokenizer": "llama3", "reason": "Why.", "measured_at": NOON}
    return ModelVerdict(id=f"lab/{name}", endpoint="lab", model=name, **(sound | fields))


def behaving(outcome, **fields):
    return BehaviourVerdict(outcome=outcome, detail=f"The detail of {outcome}.", evidence="greedy text", **fields)


def nights(*reports):
    told = {}
    for report in reports:
        summary = summarise(report, report.models, told)
        told |= summary.marks
        yield summary.text


def terminal(report):
    return [line for line, _ in render_terminal(report, {each.id for each in report.models}, {}, verbose=False)]


TROUBLES = {
    "It now answers as lab/b does": {"change": "behaviour", "behaviour": behaving("changed", resembles="lab/b")},
    "The detail of undecided": {"change": "evidence", "behaviour": behaving("undecided")},
    "could not be checked for behaviour": {"behaviour": behaving("undecided")},
    "does not behave as maker/a does: Far apart": {
        "behaviour": behaving("same", same_as=SameAs(model="maker/a", outcome="contradicted", detail="Far apart."))
    },
    "Templates differ": {
        "behaviour": behaving("same", same_as=SameAs(model="maker/a", outcome="undecided", detail="Templates differ."))
    },
    "Twice as slow": {
        "change": "reply speed",
        "probes": {"timing": ProbeResult(status="measured", change="reply speed", summary="Twice as slow.")},
    },
    "A rule of a plugin": {"problems": {"accepted": "A rule of a plugin fails.\n  More."}},
    "an older result is shown": {"codes": ["latest-attempt-failed"]},
    "could not be checked: Why": {"codes": ["gateway-counted"]},
}


@pytest.mark.parametrize("words", TROUBLES)
def test_any_trouble_is_in_the_answer_and_is_told_once_each_time_that_it_arises(report_of, words):
    well, troubled = report_of(model()), report_of(model(**TROUBLES[words]))
    told = list(nights(well, troubled, troubled, well, troubled))
    assert ([words in text for text in told], told[2]) == ([False, True, False, False, True], "")
    assert terminal(well)[0] == "No problem was found in 1 model measured at 2027-01-01 12:00 UTC."
    assert terminal(troubled)[0].endswith("(lab/a).")
    assert words in render_markdown(troubled)


def test_a_second_cause_is_told_while_the_first_awaits_acceptance(report_of):
    first, second = model(change="template"), model(change="template", behaviour=behaving("changed"))
    told = list(nights(report_of(first), report_of(second)))
    assert [("hidden prompt" in text, "how it answers" in text) for text in told] == [(True, False), (False, True)]


def test_a_swap_that_two_probes_see_is_one_line(report_of):
    changes = [
        PastChange(time=NOON, cause="tokenizer", before=f"{n} before", after=f"{n} after") for n in ("1st", "2nd")
    ]
    changes.append(PastChange(time=NOON, cause="behaviour", probe="behaviour", before="1a2b", after="3c4d"))
    swapped = model(change="tokenizer", changes=changes, behaviour=behaving("changed"))
    _, told = nights(report_of(model()), report_of(swapped))
    assert told == "lab/a changed its vocabulary on 2027-01-01. Before: 1st before. After: 1st after.\n"


def test_each_outage_is_told_of_a_model_whose_counts_never_prove_anything(report_of):
    up, down = (
        report_of(model(status=status, reason=f"It is {status}.")) for status in ("unmeasurable", "unreachable")
    )
    assert [bool(text) for text in nights(up, up, down, up, down, down)] == [True, False, True, False, True, False]


def test_a_bad_night_is_a_few_lines_and_many_outages_do_not_crowd_out_a_swap(report_of):
    down = [model(f"m{n}", status="unreachable", reason=f"Error {n}. " + "Very long. " * 200) for n in range(300)]
    [told] = nights(report_of(*down, model("swapped\x1b[2J\n", change="tokenizer")))
    lines = told.splitlines()
    assert (len(lines), lines[0].startswith(r"lab/swapped\x1b[2J"), max(map(len, lines)) <= 500) == (5, True, True)
    assert lines[-1].startswith("297 more could not be checked")


def test_a_catalogue_that_the_budget_covers_in_turns_is_told_once(report_of):
    def turn(left):
        return report_of(*(model(name, strict=False, codes=["skipped-now"] * (name == left)) for name in "abc"))

    assert list(nights(*map(turn, "abc"))) == [
        "The budget or a limit left 1 of the listed models for later runs.\n",
        "",
        "",
    ]


def test_the_answer_is_never_an_all_clear_without_evidence(report_of):
    assert answer_of(report_of(), []) == "No model was checked."
    assert "but the run as a whole has a problem" in answer_of(report_of(problems=["No list."]), [model()])
    assert "1 could not be checked (lab/b); 1 shows no" in answer_of(
        report_of(), [model(), model("b", status="unreachable")]
    )


def test_every_output_shows_behaviour(report_of):
    peer = SameAs(model="=maker/a", outcome="matches", detail="Close.")
    changed = model(change="behaviour", behaviour=behaving("changed", resembles="lab/b", same_as=peer))
    power = BehaviourPower(summary="One pair is alike.", alike=[("lab/b", "lab/c")])
    report = report_of(changed, model("b", behaviour=behaving("same")), model("c"), behaviour=power)
    fields = ("behaviour", "behaviour_evidence", "resembles", "same_as", "same_as_outcome")
    first, _, last = ([row[field] for field in fields] for row in csv.DictReader(io.StringIO(render_csv(report))))
    assert (first, last) == (["changed", "greedy text", "lab/b", "'=maker/a", "matches"], [""] * 5)
    for text in ("\n".join(terminal(report)), render_markdown(report)):
        assert all(
            each in text for each in ("changed, now as lab/b", "Close.", "One pair is alike.", "lab/b with lab/c")
        )


@pytest.mark.parametrize("words", TROUBLES)
def test_the_site_and_the_terminal_agree_on_whether_anything_is_wrong(words):
    assert answer_for(model(**TROUBLES[words])) not in (FITS, UNNAMED)
    assert answer_for(model()) is UNNAMED


def test_the_markdown_reads_as_plain_text():
    markdown = render_markdown(tokenprint.replay(Path(__file__).parents[2]))
    assert ("&#" in markdown, "\\" in markdown) == (False, False)
    sentence = "Set `behaviour = true` (or `echo`), at $0.10 of $10 [check `url`; or [controls] `ca_file`]."
    assert (inline(sentence), inline("~maker/a@host: see *a.")) == (
        sentence,
        "`~maker/a@host`: see `*a`.",
    )


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x>",
        "[a](b) ![c](d)",
        "`` <b>",
        "test_a[lab/b]",
        "`a`` *b* `",
        "a|b `c|d`",
        "(`) **a** `",
        "\\`*a*`",
        "`a`b *c* `d`",
        "&lt;",
        "x [a](b) [c] [`d`](e) [f][g] ![h]",
    ],
)
def test_outside_text_renders_as_nothing_but_text(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(table(["one", "two"], [[text, text]]))
    cells = [token.children for token in tokens if token.type == "inline"][2:]
    assert {part.type for cell in cells for part in cell} <= {"text", "code_inline"}
    assert ["".join(part.content for part in cell).replace("`", "") for cell in cells] == [text.replace("`", "")] * 2
