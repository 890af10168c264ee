"""Asking models for essays, and recording each as soon as it arrives."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tqdm import tqdm

from tokenprint.cassettes.essays import EssayMetadata
from tokenprint.cassettes.storage import Exchange
from tokenprint.cassettes.writing import write_cassette
from tokenprint.measuring.budget import Budget
from tokenprint.measuring.caller import Caller
from tokenprint.measuring.connection import Connection, Reply
from tokenprint.measuring.engine import run_with
from tokenprint.measuring.recorder import Job, exchange_of, new_caller
from tokenprint.measuring.routing import routing_fields
from tokenprint.measuring.stops import Stopped
from tokenprint.suite.layout import Suite
from tokenprint.wire import Call, OutputCap

ESSAY_TOKENS = 2048
_PATIENCE = 5  # An essay takes far longer to write than a count does to read.


class EssayOrder(NamedTuple):
    job: Job
    prompts: Mapping[str, str]
    """By the cassette, relative to the suite, that each goes into."""


async def _ask(job: Job, caller: Caller, prompt: str) -> Exchange:
    connection, wire = caller.connection, caller.connection.wire
    calls = []

    def build(cap: OutputCap) -> Call:
        path, body = wire.generate(job.model, prompt, cap)
        return Call(path, wire.with_temperature(body, 1.0) | routing_fields(job.pin))

    def heard(call: Call, _: Reply) -> None:
        calls.append(call)

    reply = await caller.call(prompt, build, heard)
    if reply.failure or not (text := (wire.text(reply.body) or "").strip()):
        raise Stopped(reply.failure.message if reply.failure else "the reply held no text")
    exchange = exchange_of(connection, job.model, calls[-1], reply)
    return exchange._replace(reply=exchange.reply | {"text": connection.address.redactor.without_keys(text)})


def record_essays(
    suite: Suite, orders: Sequence[EssayOrder], connections: Mapping[str, Connection], budget: Budget
) -> dict[str, str]:
    """For each cassette that could not be recorded, the reason."""
    problems = {}

    async def record(job: Job, caller: Caller, file: str, prompt: str) -> None:
        try:
            exchange = await _ask(job, caller, prompt)
        except Stopped as error:
            problems[file] = str(error)
        else:
            metadata = EssayMetadata(model=job.id, local=caller.connection.address.local, time=datetime.now(UTC))
            write_cassette(suite.inside(file), metadata, [exchange])
        progress.update()

    async def record_all() -> None:
        work = []
        for job, prompts in orders:
            connection = connections[job.endpoint]
            connection.timeout = _PATIENCE * connection.endpoint.timeout
            caller = new_caller(job, connection, budget, ESSAY_TOKENS)
            work += [record(job, caller, file, prompt) for file, prompt in prompts.items()]
        await asyncio.gather(*work)

    total = sum(len(order.prompts) for order in orders)
    with tqdm(total=total, desc="writing", unit="essay", file=sys.stderr, disable=None, leave=False) as progress:
        run_with(connections, record_all)
    return problems
