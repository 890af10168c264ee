"""Having a suite's models write a corpus of argumentative essays."""

from dataclasses import dataclass
from pathlib import Path

from tokenprint.authorship.corpus import Skipped, Text, canonical
from tokenprint.errors import TokenprintError, suggest
from tokenprint.probes.essays.prompts import EssayPrompt
from tokenprint.roster import read_roster
from tokenprint.run.completions import complete
from tokenprint.suite import Suite


@dataclass(frozen=True)
class Author:
    model: str
    family: str
    version: str | None


def authors(suite: Path, requests: list[str]) -> list[Author]:
    """Parse each request as `ID[=FAMILY[/VERSION]]`. With no requests, return every model that declares a family."""
    targets = read_roster(Suite.open(suite)).targets
    found: dict[str, Author] = {}
    for request in requests or [name for name, target in targets.items() if target.named and target.family]:
        name, _, label = request.partition("=")
        family, _, version = label.partition("/")
        if name not in targets:
            raise TokenprintError(f"`{name}` is not a model of the suite in {suite}. {suggest(name, targets)}")
        if not (declared := family or targets[name].family):
            raise TokenprintError(f"{name} has no `family` in models.toml. Add one, or write {name}=FAMILY.")
        if name in found:
            raise TokenprintError(f"{name} is named twice. Give each model one label.")
        # Reuse the first spelling of a family, because `read_corpus` refuses a corpus that has two.
        declared = next((a.family for a in found.values() if a.family.casefold() == declared.casefold()), declared)
        found[name] = Author(name, declared, version or None)
    if not found:
        raise TokenprintError("No model in models.toml has a `family`. Name the models, as ID=FAMILY.")
    return list(found.values())


def write_essays(
    suite: Path, author: Author, prompts: list[EssayPrompt], budget: float | None, share: float
) -> tuple[list[Text], list[Skipped]]:
    """The essays that the model wrote, and why each of the others is missing."""
    completions = complete(suite, author.model, [each.prompt for each in prompts], budget=budget, share=share)
    texts, missing = [], []
    for prompt, completion in zip(prompts, completions, strict=True):
        name = f"{author.model}/{prompt.topic_id}/{prompt.stance}"
        if completion.text is None:
            missing.append(Skipped(name, str(completion.problem)))
        else:
            essay = canonical(completion.text)
            labels = (author.family, author.model, author.version, prompt.topic_id)
            texts.append(Text(name, essay, *labels, prompt=prompt.prompt))
    return texts, missing
