"""The time that the client waits by. Every wait goes through here, so that a test can speed it up."""

import asyncio
import time


def now() -> float:
    return time.monotonic()


async def sleep(seconds: float) -> None:
    await asyncio.sleep(seconds)
