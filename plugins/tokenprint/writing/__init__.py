"""Getting text written by a suite's models, through its endpoints, budget and cassettes. Needs no extra."""

from collections.abc import Sequence
from pathlib import Path

from tokenprint.cassettes.essays import Completion, essay_file, read_essay
from tokenprint.config.load import suggest
from tokenprint.errors import TokenprintError
from tokenprint.measuring.budget import NO_PRICE, Budget, limit_in_force
from tokenprint.measuring.engine import connect
from tokenprint.measuring.essays import EssayOrder, record_essays
from tokenprint.measuring.plan import job_for
from tokenprint.measuring.prompts import EssayPrompt, essay_prompts
from tokenprint.suite.evidence import read_evidence
from tokenprint.suite.layout import Suite
from tokenprint.suite.roster import read_roster

__all__ = ["Completion", "EssayPrompt", "complete", "essay_prompts"]


def complete(
    suite_dir: Path, model_id: str, prompts: Sequence[str], *, budget: float | None = None, share: float = 1
) -> list[Completion]:
    """The model's reply to each prompt. A prompt that has a cassette is replayed, so a second call resumes.

    This call may spend `share` of the budget, where one command makes several.
    """
    suite = Suite.open(suite_dir)
    targets = read_roster(suite).targets
    if not (target := targets.get(model_id)):
        raise TokenprintError(f"`{model_id}` is not a model of the suite in {suite.root}. {suggest(model_id, targets)}")
    files = {prompt: f"{suite.essays_folder(model_id)}/{essay_file(prompt)}" for prompt in prompts}
    problems: dict[str, str] = {}
    with suite.locked():
        if wanted := {file: prompt for prompt, file in files.items() if not read_essay(suite.root / file).text}:
            if budget is not None and not suite.can_cap(target.endpoint, target.price):
                raise TokenprintError(f"{model_id} cannot be asked: {NO_PRICE}.")
            order = EssayOrder(job_for(suite, target, read_evidence(suite, model_id)), wanted)
            cap = Budget(share * limit_in_force(budget))
            problems = record_essays(suite, [order], connect(suite, [target.endpoint]), cap)
    return [
        Completion(None, problems[file]) if (file := files[prompt]) in problems else read_essay(suite.root / file)
        for prompt in prompts
    ]
