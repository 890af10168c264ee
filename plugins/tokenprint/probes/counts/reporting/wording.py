"""The sentences in which the counts probe explains a change or a contradiction."""

from collections.abc import Iterator, Sequence

from tokenprint.client.questions import AS_REQUESTED
from tokenprint.findings import Finding, command, some_of, when
from tokenprint.method import Method, Rows
from tokenprint.probes import Explanation
from tokenprint.probes.counts import served_names
from tokenprint.probes.counts.fingerprint import Fingerprint
from tokenprint.probes.counts.naming.matching import check_expectation, match
from tokenprint.probes.counts.proof.measurement import Measurement, moved_rows
from tokenprint.probes.counts.reporting.observations import Claimed
from tokenprint.references import Library, Reference
from tokenprint.review import Run

_ROWS_SHOWN = 12
_MEANINGS = {
    "tokenizer": "it now counts the test strings as another vocabulary does",
    "template": "the chat template or hidden prompt has another length; the vocabulary is the same",
    "provider": "another provider serves it, and counts differently",
    "accounting": "the counts became unusable, or the text is rewritten before it is counted",
    "model": "the endpoint itself now names another model",
}


def row_diff(method: Method, headings: tuple[str, str], before: Rows, after: Rows) -> list[str]:
    moved = moved_rows(before, after)
    gaps = {row: (after[row] or 0) - (before[row] or 0) for row in moved}
    shown = sorted(moved, key=lambda row: -abs(gaps[row]))[:_ROWS_SHOWN]
    lines = [f"  {'row':24}{headings[0]:>9}{headings[1]:>9}"]
    lines += [f"  {method.ids[row]:24}{before[row]:9}{after[row]:9}  ({gaps[row]:+})" for row in shown]
    return lines + ([f"  ... and {len(moved) - len(shown)} more"] if len(moved) > len(shown) else [])


def summary(library: Library, rows: Rows, overheads: Sequence[int], provider: str | None) -> str:
    found = match(library, rows)
    rewritten = f" (text rewritten before counting: {found.rewriting})" if found.rewriting else ""
    served = f", served by {provider}" if provider else ""
    return f"{found.describe()}{rewritten}; overhead {' or '.join(map(str, overheads))}{served}"


def names_in(served_as: served_names.ServedAs, model: str) -> str:
    """The names that say most: those other than the one that was asked for, where there are any."""
    names = {name for each in served_as.values() for name in each}
    telling = names - {AS_REQUESTED} or names
    return " or ".join(sorted({served_names.spelled_out(name, model) for name in telling}))


def explain_change(library: Library, accepted: Fingerprint, run: Run[Measurement], cause: str) -> Explanation:
    measurement, model, details = run.result, run.metadata.model, []
    provider, overheads = accepted.provider, accepted.overheads
    if cause == "template" and accepted.other_place(run) and (known := accepted.overheads_for(run)):
        provider, overheads = measurement.provider, known
    for source, names in served_names.strangers(accepted.served_as, run.metadata.served_as, model).items():
        was, now = (
            " or ".join(served_names.spelled_out(n, model) for n in each)
            for each in (accepted.served_as[source], names)
        )
        place = "The reply's `model`" if source == "model" else f"The header {source}"
        details.append(f"{place} was {was}, and is now {now}.")
    if not run.valid:
        measured = f"unmeasurable: {measurement.reason}"
    else:
        measured = summary(library, measurement.rows, measurement.overheads, measurement.provider)
        if moved := moved_rows(accepted.vector, measurement.rows):
            details.append(f"{len(moved)} of {len(accepted.rows)} rows moved:")
            details += row_diff(library.method, ("accepted", "measured"), accepted.vector, measurement.rows)
    return Explanation(_MEANINGS[cause], summary(library, accepted.vector, overheads, provider), measured, details)


def counts_exactly_as(twins: list[str]) -> str:
    return f"It now counts exactly as {some_of(twins)}."


def findings_on_claims(claimed: Claimed, twins: list[str]) -> Iterator[Finding]:
    """`twins` are the suite's other models with the very same rows."""
    model, expect, run = claimed.target.id, claimed.expect, claimed.run
    if not run or not (run.valid or claimed.by_echo):
        return
    if expect and expect.outcome == "undecided":
        yield Finding(
            "expect-undecided", f"{model} could not be checked against {expect.source}: {expect.detail}", "expect"
        )
    if not claimed.is_contradicted or not claimed.sold_as:
        return
    library, rows = claimed.library, run.result.rows
    same = [f"It counts exactly as {some_of(twins)}."] if twins else []
    either = "Either another model is served, or the endpoint counts tokens with another model's vocabulary."
    setting = "correct its `family`" if claimed.target.family else "give it an `expect`"
    deliberate = f"If this is deliberate, {setting} in models.toml, or give the reason under [controls] exceptions."
    if claimed.by_echo:
        lines = [
            f"{model} contradicts what it is sold as, {claimed.sold_as.label}: {claimed.by_echo.description}.",
            "Either another model is served, or a gateway cuts off replies with that vocabulary.",
            "Correct `expect` in models.toml if it is wrong." if expect else deliberate,
        ]
    elif expect and isinstance(claimed.expected, Reference):
        lines = [
            f"{model} contradicts expect = {expect.source!r}: it {expect.detail}",
            f"What was measured {match(library, rows).describe()}.",
            *same,
            *row_diff(library.method, ("expected", "measured"), claimed.expected.rows, rows),
            either,
            f"Correct `expect` in models.toml if it is wrong, or measure again: {command('--measure', model)}",
        ]
    else:
        lines = [f"{model} contradicts what it is sold as: {claimed.sold_as.detail}.", *same, either, deliberate]
    yield Finding("contradicted", "\n  ".join(lines), "expect")


def on_label(library: Library, rows: Rows, label: str, published: Reference | str | None) -> str:
    """`published` is the model's own tokenizer run offline, or why it could not be."""
    finding = f"Its counts contradict its label in the catalogue, {label}."
    if published is None:
        return f"{finding} No published tokenizer is named, so nothing shows which of them is wrong."
    if isinstance(published, str):
        return f"{finding} Its published tokenizer could not be checked: {published}"
    outcome, detail = check_expectation(library, rows, published)
    if outcome == "matches":
        return f"{finding} It equals the published tokenizer, {published.name}, so the label is wrong."
    if outcome == "undecided":
        return f"{finding} Against the published tokenizer, {published.name}, it {detail}."
    return (
        f"{finding} It also {detail} from the published tokenizer, {published.name}, "
        "so the serving layer counts with something else: its own tokenizer, or another model's."
    )


def two_backends(model: str, run: Run[Measurement]) -> Finding:
    text = (
        f"{model} was served by two backends at {when(run.metadata.time)}: its requests were counted with two "
        "vocabularies. So no fingerprint was accepted for it."
        f"\n  If that is over: {command('--accept-fingerprints', model)}"
    )
    return Finding("two-backends", text, "accepted")


def unlike_other_method(model: str, before: str, after: str, *, changed: bool) -> Finding:
    """`before` and `after` each name a method and say what its rows match."""
    verdict = f"changed: tokenizer ({_MEANINGS['tokenizer']})" if changed else "cannot be compared across methods"
    lines = [f"{model} {verdict}", f"accepted  {before}", f"measured  {after}"]
    lines.append(f"If this is as it should be: {command('--accept-fingerprints', model)}")
    return Finding("changed" if changed else "other-method", "\n  ".join(lines), "accepted")
