"""Recording essays with each full measurement, and attributing them in replay."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from tokenprint.client.meter import Estimate
from tokenprint.client.questions import Question
from tokenprint.client.stops import Stopped
from tokenprint.errors import TokenprintError
from tokenprint.findings import Control, Finding, State, command
from tokenprint.probes import Assessment, Conclusion, Derived, Inquiry, Occasion, Plan, Probe, Signal
from tokenprint.probes.essays.prompts import MOST_ESSAYS, essay_prompts, spread_over_topics
from tokenprint.probes.essays.prose import ESSAY_TOKENS, Completion, completion_in, question_for
from tokenprint.probes.essays.schema import WritingSignal
from tokenprint.redaction import printable
from tokenprint.review import Case, Comparison, Run
from tokenprint.roster import Target
from tokenprint.store.cassettes import Cassette

_NO_EXTRA = "Attributing essays needs the `authorship` extra; in a clone, run `pip install '.[authorship]'`."
_BYTES_A_TOKEN = 4  # About right for English prose.
_PROMPTS = [each.prompt for each in essay_prompts(MOST_ESSAYS)]


class _Attribution(NamedTuple):
    state: State
    summary: str
    pool: Callable[[list[str], list[str | None]], Any] | None = None


class _AllAtOnce(Inquiry):
    def __init__(self, questions: Sequence[Question]) -> None:
        self._questions, self._written = questions, 0
        self._heard: list[int] = []

    def batches(self) -> Iterator[Sequence[Question]]:
        yield self._questions

    def hear(self, question: Question, reply: Mapping[str, Any]) -> None:
        self._written += completion_in(reply).text is not None
        self._heard.append(_PROMPTS.index(question.text))

    def conclude(self, stop: Stopped | None) -> Conclusion:
        return Conclusion(details={"prompts": self._heard}, usable=self._written > 0)


class Essays(Probe[list[Completion], Any]):
    name = "essays"
    series = "essays-1"
    accepted_type = None
    required = False

    def is_on(self, target: Target) -> bool:
        return bool(target.essays and self.suite.config.writing)

    def plan(self, case: Case, occasion: Occasion) -> Plan | None:
        if not occasion.in_full:
            return None
        questions = [question_for(_PROMPTS[place]) for place in spread_over_topics(case.target.essays)]
        prompt_tokens = sum(len(question.text) for question in questions) // _BYTES_A_TOKEN
        estimate = Estimate(len(questions), prompt_tokens, len(questions) * ESSAY_TOKENS)
        return Plan("essays", estimate, lambda: _AllAtOnce(questions))

    def derive(self, cassette: Cassette) -> Derived[list[Completion]]:
        return Derived("measured", [completion_in(reply) for reply in cassette.replies])

    def to_accept(self, run: Run[list[Completion]], previous: Any) -> NoReturn:
        raise TypeError("essays differ each time, so none is ever accepted")

    def compare(self, accepted: Any, run: Run[list[Completion]]) -> Comparison:
        return Comparison("undecided")

    def assess(self, cases: Sequence[Case]) -> Assessment:
        if not cases or not (settings := self.suite.config.writing):
            return Assessment({})
        attribution = self._attribution(settings.attributor, settings.min_accuracy)
        requirement = f"The attributor's accuracy on held-out topics is at least {settings.min_accuracy:g}."
        control = Control(
            name="writing", requirement=requirement, state=attribution.state, summary=attribution.summary, gates=False
        )
        return Assessment({case.target.id: self._signal(case, attribution) for case in cases}, [control])

    def _attribution(self, folder: str, min_accuracy: float) -> _Attribution:
        try:
            from tokenprint.authorship.attributor import Attributor

            attributor = Attributor.load(self.suite.folder.root / folder)
        except ImportError:
            return _Attribution("pending", _NO_EXTRA)
        except TokenprintError as error:
            return _Attribution("pending", str(error))
        if attributor.why_no_verdicts:
            return _Attribution("pending", f"The attributor gives no verdicts: {attributor.why_no_verdicts}.")
        summary = f"The attributor's accuracy on held-out topics is {attributor.held_out.accuracy:.2f}."
        if attributor.held_out.accuracy < min_accuracy:
            return _Attribution("fail", f"{summary} The writing signal is withheld; train on more texts.")
        return _Attribution("pass", summary, attributor.pool)

    def _current_runs(self, case: Case) -> list[Run[list[Completion]]]:
        """Essays from before the latest full measurement may be another model's."""
        others = (track for track in case.tracks.values() if track.judge.series == self.suite.method.label)
        full = next((track.latest_full for track in others), None)
        return [run for run in case.track(self).runs if full and run.stamp >= full.stamp]

    def _signal(self, case: Case, attribution: _Attribution) -> Signal:
        runs, wanted = self._current_runs(case), case.target.essays
        completions = [each for run in runs if run.valid for each in run.result]
        prompts = [prompt for run in runs if run.valid for prompt in _prompts_of(run)]
        essays = [(each.text, prompt) for each, prompt in zip(completions, prompts, strict=True) if each.text][:wanted]
        texts = [text for text, _ in essays]
        family, reason, findings = None, attribution.summary, []
        if attribution.pool and texts:
            pooled = attribution.pool(texts, [prompt for _, prompt in essays])
            family, reason = pooled.family and printable(pooled.family), printable(pooled.reason)
        else:
            if attribution.pool:
                again = command("--measure", case.target.id)
                reason = f"No essays are recorded since its last full measurement: {again}"
            findings.append(Finding("no-writing-signal", f"No writing signal. {reason}"))
        if len(texts) < wanted and (cause := _why_lost(runs, completions)):
            findings.append(
                Finding("essays-lost", f"{wanted - len(texts)} of {wanted} essays were not recorded: {cause}")
            )
        signal = WritingSignal(
            essays=len(texts), family=family, reason=reason, cassettes=[run.file for run in runs if texts]
        )
        return Signal(findings=findings, fields={"writing": signal}, family=family)


def _why_lost(runs: Sequence[Run[list[Completion]]], completions: Sequence[Completion]) -> str | None:
    causes = [each.problem for each in completions] + [run.metadata.stopped or run.metadata.cut_short for run in runs]
    return next(filter(None, causes), None)


def _prompts_of(run: Run[list[Completion]]) -> list[str | None]:
    """The prompt of each reply. Replies come in any order, so a cassette that does not list them gives None."""
    places = (run.metadata.model_extra or {}).get("prompts")
    if not isinstance(places, list) or len(places) != len(run.result):
        return [None] * len(run.result)
    return [_PROMPTS[place] if isinstance(place, int) and 0 <= place < MOST_ESSAYS else None for place in places]
