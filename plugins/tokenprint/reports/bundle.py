"""A report with everything that is needed to reproduce it, and nothing private."""

from collections.abc import Iterator, Mapping

from tokenprint.comparison.labels import plain_label
from tokenprint.config.writing import toml_table
from tokenprint.redaction import without_account
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.layout import MODELS_FILE, Suite
from tokenprint.suite.roster import Roster
from tokenprint.verdicts.schema import Report


def public_models_file(suite: Suite, roster: Roster) -> str:
    """The settings that verdicts depend on. Addresses, variables, headers and extra fields are left out."""
    config = suite.config
    settings = config.model_dump(include={"method", "template_tolerance"})
    controls = config.controls.model_dump()
    unrelated = ([id for id in ids if id in roster.targets] for ids in config.controls.unrelated)
    controls["unrelated"] = [ids for ids in unrelated if len(ids) > 1]
    controls["exceptions"] = {id: why for id, why in config.controls.exceptions.items() if id in roster.targets}
    labels = roster.labels
    controls["families"] = [label for label in config.controls.families if plain_label(label) in labels]
    tables = [
        toml_table("# To replay this evidence: tokenprint init . && pytest", settings),
        toml_table("[controls]", controls),
    ]
    if config.writing:
        tables.append(toml_table("[writing]", config.writing.model_dump()))
    for name, endpoint in config.endpoints.items():
        public = {"url": f"https://{name.lower()}.invalid"} | endpoint.model_dump(
            include={"api", "note"}, exclude_none=True
        )
        tables.append(toml_table(f'[endpoints."{name}"]', public))
    for entry in config.models:
        masked = entry.model_copy(update={"model": without_account(entry.model), "expect": entry.public_expect})
        tables.append(toml_table("[[models]]", masked.model_dump(exclude_defaults=True, exclude={"price"})))
    tables += [toml_table("[[catalogues]]", entry.model_dump(exclude_defaults=True)) for entry in config.catalogues]
    return "\n\n".join(tables) + "\n"


def evidence_files(suite: Suite, roster: Roster, evidence: Mapping[str, Evidence], report: Report) -> Iterator[str]:
    """The suite's own files that a replay of this report reads."""
    yield from roster.files
    for id, stored in evidence.items():
        if stored.record.cassettes or stored.accepted:
            yield suite.record_file(id)
        folder = suite.runs_folder(id)
        yield from (f"{folder}/{run.name}" for run in stored.runs)
    sources = {source for target in roster.targets.values() if (source := target.expect or target.hub_id)}
    yield from (file for source in sources if (suite.root / (file := suite.expectation_file(source))).exists())
    yield from (file for model in report.models if model.writing for file in model.writing.cassettes)


def evidence_bundle(suite: Suite, roster: Roster, evidence: Mapping[str, Evidence], report: Report) -> dict[str, bytes]:
    files = {MODELS_FILE: public_models_file(suite, roster).encode()}
    return files | {file: suite.inside(file).read_bytes() for file in evidence_files(suite, roster, evidence, report)}
