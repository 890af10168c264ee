"""Bringing a model's record up to date: accepting fingerprints, and pruning old cassettes."""

from collections.abc import Collection
from dataclasses import dataclass

from tokenprint.cassettes.runs import Run
from tokenprint.comparison.matching import check_expectation
from tokenprint.files import write_atomically
from tokenprint.suite.changes import cause_of_change, runs_differ, standing_change
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.expectations import read_expectation
from tokenprint.suite.history import compact, line_of, runs_to_keep
from tokenprint.suite.layout import Suite
from tokenprint.suite.records import Accepted
from tokenprint.suite.roster import Target


def has_nothing_to_compare(target: Target, evidence: Evidence) -> bool:
    return target.strict and not (evidence.accepted or target.expect or target.unmeasurable)


@dataclass
class Upkeep:
    suite: Suite
    cited: Collection[str] = ()
    """The cassettes that the current publication cites."""
    in_ci: bool = False

    def after_measuring(self, target: Target, evidence: Evidence) -> None:
        # Starting a new record over a damaged one would make a swapped model look new.
        if evidence.damaged_record:
            return
        if evidence.latest_answer is evidence.runs[-1]:
            self._set_damage_aside(target, evidence)
        self._save(target, evidence, self._accepted_unasked(target, evidence))

    def accept(self, target: Target, evidence: Evidence) -> bool:
        """Accept the latest measurement, where it is valid and anything stands against it."""
        latest = evidence.latest_answer
        if not latest or not latest.valid or evidence.unresolved or self._damage_may_hide_a_later_run(evidence, latest):
            return False
        if evidence.accepted and not evidence.damaged and not standing_change(self.suite, evidence, strict=True):
            return False
        evidence.damaged_record = None
        self._set_damage_aside(target, evidence)
        self._save(target, evidence, latest)
        return True

    @staticmethod
    def _damage_may_hide_a_later_run(evidence: Evidence, latest: Run) -> bool:
        return any(name > latest.name for name in evidence.damaged)

    def _accepted_unasked(self, target: Target, evidence: Evidence) -> Run | None:
        suite, accepted, latest = self.suite, evidence.accepted, evidence.runs[-1]
        if not accepted:
            if (self.in_ci and has_nothing_to_compare(target, evidence)) or (target.strict and evidence.second_backend):
                return None
            return next((run for run in evidence.runs if run.valid and not self._contradicts(target, run)), None)
        if not latest.valid:
            return None
        if not standing_change(suite, evidence, strict=target.strict):
            return latest if accepted.cassette in evidence.damaged else None
        earlier = [run for run in evidence.runs[:-1] if run.measurement.status != "unreachable"]
        confirmed = (
            earlier and cause_of_change(suite, accepted, earlier[-1]) and not runs_differ(suite, earlier[-1], latest)
        )
        return earlier[-1] if confirmed and not target.strict else None

    def _contradicts(self, target: Target, run: Run) -> bool:
        expected = read_expectation(self.suite, target.expect) if target.expect else ""
        if isinstance(expected, str):
            return False
        return check_expectation(self.suite.method, run.measurement.rows, expected)[0] == "contradicted"

    def _set_damage_aside(self, target: Target, evidence: Evidence) -> None:
        folder = self.suite.inside(self.suite.runs_folder(target.id))
        for name in evidence.damaged.keys() & set(evidence.files):
            (folder / name).replace(folder / f"{name}.damaged")
            evidence.files.remove(name)
        accepted = evidence.accepted.cassette if evidence.accepted else None
        evidence.damaged = {name: "is missing" for name in evidence.damaged if name == accepted}

    def _save(self, target: Target, evidence: Evidence, accepting: Run | None) -> None:
        suite, record = self.suite, evidence.record
        if accepting:
            evidence.accepted = record.accepted[suite.method.label] = Accepted.from_run(accepting, suite.method)
            evidence.damaged = {}
        if (accepted := evidence.accepted) and (latest := evidence.latest_answer):
            place = accepted.other_place(latest)
            if place and not cause_of_change(suite, accepted, latest):
                accepted.elsewhere.setdefault(place, list(latest.measurement.overheads))
        folder = suite.runs_folder(target.id)
        kept = runs_to_keep(suite, evidence)
        pruned = [run for run in evidence.runs if run.name not in kept and f"{folder}/{run.name}" not in self.cited]
        evidence.runs = [run for run in evidence.runs if run not in pruned]
        # A pruned cassette comes back when shards are merged by copying; its line is already there.
        new = [run for run in pruned if not any(old.first <= run.metadata.time <= old.last for old in record.history)]
        lines = [*record.history, *(line_of(suite, run) for run in new)]
        record.history = compact(suite, lines, [run.metadata.time for run in evidence.runs])
        evidence.files = sorted(set(evidence.files) - {run.name for run in pruned})
        record.cassettes = sorted(
            {*(run.name for run in evidence.runs), *evidence.damaged.keys() & set(record.cassettes)}
        )
        write_atomically(suite.inside(suite.record_file(target.id)), f"{record.model_dump_json(indent=1)}\n".encode())
        for run in pruned:
            (suite.inside(folder) / run.name).unlink()
