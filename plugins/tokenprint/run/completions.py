"""Getting text written by a suite's models for a corpus, through its endpoints, budget and cassettes."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from tokenprint import clock
from tokenprint.client.budget import DEFAULT_DOLLARS, Budgets
from tokenprint.client.caller import Caller
from tokenprint.client.engine import run_with
from tokenprint.client.meter import Estimate
from tokenprint.client.stops import Stopped
from tokenprint.errors import TokenprintError, suggest
from tokenprint.probes.essays.prose import Completion, completion_in, question_for
from tokenprint.roster import Target, read_roster
from tokenprint.run.cases import case_of
from tokenprint.run.connections import connect
from tokenprint.run.plan import callee_for
from tokenprint.run.probes import Probes
from tokenprint.run.runner import NO_PRICE
from tokenprint.store.completions import CompletionMetadata, read_completion, write_completion
from tokenprint.store.models import ModelFiles
from tokenprint.suite import Suite


def complete(
    suite_dir: Path, model_id: str, prompts: Sequence[str], *, budget: float | None = None, share: float = 1
) -> list[Completion]:
    """The model's reply to each prompt. A prompt that has a cassette is replayed, so a second call resumes.

    This call may spend `share` of the budget, where one command makes several.
    """
    suite = Suite.open(suite_dir)
    targets = read_roster(suite).targets
    if not (target := targets.get(model_id)):
        raise TokenprintError(
            f"`{model_id}` is not a model of the suite in {suite.folder.root}. {suggest(model_id, targets)}"
        )
    with suite.folder.locked():
        found = {prompt: completion_in({"text": read_completion(suite.folder, model_id, prompt)}) for prompt in prompts}
        if wanted := [prompt for prompt, completion in found.items() if not completion.text]:
            if budget is not None and not (target.price or suite.config.endpoints[target.endpoint].max_requests):
                raise TokenprintError(f"{model_id} cannot be asked: {NO_PRICE}.")
            budgets = Budgets(share * (DEFAULT_DOLLARS if budget is None else budget), suite.config.max_unpriced_tokens)
            budgets.stated = budget is not None
            found |= _ask_for(suite, target, wanted, budgets)
    return [found[prompt] for prompt in prompts]


def _ask_for(suite: Suite, target: Target, prompts: Sequence[str], budgets: Budgets) -> dict[str, Completion]:
    from tqdm import tqdm

    probes, connection = Probes(suite), connect(suite, [target.endpoint])[target.endpoint]
    case = case_of(target, ModelFiles(suite.folder, target.id).read(), probes)
    # Each reply is kept on its own, so there is no whole run that has to fit the budget.
    caller = Caller(callee_for(suite, case, probes.counts), connection, budgets, Estimate(0, 0, 0))

    async def ask(prompt: str) -> Completion:
        try:
            exchange = await caller.ask(question_for(prompt))
        except Stopped as stop:
            return Completion(None, stop.detail or str(stop))
        finally:
            progress.update()
        if (completion := completion_in(exchange.reply)).text:
            metadata = CompletionMetadata(model=target.id, local=connection.address.local, time=clock.now())
            write_completion(suite.folder, prompt, metadata, exchange)
        return completion

    async def ask_all() -> list[Completion]:
        async with caller.meter.admitted():
            await caller.start()
            return await asyncio.gather(*map(ask, prompts))

    with tqdm(total=len(prompts), desc="writing", unit="essay", disable=None, leave=False) as progress:
        return dict(zip(prompts, run_with([connection], ask_all), strict=True))
