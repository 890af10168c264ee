"""The third signal: whom a model's recorded essays read like. It needs the `authorship` extra."""

from collections.abc import Sequence

from tokenprint.cassettes.essays import read_essay, signal_file
from tokenprint.config.schema import Writing
from tokenprint.errors import TokenprintError
from tokenprint.redaction import printable
from tokenprint.suite.layout import Suite
from tokenprint.verdicts.messages import command
from tokenprint.verdicts.observations import Observation
from tokenprint.verdicts.schema import Control, State, WritingSignal

_NO_EXTRA = "Attributing essays needs the `authorship` extra; in a clone, run `pip install '.[authorship]'`."


def _current_essays(suite: Suite, observation: Observation) -> dict[str, str]:
    """Essays from before the latest full measurement may be another model's."""
    target, full = observation.target, observation.evidence.latest_full
    files = [f"{suite.essays_folder(target.id)}/{signal_file(number)}" for number in range(target.essays)]
    essays = {file: read_essay(suite.root / file) for file in files}
    return {
        file: text for file, (text, _, time) in essays.items() if text and time and full and time >= full.metadata.time
    }


def _attribute(
    suite: Suite, settings: Writing, signals: Sequence[tuple[WritingSignal, list[str]]]
) -> tuple[State, str]:
    try:
        from tokenprint.authorship.attributor import Attributor

        attributor = Attributor.load(suite.root / settings.attributor)
    except ImportError:
        return "pending", _NO_EXTRA
    except TokenprintError as error:
        return "pending", str(error)
    accuracy = attributor.held_out.accuracy
    summary = f"The attributor's accuracy on held-out topics is {accuracy:.2f}."
    if accuracy < settings.min_accuracy:
        return "fail", f"{summary} The writing signal is withheld; train on more texts."
    for signal, texts in signals:
        if texts:
            pooled = attributor.pool(texts)
            signal.family, signal.reason = (pooled.family and printable(pooled.family), printable(pooled.reason))
    return "pass", summary


def add_writing_signals(suite: Suite, observations: Sequence[Observation]) -> list[Control]:
    """Give each model that asks for essays its signal. The signal's own control does not gate the rest."""
    asking = [each for each in observations if each.target.essays]
    if not asking or not (settings := suite.config.writing):
        return []
    signals = []
    for each in asking:
        essays = _current_essays(suite, each)
        reason = f"No essays are recorded since its last full measurement: {command('--measure', each.target.id)}"
        each.verdict.writing = WritingSignal(essays=len(essays), family=None, reason=reason, cassettes=list(essays))
        signals.append((each.verdict.writing, list(essays.values())))
    state, summary = _attribute(suite, settings, signals)
    for each, (signal, texts) in zip(asking, signals, strict=True):
        if state != "pass":
            signal.reason = summary
        if state != "pass" or not texts:
            each.verdict.notes.append(f"No writing signal. {signal.reason}")
    requirement = f"The attributor's accuracy on held-out topics is at least {settings.min_accuracy:g}."
    return [Control(name="writing", requirement=requirement, state=state, summary=summary)]
