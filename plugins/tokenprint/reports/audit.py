"""An audit's answer: a summary, a table for the terminal, and one self-contained page for the seller."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenprint.columns import aligned
from tokenprint.findings import some_of, when
from tokenprint.probes.counts.naming.matching import marked_name
from tokenprint.probes.counts.naming.sales import sale_of as sale_of_target
from tokenprint.probes.counts.proof.readings import Ask, pack_cost
from tokenprint.probes.counts.reporting.observations import Observation
from tokenprint.probes.counts.reporting.survey import Survey
from tokenprint.reports.site.pages import render_standalone
from tokenprint.reports.wording import counts_as, disagreements, is_checked, is_contradicted, spending_of, writes_as
from tokenprint.verdicts.schema import ModelVerdict, Report, is_a_change

_LONGEST_TEMPLATE = 100  # Tokens. No chat template is this long, so more is a hidden prompt or padding.
_MOST_VOCABULARIES_COMPARED = 3


@dataclass(frozen=True)
class AuditSummary:
    host: str
    contradicted: Sequence[ModelVerdict]
    unchecked: Sequence[ModelVerdict]
    """The endpoint failed, or gave counts that prove nothing."""
    undecided: Sequence[ModelVerdict]
    """They were measured, but their names give no vocabulary to hold them to."""
    fitting: Sequence[ModelVerdict]
    passed_over: Sequence[ModelVerdict]
    alike: Sequence[Sequence[str]] = ()
    """Sets of names whose answers could not be told apart, where behaviour was compared."""

    @property
    def asked(self) -> list[ModelVerdict]:
        return [*self.contradicted, *self.unchecked, *self.undecided, *self.fitting]

    @property
    def changed(self) -> list[ModelVerdict]:
        return [model for model in self.asked if is_a_change(model.change)]

    @property
    def without_echo(self) -> dict[str, list[str]]:
        """The models that rest on the seller's counts alone, by the reason."""
        about = defaultdict(list)
        for model in (*self.undecided, *self.fitting):
            if model.echo and not model.echo.candidates:
                about[model.echo.detail].append(model.model)
        return about

    @property
    def answer(self) -> str:
        parts = (
            (len(self.contradicted), "is not what it is sold as", "are not what they are sold as"),
            (len(self.unchecked), "could not be checked", "could not be checked"),
            (len(self.undecided), "is undecided", "are undecided"),
            (len(self.fitting), "fits its name", "fit their names"),
            (len(self.changed), "has changed since an earlier audit", "have changed since an earlier audit"),
        )
        counts = "; ".join(f"{number} {one if number == 1 else many}" for number, one, many in parts if number)
        total = len(self.asked)
        twins = f" {sum(map(len, self.alike))} names answer just as another does." if self.alike else ""
        return f"Of {total} model{'s' * (total != 1)} at {self.host}, {counts}.{twins}"

    @property
    def observations(self) -> list[str]:
        """What the models show when they are seen together."""
        lines, names_with = [text for _, text in disagreements(self.asked)], defaultdict(list)
        for model in self.asked:
            if model.group and "gateway-counted" not in model.codes:
                names_with[model.group + " (reconstructed)" * (model.reconstructed and not writes_as(model))].append(
                    model
                )
        for vocabulary, models in names_with.items():
            if len(models) > 1:
                odd = " They are not all sold as using it, so one backend may serve them." * any(
                    map(is_contradicted, models)
                )
                lines.append(f"One vocabulary, {vocabulary}, is behind {some_of([m.model for m in models], 12)}.{odd}")
        for model in self.asked:
            if (extra := max(model.overheads, default=0)) > _LONGEST_TEMPLATE:
                lines.append(f"{model.model} is billed {extra} tokens a request for a hidden prompt, or for nothing.")
            if model.fault in ("padded", "rounded"):
                lines.append(f"{model.model} has inflated counts: {model.reason.partition(';')[0]}.")
        lines += self._on_behaviour()
        return lines + [f"{model.model} has changed since an earlier audit ({model.change})." for model in self.changed]

    def _on_behaviour(self) -> Iterator[str]:
        for names in self.alike:
            yield f"The answers of {some_of(list(names), 12)} cannot be told apart, so one model may be behind them."
        about = defaultdict(list)
        for model in self.asked:
            if model.behaviour and model.behaviour.outcome == "undecided":
                about[model.behaviour.detail].append(model.model)
        yield from (f"{some_of(names)}: {detail}" for detail, names in about.items())


def _sets_of_alike(report: Report) -> list[list[str]]:
    names = {model.id: model.model for model in report.models}
    sets: dict[str, frozenset[str]] = {}
    for pair in report.behaviour.alike if report.behaviour else ():
        joined = frozenset(pair).union(*(sets.get(id, ()) for id in pair))
        sets |= dict.fromkeys(joined, joined)
    return sorted(sorted(names[id] for id in each) for each in set(sets.values()))


def _kind(model: ModelVerdict) -> str:
    if model.status in ("inherited", "excluded"):
        return "passed over"
    if not (is_checked(model) or is_contradicted(model)):
        return "not checked"
    return model.sold_as.outcome if model.sold_as else "undecided"


def summarise(report: Report, host: str) -> AuditSummary:
    kinds = ("contradicts", "not checked", "undecided", "fits", "passed over")
    contradicted, unchecked, undecided, fitting, passed_over = (
        [model for model in report.models if _kind(model) == kind] for kind in kinds
    )
    return AuditSummary(host, contradicted, unchecked, undecided, fitting, passed_over, _sets_of_alike(report))


def _explanation(model: ModelVerdict) -> str:
    if model.status != "measured" and _kind(model) == "not checked":
        return model.reason
    detail = model.sold_as.detail if model.sold_as else f"its name gives no family that is known. {model.observed}"
    return detail[0].upper() + detail[1:].rstrip(".") + "."


def describe_audit(report: Report, summary: AuditSummary, servers_words: Mapping[str, str]) -> Iterator[str]:
    rows = [
        (
            m.model,
            m.sold_as and m.sold_as.label,
            counts_as(m) or None,
            _kind(m),
            "/".join(map(str, m.overheads)) or None,
        )
        for m in summary.asked
    ]
    yield from aligned([("model", "sold as", "counts as", "verdict", "extra tokens"), *rows])
    yield ""
    about: dict[str, list[str]] = defaultdict(list)
    for model in (*summary.contradicted, *summary.unchecked, *summary.undecided):
        words = servers_words.get(model.id) if model.status == "unreachable" else None
        about[words or _explanation(model)].append(model.model)
    yield from (f"{some_of(names)}: {why}" for why, names in about.items())
    ids = {model.id for model in report.models}
    yield from (f"{summary.host}: {words}" for what, words in servers_words.items() if what not in ids)
    yield from (*summary.observations, *report.problems)
    if report.behaviour:
        yield f"Behaviour: {report.behaviour.summary}"
    for why, names in summary.without_echo.items():
        yield f"For {some_of(names)}, the counts are the only evidence, as {why}."
    if summary.passed_over:
        unasked = some_of([model.model for model in summary.passed_over])
        yield f"Variants, models that do not chat and models that are no longer listed were not asked: {unasked}."
    yield from (spending_of(report), "", summary.answer)


class Proof(NamedTuple):
    """Messages with the counts that the endpoint gave, beside the counts that each vocabulary gives."""

    vocabularies: list[str]
    rows: list[tuple[str, int, list[int | None]]]


def _proof(observation: Observation) -> Proof | None:
    library = observation.claimed.library
    if (
        observation.claimed.by_echo
        or not observation.measured
        or not (sale := sale_of_target(library, observation.target))
    ):
        return None
    sold = [each for each in library if sale.fits(each)][:_MOST_VOCABULARIES_COMPARED]
    compared = list(dict.fromkeys([*observation.match.references[:1], *sold]))
    rows = [
        (Ask(key).message(library.method), cost, [pack_cost(key, each.rows) for each in compared])
        for key, cost in observation.measurement.packs
    ]
    return Proof([marked_name(each) for each in compared], rows) if rows and compared else None


def render_audit_page(
    report: Report, summary: AuditSummary, survey: Survey, reply_ids: Mapping[str, Sequence[str]]
) -> bytes:
    times = [model.measured_at for model in summary.asked if model.measured_at]
    contradicted = {model.id for model in summary.contradicted}
    return render_standalone(
        "audit.html",
        report=report,
        summary=summary,
        period=" to ".join(dict.fromkeys(map(when, (min(times), max(times))))) if times else "",
        proofs={each.target.id: _proof(each) for each in survey.observations if each.target.id in contradicted},
        reply_ids=reply_ids,
        kind_of=_kind,
        explanation_of=_explanation,
        spending=spending_of(report),
    )
