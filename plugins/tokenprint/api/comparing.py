"""Comparing two fingerprints, from wherever they come."""

from dataclasses import dataclass, replace
from pathlib import Path

from tokenprint.api.session import Session
from tokenprint.api.suites import Place, read_report
from tokenprint.errors import TokenprintError, suggest
from tokenprint.method import METHODS, get_method
from tokenprint.probes.counts.reporting.schema import RowMap
from tokenprint.references import bundled_library
from tokenprint.store import MODELS_FILE, Folder
from tokenprint.store.vocabularies import library_of
from tokenprint.suite import Suite
from tokenprint.verdicts.schema import Report


@dataclass(frozen=True)
class Comparison:
    rows: dict[str, tuple[int | None, int | None]]
    """Each string's cost on both sides; None where the row is corrupt."""

    @property
    def shared(self) -> list[str]:
        """The rows that are clean on both sides."""
        return [id for id, costs in self.rows.items() if None not in costs]

    @property
    def differing(self) -> list[str]:
        return [id for id in self.shared if self.rows[id][0] != self.rows[id][1]]


def _from_report(report: Report, id: str, where: str) -> tuple[str, RowMap]:
    models = {model.id: model for model in report.models}
    if not (model := models.get(id)):
        references = [reference.name for reference in report.references]
        raise TokenprintError(f"`{id}` is no reference, and no model in {where}. {suggest(id, [*models, *references])}")
    if not model.rows:
        raise TokenprintError(f"{id} has no fingerprint in {where}; it is {model.status}: {model.reason}")
    return report.method.hash, model.rows


def _replay_only(suite: Path, ids: list[str]) -> Report:
    """A large suite takes seconds to read. An alias needs its parent, and a typo needs every id for a suggestion."""
    session = Session(Suite.open(suite))
    with session.suite.folder.locked(writing=False):
        session.read_models()
        targets = session.roster.targets
        if all(id in targets and not targets[id].inherits for id in ids):
            session.roster = replace(session.roster, targets={id: targets[id] for id in ids})
        return session.assess().report


def recorded_rows(names: list[str], suite: Path) -> dict[str, tuple[str, RowMap]]:
    """Each name's method hash and rows, from a report that it points into or else from the suite."""
    found, own = {}, None
    for name in names:
        path, _, id = name.partition("#")
        if id and Path(path).exists():
            found[name] = _from_report(read_report(path), id, path)
        elif Path(name).is_file():
            raise TokenprintError(f"Name a model in that report, as in {name}#ENDPOINT/MODEL.")
        elif (suite / MODELS_FILE).exists():
            own = own or _replay_only(suite, names)
            found[name] = _from_report(own, name, f"the suite in {suite.resolve()}")
        else:
            cure = suggest(name, (reference.name for reference in bundled_library(get_method())))
            raise TokenprintError(f"`{name}` is no reference or REPORT#MODEL, and {suite} holds no suite. {cure}")
    return found


def compare(first: str, second: str, *, suite: Place = ".") -> Comparison:
    """Each side is a reference's name, a model's id in `suite`, or `PATH#ID` for a model in a report."""
    libraries = [library_of(Folder(Path(suite)), get_method(name)) for name in METHODS]
    names = [name for name in (first, second) if not any(library.find(name) for library in libraries)]
    recorded = recorded_rows(names, Path(suite))
    hashes = {method_hash for method_hash, _ in recorded.values()}
    usable = (
        each for each in libraries if hashes <= {each.method.hash} and all(map(each.find, {first, second} - set(names)))
    )
    if not (library := next(usable, None)):
        raise TokenprintError("These were measured with different methods, so their rows cannot be compared.")
    method = library.method

    def rows(name: str) -> list[int | None]:
        reference = library.find(name)
        return list(reference.rows) if reference else [recorded[name][1].get(id) for id in method.ids]

    comparison = Comparison(dict(zip(method.ids, zip(rows(first), rows(second), strict=True), strict=True)))
    if not comparison.shared:
        raise TokenprintError("These have no clean row in common, so there is nothing to compare.")
    return comparison
