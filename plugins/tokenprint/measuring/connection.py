"""One endpoint's connections and limits, shared by all of its models."""

import asyncio
import math
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import httpx
import pydantic_core

from tokenprint.config.schema import Endpoint
from tokenprint.measuring.address import Address
from tokenprint.measuring.budget import Budget
from tokenprint.measuring.stops import Stopped
from tokenprint.wire import WireFormat
from tokenprint.wire.failures import Failure, failure_in

LARGEST_REPLY = 2_000_000
LONGEST_WAIT = 120
_STRIKES = {"key": 1, "balance": 1, "forbidden": 3, "offline": 15}
"""How many such failures in a row stop the whole endpoint."""
_PRIVATE_HEADER = re.compile(r"cookie|organi[sz]ation|project|account|workspace|user|key|region|-id$|api-base")


class Reply(NamedTuple):
    status: int | None
    """None where no whole reply came."""
    body: Any
    failure: Failure | None

    def __repr__(self) -> str:
        return f"Reply({self.status})"  # The body may echo a key.


class Connection:
    """Each slot has a client of its own, since httpx's shared pool slows badly past a few dozen requests."""

    def __init__(self, name: str, endpoint: Endpoint, wire: WireFormat, address: Address) -> None:
        self.name, self.endpoint, self.wire, self.address = name, endpoint, wire, address
        cap = endpoint.max_requests
        self.requests = Budget(cap or math.inf, f"the cap of {cap} requests on {name}")
        self.refusal: str | None = None
        self.timeout = endpoint.timeout
        self._idle: list[httpx.AsyncClient] = []
        self._cautious = True
        self._strikes = 0
        self._next_start = 0.0
        self._paused_until = 0.0
        self._urls: dict[str, httpx.URL] = {}

    @property
    def sent(self) -> int:
        return int(self.requests.spent)

    async def __aenter__(self) -> None:
        self._slots = asyncio.Semaphore(self.endpoint.concurrency)
        self._one_at_a_time = asyncio.Lock()

    async def __aexit__(self, *_: object) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    def public_uri(self, path: str) -> str:
        """How a request is recorded: without the host, or a base path that may name an account."""
        return f"https://{self.name.lower()}.invalid{self.wire.version_path}{path}"

    def pause(self, seconds: float) -> None:
        """Hold every model back, then feel the way with one request."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        self._cautious = True

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until a request may be sent. Until the key is seen to work, requests go one at a time."""
        async with self._slots:
            if self._cautious:
                async with self._one_at_a_time:
                    if self._cautious:
                        await self._wait_for_rate_limit()
                        yield
                        return
            await self._wait_for_rate_limit()
            yield

    async def _wait_for_rate_limit(self) -> None:
        while not self.refusal and (wait := max(self._next_start, self._paused_until) - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        if self.refusal:
            raise Stopped(self.refusal)
        if self.endpoint.requests_per_minute:
            self._next_start = time.monotonic() + 60 / self.endpoint.requests_per_minute

    async def send(
        self, path: str, body: dict[str, Any] | None, query: Mapping[str, str] | None = None, limit: int = LARGEST_REPLY
    ) -> Reply:
        """One attempt, during a `turn`. A body makes it a POST, which counts against the request cap."""
        if body is not None:
            if self.sent >= self.requests.limit:
                raise self.requests.exhausted()
            self.requests.spent += 1
        if not (url := self._urls.get(path)):
            url = self._urls[path] = httpx.URL(self.address.base + path, params=self.address.query or None)
        url = url.copy_merge_params(dict(query)) if query else url
        # Built apart from the client, so that no cookie is ever sent back.
        request = httpx.Request("GET" if body is None else "POST", url, headers=self.address.headers, json=body)
        client = self._idle.pop() if self._idle else self._new_client()
        try:
            async with asyncio.timeout(self.timeout):
                reply = await self._receive(client, request, limit)
        except TimeoutError:
            reply = Reply(None, None, Failure("timeout", f"no whole reply came within {self.timeout:g} s"))
        except httpx.HTTPError as error:
            cause = self.address.redactor.message(f"{type(error).__name__}: {error}")
            offline = isinstance(error, httpx.ConnectError)
            reply = Reply(
                None, None, Failure("offline" if offline else "transient", f"the connection failed ({cause})")
            )
        finally:
            self._idle.append(client)
        if body is not None:
            self._judge(reply.failure)
        return reply

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(verify=self.address.tls, trust_env=not self.address.local, timeout=None)

    async def _receive(self, client: httpx.AsyncClient, request: httpx.Request, limit: int) -> Reply:
        response = await client.send(request, stream=True)
        content = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > limit:
                    return Reply(None, None, Failure("model", f"the reply is over the limit of {limit // 10**6} MB"))
        finally:
            await response.aclose()
        try:
            body = pydantic_core.from_json(content.decode("utf-8-sig", "replace"), allow_inf_nan=False)
        except ValueError as error:
            if "recursion" in str(error):
                return Reply(None, None, Failure("model", "the reply is nested deeper than the limit of 200 levels"))
            body = None
        if failure := failure_in(response.status_code, response.headers, body):
            told = [value for name, value in response.headers.multi_items() if _PRIVATE_HEADER.search(name)]
            redactor = self.address.redactor.knowing([*told, *(value or "" for value in response.cookies.values())])
            failure = replace(failure, message=redactor.message(failure.message))
        return Reply(response.status_code, body, failure)

    def _judge(self, failure: Failure | None) -> None:
        if not failure or failure.kind in ("transient", "timeout"):
            self._cautious, self._strikes = False, 0
        elif failure.kind in _STRIKES:
            self._strikes += 1
            if self._strikes >= _STRIKES[failure.kind] and not self.refusal:
                self.refusal = f"{failure.message} {self._cure(failure)}"

    def _cure(self, failure: Failure) -> str:
        if failure.kind == "balance":
            return f"[{self.name} reports an empty balance; add credit]"
        if failure.kind == "offline":
            return f"[check the URL of {self.name}]"
        key = f"check {self.endpoint.key_env}" if self.endpoint.key_env else "name a key's variable with `key_env`"
        return f"[{self.name} refused the key; {key}]"
