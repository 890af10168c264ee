"""The evidence that goes with a report: everything that is needed to reproduce it, and nothing private."""

from collections.abc import Iterable
from typing import Any

from tokenprint.redaction import without_account
from tokenprint.roster import Roster
from tokenprint.roster.targets import plain_label
from tokenprint.store import MODELS_FILE
from tokenprint.store.models import ModelFiles
from tokenprint.store.vocabularies import own_reference_files
from tokenprint.suite import Suite
from tokenprint.verdicts.evidence import Evidence

_HEADING = "# To replay this evidence: tokenprint init . && pytest\n"


def _public_controls(suite: Suite, roster: Roster) -> dict[str, Any]:
    controls, labels = suite.config.controls, roster.labels
    unrelated = ([id for id in ids if id in roster.targets] for ids in controls.unrelated)
    return controls.model_dump() | {
        "unrelated": [ids for ids in unrelated if len(ids) > 1],
        "exceptions": {id: why for id, why in controls.exceptions.items() if id in roster.targets},
        "families": [label for label in controls.families if plain_label(label) in labels],
    }


def public_models_file(suite: Suite, roster: Roster) -> str:
    """The settings that verdicts depend on. Addresses, variables, headers, fields and patterns are left out."""
    import tomlkit

    config = suite.config
    settings = config.model_dump(include={"method", "template_tolerance", "behaviour", "writing"}, exclude_none=True)
    settings["controls"] = _public_controls(suite, roster)
    settings["endpoints"] = {
        name: {"url": f"https://{name.lower()}.invalid"}
        | endpoint.model_dump(include={"api", "note"}, exclude_none=True)
        for name, endpoint in config.endpoints.items()
    }
    tables = {
        "models": [
            entry.model_dump(exclude_defaults=True, exclude={"price"})
            | {"model": without_account(entry.model)}
            | ({"expect": entry.public_expect} if entry.expect else {})
            for entry in config.models
        ],
        "catalogues": [
            entry.model_dump(exclude_defaults=True, exclude={"include", "exclude"}) for entry in config.catalogues
        ],
    }
    return _HEADING + tomlkit.dumps(settings | {name: entries for name, entries in tables.items() if entries})


def evidence_bundle(evidence: Evidence, further_files: Iterable[str]) -> dict[str, bytes]:
    suite, roster = evidence.suite, evidence.roster
    files = [*further_files, *own_reference_files(suite.folder, suite.method)]
    for id, case in evidence.cases.items():
        runs = [run for track in case.tracks.values() for run in track.runs]
        settled = {name for track in case.tracks.values() for name in track.settled}
        files += [*ModelFiles(suite.folder, id).decisions(settled), *(run.file for run in runs)]
    snapshots = [snapshot for found in roster.snapshots.values() for snapshot in found if snapshot.file]
    bundle = suite.folder.contents([*files, *(each.file for each in snapshots if not each.edited)])
    bundle |= {each.file: each.encoded() for each in snapshots if each.edited}
    return bundle | {MODELS_FILE: public_models_file(suite, roster).encode()}
