"""A suite's life, played at random through pytest and git against the lab.

Two things must hold after every run. A model that was measured as other than its accepted fingerprint gives neither
exit 0 nor an open gate until that is accepted. An honest, reachable suite does not fail.
"""

import shutil
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import pytest
from faults.fault_helpers import cli, move_clock, record
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from store.store_helpers import Repository

from tokenprint.lab import LabModel, faults

# What each model may be served as, the honest state first. Any of them lets the controls pass once it is accepted.
STATES = {
    "a": [("llama3", "llama3"), ("llama3", "hidden-prompt")],
    "b": [("llama3", "chatml")],
    "c": [("qwen2", "chatml"), ("tekken", "chatml"), ("gpt2", "chatml")],
}
EVIDENCE = ("cassettes", "fingerprints")
models = st.sampled_from(["c", "a"])
swaps = st.sampled_from([(model, state) for model in "ca" for state in STATES[model][1:]])
measuring_flags = st.sampled_from(["--measure-quick", "--measure"])


class Sighting(NamedTuple):
    number: int
    """Its place in real time, whatever the clock said."""
    state: tuple[str, str]


@dataclass
class Knowledge:
    """What one branch has been told of one model."""

    accepted: tuple[str, str]
    sightings: list[Sighting] = field(default_factory=list)
    alarming: set[Sighting] = field(default_factory=set)
    """Those that differed from what was accepted at the time."""
    dealt_with: set[Sighting] = field(default_factory=set)
    last_attempt_failed: bool = False
    may_fail: bool = False
    """A merge has left runs that may count as a change or not, so only accepting makes the outcome certain again."""
    is_in_order: bool = True
    """False where runs from different clocks were merged, so that nobody can tell which is the latest."""

    @property
    def unaccepted(self):
        return {each.state for each in self.alarming - self.dealt_with} - {self.accepted}

    def see(self, sighting):
        self.sightings.append(sighting)
        self.alarming |= {sighting} if sighting.state != self.accepted else set()
        self.last_attempt_failed, self.is_in_order = False, True

    def accept(self):
        self.accepted, self.may_fail = self.sightings[-1].state, False
        self.dealt_with |= {each for each in self.sightings if each.state != self.accepted}


def merged(base, ours, theirs, clocks_agree):
    overtaken, ahead = (ours, theirs) if ours.accepted == base.accepted else (theirs, ours)
    joined = Knowledge(
        ahead.accepted,
        sorted({*ours.sightings, *theirs.sightings}),
        ours.alarming | theirs.alarming,
        ours.dealt_with | theirs.dealt_with,
        ours.last_attempt_failed and theirs.last_attempt_failed and clocks_agree,
        ours.may_fail or theirs.may_fail,
        clocks_agree,
    )
    if clocks_agree:
        joined.alarming.add(joined.sightings[-1])
    if overtaken.accepted != ahead.accepted and (late := overtaken.sightings[len(base.sightings) :]):
        since_fork = ahead.sightings[len(base.sightings) :]
        came_first = clocks_agree and not base.unaccepted and all(late[-1] < each for each in since_fork)
        joined.may_fail |= not (came_first and {each.state for each in late} == {base.accepted})
    return joined


class SuiteLife(RuleBasedStateMachine):
    def __init__(self, suite, repository, monkeypatch, scratch, tally):
        super().__init__()
        self.suite, self.repository, self.monkeypatch, self.scratch = suite, repository, monkeypatch, scratch
        self.tally = tally
        tally["lives"] += 1
        repository.git("checkout", "--force", "-B", "main", "start")
        repository.git("clean", "--force", "-dx")
        move_clock(monkeypatch)
        self.numbers, self.clocks_agree, self.branch = count(1), True, "main"
        self.endpoint, self.names = "lab", {model: model for model in STATES}
        self.served, self.down = {model: states[0] for model, states in STATES.items()}, set()
        self.known = {model: Knowledge(state, [Sighting(0, state)]) for model, state in self.served.items()}
        self.at_fork = self.on_other_branch = None

    def id_of(self, model):
        return f"{self.endpoint}/{self.names[model]}"

    def run(self, *arguments, measuring=(), accepting=()):
        """Run pytest, learn what it must have learnt, and hold it to both promises."""
        self.suite.lab.models = {
            self.names[model]: LabModel(*state, faults=[faults.Failing(404)] if model in self.down else [])
            for model, state in self.served.items()
        }
        self.suite.lab.requests.clear()
        (self.suite.root / "reports/report.json").unlink(missing_ok=True)
        status = self.suite.pytester.runpytest_inprocess("-p", "no:hypothesispytest", "--tb=no", *arguments).ret
        asked = {request.model for request in self.suite.posts}
        measured = {model for model, name in self.names.items() if name in asked}
        assert measured >= set(measuring)
        for model, known in self.known.items():
            shown = known.unaccepted | {known.accepted}
            if model in measured & self.down:
                known.last_attempt_failed = True
            elif model in measured:
                known.see(Sighting(next(self.numbers), self.served[model]))
            if model in accepting and known.sightings[-1].state in shown:
                known.accept()
        self.check(status, self.suite.gate, outage=bool(measured & self.down))

    def check(self, status, gate, outage):
        if outage or any(known.unaccepted for known in self.known.values()):
            self.tally["outages" if outage else "changes caught"] += 1
            assert (status, gate["state"] == "open") == (1, False), "a wrong pass"
        elif not any(known.may_fail for known in self.known.values()):
            self.tally[f"honest, gate {gate['state']}"] += 1
            assert (status, gate["state"] == "failed") == (0, False), f"a false alarm: {gate['reasons']}"
        if any(known.last_attempt_failed for known in self.known.values()):
            assert gate["state"] != "open", "the gate opened on a model that was last unreachable"

    @rule(flag=measuring_flags)
    def measure(self, flag):
        self.run(flag, measuring=STATES)

    @rule(swap=swaps, found_at_once=st.booleans())
    def swap(self, swap, found_at_once):
        model, self.served[model] = swap
        if found_at_once:
            self.select_a_model(model, "--measure-quick", by_keyword=False)

    @precondition(lambda self: any(self.served[model] != states[0] for model, states in STATES.items()))
    @rule()
    def revert(self):
        self.served = {model: states[0] for model, states in STATES.items()}
        self.measure("--measure-quick")

    @rule(model=models)
    def begin_or_end_an_outage(self, model):
        self.down = set() if self.down else {model}
        if self.down:
            self.measure("--measure-quick")

    @rule(hours=st.sampled_from([8, -8, 24 * 365, -24 * 365, 24 * 8, 0]))
    def move_the_clock(self, hours):
        move_clock(self.monkeypatch, hours=hours)
        self.clocks_agree = False

    @rule(model=models, flag=measuring_flags, by_keyword=st.booleans())
    def select_a_model(self, model, flag, by_keyword):
        selection = ["-k", self.id_of(model)] if by_keyword else [f"--tokenprint-model={self.id_of(model)}"]
        self.run(flag, *selection, measuring=[model])

    @rule(selection=st.sampled_from([(), ("controls/test_corruption_control.py",), ("-k", "divergence"), ("-x",)]))
    def replay(self, selection):
        self.run(*selection)

    @precondition(lambda self: any(known.unaccepted or known.may_fail for known in self.known.values()))
    @rule(only=st.none() | models, while_measuring=st.booleans())
    def accept(self, only, while_measuring):
        chosen = [only] if only else list(STATES)
        if not all(self.known[model].is_in_order for model in chosen):
            return
        arguments = [f"--tokenprint-model={self.id_of(only)}"] if only else []
        if while_measuring and not any(self.known[model].may_fail for model in chosen):
            arguments.append("--measure-quick")
        self.run("--accept-fingerprints", *arguments, accepting=chosen)

    @rule(over_the_old_files=st.booleans())
    def shard(self, over_the_old_files):
        root, before, after = self.suite.root, self.known, {}
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.repository.commit()
        for shard in ("1/2", "2/2"):
            self.known = deepcopy(before)
            self.run("--measure-quick", f"--measure-shard={shard}")
            asked = {request.model for request in self.suite.posts}
            after |= {model: known for model, known in self.known.items() if self.names[model] in asked}
            shutil.copytree(root / "reports/shard", self.scratch, dirs_exist_ok=True)
            self.repository.git("restore", *EVIDENCE)
            self.repository.git("clean", "--force", "-d", *EVIDENCE)
        assert after.keys() == STATES.keys()
        for folder in () if over_the_old_files else EVIDENCE:
            shutil.rmtree(root / folder)
        shutil.copytree(self.scratch, root, dirs_exist_ok=True)
        self.known = after
        self.run()

    def command(self, *arguments):
        result = cli(*arguments, "--suite", self.suite.root)
        assert result.exit_code == 0, result.output

    @precondition(lambda self: not self.at_fork)
    @rule(model=st.none() | models)
    def rename(self, model):
        if model:
            old, self.names[model] = self.id_of(model), f"{model}-{next(self.numbers)}-renamed"
            self.command("rename", old, self.id_of(model))
        else:
            old, self.endpoint = self.endpoint, f"work{next(self.numbers)}"
            self.command("rename", old, self.endpoint)
        self.run()

    @precondition(lambda self: not (self.at_fork or self.down or any(k.may_fail for k in self.known.values())))
    @rule()
    def rename_by_hand(self):
        """The run that follows must fail on all that stood before. Then the old files are moved, as it advises."""
        old, self.endpoint = self.endpoint, f"work{next(self.numbers)}"
        path = self.suite.root / "models.toml"
        text = path.read_text().replace(f'"{old}', f'"{self.endpoint}')
        path.write_text(text.replace(f"endpoints.{old}", f"endpoints.{self.endpoint}"))
        self.run("--measure-quick", measuring=STATES)
        self.command("rename", old, self.endpoint)
        for known in self.known.values():
            known.is_in_order = self.clocks_agree
            # With a wrong clock, a run under the old name may now pass for the latest.
            known.may_fail = not self.clocks_agree and bool(known.unaccepted)

    @rule()
    def switch_branches(self):
        if not self.at_fork:
            self.at_fork, self.on_other_branch = deepcopy(self.known), deepcopy(self.known)
            self.repository.fork(self.other_branch)
            return
        self.repository.switch(self.other_branch)
        self.branch, self.known, self.on_other_branch = self.other_branch, self.on_other_branch, self.known

    @property
    def other_branch(self):
        return "other" if self.branch == "main" else "main"

    @precondition(lambda self: self.at_fork)
    @rule()
    def merge(self):
        sides = {model: (self.at_fork[model], self.known[model], self.on_other_branch[model]) for model in STATES}
        conflicts = self.repository.merge(self.other_branch)
        assert len(conflicts) == sum(len({each.accepted for each in side}) == 3 for side in sides.values()), conflicts
        if conflicts:
            self.repository.git("merge", "--abort")
        else:
            self.known = {model: merged(*side, self.clocks_agree) for model, side in sides.items()}
        self.at_fork = self.on_other_branch = None
        self.tally["conflicts" if conflicts else "merges"] += 1
        self.run()

    @precondition(lambda self: not self.at_fork)
    @rule(model=models, choices=st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=2, max_size=2))
    def measure_on_two_branches(self, model, choices):
        """Chance alone seldom lines these steps up."""
        for state, accepted in choices:
            self.switch_branches()
            self.swap((model, STATES[model][state % len(STATES[model])]), found_at_once=True)
            if accepted:
                self.accept(model, while_measuring=False)
        self.merge()


@pytest.fixture
def tally():
    """What the lives went through, which shows that the promises were put to the test."""
    return Counter()


@pytest.fixture
def new_life(suite, monkeypatch, tmp_path, capsys, tally):
    suite.add("a", LabModel(*STATES["a"][0]), family="llama3").add("b", LabModel(*STATES["b"][0]), family="llama3")
    suite.add("c", LabModel(*STATES["c"][0])).controls["unrelated"] = [["lab/b", "lab/c"]]
    record(suite)
    repository = Repository(suite.root)
    repository.git("tag", "start")

    def begin():
        capsys.readouterr()  # Only the output of the life that fails is of any use.
        return SuiteLife(suite, repository, monkeypatch, tmp_path / "shards", tally)

    return begin


def play(new_life, lives, steps):
    # Shrinking would take many minutes, so a failing life is shown whole.
    options = settings(
        max_examples=lives, stateful_step_count=steps, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(new_life, settings=options)


def test_one_eventful_life(new_life, tally):
    """Another release of Hypothesis plays other lives. This one has each kind of outcome whatever that does."""
    life = new_life()
    life.move_the_clock(hours=24 * 365)
    life.begin_or_end_an_outage("c")
    life.begin_or_end_an_outage("c")
    life.move_the_clock(hours=0)
    life.swap(("c", STATES["c"][1]), found_at_once=False)
    life.shard(over_the_old_files=True)
    life.revert()
    life.replay(("-k", "divergence"))
    life.accept(only=None, while_measuring=True)
    assert min(tally["outages"], tally["changes caught"], tally["honest, gate open"]) > 0, tally


@pytest.mark.real
def test_a_few_short_lives(new_life, tally):
    play(new_life, lives=3, steps=6)
    assert tally["changes caught"] + tally["honest, gate open"] + tally["honest, gate pending"] > 5, tally


@pytest.mark.real
def test_many_longer_lives(new_life, tally):
    play(new_life, lives=10, steps=20)
    assert min(tally["changes caught"], tally["honest, gate open"], tally["merges"], tally["outages"]) > 1, tally
