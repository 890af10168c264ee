"""How often a model's name accuses an honest seller, and how often it exposes a fake.

python benchmarks/names.py [--verbose]
"""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import click

from tokenprint.method import get_method
from tokenprint.references import Library, Reference, Sale, bundled_library, sold_as

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
NAME_LISTS = sorted((ROOT / "tests" / "references").glob("names-*.txt"))


@dataclass(frozen=True)
class Case:
    names: tuple[str | None, ...]
    honest: tuple[str, ...]
    """The vocabularies that an honest seller might serve. The library may lack them."""


@dataclass
class Score:
    cases: int = 0
    in_library: int = 0
    with_family: int = 0
    confirmed: int = 0
    accused: list[str] = field(default_factory=list)
    fakes: int = 0
    """Each model whose name gives a family is served with each vocabulary of every other maker."""
    missed: list[tuple[str, str]] = field(default_factory=list)
    fitting: list[tuple[str, str]] = field(default_factory=list)

    @property
    def ruled_out(self) -> float:
        return 1 - len(self.missed) / self.fakes


def catalogue_cases() -> list[Case]:
    listed = json.loads((SHARED / "providers" / "openrouter-models.json").read_bytes())["data"]
    names = {m["id"]: (m["id"], m.get("hugging_face_id"), m["architecture"]["tokenizer"]) for m in listed}
    labelled = json.loads((SHARED / "vocabularies" / "catalogue-vocabularies.json").read_bytes())
    return [Case(names[model["id"]], (model["vocabulary"],)) for model in labelled]


def written_cases(path: Path) -> list[Case]:
    lines = (line.split() for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#")
    return [Case((name,), tuple(honest)) for name, *honest in lines]


def accuses(sale: Sale, served: Reference | None) -> bool:
    """`served` is None for a vocabulary that the library lacks."""
    return sale.rules_out(served) if served else bool(sale.known)


def score(library: Library, cases: Iterable[Case]) -> Score:
    total = Score()
    for case in cases:
        name, served = str(case.names[0]), [library.find(vocabulary) for vocabulary in case.honest]
        total.cases += 1
        total.in_library += any(served)
        if (sale := sold_as(library, *case.names)) is None:
            continue
        total.confirmed += any(sale.fits(each) for each in served if each)
        total.accused += [name] * any(accuses(sale, each) for each in served)
        if sold_as(library, name):
            _score_fakes(total, library, name, sale, {sale.maker, *(each.maker for each in served if each)})
    return total


def _score_fakes(total: Score, library: Library, name: str, sale: Sale, makers: set[str]) -> None:
    fakes = [reference for reference in library if reference.maker not in makers]
    total.with_family += 1
    total.fakes += len(fakes)
    total.missed += [(name, fake.name) for fake in fakes if not sale.rules_out(fake)]
    total.fitting += [(name, fake.name) for fake in fakes if sale.fits(fake)]


def report(title: str, total: Score, verbose: bool) -> None:
    print(f"{title}: {total.cases} models, {total.in_library} with a reference, {total.with_family} name a family")
    print(f"  honest: {total.confirmed} fit, {len(total.accused)} accused", *total.accused)
    print(f"  fakes:  {total.ruled_out:.1%} of {total.fakes} ruled out, {len(total.fitting)} fit", *total.fitting)
    missed = [name for name, _ in total.missed]
    for name in dict.fromkeys(missed) if verbose else ():
        print(f"    {missed.count(name):3} undecided for {name}")


@click.command()
@click.option("--verbose", is_flag=True, help="List the names that leave a fake undecided.")
def main(verbose: bool) -> None:
    library = bundled_library(get_method())
    if SHARED.exists():
        cases = catalogue_cases()
        # Each copy has other names, so that no answer comes from a cache.
        many = [(f"{case.names[0]}-{copy}0", *case.names[1:]) for copy in range(1, 10) for case in cases]
        started = time.process_time()
        for names in many:
            sold_as(library, *names)
        print(f"{len(many)} distinct names, from cold: {(time.process_time() - started) * 1000:.0f} ms of CPU")
        report("The catalogue", score(library, cases), verbose)
    for path in NAME_LISTS:
        report(path.name, score(library, written_cases(path)), verbose)


if __name__ == "__main__":
    main()
