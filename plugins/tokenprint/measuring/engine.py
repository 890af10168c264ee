"""Running measuring work on one event loop, with its connections, quietly and without leaks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack
from typing import TypeVar

from tokenprint.measuring.address import resolve_address
from tokenprint.measuring.connection import Connection
from tokenprint.suite.layout import MODELS_FILE, Suite

Result = TypeVar("Result")


def connect(suite: Suite, endpoints: Iterable[str]) -> dict[str, Connection]:
    """Check every variable that these endpoints need. Nothing is sent."""
    connections = {}
    for name in dict.fromkeys(endpoints):
        endpoint, wire = suite.config.endpoints[name], suite.wire(name)
        place = f"{suite.root / MODELS_FILE}: [endpoints.{name}]"
        connections[name] = Connection(name, endpoint, wire, resolve_address(endpoint, wire, place, suite.root))
    return connections


def run_with(connections: Mapping[str, Connection], work: Callable[[], Awaitable[Result]]) -> Result:
    async def work_then_close() -> Result:
        async with AsyncExitStack() as stack:
            for connection in connections.values():
                await stack.enter_async_context(connection)
            return await work()

    # These loggers print URLs and reply headers, which may hold keys, cookies and private hosts.
    levels = {logger: logger.level for logger in map(logging.getLogger, ("httpx", "httpcore"))}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        return asyncio.run(work_then_close())
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
