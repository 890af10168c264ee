"""The behaviour probe on others' recordings of one-word answers from real endpoints.

The constants were fitted on the models at even places in the sorted list. `--half test` scores the others.
Each question's answers are split in two, one part for enrolling and one for checking. In the `fresh` split, no answer
is given twice in one run. In the `redrawn` split the halves are drawn from again and again,
which makes an honest model look as if it had drifted.
"""

import argparse
import json
import re
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median

from tokenprint.client.questions import Output, Question
from tokenprint.lab.simulation import simulate_behaviour
from tokenprint.probes.behaviour.enrolling import ANSWERS
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.neighbours import Neighbours
from tokenprint.probes.behaviour.peers import nearest_apart
from tokenprint.probes.behaviour.prompts import CHOICES

RECORDINGS = Path(__file__).resolve().parents[2] / "shared/data/behaviour/one-token-answers.json"
_TASKS = {
    **{task: f"{task}-random" for task in ("animal", "city", "word", "letter")},
    **{"colour": "color-random", "number": "num100-random", "favourite-number": "num-favorite"},
    **{"same-city": "coord-city", "same-colour": "coord-color", "same-number": "coord-num10"},
    **{"different-number": "anticoord-num10", "password": "secret-password"},
}
_CELLS = {text: f"{_TASKS[name[:-3]]}:{name[-2:]}" for name, text in CHOICES.items()}
Pools = dict[str, list[str]]


def usable_models(half: str) -> dict[str, Pools]:
    """Those with 20 answers, mostly in the right form, to four questions in five."""
    recorded = json.loads(RECORDINGS.read_bytes())
    models = {}
    for name in sorted(recorded)[half == "test" :: 1 if half == "all" else 2]:
        pools = {cell: [a for a, n in counts.items() for _ in range(n)] for cell, counts in recorded[name].items()}
        if sum(len(pool) >= 20 and 2 * pool.count("<off-format>") < len(pool) for pool in pools.values()) >= 48:
            models[name] = pools
    return models


def split(pools: Pools, random: Random, redrawn: bool) -> tuple[Pools, Pools]:
    shuffled = {cell: random.sample(pool, len(pool)) for cell, pool in pools.items() if len(pool) > 15}
    cut = {cell: len(pool) // 2 if redrawn else ANSWERS for cell, pool in shuffled.items()}
    return {c: p[: cut[c]] for c, p in shuffled.items()}, {c: p[cut[c] :] for c, p in shuffled.items()}


def serving(pools: Pools, random: Random, redrawn: bool) -> Callable[[Question], tuple[Output, int]]:
    streams = {cell: cycle(random.sample(pool, len(pool))) for cell, pool in pools.items()}

    def write(question: Question) -> tuple[Output, int]:
        if (cell := _CELLS.get(question.text)) not in pools:
            return Output("" if cell else "Hello", False), 20
        return Output(random.choice(pools[cell]) if redrawn else next(streams[cell]), False), 20

    return write


def series_of(name: str) -> str:
    """Siblings share a maker and the first word of their names."""
    return re.findall(r".*/[a-z]*", name)[0]


def score(models: dict[str, Pools], redrawn: bool, trials: int, honest_checks: int, seed: int = 0) -> dict[str, object]:
    random, pairs = Random(seed), [(a, b) for a in models for b in models if a != b and series_of(a) == series_of(b)]
    caught: dict[str, list[bool]] = {"unknown": [], "enrolled": []}
    alarms, requests, enrolling, unenrolled = [], [], [], 0
    for _ in range(trials):
        parts = {name: split(pools, random, redrawn) for name, pools in models.items()}
        runs = {name: simulate_behaviour(serving(part[0], random, redrawn)) for name, part in parts.items()}
        enrolments = {name: run.enrolment for name, (run, _) in runs.items() if run.enrolment}
        enrolling += [count for _, count in runs.values()]
        unenrolled += len(models) - len(enrolments)
        rivals = {name: _rivals(name, enrolments) for name in enrolments}
        for name, enrolment in enrolments.items():
            for number in range(honest_checks):
                known = rivals[name] if number % 2 else []
                run, count = simulate_behaviour(serving(parts[name][1], random, redrawn), enrolment, known)
                alarms.append(run.notes.cause is not None)
                requests.append(count)
        for a, b in (pair for pair in pairs if pair[0] in enrolments):
            for kind, known in (("unknown", []), ("enrolled", rivals[a])):
                run, _ = simulate_behaviour(serving(parts[b][1], random, redrawn), enrolments[a], known)
                caught[kind].append(run.notes.cause == "behaviour")
    return {
        "models": len(models),
        "not enrolled": unenrolled / trials,
        "sibling pairs": len(pairs),
        **{f"{kind} siblings caught": round(sum(each) / len(each), 3) for kind, each in caught.items()},
        "false alarms": (sum(alarms), len(alarms)),
        "honest requests, median": median(requests),
        "honest requests, mean": round(sum(requests) / len(requests), 1),
        "enrolling requests, median": median(enrolling),
    }


def _rivals(name: str, enrolments: dict[str, Enrolment]) -> list[Enrolment]:
    siblings = Neighbours({other: each for other, each in enrolments.items() if series_of(other) == series_of(name)})
    return [enrolments[id] for id in nearest_apart(siblings.nearest(enrolments[name], name))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("calibration", "test", "all"), default="test")
    parser.add_argument("--trials", type=int, default=8)
    parser.add_argument("--honest-checks", type=int, default=12)
    given = parser.parse_args()
    for protocol in ("fresh", "redrawn"):
        print(protocol, score(usable_models(given.half), protocol == "redrawn", given.trials, given.honest_checks))
