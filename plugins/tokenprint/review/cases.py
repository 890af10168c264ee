"""What is known of one model, and what stands against it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any, Generic, NamedTuple

from tokenprint.review.judge import Accepted, Comparison, Doubt, Judge, Result, Run
from tokenprint.roster import Target
from tokenprint.store.cassettes import Stretch
from tokenprint.store.models import Damage
from tokenprint.store.records import Record

_CLOCK_SLACK = timedelta(minutes=10)  # Honest clocks differ by less.


class Change(NamedTuple):
    run: Run[Any]
    comparison: Comparison


@dataclass(frozen=True)
class Track(Generic[Result, Accepted]):
    """One model's runs in one series."""

    judge: Judge[Result, Accepted]
    accepted: Accepted | None = None
    runs: tuple[Run[Result], ...] = ()
    """Oldest first."""
    settled: frozenset[str] = frozenset()
    """The names of runs that differ from the accepted result and have been dealt with."""
    pruned: tuple[Stretch, ...] = ()

    @cached_property
    def answers(self) -> list[Run[Result]]:
        return [run for run in self.runs if run.answered]

    @property
    def latest_answer(self) -> Run[Result] | None:
        return self.answers[-1] if self.answers else None

    @cached_property
    def latest_full(self) -> Run[Result] | None:
        return next((run for run in reversed(self.runs) if run.valid and run.metadata.kind == "full"), None)

    @cached_property
    def unresolved(self) -> Run[Result] | None:
        """A run since the latest answer that saw something wrong, and failed before it could say what."""
        since = takewhile(lambda run: not run.answered, reversed(self.runs))
        return next((run for run in since if run.metadata.departed), None)

    @cached_property
    def since_acceptance(self) -> list[Run[Result]]:
        """The valid runs that came after the last settled one."""
        later = takewhile(lambda run: run.name not in self.settled, reversed(self.runs))
        return [run for run in later if run.valid][::-1]

    def differ(self, earlier: Run[Result], later: Run[Result]) -> Comparison | None:
        """How a later answer differs from an earlier valid one, if it does."""
        if not self.judge.accepted_type:
            return None
        comparison = self.judge.between(earlier, later)
        return comparison if comparison.outcome == "changed" else None

    @cached_property
    def comparisons(self) -> list[Change]:
        accepted = self.accepted
        return [Change(run, self.judge.compare(accepted, run)) for run in self.answers] if accepted else []

    @cached_property
    def unsettled(self) -> list[Change]:
        """The lasting changes that have not been dealt with, oldest first."""
        changes = [each for each in self.comparisons if each.comparison.outcome == "changed"]
        return [each for each in changes if each.comparison.lasting and each.run.name not in self.settled]

    def with_overtaken_runs_settled(self, agreed: Collection[str]) -> "Track[Result, Accepted]":
        """Settle what another branch measured before a change that has been accepted.

        `agreed` names the runs that equalled what their own branch had accepted. Any other run saw a change that
        nobody has dealt with. So did a run that came after the accepted change, since the model had changed back.
        """
        if not (quiet := [each.run for each in self.unsettled if each.run.name in agreed]):
            return self
        equal = {each.run for each in self.comparisons if each.comparison.outcome == "same"}
        changed_at = next((run.stamp for run in self.since_acceptance if run in equal), "")
        return replace(self, settled=self.settled | {run.name for run in quiet if run.stamp < changed_at})

    def standing(self, *, strict: bool) -> Change | None:
        """The latest change that awaits acceptance. For a strict model, one that has since reverted still does."""
        if self.comparisons and self.comparisons[-1].comparison.outcome == "changed":
            return self.comparisons[-1]
        return self.unsettled[-1] if strict and self.unsettled else None

    @cached_property
    def turns(self) -> list[tuple[Run[Result], Run[Result], Comparison]]:
        """Each point at which a valid result gave way to a different one."""
        agreeing = {each.run for each in self.comparisons if each.comparison.outcome == "same"}
        pairs = (pair for pair in pairwise(run for run in self.runs if run.valid) if not agreeing.issuperset(pair))
        return [(before, after, change) for before, after in pairs if (change := self.differ(before, after))]

    def is_misdated(self, run: Run[Result], now: datetime) -> bool:
        """Whether the run is dated after the present, or after a run that followed it."""
        later = (each.metadata.time for each in self.runs if each.stamp > run.stamp)
        return run.metadata.time - min([now, *later]) > _CLOCK_SLACK


@dataclass(frozen=True)
class Case:
    target: Target
    record: Record
    tracks: Mapping[str, Track[Any, Any]]
    """By series."""
    damage: Damage = field(default_factory=Damage)
    record_is_unsaved: bool = False
    """The record was migrated from format 1 or taken over from a renamed model, and is written with the next run."""
    unknown_series: frozenset[str] = frozenset()
    attempted: frozenset[str] = frozenset()
    """The series that got a new cassette just now. For these a failed attempt is the verdict, and not a note."""
    skipped: str | None = None
    """Why a model that was to be measured just now got no cassette."""

    def track(self, judge: Judge[Result, Accepted]) -> Track[Result, Accepted]:
        return self.tracks.get(judge.series) or Track(judge)

    def with_track(self, track: Track[Any, Any]) -> "Case":
        return replace(self, tracks={**self.tracks, track.judge.series: track})

    def standing(self, judge: Judge[Any, Any]) -> Change | None:
        return self.track(judge).standing(strict=self.target.strict)

    def shown(self, judge: Judge[Result, Any]) -> Run[Result] | None:
        """The run that a verdict shows. None where the evidence is missing or cannot be trusted."""
        track, damage = self.track(judge), self.damage
        if not track.runs or damage.record or damage.newer or (self.skipped and self.target.strict):
            return None
        if damage.cassettes and not self.standing(judge):
            return None
        last = track.runs[-1]
        if judge.series in self.attempted and (self.target.strict or not last.skipped):
            return last
        return track.unresolved or track.latest_answer or last

    def doubt(self, judge: Judge[Result, Any]) -> tuple[Run[Result], Doubt] | None:
        """What keeps a model with no accepted result from getting one unasked."""
        track = self.track(judge)
        if track.accepted or not track.answers:
            return None
        # A catalogue's model is held up only by its first run, since the next one confirms what that found.
        for run in reversed(track.answers if self.target.strict or len(track.answers) == 1 else []):
            if run.name not in track.settled and (doubt := judge.doubt(self, run)) and doubt.lasting:
                return run, doubt
        doubt = judge.doubt(self, track.answers[-1])
        return (track.answers[-1], doubt) if doubt and not doubt.lasting else None
