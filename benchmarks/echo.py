"""How often the echo is wrong: seeded trials of the real probe against lab models with faults.

python benchmarks/echo.py [library] [faults] [strangers]
"""

import random
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from relatives import RANKED, without_its_last
from shared_vocabularies import vocabulary

from tokenprint.columns import aligned
from tokenprint.lab import LabModel, faults
from tokenprint.lab.simulation import simulate, simulate_echo
from tokenprint.method import get_method
from tokenprint.probes.counts.naming.second_opinion import SecondOpinion
from tokenprint.references import bundled_library

LIBRARY = bundled_library(get_method())
CHAT = {reference.name: reference for reference in LIBRARY if reference.boundaries}
PREAMBLES = (
    "Sure! Here is the text:\n\n",
    "Okay.\n",
    "Here you go: ",
    "Certainly, I will repeat it exactly as asked.\n\n",
)
Recipe = Callable[[random.Random], list[faults.Fault]]
FAULTS: dict[str, Recipe] = {
    "none": lambda _: [],
    "a preamble": lambda rng: [faults.Preamble(rng.choice(PREAMBLES))],
    "a preamble on half": lambda rng: [faults.Preamble(rng.choice(PREAMBLES), share=0.5)],
    "quotes": lambda rng: [faults.Preamble(*rng.choice([('"', '"'), ("```\n", "\n```"), ("“", "”"), ("**", "**")]))],
    "1 to 6 hidden tokens": lambda rng: [faults.HiddenOpening(rng.randint(1, 6))],
    "hidden tokens that vary": lambda rng: [faults.HiddenOpening(rng.randint(0, 3), rng.choice([1, 2, 4, 8, 20]))],
    "reasoning eats the cap": lambda _: [faults.HiddenOpening(15, 200)],
    "slips on a third": lambda _: [faults.Slips(share=1 / 3)],
    "refuses half or all": lambda rng: [faults.Declines(share=rng.choice([0.5, 1]))],
    "the cap is ignored": lambda rng: [faults.IgnoresCap(share=rng.choice([0.5, 1]))],
    "a relay cuts by length": lambda rng: [faults.CutsItself(None, rng.choice([2, 2.5, 3, 4]), rng.random() < 0.5)],
    "a relay cuts by tiktoken": lambda rng: [faults.CutsItself(rng.choice(["o200k", "cl100k"]))],
    "that, and hides it": lambda rng: [faults.CutsItself(rng.choice(["o200k", "cl100k"]), bills_the_whole=False)],
}


def show(table: list[Sequence[object]]) -> None:
    print("\n".join(aligned(table)), end="\n\n", flush=True)


def library_table(runs: int = 40) -> None:
    table: list[Sequence[object]] = [("vocabulary", "named", "median requests", "most", "reported with")]
    for name in CHAT:
        trials = [simulate_echo(LabModel(vocabulary(name)), seed) for seed in range(runs)]
        named = [{each.name for each in naming.references} for naming, _ in trials]
        others = Counter(other for names in named for other in names - {name})
        requests = [requests for _, requests in trials]
        together = ", ".join(f"{other} ({times})" for other, times in others.items())
        table.append((name, sum(name in each for each in named), statistics.median(requests), max(requests), together))
    show(table)


def fault_table(trials: int = 10_000) -> None:
    """Each model counts honestly. Its echo is judged with those counts, and again as if they were withheld."""
    relatives = [(name, without_its_last(name, per_cent)) for name in RANKED for per_cent in (10, 3)]
    served = [*((name, vocabulary(name)) for name in CHAT), *relatives]
    counts = {id(each): simulate(LabModel(each)).measurement for _, each in served}
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in range(trials):
        rng, fault = random.Random(seed), list(FAULTS)[seed % len(FAULTS)]
        name, writer = rng.choice(relatives if (is_relative := seed % 4 == 0) else served[: len(CHAT)])
        naming, _ = simulate_echo(LabModel(writer, faults=FAULTS[fault](rng), seed=seed), seed)
        opinion = SecondOpinion(LIBRARY, naming, counts[id(writer)], None)
        tally, names = tallies[fault], {each.name for each in naming.references}
        tally["trials"] += 1
        tally["of the library"] += not is_relative
        tally["decided"] += opinion.agreement == "agrees"
        tally["wrong name"] += any(each.name != name or is_relative for each in opinion.references)
        tally["false disagreement"] += opinion.agreement == "disagrees"
        tally["no counts: wrong"] += bool(names) and name not in names
        tally["as its parent"] += is_relative and name in names
    show([("fault", *tallies["none"]), *((fault, *tally.values()) for fault, tally in tallies.items())])


def stranger_table(runs: int = 100) -> None:
    """Each vocabulary is taken out of the library in turn, and stands for one that nobody has published."""
    mistaken: Counter[tuple[str, str, int]] = Counter()
    for name, own in CHAT.items():
        others = [each for each in CHAT.values() if each.boundaries != own.boundaries]
        for seed in range(runs):
            if named := simulate_echo(LabModel(vocabulary(name)), seed, others)[0].references:
                alike = sum(one == other for one, other in zip(named[0].boundaries, own.boundaries, strict=True))
                mistaken[name, named[0].name, alike] += 1
    print(f"{mistaken.total()} of {runs * len(CHAT)} runs named a vocabulary that was not in the library")
    show([("served", "named", "words split alike", "runs"), *((*pair, times) for pair, times in mistaken.items())])


TABLES: dict[str, Callable[[], None]] = {"library": library_table, "faults": fault_table, "strangers": stranger_table}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or TABLES:
        TABLES[chosen]()
