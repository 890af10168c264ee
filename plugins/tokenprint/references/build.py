"""Computing references from vocabularies, and rebuilding the bundled library."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tokenprint.files import write_atomically
from tokenprint.method import METHODS, Method, echo, get_method
from tokenprint.method.rewriting import REWRITINGS
from tokenprint.references.library import LIBRARY_FILE, bundled_library
from tokenprint.references.reference import Reference
from tokenprint.vocabularies import Vocabulary, VocabularyUnavailable, load_named
from tokenprint.vocabularies.sources import ENTRIES, Entry, HubFile

Figures = dict[str, dict[str, Any]]
"""One vocabulary's rows and rewritten rows, by the method's label, and its boundaries for the echo."""


def reference_from(name: str, origin: str, vocabulary: Vocabulary, method: Method) -> Reference:
    rows = method.offline_rows(vocabulary.count)

    def moved_by(rewrite: Callable[[str], str]) -> dict[int, int]:
        costs = method.offline_rows(lambda text: vocabulary.count(rewrite(text)))
        return {row: cost for row, cost in enumerate(costs) if cost != rows[row]}

    rewritten = {label: moved for label, way in REWRITINGS.items() if (moved := moved_by(way.apply))}
    boundaries = echo.boundaries_in(vocabulary.token_ends)
    return Reference(name, (), (), origin, vocabulary.sha256, rows, rewritten, boundaries=boundaries)


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


def rebuild(
    path: Path = LIBRARY_FILE,
    *,
    load: Callable[[str], Vocabulary] = load_named,
    say: Callable[[str], None] = _to_stderr,
) -> Path:
    """Count every vocabulary again and write the library. One that cannot be had keeps its bundled figures."""
    methods = [get_method(name) for name in METHODS]
    references = []
    for entry in ENTRIES.values():
        try:
            figures = _stated_figures(entry) if entry.reconstructed else _counted_figures(load(entry.name), methods)
        except VocabularyUnavailable as error:
            figures = _bundled_figures(entry, methods)
            outcome = "keeps its figures" if figures else "has no figures, and is left out"
            say(f"{entry.name} was not counted, so it {outcome}: {error}")
        echoed = {} if entry.name in echo.NOT_FOR_CHAT else figures.get(echo.SERIES, {})
        references.append(_facts(entry) | _with_variants(entry, figures, methods) | {echo.SERIES: echoed})
    document = {"methods": {method.label: method.hash for method in methods}, "references": references}
    write_atomically(path, _readable_json(document).encode())
    bundled_library.cache_clear()
    return path


def _stated_figures(entry: Entry) -> Figures:
    return {label: {"rows": rows, "rewritten": {}} for label, rows in entry.rows.items()}


def _counted_figures(vocabulary: Vocabulary, methods: list[Method]) -> Figures:
    counted = {method.label: reference_from("", "", vocabulary, method) for method in methods}
    figures: Figures = {label: {"rows": each.rows, "rewritten": each.rewritten} for label, each in counted.items()}
    return figures | {echo.SERIES: {"boundaries": counted[methods[0].label].boundaries}}


def _bundled_figures(entry: Entry, methods: list[Method]) -> Figures:
    """The figures in the bundled library, if they were counted from the same file and the same strings."""
    document = json.loads(LIBRARY_FILE.read_bytes())
    wanted = (entry.name, entry.files[entry.name].sha256)
    stored: Figures = next((each for each in document["references"] if (each["name"], each["sha256"]) == wanted), {})
    unchanged = (method.label for method in methods if document["methods"].get(method.label) == method.hash)
    return {label: stored[label] for label in (*unchanged, echo.SERIES) if label in stored}


def _with_variants(entry: Entry, figures: Figures, methods: list[Method]) -> Figures:
    def variants(method: Method) -> list[list[int]]:
        costs = dict(zip(method.ids, figures[method.label]["rows"], strict=True))
        return [list({**costs, **each[method.label]}.values()) for each in entry.variants if method.label in each]

    return {m.label: figures[m.label] | {"variants": variants(m)} for m in methods if m.label in figures}


def _facts(entry: Entry) -> dict[str, Any]:
    file = entry.files.get(entry.name)
    fetched_from = [each.repository for each in entry.files.values() if isinstance(each, HubFile)]
    return {
        "name": entry.name,
        "maker": entry.maker,
        "aliases": [*entry.aliases, *(name for name in entry.files if name != entry.name)],
        "used_by": entry.used_by,
        "repositories": [*fetched_from, *entry.repositories],
        "origin": file.origin if file else f"reconstructed by {entry.reconstructed}",
        "sha256": file.sha256 if file else "",
        "verified": entry.verified,
        "reconstructed": bool(entry.reconstructed),
        "tiktoken": entry.tiktoken,
    }


def _readable_json(document: dict[str, Any]) -> str:
    """Indented, with each vector on one line."""
    numbers = re.compile(r'[\[{][\d\s,":-]+[\]}]')
    return numbers.sub(lambda match: json.dumps(json.loads(match[0])), json.dumps(document, indent=1)) + "\n"
