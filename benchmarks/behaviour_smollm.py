"""The behaviour probe on real models through llama.cpp, all with one vocabulary and one template.

Each model's reply to each prompt is recorded once for each way of serving it. A trial enrols the model as served in one
way, and checks it as served in another, on the prompts that the probe picks at random.
"""

from collections.abc import Callable, Iterable
from itertools import permutations, product
from statistics import mean
from typing import Any

from smollm_replies import HIDDEN_PROMPT, HONEST, MODELS, Serving, replies

from tokenprint.client.questions import Output, Question
from tokenprint.lab.simulation import asks_for_logprobs, simulate_behaviour
from tokenprint.probes.behaviour.prompts import OPENINGS
from tokenprint.wire import BUILT_IN_FORMATS

_WIRE = BUILT_IN_FORMATS["openai"]
Served = tuple[str, Serving]
SERVINGS = (Serving(), *HONEST)


def serving(served: Served, logprobs: bool) -> Callable[[Question], tuple[Output, int]]:
    recorded = replies(*served, OPENINGS.values())

    def write(question: Question) -> tuple[Output, int]:
        body = recorded.get(question.text, {})
        steps = _WIRE.logprobs(body) if logprobs and asks_for_logprobs(question) else []
        text, cut_off = (_WIRE.text(body) or "").strip(), _WIRE.was_cut_off(body)
        # Only the first tokens were recorded. A last word, which the probe drops, grows with the cap as real text does.
        text += "x" * question.cap * cut_off
        return Output(text, cut_off, steps), _WIRE.prompt_tokens(body) or 0

    return write


def trials(pairs: Iterable[tuple[Served, Served]], logprobs: bool, repeats: int) -> dict[str, Any]:
    causes: dict[str | None, int] = {}
    requests = []
    for before, after in pairs:
        enrolment = simulate_behaviour(serving(before, logprobs))[0].enrolment
        assert enrolment, before
        write = serving(after, logprobs)
        for _ in range(repeats):
            run, count = simulate_behaviour(write, enrolment, seed=len(requests))
            causes[run.notes.cause] = causes.get(run.notes.cause, 0) + 1
            requests.append(count)
    return {"verdicts": causes, "requests, mean and most": (round(mean(requests), 1), max(requests))}


def main() -> None:
    plain = Serving()
    honest = [((model, a), (model, b)) for model in MODELS for a, b in permutations(SERVINGS, 2)]
    swaps = [((a, plain), (b, how)) for (a, b), how in product(permutations(MODELS, 2), SERVINGS)]
    cases = {
        "honest": (honest, 5),
        "swaps among the four": (swaps, 10),
        "F16 to Q4_0": ([((m, plain), (f"{m}:Q4_0", how)) for m in MODELS[:2] for how in (plain, HONEST[2])], 100),
        "F16 to Q8_0": ([((m, plain), (f"{m}:Q8_0", plain)) for m in MODELS[:2]], 100),
        "a hidden prompt": ([((model, plain), (model, HIDDEN_PROMPT)) for model in MODELS], 50),
    }
    for logprobs in (True, False):
        print("With" if logprobs else "Without", "log-probabilities")
        for name, (pairs, repeats) in cases.items():
            print(" ", name, trials(pairs, logprobs, repeats))


if __name__ == "__main__":
    main()
