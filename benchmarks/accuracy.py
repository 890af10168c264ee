"""How often a verdict is wrong: seeded trials of the real strategy against lab models with faults.

python benchmarks/accuracy.py [faults] [backends] [identify] [flips] [swaps]
"""

import itertools
import random
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from relatives import RANKED, without_its_last
from shared_vocabularies import vocabulary

import tokenprint
from tokenprint.columns import aligned
from tokenprint.lab import TEMPLATES, Lab, LabModel, faults
from tokenprint.lab.simulation import Simulated, simulate
from tokenprint.method import Rows, get_method
from tokenprint.probes.counts.naming.matching import match
from tokenprint.probes.counts.proof.measurement import moved_rows
from tokenprint.references import bundled_library
from tokenprint.vocabularies import Vocabulary

METHOD = get_method()
LIBRARY = bundled_library(METHOD)
REFERENCES: dict[str, Rows] = {reference.name: reference.rows for reference in LIBRARY}
MODERN = [*RANKED, "mistral-v1", "smollm2"]
RUNS = 200
Recipe = Callable[[random.Random, str], list[faults.Fault]]


def second_backend(share: float) -> Recipe:
    def recipe(rng: random.Random, name: str) -> list[faults.Fault]:
        other = rng.choice([each for each in MODERN if each != name])
        return [faults.SecondBackend(other, rng.choice([None, *TEMPLATES]), share=share)]

    return recipe


RECOVERABLE: dict[str, Recipe] = {
    "overhead flips 5/84": lambda rng, _: [faults.FlippingOverhead(share=rng.uniform(0.05, 0.95))],
    "overhead flips by 1 to 3": lambda rng, _: [
        faults.FlippingOverhead((0, rng.randint(1, 3)), share=rng.uniform(0.05, 0.95))
    ],
    "overhead flips on 2%": lambda rng, _: [faults.FlippingOverhead((0, rng.choice([1, 4, 79])), share=0.02)],
    "overhead steps": lambda rng, _: [faults.OverheadStep(rng.choice([-1, 1, 2, 9, 79]), after=rng.randint(1, 54))],
    "zero on a third": lambda *_: [faults.ZeroCount(share=1 / 3)],
    "no count on a repeat": lambda *_: [faults.MissingOnRepeat()],
    "flips and zeros": lambda *_: [faults.FlippingOverhead(), faults.ZeroCount(share=0.1)],
    "text rewritten": lambda rng, _: [faults.Rewrites(rng.choice(["nfkc", "zero-width", "whitespace"]))],
}
UNSOUND: dict[str, Recipe] = {
    "jitter of 1 or 2": lambda rng, _: [faults.Jitter(rng.randint(1, 2), share=rng.choice([0.1, 0.5, 1]))],
    "second backend on 20%": second_backend(0.2),
    "second backend on 20%, and flips": lambda rng, name: [*second_backend(0.2)(rng, name), faults.FlippingOverhead()],
    "padded 2% to 100%": lambda rng, _: [faults.Padded(rng.choice([1.02, 1.1, 1.25, 1.5, 2]))],
    "rounded to 2 to 64": lambda rng, _: [faults.Rounded(rng.choice([2, 4, 8, 10, 64]))],
    "estimated from length": lambda rng, _: [faults.LengthEstimator(rng.choice([3, 3.5, 4]), rng.randint(0, 9))],
    "repeatable, not additive": lambda rng, _: [faults.NonAdditive(rng.randint(1, 3))],
}


def model_for(recipe: Recipe, seed: int) -> LabModel:
    rng = random.Random(seed)
    name = rng.choice(MODERN)
    return LabModel(name, rng.choice(list(TEMPLATES)), recipe(rng, name), seed=seed)


def outcome(model: LabModel, rows: Rows) -> str:
    if not rows:
        return "undecided"
    if moved_rows(match(LIBRARY, rows).rows, REFERENCES[str(model.vocabulary)]):
        return "wrong"
    return "partial" if None in rows else "exact"


def tally(recipes: dict[str, Recipe], runs: int = RUNS) -> None:
    outcomes = ("exact", "partial", "undecided", "wrong")
    table: list[Sequence[object]] = [("endpoint", "runs", *outcomes, "median requests", "most")]
    for number, (name, recipe) in enumerate(recipes.items()):
        models = [model_for(recipe, number * runs + seed) for seed in range(runs)]
        trials = [simulate(model, model.seed) for model in models]
        results = [outcome(model, each.measurement.rows) for model, each in zip(models, trials, strict=True)]
        requests = [each.requests for each in trials]
        table.append((name, runs, *map(results.count, outcomes), round(statistics.median(requests)), max(requests)))
    print("\n".join(aligned(table)), end="\n\n")


def transient_errors() -> None:
    """Retries live in the HTTP client, so these runs go over real sockets."""
    errors = [
        faults.Failing(500, share=0.08),
        faults.Failing(503, share=0.04),
        faults.ErrorIn200(share=0.04),
        faults.HangsUp(share=0.04),
    ]
    models = {f"m{seed}": model_for(lambda *_: errors, seed) for seed in range(RUNS)}
    with Lab(dict(models)) as lab, tempfile.TemporaryDirectory() as folder:
        settings = f'[endpoints.lab]\nurl = "{lab.url}"\nconcurrency = 128\n[[catalogues]]\nendpoint = "lab"\n'
        (Path(folder) / "models.toml").write_text(settings)
        report = tokenprint.measure(folder)
    results = Counter(outcome(models[each.model], tuple(each.rows.values())) for each in report.models)
    print(f"transient errors on a fifth of requests: {dict(results)}, {len(lab.requests) / RUNS:.0f} requests a run\n")


def fault_table() -> None:
    tally({"honest": lambda *_: []}, 1000)
    tally(RECOVERABLE | UNSOUND)
    transient_errors()


def backend_table() -> None:
    tally({f"second backend on {share:.0%}": second_backend(share) for share in (0.5, 0.2, 0.1, 0.08, 0.05, 0.02)}, 500)


def _named(result: Simulated) -> str | None:
    measurement = result.measurement
    return match(LIBRARY, measurement.rows).tokenizer if measurement.status == "measured" else None


def identify_table(trials: int = 10_000) -> None:
    candidates = list(REFERENCES.values())
    honest = {
        (name, template): simulate(LabModel(vocabulary(name), template), quick=candidates)
        for name in REFERENCES
        for template in TEMPLATES
    }
    right = sum(_named(result) == name and result.requests <= 5 for (name, _), result in honest.items())
    print(f"identify: {right} of {len(honest)} references behind templates named in 5 requests")

    relatives = [without_its_last(name, per_cent) for name in RANKED for per_cent in (10, 3)]
    troubles: list[Recipe] = [lambda *_: []] * 6 + [
        RECOVERABLE["overhead flips by 1 to 3"],
        UNSOUND["jitter of 1 or 2"],
    ] * 2
    troubles += [recipe for name, recipe in (RECOVERABLE | UNSOUND).items() if "backend" not in name]
    outcomes: Counter[str] = Counter()
    for seed in range(trials):
        rng = random.Random(seed)
        served: str | Vocabulary = rng.choice(relatives) if seed % 3 == 0 else rng.choice(list(REFERENCES))
        counter = vocabulary(served) if isinstance(served, str) else served
        model = LabModel(counter, rng.choice(list(TEMPLATES)), rng.choice(troubles)(rng, ""), seed=seed)
        result = simulate(model, seed, quick=candidates)
        named = _named(result)
        if named and named != served:
            print(f"  seed {seed}: {model} named {named}")
        verdict = "MISNAMED" if named and named != served else "named" if named else "unknown or abstained"
        outcomes[f"{verdict}{' in 5 requests' * result.quick}"] += 1
    print(f"identify, {trials} trials: {dict(outcomes)}\n")


def flip_table() -> None:
    """What it costs to confirm a known vocabulary while the overhead moves."""
    table: list[Sequence[object]] = [("endpoint", "candidates", "named", "misnamed", "median requests", "most")]
    for name in (name for name in RECOVERABLE if name.startswith("overhead")):
        for only_its_own in (False, True):
            models = [model_for(RECOVERABLE[name], seed) for seed in range(RUNS)]
            known = [[REFERENCES[str(m.vocabulary)]] if only_its_own else list(REFERENCES.values()) for m in models]
            trials = [simulate(model, model.seed, quick=rows) for model, rows in zip(models, known, strict=True)]
            right = [named == m.vocabulary for m, each in zip(models, trials, strict=True) if (named := _named(each))]
            requests = [each.requests for each in trials]
            costs = round(statistics.median(requests)), max(requests)
            table.append((name, len(known[0]), sum(right), right.count(False), *costs))
    print("\n".join(aligned(table)), end="\n\n")


def swap_table(splits: int = 1000, pairs: int = 6) -> None:
    def apart(pair: tuple[str, str]) -> int:
        return len(moved_rows(REFERENCES[pair[0]], REFERENCES[pair[1]]))

    table: list[Sequence[object]] = [("accepted", "served", "rows apart", "splits", "missed")]
    for pair in sorted(itertools.combinations(REFERENCES, 2), key=apart)[:pairs]:
        for accepted, served in (pair, pair[::-1]):
            model = LabModel(vocabulary(served))
            missed = sum(simulate(model, seed, quick=[REFERENCES[accepted]]).quick for seed in range(splits))
            table.append((accepted, served, apart(pair), splits, missed))
    print("\n".join(aligned(table)), end="\n\n")


TABLES: dict[str, Callable[[], None]] = {
    "faults": fault_table,
    "backends": backend_table,
    "identify": identify_table,
    "flips": flip_table,
    "swaps": swap_table,
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or TABLES:
        TABLES[chosen]()
