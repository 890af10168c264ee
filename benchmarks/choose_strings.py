"""The figures that a set of strings is chosen by: how far it parts the closest vocabularies, and its cost.

python benchmarks/choose_strings.py [--strings CANDIDATES.json] [VOCABULARY_FILE ...]
"""

import datetime
import itertools
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
from relatives import RANKED, without_its_last

from tokenprint.lab import TEMPLATES
from tokenprint.method import Anchored, Bare, Method, MethodString, get_method
from tokenprint.references import bundled_library
from tokenprint.vocabularies import Vocabulary, VocabularyUnavailable, load_file, load_named
from tokenprint.vocabularies.formats import Counter

EXISTING = click.Path(exists=True, path_type=Path)


def rows_apart(method: Method, one: Counter, other: Counter) -> int:
    return sum(a != b for a, b in zip(method.offline_rows(one), method.offline_rows(other), strict=True))


def template_shifts(bare: Method, vocabulary: Vocabulary) -> Iterator[tuple[str, int]]:
    offline = bare.offline_rows(vocabulary.count)
    for template in TEMPLATES.values():
        served = bare.offline_rows(partial(template.count, vocabulary, date=datetime.date(2024, 7, 26)))
        yield from ((row, abs(a - b)) for row, a, b in zip(bare.ids, served, offline, strict=True))


def available_vocabularies() -> Iterator[tuple[str, Vocabulary]]:
    for reference in bundled_library(get_method()):
        try:
            yield reference.name, load_named(reference.name)
        except VocabularyUnavailable as error:
            click.echo(f"{reference.name} is left out: {error}", err=True)


@click.command()
@click.option("--strings", type=EXISTING, help="Candidates, in the form of strings-1.json.")
@click.argument("files", nargs=-1, type=EXISTING)
def main(strings: Path | None, files: tuple[Path, ...]) -> None:
    strings = (
        tuple(MethodString(**entry) for entry in json.loads(strings.read_bytes())) if strings else get_method().strings
    )
    method = Anchored(strings)
    vocabularies = dict(available_vocabularies())
    vocabularies |= {str(file): load_file(file) for file in files}
    counters = {name: vocabulary.count for name, vocabulary in vocabularies.items()}

    print("Rows that part the closest pairs")
    pairs = itertools.combinations(counters, 2)
    for rows, one, other in sorted((rows_apart(method, counters[a], counters[b]), a, b) for a, b in pairs)[:12]:
        print(f"  {rows:3} {one}, {other}")

    print("Rows that part a vocabulary from itself less its last 10%, 3% and 1%")
    for name in RANKED:
        print(
            f"  {name:8}",
            *(f"{rows_apart(method, counters[name], without_its_last(name, n).count):3}" for n in (10, 3, 1)),
        )

    print("Tokens in all the strings; bare rows that some template moves by more than one token")
    for name, vocabulary in vocabularies.items():
        moved = sorted({row for row, shift in template_shifts(Bare(strings), vocabulary) if shift > 1})
        print(f"  {name:18} {sum(method.offline_rows(vocabulary.count)):5}", *moved)


if __name__ == "__main__":
    main()
