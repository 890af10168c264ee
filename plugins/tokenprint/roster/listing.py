"""The suite's models: those named in `models.toml`, and those that its catalogues list."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, Literal

from tokenprint.cassettes.storage import DamagedFile
from tokenprint.catalogue.listings import Listed, Snapshot, read_snapshots
from tokenprint.comparison.labels import plain_label
from tokenprint.config.load import suggest
from tokenprint.config.presets import preset_cases
from tokenprint.config.schema import CatalogueEntry, ModelEntry, Price
from tokenprint.redaction import without_account
from tokenprint.suite.layout import MODELS_FILE, Suite
from tokenprint.suite.records import read_record

_SERVING_VARIANTS = ("free", "batch", "thinking", "extended", "nitro", "floor", "exacto", "online")
_UNMEASURABLE_VARIANTS = {
    "batch": "It is served only through the batch API, and its base model is not among the suite's.",
    "online": "It adds web results to the prompt, and its base model is not among the suite's.",
}


@dataclass(frozen=True)
class Target:
    """One model of the suite."""

    id: str
    endpoint: str
    model: str
    named: bool = True
    strict: bool = True
    """A change or an outage fails the run. Otherwise it is news."""
    family: str | None = None
    label: str | None = None
    """A catalogue's tokenizer label: a hint, where `family` is the user's word."""
    expect: str | None = None
    expect_source: str | None = None
    """As written, where `expect` hides a private path."""
    hub_id: str | None = None
    provider: str | None = None
    unmeasurable: str | None = None
    price: Price | None = None
    essays: int = 0
    contract: Mapping[str, Any] = field(default_factory=dict)
    inherits: str | None = None
    passed_over: str | None = None
    """Why no request is spent on it."""


@dataclass(frozen=True)
class CatalogueNews:
    endpoint: str
    kind: Literal["appeared", "vanished", "re-pointed"]
    model: str
    detail: str


@dataclass
class Roster:
    targets: dict[str, Target] = field(default_factory=dict)
    news: list[CatalogueNews] = field(default_factory=list)
    snapshots: dict[str, datetime] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def labels(self) -> dict[str, str]:
        names = (name for target in self.targets.values() for name in (target.family, target.label) if name)
        return {plain_label(name): name for name in names}

    @property
    def tested(self) -> list[Target]:
        return [target for target in self.targets.values() if not target.passed_over]


def listing_subjects(suite: Suite) -> dict[str, CatalogueEntry | ModelEntry]:
    """What must be listed before the models are known: catalogues, and the hosts of expanded models."""
    catalogues: dict[str, CatalogueEntry | ModelEntry] = {entry.endpoint: entry for entry in suite.config.catalogues}
    return catalogues | {entry.id: entry for entry in suite.config.models if entry.providers}


def read_roster(suite: Suite, unsaved: Mapping[str, Snapshot] | None = None) -> Roster:
    roster = Roster()
    listings: dict[str, dict[str, Listed]] = {}
    for subject in listing_subjects(suite):
        folder = suite.listing_folder(subject)
        try:
            latest, earlier = read_snapshots(suite.root / folder)
        except DamagedFile as error:
            roster.problems.append(str(error))
            continue
        if not (latest := latest or (unsaved or {}).get(subject)):
            roster.problems.append(f"No listing of {subject} is recorded. Record one with `pytest --measure`.")
            continue
        listings[subject], roster.snapshots[subject] = latest.entries, latest.time
        roster.files += [f"{folder}/{snapshot.name}" for snapshot in (latest, earlier) if snapshot]
        roster.news += _news(subject, earlier, latest) if earlier else []

    for entry in suite.config.models:
        for target in _named(suite, entry, listings):
            # An entry for one host says more about it than the expansion to all hosts does.
            if not entry.providers or target.id not in roster.targets:
                roster.targets[target.id] = target
    for catalogue in suite.config.catalogues:
        if catalogue.endpoint in listings:
            _add_catalogue(roster, suite, catalogue, listings[catalogue.endpoint])
    roster.problems = roster.problems or list(_cases_without_models(suite, roster))
    return roster


def _cases_without_models(suite: Suite, roster: Roster) -> Iterator[str]:
    """A typo in a catalogue model's id shows only now, and would drop a case from a control unseen."""
    stated, brought = suite.config.controls, preset_cases(suite.config)
    for id in (id for ids in stated.unrelated if ids not in brought.unrelated for id in ids):
        if id not in roster.targets:
            yield f"{MODELS_FILE}: [controls]: `{id}` is not one of this suite's models. {suggest(id, roster.targets)}"
    labels = roster.labels
    for label in stated.families:
        if label not in brought.families and plain_label(label) not in labels:
            yield f"{MODELS_FILE}: [controls]: no model has the label `{label}`. {suggest(label, labels.values())}"


def _news(subject: str, earlier: Snapshot, latest: Snapshot) -> Iterator[CatalogueNews]:
    before, after = earlier.outline, latest.outline
    since = f"since the snapshot of {earlier.time:%Y-%m-%d}"
    for id in sorted(before.keys() | after.keys()):
        if id not in before:
            yield CatalogueNews(subject, "appeared", id, since)
        elif id not in after:
            yield CatalogueNews(subject, "vanished", id, since)
        elif before[id] != after[id]:
            yield CatalogueNews(subject, "re-pointed", id, f"from {before[id] or 'itself'} to {after[id] or 'itself'}")


def _from_listing(suite: Suite, endpoint: str, model: str, listed: Listed | None) -> Target:
    listed = listed or Listed(id=model)
    return Target(
        f"{endpoint}/{without_account(model)}",
        endpoint,
        model,
        label=None if listed.label in ("Other", "Router") else listed.label,
        hub_id=listed.hub_id,
        price=listed.price or suite.config.endpoints[endpoint].price,
        contract=listed.contract,
    )


def _named(suite: Suite, entry: ModelEntry, listings: Mapping[str, dict[str, Listed]]) -> Iterator[Target]:
    target = _from_listing(suite, entry.endpoint, entry.model, listings.get(entry.endpoint, {}).get(entry.model))
    stated = entry.model_dump(include={"family", "provider", "unmeasurable", "essays"})
    stated |= {"expect": entry.public_expect, "expect_source": entry.expect}
    target = replace(target, id=entry.id, price=entry.price or target.price, **stated)
    if not entry.providers:
        yield target
    for host in listings.get(entry.id, {}).values():
        price = entry.price or host.price or target.price
        yield replace(target, id=f"{entry.id}@{host.id}", provider=host.id, price=price, contract=host.contract)


def _is_included(catalogue: CatalogueEntry, model: str) -> bool:
    def matches(patterns: list[str]) -> bool:
        return any(pattern == model or fnmatchcase(model, pattern) for pattern in patterns)

    return matches(catalogue.include) and not matches(catalogue.exclude)


def _add_catalogue(roster: Roster, suite: Suite, catalogue: CatalogueEntry, entries: dict[str, Listed]) -> None:
    endpoint = catalogue.endpoint
    included = {id: listed for id, listed in sorted(entries.items()) if _is_included(catalogue, id)}
    if not included:
        roster.problems.append(f"The catalogue of {endpoint} gives no models. Check its `include` and `exclude`.")
    present = included.keys() | {t.model for t in roster.targets.values() if t.id == f"{endpoint}/{t.model}"}
    for model, listed in included.items():
        parent, reason = _stand_in(listed, present, catalogue)
        target = replace(
            _from_listing(suite, endpoint, model, listed),
            named=False,
            strict=catalogue.strict,
            inherits=f"{endpoint}/{parent}" if parent else None,
            passed_over=reason,
        )
        roster.targets.setdefault(target.id, target)
    for id in _unclaimed_records(suite, roster):
        owner, _, model = id.partition("/")
        if owner == endpoint and model.partition("@")[0] not in entries and _is_included(catalogue, model):
            reason = "It has vanished from the catalogue; its record is kept."
            if catalogue.strict:
                roster.problems.append(f"{id} has vanished from a strict catalogue. If that is right, `exclude` it.")
            roster.targets[id] = Target(id, endpoint, model, False, False, passed_over=reason)


def _stand_in(listed: Listed, present: set[str], catalogue: CatalogueEntry) -> tuple[str | None, str | None]:
    """The model whose measurement this one takes, and the reason for not measuring it."""
    base, _, variant = listed.id.rpartition(":")
    if listed.alias_of:  # Before the router test: aliases carry the label Router too.
        if listed.alias_of in present:
            return listed.alias_of, f"An alias of {listed.alias_of}."
        return None, f"An alias of {listed.alias_of}, which is not among the suite's models."
    if listed.label == "Router":
        return None, "A router is not one stable model."
    if catalogue.text_only and listed.outputs != ["text"]:
        return None, f"It outputs {' and '.join(listed.outputs)}; set `text_only = false` to measure it."
    # In a name with no vendor, such as Ollama's, `:thinking` is a tag for other weights.
    if base and variant in _SERVING_VARIANTS and (variant != "thinking" or "/" in base):
        if base in present:
            return base, f"A serving variant of {base}."
        return None, _UNMEASURABLE_VARIANTS.get(variant)
    return None, None


def _unclaimed_records(suite: Suite, roster: Roster) -> Iterator[str]:
    claimed = {suite.record_file(id) for id in roster.targets}
    for path in sorted(suite.root.glob("fingerprints/*.json")):
        if f"fingerprints/{path.name}" not in claimed:
            try:
                yield read_record(path).model
            except DamagedFile:
                continue


def contract_text(target: Target, reply_shape: list[str]) -> str | None:
    """The serving contract in a canonical form, or None where nothing is known of it."""
    return json.dumps([target.contract, reply_shape], sort_keys=True) if target.contract or reply_shape else None
