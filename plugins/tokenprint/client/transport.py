"""Sending one HTTP request and reading its reply, within limits of time and size."""

import asyncio
import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import httpx
from socksio import SOCKSError

from tokenprint.client.address import Address
from tokenprint.wire import WireFormat
from tokenprint.wire.decoding import decode
from tokenprint.wire.failures import Failure

LARGEST_REPLY = 2_000_000
_PRIVATE_HEADER = re.compile(r"cookie|organi[sz]ation|project|account|workspace|user|key|region|-id$|api-base")
_END_OF_STREAM = re.compile(rb"data: ?\[DONE\]\s+$")

NewTransport = Callable[[Address], httpx.AsyncBaseTransport]


class Reply(NamedTuple):
    status: int | None
    """None where no whole reply came."""
    body: Any = None
    failure: Failure | None = None
    headers: Mapping[str, str] = {}
    streamed: bool = False

    def __repr__(self) -> str:
        return f"Reply({self.status})"  # The body may echo a key.


class Request(NamedTuple):
    url: httpx.URL
    body: dict[str, Any] | None
    timeout: float
    wire: WireFormat | None = None
    """The format of a completion. With none, any JSON reply will do."""
    largest_reply: int = LARGEST_REPLY


def over_the_network(address: Address) -> httpx.AsyncBaseTransport:
    return httpx.AsyncHTTPTransport(verify=address.tls, proxy=address.proxy)


class Transports:
    """Each request in flight has a transport of its own, since httpx's shared pool slows badly past a few dozen.

    A bare transport keeps no cookies, follows no redirects and logs no URLs, so none of those can leak a key.
    """

    def __init__(self, address: Address, new: NewTransport) -> None:
        self._address, self._new = address, new
        self._idle: list[httpx.AsyncBaseTransport] = []
        self._headers = httpx.Headers(address.headers)
        if (url := httpx.URL(address.base)).userinfo:
            self._headers["authorization"] = (
                f"Basic {base64.b64encode(f'{url.username}:{url.password}'.encode()).decode()}"
            )

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def send(self, request: Request) -> Reply:
        transport = self._idle.pop() if self._idle else self._new(self._address)
        try:
            async with asyncio.timeout(request.timeout):
                reply = await self._exchange(transport, request)
        except TimeoutError:
            reply = Reply(None, failure=Failure("timeout", f"no whole reply came within {request.timeout:g} s"))
        except (httpx.HTTPError, OSError) as error:
            offline = isinstance(error, httpx.ConnectError | httpx.ProxyError)
            through = " through the proxy" if self._address.proxy else ""
            summary = f"the connection{through} failed ({type(error).__name__})"
            reply = Reply(None, failure=Failure("offline" if offline else "transient", summary, str(error)))
        except SOCKSError as error:
            reply = Reply(
                None, failure=Failure("offline", "the SOCKS proxy in ALL_PROXY gave no valid reply", str(error))
            )
        finally:
            self._idle.append(transport)
        return self._without_secrets(reply, reply.failure) if reply.failure else reply

    async def _exchange(self, transport: httpx.AsyncBaseTransport, request: Request) -> Reply:
        method = "GET" if request.body is None else "POST"
        response = await transport.handle_async_request(
            httpx.Request(method, request.url, headers=self._headers, json=request.body)
        )
        content = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > request.largest_reply:
                    too_large = f"the reply is over the limit of {request.largest_reply // 10**6} MB"
                    return Reply(None, failure=Failure("model", too_large))
                if _END_OF_STREAM.search(content[-20:]):
                    break  # Some servers hold a finished stream open.
        finally:
            await response.aclose()
        headers = dict(response.headers.items())
        body, failure, streamed = decode(response.status_code, headers, bytes(content), request.wire)
        return Reply(response.status_code, body, failure, headers, streamed)

    def _without_secrets(self, reply: Reply, failure: Failure) -> Reply:
        told = [value for name, value in reply.headers.items() if _PRIVATE_HEADER.search(name)]
        cookies = re.findall(r"(?:^|, )[^=;]+=([^;]+)", reply.headers.get("set-cookie", ""))
        words = self._address.redactor.knowing([*told, *cookies]).message(failure.words)
        return reply._replace(failure=replace(failure, words=words))
