"""A run's plan, as lines for a terminal."""

from collections.abc import Iterable, Sequence

from tokenprint.client.budget import Budgets
from tokenprint.columns import aligned
from tokenprint.run.plan import Job, Step


def _row(name: str, check: str, steps: Sequence[Step]) -> tuple[object, ...]:
    costs = [step.cost for step in steps if step.cost is not None]
    requests, tokens = sum(step.plan.estimate.requests for step in steps), sum(step.tokens for step in steps)
    return name, check, requests, tokens, f"${sum(costs):.4f}" if costs else "unknown"


def describe_plan(
    jobs: Sequence[Job], budgets: Budgets, fetches: Iterable[str], *, each_model: bool = True
) -> list[str]:
    rows = [_row(job.id, " + ".join(step.plan.kind for step in job.steps), job.steps) for job in jobs if each_model]
    total = _row("total" if each_model else f"{len(jobs)} models", "", [step for job in jobs for step in job.steps])
    lines = aligned([("model", "check", "requests", "tokens", "cost"), *rows, total])
    lines.append(f"The budget is ${budgets.dollars.limit:g}.")
    lines.append("A model takes more requests than this if its vocabulary is unknown or its counts are odd.")
    if unpriced := sum(job.steps[0].cost is None for job in jobs):
        lines.append(
            f"{unpriced} of {len(jobs)} models have no known price. Together they may bill {budgets.tokens.limit:g} "
            "tokens beyond what is asked of them (`max_unpriced_tokens`)."
        )
    return [*lines, *fetches]
