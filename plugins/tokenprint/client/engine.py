"""Running work on an event loop of its own, with its connections, quietly and without leaks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from tokenprint.client.connection import Connection

Result = TypeVar("Result")


def run_with(connections: Iterable[Connection], work: Callable[[], Awaitable[Result]]) -> Result:
    """The connections cannot be used again afterwards."""
    running: list[asyncio.Task[object]] = []

    async def work_then_close() -> Result:
        running.extend(filter(None, [asyncio.current_task()]))
        try:
            return await work()
        finally:
            for connection in connections:
                await connection.transports.close()

    # This logger prints hosts and reply headers, which may hold cookies and account ids.
    logger = logging.getLogger("httpcore")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        if not _has_a_running_loop():
            return asyncio.run(work_then_close())
        # A notebook's own loop is running in this thread, and a thread can run only one.
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(asyncio.run, work_then_close()).result()
            finally:
                for task in running:
                    with suppress(RuntimeError):  # The loop is already closed, unless the user interrupted us.
                        task.get_loop().call_soon_threadsafe(task.cancel)
    finally:
        logger.setLevel(level)


def _has_a_running_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False
