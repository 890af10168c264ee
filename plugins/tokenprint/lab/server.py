"""A small HTTP/1.1 server on a background thread: hundreds of waiting connections cost it almost nothing."""

import asyncio
import json
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import responses as reasons
from urllib.parse import parse_qsl, unquote

from tokenprint.errors import TokenprintError
from tokenprint.lab.exchange import Request, Response

Handler = Callable[[Request], Awaitable[Response]]
_BACKLOG = 2048


@contextmanager
def serving(handle: Handler, port: int) -> Iterator[str]:
    """Serve on loopback until the block ends. Gives the base URL."""
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)  # asyncio sets NODELAY.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(("127.0.0.1", port))
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        raise TokenprintError(f"The lab cannot listen on port {port}: {error.strerror}.") from error
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    loop = asyncio.new_event_loop()
    stop = asyncio.Event()

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.CancelledError):  # Stopping the lab cancels every open connection.
            await _converse(handle, reader, writer)

    async def serve() -> None:
        server = await asyncio.start_server(connected, sock=listener, backlog=_BACKLOG)
        await stop.wait()
        server.close()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve())

    thread = threading.Thread(target=run, name="tokenprint-lab", daemon=True)
    thread.start()
    try:
        yield url
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


async def _converse(handle: Handler, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(ConnectionError):
            while request := await _read(reader):
                response = await handle(request)
                if response.hang_up:
                    break
                await _write(response, writer)
                if request.headers.get("connection", "").lower() == "close":
                    break
    finally:
        writer.close()


async def _read(reader: asyncio.StreamReader) -> Request | None:
    """None once the client has gone, or sends something other than HTTP."""
    try:
        start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        method, target, _ = start.split(" ")
        headers = {name.lower(): value.strip() for name, value in (line.split(":", 1) for line in lines)}
        content = await reader.readexactly(int(headers.get("content-length", 0)))
    except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, ValueError):
        return None
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    path, _, query = target.partition("?")
    return Request(method, unquote(path), dict(parse_qsl(query)), headers, body)


async def _write(response: Response, writer: asyncio.StreamWriter) -> None:
    whole = response.chunks is None
    framing = {"content-length": str(len(response.body))} if whole else {"transfer-encoding": "chunked"}
    headers = {"content-type": "application/json"} | response.headers | framing
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    head = f"HTTP/1.1 {response.status} {reasons.get(response.status, 'Other')}\r\n{lines}\r\n".encode()
    if response.chunks is None:
        writer.write(head + response.body)
    else:
        writer.write(head)
        for chunk in filter(None, response.chunks):
            writer.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            await writer.drain()
            await asyncio.sleep(response.interval)
        writer.write(b"0\r\n\r\n")
    await writer.drain()
