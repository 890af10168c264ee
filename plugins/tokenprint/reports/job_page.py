"""`report.md`, the page that a CI job shows."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from tokenprint.findings import some_of, when
from tokenprint.reports.answer import answer_of
from tokenprint.reports.concerns import concerns_of
from tokenprint.reports.plain_markdown import bullets, inline, table
from tokenprint.reports.wording import (
    about_behaviour,
    about_gate,
    about_orphans,
    behaviour_of,
    confidence_of,
    counts_as,
    is_contradicted,
    remarks,
    sale_of,
    spending_of,
)
from tokenprint.verdicts.schema import ModelVerdict, Report

_MOST_FINDINGS = 50
_MOST_MODELS = 2000  # A job summary may hold 1 MiB.
_MOST_NOTES = 200
_HEADINGS = ("Model", "Status", "Change", "Sold as", "Counts as", "Behaviour", "Overhead", "Confidence", "Measured")


def _rest_of(items: Sequence[object], shown: int) -> str:
    return f"report.json holds {len(items) - shown} more." if len(items) > shown else ""


def _findings(report: Report) -> Iterator[str]:
    models = sorted(report.models, key=lambda model: (not model.problems, not is_contradicted(model)))
    findings = [*report.problems, *(f"{model.id} {each.text}" for model in models for each in concerns_of(model))]
    if findings:
        yield from ("## Findings", bullets(findings[:_MOST_FINDINGS]), _rest_of(findings, _MOST_FINDINGS))


def _row(model: ModelVerdict) -> tuple[object, ...]:
    found = model.change, sale_of(model), counts_as(model), behaviour_of(model), model.overhead, confidence_of(model)
    return model.id, model.status, *found, when(model.measured_at) if model.measured_at else None


def _notes(models: Sequence[ModelVerdict]) -> list[str]:
    about: dict[str, list[str]] = {}
    for model in models:
        provisional = " This is provisional." if model.claim and model.provisional else ""
        about.setdefault(model.reason + provisional, []).append(model.id)
        if model.local:
            about.setdefault("This is a local recording, not a provider's.", []).append(model.id)
    return [f"{some_of(ids, 3)}: {remark}" for remark, ids in (about | remarks(models)).items()]


def _models(report: Report) -> Iterator[str]:
    models = sorted(report.models, key=lambda model: not model.problems)[:_MOST_MODELS]
    notes = _notes(models)
    yield from ("## Models", table(_HEADINGS, map(_row, models)), _rest_of(report.models, _MOST_MODELS))
    yield "'Counts as' is the vocabulary that gives its token counts. 'Overhead' is the tokens added to every request."
    yield from (bullets(notes[:_MOST_NOTES]), _rest_of(notes, _MOST_NOTES))
    if report.news:
        news = [f"{each.endpoint}: {each.model} {each.kind} {each.detail}" for each in report.news]
        yield from ("## Changes to the lists of models", bullets(news[:_MOST_NOTES]), _rest_of(news, _MOST_NOTES))


def _trust(report: Report) -> Iterator[str]:
    gate, power = report.gate, report.resolving_power
    yield "## Can the evidence be trusted?"
    if report.publish:
        yield from (f"Gate: {gate.state}. {about_gate(report)}", bullets(gate.reasons))
    yield "The controls check the method on these models. Passing them does not show that an endpoint is honest."
    yield bullets(
        f"{c.name} ({gate.controls.get(c.name, c.state)}): {c.summary} The rule: {c.requirement}"
        for c in report.controls
    )
    yield "## What this cannot see"
    pairs = (
        "Token counts alone do not show a swap between models that share a vocabulary. "
        f"That is so for {power.indistinguishable_pairs} of the {power.pairs} possible pairs here."
    )
    yield bullets([*([pairs] if power.pairs > 1 else []), *about_behaviour(report), *report.limits])


def _details(report: Report) -> Iterator[str]:
    models = sorted(report.models, key=lambda model: not is_contradicted(model))
    if failures := [text for model in models for text in model.problems.values()]:
        yield "## The failed checks in full"
        yield from (indent(failure, "    ") for failure in failures[:_MOST_FINDINGS])
        yield _rest_of(failures, _MOST_FINDINGS)


def render_markdown(report: Report) -> str:
    notes = [*(f"{name}: {note}" for name, note in report.endpoint_notes.items()), about_orphans(report)]
    opening = "# tokenprint", inline(answer_of(report, report.models)), bullets(filter(None, notes))
    blocks = (*opening, *_findings(report), *_models(report), *_trust(report), *_details(report), spending_of(report))
    return "\n\n".join(filter(None, blocks)) + "\n"
