"""The behaviour probe on TrackLLM's recordings of first-token log-probabilities from real endpoints.

Every prompt is answered from one series. The first half of its calls enrols, and the second half is checked.
"""

import json
from collections.abc import Callable, Sequence
from itertools import permutations
from pathlib import Path
from random import Random
from typing import Any

from tokenprint.client.questions import Output, Question
from tokenprint.lab.simulation import asks_for_logprobs, simulate_behaviour
from tokenprint.wire.logprobs import chat_steps

RECORDINGS = Path(__file__).resolve().parents[2] / "shared/data/behaviour/trackllm-logprobs.json"
_GEMMA_EVENT, _DISTURBED = ("google/gemma-4-31b-it", "2026-08"), ("meta-llama/llama-3.2-3b-instruct", "2026-10")
Key = tuple[str, str, str]


def steady_series() -> dict[Key, list[Any]]:
    """Each series' calls in order, without those from the two events that the recordings hold."""
    found = {}
    for each in json.loads(RECORDINGS.read_bytes())["series"]:
        calls = [each["vectors"][place] for place in each["calls"] or range(len(each["vectors"]))]
        if (each["model"], each["month"]) == _GEMMA_EVENT:
            calls = calls[:30]
        if (each["model"], each["month"]) == _DISTURBED:
            calls = calls[:5] + calls[12:]
        found[each["model"], each["provider"], each["month"]] = calls
    return found


def serving(calls: Sequence[Any], random: Random) -> Callable[[Question], tuple[Output, int]]:
    def write(question: Question) -> tuple[Output, int]:
        top = [{"token": token, "logprob": value} for token, value in random.choice(calls)]
        steps = chat_steps([top[0] | {"top_logprobs": top}]) if asks_for_logprobs(question) else []
        return Output(top[0]["token"], False, steps), 20

    return write


def score(trials: int, seed: int = 0) -> dict[str, Any]:
    random, series = Random(seed), steady_series()
    results: dict[str, list[tuple[Any, bool]]] = {"unchanged": [], "months apart": [], "other host": [], "sibling": []}
    requests = []
    for _ in range(trials):
        halves = {key: (calls[: (len(calls) + 1) // 2], calls[len(calls) // 2 :]) for key, calls in series.items()}
        enrolments = {key: simulate_behaviour(serving(half[0], random))[0].enrolment for key, half in halves.items()}
        for a, b in [*((key, key) for key in series), *permutations(series, 2)]:
            if a[0].split("/")[0] == b[0].split("/")[0]:
                kind = "sibling" if a[0] != b[0] else "other host" if a[1] != b[1] else "months apart"
                run, count = simulate_behaviour(serving(halves[b][1], random), enrolments[a], seed=len(requests))
                results["unchanged" if a == b else kind].append(((a, b), run.notes.cause == "behaviour"))
                requests += [count] * (a == b)
    alarms = {kind: (sum(alarm for _, alarm in each), len(each)) for kind, each in results.items()}
    missed = sorted({(a[0], b[0]) for (a, b), alarm in results["sibling"] if not alarm})
    return {**alarms, "honest requests, mean": round(sum(requests) / len(requests), 1), "missed": missed}


if __name__ == "__main__":
    for name, figure in score(trials=20).items():
        print(name, figure)
