"""What a reader should know beside a model's counts. None of it fails a test."""

from collections.abc import Iterator

from tokenprint.findings import Finding, when
from tokenprint.probes.counts.reporting.observations import Observation
from tokenprint.review.retention import LATEST_KEPT

GATEWAY_CAVEAT = Finding(
    "gateway-may-count",
    "The divergence control has not shown that this endpoint counts unrelated models differently, "
    "so the count may be the gateway's own and not the model's.",
)
_GATEWAY_COUNTED = Finding(
    "gateway-counted",
    "Its counts are those that a gateway makes up with OpenAI's tokenizer, so they say nothing of the model behind it.",
)


def notes_on(observation: Observation) -> Iterator[Finding]:
    run, track = observation.run, observation.track
    if not run or not run.answered:
        return
    claimed = observation.claimed
    # A contradiction that rests on the echo already says what the echo found.
    if (opinion := claimed.opinion) and not (claimed.is_contradicted and claimed.by_echo and not opinion.stands_in):
        code = "named-by-echo" if opinion.stands_in else f"echo-{opinion.agreement}"
        text = opinion.description
        yield Finding("echo-cut-by-openai" if opinion.may_be_a_gateways_cut else code, f"{text[0].upper()}{text[1:]}.")
    if other := observation.claimed.other_name:
        yield Finding("names-another-model", f"The endpoint itself names it {other}.")
    yield from (Finding("odd-counts", note) for note in run.result.notes)
    if run.metadata.kind == "quick" and (full := track.latest_full):
        yield Finding("quick", f"A quick check confirmed the full measurement of {when(full.metadata.time)}.")
    if not run.valid:
        return
    if rewriting := observation.match.rewriting:
        yield Finding(
            "rewriting", f"Text is rewritten before counting: {rewriting}. The strings that this affects are ignored."
        )
    if observation.is_gateways_count:
        yield _GATEWAY_COUNTED
    yield from _on_providers(observation)
    yield from _on_earlier_runs(observation)


def _on_providers(observation: Observation) -> Iterator[Finding]:
    run, accepted, pinned = observation.run, observation.track.accepted, observation.target.provider
    assert run
    if pinned and not run.result.provider:
        yield Finding(
            "provider-unnamed", f"The replies name no provider, so nothing confirms that {pinned} served them."
        )
    if accepted and accepted.provider_changed(run):
        yield Finding(
            "new-provider", f"It was accepted from {accepted.provider} and is now served by {run.result.provider}."
        )


def _on_earlier_runs(observation: Observation) -> Iterator[Finding]:
    track, run = observation.track, observation.run
    assert run
    since = track.since_acceptance
    recent = [each for each in track.answers if len(since) <= LATEST_KEPT or each.stamp > since[0].stamp]
    for unsound in [each for each in recent if not each.valid][-1:]:
        yield Finding("was-unsound", f"Its counts were unusable at {when(unsound.metadata.time)}: {unsound.reason}")
    before = next((each.metadata for each in reversed(track.answers) if each.stamp < run.stamp), None)
    if before and before.builds and run.metadata.builds and not set(before.builds) & set(run.metadata.builds):
        yield Finding("new-build", "Its `system_fingerprint` has changed, as it does with any update of the server.")
