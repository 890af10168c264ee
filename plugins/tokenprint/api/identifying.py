"""Naming the vocabulary behind one model, with no suite needed and nothing written."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenprint.api.session import Session
from tokenprint.api.suites import Place
from tokenprint.client.budget import Budgets
from tokenprint.config.load import stated_endpoint
from tokenprint.config.schema import Config, Endpoint, ModelEntry
from tokenprint.errors import TokenprintError
from tokenprint.findings import some_of
from tokenprint.probes import Occasion, Probe
from tokenprint.redaction import printable
from tokenprint.review import Case, Track
from tokenprint.roster import Target
from tokenprint.roster.reading import target_for
from tokenprint.run.cases import run_of
from tokenprint.run.connections import connect
from tokenprint.run.plan import plan_run
from tokenprint.run.recorder import Recording
from tokenprint.run.runner import Runner
from tokenprint.store import Folder
from tokenprint.store.records import Record
from tokenprint.suite import Suite
from tokenprint.verdicts.gate import Outcomes, judge
from tokenprint.verdicts.schema import ModelVerdict

_NO_SUITE = Folder(Path(os.devnull))


def identify(
    model: str,
    *,
    url: str | None = None,
    endpoint: str | None = None,
    suite: Place | None = None,
    full: bool = False,
    expect: str | None = None,
    echo: bool = False,
    **settings: Any,
) -> ModelVerdict:
    """Ask `model` at `url`, or at the preset or suite's `endpoint`, five times; more where anything is odd.

    `settings` are those of an [endpoints] table, such as `api` and `key_env`. With a `suite`, its measured models
    are candidates too, which is how closed families are recognised. `echo` also names the vocabulary from the
    model's output, which is otherwise done only where the counts are in doubt.
    """
    stated = {key: value for key, value in (settings | {"url": url}).items() if value is not None}
    if (url and endpoint) or not (endpoint or stated.keys() & {"url", "url_env", "preset"}):
        raise TokenprintError("Give either a URL or an endpoint's name: --url URL, or --endpoint PRESET.")
    opened = Suite.open(Path(suite)) if suite else Suite(_NO_SUITE, Config(), variables=Folder(Path()).variables())
    if isinstance(stated.get("ca_file"), str):
        stated["ca_file"] = str(Path(stated["ca_file"]).resolve())
    name, table = endpoint or "endpoint", stated_endpoint(endpoint, stated, opened.config, opened.formats)
    session = Session(_with_endpoint(opened, name, table))
    if suite:
        session.read_models()
    target = _target(session, name, model, expect)
    requests = _measure(session, target, Occasion(known_only=not full, echo=echo))
    return _verdict(session, target, requests)


def _with_endpoint(suite: Suite, name: str, endpoint: Endpoint) -> Suite:
    config = suite.config.model_copy(
        update={
            "writing": None,
            "echo": suite.config.echo and None,
            "endpoints": suite.config.endpoints | {name: endpoint},
        }
    )
    return replace(suite, config=config, in_ci=False)


def _target(session: Session, endpoint: str, model: str, expect: str | None) -> Target:
    target = target_for(session.suite, endpoint, model)
    target = replace(target, id=printable(target.id))
    if not expect:
        return target
    if Path(expect).exists() and not session.suite.library.find(expect):
        expect = str(Path(expect).resolve())
    elif problem := session.suite.problem_with_expect(expect):
        raise TokenprintError(problem)
    public = ModelEntry(endpoint=endpoint, model="-", expect=expect).public_expect
    target = replace(target, expect=public, expect_source=expect)
    session.probes.counts.expectations.refresh_for(target, store=False)
    return target


def _measure(session: Session, target: Target, occasion: Occasion) -> int:
    """Add the model to the session's cases, in memory only, and give the number of requests that it took."""
    suite, counts = session.suite, session.probes.counts
    answers = (case.track(counts).latest_answer for case in session.cases.values())
    known = {answer.result.rows for answer in answers if answer and answer.valid}
    if expected := counts.expected_of(target):
        known.add(expected.rows)
    counts.also_known = tuple(rows for rows in known if None not in rows)

    def keep(case: Case, probe: Probe[Any, Any], recording: Recording) -> Case:
        run = run_of(probe, recording.as_cassette(""))
        session.cases[target.id] = case.with_track(Track(probe, runs=(run,)))
        return session.cases[target.id]

    jobs = plan_run(suite, [Case(target, Record(model=target.id), {})], session.probes, occasion)
    connections = connect(suite, [target.endpoint], place=target.endpoint)
    Runner(suite, session.probes, connections, Budgets(None, suite.config.max_unpriced_tokens), session.live).run(
        jobs, keep
    )
    return connections[target.endpoint].sent


def _verdict(session: Session, target: Target, requests: int) -> ModelVerdict:
    verdicts = judge(session.assess().report, Outcomes()).models
    verdict, words = next(each for each in verdicts if each.id == target.id), session.live.servers_words
    if "skipped" in verdict.codes:
        raise TokenprintError(f"{target.id}: {verdict.reason}")
    notes = [
        *verdict.notes,
        *filter(None, [words.get(target.endpoint)]),
        f"It took {requests} request{'s' * (requests != 1)}.",
    ]
    if equal := [each.id for each in verdicts if each.id != target.id and each.rows and each.rows == verdict.rows]:
        notes.insert(0, f"Its rows equal those of {some_of(equal)} in the suite.")
    # Nothing is stored, so the server's own words can be given in full.
    reason = words.get(target.id, verdict.reason) if verdict.status == "unreachable" else verdict.reason
    return verdict.model_copy(
        update={"cassette": None, "cassettes": [], "problems": {}, "notes": notes, "reason": reason}
    )
