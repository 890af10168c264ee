"""Working out a suite's models from its settings and its snapshots."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tokenprint.client.listed import Listed, outputs_by_name
from tokenprint.config.presets import preset_cases
from tokenprint.config.schema import CatalogueEntry, Config, ModelEntry
from tokenprint.errors import suggest
from tokenprint.findings import Finding
from tokenprint.redaction import without_account
from tokenprint.references import sold_as
from tokenprint.roster.selection import UNSELECTED, listing_subjects, news_between, only_selected, without_accounts
from tokenprint.roster.targets import Roster, Target, plain_label
from tokenprint.store import MODELS_FILE
from tokenprint.store.documents import DamagedFile
from tokenprint.store.models import StoredModel, other_models
from tokenprint.store.snapshots import Snapshot, read_snapshots
from tokenprint.suite import Suite

Listings = Mapping[str, Mapping[str, Listed]]

_SERVING_VARIANTS = ("free", "batch", "thinking", "extended", "nitro", "floor", "exacto", "online")
_ROOM_FOR_BEHAVIOUR = 150  # Requests: a full measurement, the echo and an enrolment on text.
_UNMEASURABLE_VARIANTS = {
    "batch": "It is served only through the batch API, and its base model is not among the suite's.",
    "online": "It adds web results to the prompt, and its base model is not among the suite's.",
}


def read_roster(suite: Suite, fetched: Mapping[str, Snapshot] | None = None) -> Roster:
    """`fetched` holds the listings that were taken in this run, which may not be stored or may be stored masked."""
    config, fetched = suite.config, fetched or {}
    snapshots, problems = _snapshots(suite, fetched)
    listings = {subject: (fetched.get(subject) or found[0]).entries for subject, found in snapshots.items()}
    targets = _named_targets(suite, listings)
    catalogues = {entry.endpoint: entry for entry in config.catalogues if entry.endpoint in listings}
    for endpoint, catalogue in catalogues.items():
        if not (listed := list(_from_catalogue(suite, catalogue, listings[endpoint], targets))):
            empty = f"The catalogue of {endpoint} gives no models. Check its `include` and `exclude`."
            problems.append(Finding("empty-catalogue", empty))
        targets |= {target.id: target for target in listed if target.id not in targets}
    targets |= _held_against(targets)
    orphans = []
    for stored in other_models(suite.folder, targets):
        if vanished := _vanished(stored, catalogues, listings):
            targets[vanished.id] = vanished
        elif stored.record.model.partition("/")[0] not in listing_subjects(config).keys() - snapshots.keys():
            orphans.append(stored)
    news = [item for found in snapshots.values() if found[1:] for item in news_between(found[1], found[0])]
    roster = Roster(targets, snapshots, news, orphans)
    return replace(roster, problems=problems or list(_cases_without_models(config, roster)))


def _held_against(targets: Mapping[str, Target]) -> dict[str, Target]:
    """A model that another is to be the same as must be enrolled too."""
    named = (targets[each.same_as] for each in targets.values() if each.same_as and each.same_as in targets)
    return {each.id: replace(each, behaviour=not each.embeds) for each in named}


def _has_behaviour(suite: Suite, target: Target, stated: bool | None) -> bool:
    """The suite's setting spares an endpoint that was chosen to cost nothing, or to take few requests."""
    endpoint = suite.config.endpoints[target.endpoint]
    frugal = endpoint.count_only or (endpoint.max_requests or _ROOM_FOR_BEHAVIOUR) < _ROOM_FOR_BEHAVIOUR
    if target.embeds or not suite.wire(target.endpoint).cap_fields:
        return False
    return stated if stated is not None else suite.config.behaviour and not frugal


def _named_targets(suite: Suite, listings: Listings) -> dict[str, Target]:
    targets: dict[str, Target] = {}
    for entry in suite.config.models:
        for target in _named(suite, entry, listings):
            # An entry for one host says more about it than the expansion to all hosts does.
            if not entry.providers or target.id not in targets:
                targets[target.id] = target
    return targets


def _snapshots(suite: Suite, fetched: Mapping[str, Snapshot]) -> tuple[dict[str, list[Snapshot]], list[Finding]]:
    snapshots, problems = {}, []
    for subject in listing_subjects(suite.config):
        try:
            found = read_snapshots(suite.folder, subject) or ([fetched[subject]] if subject in fetched else [])
        except DamagedFile as error:
            problems.append(Finding("damaged-listing", str(error)))
            continue
        if found:
            snapshots[subject] = [without_accounts(only_selected(each, suite.config)) for each in found]
        else:
            missing = f"No listing of {subject} is recorded. Record one with `pytest --measure`."
            problems.append(Finding("no-listing", missing))
    return snapshots, problems


def _cases_without_models(config: Config, roster: Roster) -> Iterator[Finding]:
    """A typo in a catalogue model's id shows only now, and would drop a case from a control unseen."""
    stated, brought, place = config.controls, preset_cases(config), f"{MODELS_FILE}: [controls]"
    for id in (id for ids in stated.unrelated if ids not in brought.unrelated for id in ids):
        if id not in roster.targets:
            cure = suggest(id, roster.targets)
            yield Finding("unknown-case", f"{place}: `{id}` is not one of this suite's models. {cure}")
    for entry in config.models:
        if entry.same_as and entry.same_as not in roster.targets:
            cure = suggest(entry.same_as, roster.targets)
            yield Finding(
                "unknown-case", f"{MODELS_FILE}: the `same_as` of {entry.id} is not one of its models. {cure}"
            )
    labels = roster.labels
    for label in stated.families:
        if label not in brought.families and plain_label(label) not in labels:
            cure = suggest(label, labels.values())
            yield Finding("unknown-case", f"{place}: no model has the label `{label}`. {cure}")


def target_for(suite: Suite, endpoint: str, model: str, listed: Listed | None = None) -> Target:
    listed = listed or Listed(id=model, outputs=outputs_by_name(model))
    stated_price = suite.config.endpoints[endpoint].price
    return Target(
        f"{endpoint}/{without_account(model)}",
        endpoint,
        model,
        label=None if listed.label in ("Other", "Router") else listed.label,
        hub_id=listed.hub_id,
        price=stated_price or listed.price,
        price_is_stated=bool(stated_price),
        embeds=listed.outputs == ["embeddings"] and bool(suite.wire(endpoint).embeddings),
        contract=listed.contract,
    )


def _named(suite: Suite, entry: ModelEntry, listings: Listings) -> Iterator[Target]:
    target = target_for(suite, entry.endpoint, entry.model, listings.get(entry.endpoint, {}).get(entry.model))
    target = replace(
        target,
        id=entry.id,
        family=entry.family,
        provider=entry.provider,
        unmeasurable=entry.unmeasurable,
        essays=entry.essays,
        behaviour=_has_behaviour(suite, target, bool(entry.same_as) or entry.behaviour),
        same_as=entry.same_as,
        expect=entry.public_expect if entry.expect else None,
        expect_source=entry.expect,
        price=entry.price or target.price,
        price_is_stated=bool(entry.price) or target.price_is_stated,
    )
    if not entry.providers:
        yield target
    for host in listings.get(entry.id, {}).values():
        price = target.price if target.price_is_stated else host.price or target.price
        yield replace(target, id=f"{entry.id}@{host.id}", provider=host.id, price=price, contract=host.contract)


def _from_catalogue(
    suite: Suite, catalogue: CatalogueEntry, entries: Mapping[str, Listed], named: Mapping[str, Target]
) -> Iterator[Target]:
    endpoint = catalogue.endpoint
    own = {target.model for target in named.values() if target.endpoint == endpoint}
    included = {id: listed for id, listed in sorted(entries.items()) if id not in own or catalogue.selects(id)}
    present = included.keys() | {model for model in own if f"{endpoint}/{model}" in named}
    for model, listed in included.items():
        target = target_for(suite, endpoint, model, listed)
        parent, reason = _stand_in(listed, present)
        if catalogue.text_only and listed.outputs != ["text"] and not (target.embeds or parent):
            reason = reason or f"It outputs {' and '.join(listed.outputs)}; set `text_only = false` to measure it."
        if catalogue.strict and _is_a_known_chat_model(suite, listed):
            parent, reason = None, None
        inherits = f"{endpoint}/{parent}" if parent else None
        target = replace(target, behaviour=_has_behaviour(suite, target, catalogue.behaviour))
        yield replace(target, named=False, strict=catalogue.strict, inherits=inherits, passed_over=reason)


def _is_a_known_chat_model(suite: Suite, listed: Listed) -> bool:
    """Where every model must be right, a seller cannot spare one from the check by calling it an alias or a router."""
    chats = "text" in listed.outputs and outputs_by_name(listed.id) == ["text"]
    is_variant = listed.id.rpartition(":")[2] in _SERVING_VARIANTS
    return chats and not is_variant and sold_as(suite.library, listed.id) is not None


def _stand_in(listed: Listed, present: set[str]) -> tuple[str | None, str | None]:
    """The model whose measurement this one takes, and the reason for not measuring it."""
    base, _, variant = listed.id.rpartition(":")
    if listed.alias_of:  # This comes before the router test, since aliases carry the label Router too.
        if listed.alias_of in present and listed.alias_of != UNSELECTED:
            return listed.alias_of, f"An alias of {listed.alias_of}."
        return None, f"An alias of {listed.alias_of}, which is not among the suite's models."
    if listed.label == "Router":
        return None, "A router is not one stable model."
    # In a name with no vendor, such as Ollama's, `:thinking` is a tag for other weights.
    if base and variant in _SERVING_VARIANTS and (variant != "thinking" or "/" in base):
        if base in present:
            return base, f"A serving variant of {base}."
        return None, _UNMEASURABLE_VARIANTS.get(variant)
    return None, None


def pinned_model(stored: StoredModel) -> str:
    """A stored model's name, without the `@PROVIDER` that pinning adds. A name may hold an `@` of its own."""
    model = stored.record.model.partition("/")[2]
    pins = (cassette.metadata.pin for cassette in stored.cassettes)
    suffixes = {f"@{name}" for pin in pins if pin for name in (pin.name, pin.tag)}
    return next((model.removesuffix(suffix) for suffix in suffixes if model.endswith(suffix)), model)


def _vanished(stored: StoredModel, catalogues: Mapping[str, CatalogueEntry], listings: Listings) -> Target | None:
    id = stored.record.model
    endpoint, _, model = id.partition("/")
    catalogue = catalogues.get(endpoint)
    if not catalogue or pinned_model(stored) != model or not catalogue.selects(model):
        return None
    reason = "It has vanished from the catalogue; its record is kept."
    strict = catalogue.strict and not stored.record.retired
    return Target(id, endpoint, model, named=False, strict=strict, passed_over=reason, vanished=True)
