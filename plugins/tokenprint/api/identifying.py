"""Naming the vocabulary behind one endpoint, with no suite and nothing written."""

from dataclasses import replace
from pathlib import Path

from tokenprint.api.suites import Folder
from tokenprint.cassettes.runs import Run, measurement_of
from tokenprint.config.load import stated_endpoint
from tokenprint.config.schema import Config
from tokenprint.errors import TokenprintError
from tokenprint.measuring.address import resolve_address
from tokenprint.measuring.budget import DEFAULT_BUDGET, Budget
from tokenprint.measuring.connection import Connection
from tokenprint.measuring.engine import run_with
from tokenprint.measuring.recorder import Job, Recorder
from tokenprint.measuring.stops import NotMeasured
from tokenprint.redaction import printable, without_account
from tokenprint.references import library
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.layout import Suite
from tokenprint.suite.records import Record
from tokenprint.suite.roster import Target
from tokenprint.verdicts.gate import TestOutcomes, judge
from tokenprint.verdicts.schema import ModelVerdict
from tokenprint.wire import BUILT_IN_FORMATS
from tokenprint.workflow import SuiteRun


def identify(
    model: str,
    *,
    url: str | None = None,
    endpoint: str | None = None,
    api: str | None = None,
    key_env: str | None = None,
    suite: Folder | None = None,
    full: bool = False,
) -> ModelVerdict:
    """Ask `model` at `url`, or at the preset or suite's `endpoint`, five times; more where anything is odd.

    With a `suite`, its measured models are candidates too, which is how closed families are recognised.
    """
    if bool(url) == bool(endpoint):
        raise TokenprintError("Give either a URL or an endpoint's name: --url URL, or --endpoint PRESET.")
    opened = Suite.open(Path(suite)) if suite else Suite(Path.cwd(), Config(), BUILT_IN_FORMATS)
    name = endpoint or "endpoint"
    given = {key: value for key, value in (("url", url), ("api", api), ("key_env", key_env)) if value}
    settings = stated_endpoint(endpoint, given, opened.config, opened.formats)
    wire, method = opened.formats[settings.api], opened.method
    connection = Connection(name, settings, wire, resolve_address(settings, wire, name, opened.root))

    run = SuiteRun(opened, in_ci=False)
    if suite:
        run.read_models()
    answers = (stored.latest_answer for stored in run.evidence.values())
    measured = {answer.measurement.rows for answer in answers if answer and answer.valid}
    known = list({reference.rows for reference in library(method)} | {rows for rows in measured if None not in rows})
    id = f"{name}/{printable(without_account(model))}"
    recorder = Recorder(
        Job(id, name, model, known, [] if full else known, price=settings.price),
        connection,
        Budget(DEFAULT_BUDGET),
        method,
    )
    try:
        recording = run_with({name: connection}, recorder.record)
    except NotMeasured as error:
        raise TokenprintError(f"{id} was not measured: {error}.") from None

    measurement = measurement_of(recording.metadata, [each.reply for each in recording.exchanges], method, wire)
    run.evidence[id] = Evidence(Record(model=id), runs=[Run("", recording.metadata, measurement)])
    run.roster.targets[id] = Target(id, name, model)
    run.suite = replace(opened, config=opened.config.model_copy(update={"writing": None}))
    verdicts = judge(run.assess(), TestOutcomes()).models
    verdict = next(each for each in verdicts if each.id == id)
    notes = [*verdict.notes, f"It took {connection.sent} request{'s' * (connection.sent != 1)}."]
    if equal := [each.id for each in verdicts if each.id != id and each.rows and each.rows == verdict.rows]:
        notes.insert(
            0, f"Its rows equal those of {', '.join(equal[:5])}{' and others' * (len(equal) > 5)} in the suite."
        )
    return verdict.model_copy(update={"cassette": None, "cassettes": [], "problems": {}, "notes": notes})
