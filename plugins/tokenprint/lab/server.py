"""The lab's HTTP/1.1 server. It runs asyncio on a background thread, so waiting connections cost almost nothing."""

import asyncio
import json
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import responses as reasons
from urllib.parse import parse_qsl, unquote

import h11

from tokenprint.errors import TokenprintError
from tokenprint.lab.exchange import Request, Response

Handler = Callable[[Request], Awaitable[Response]]
_BACKLOG = 2048
_READ_SIZE = 1 << 16


@contextmanager
def serving(handle: Handler, port: int) -> Iterator[str]:
    """Serve on loopback until the block ends, and yield the base URL."""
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
    """Answer one connection's requests until the client leaves, or sends something other than HTTP."""
    http = h11.Connection(h11.SERVER)
    try:
        with suppress(ConnectionError, h11.RemoteProtocolError):
            while request := await _read(http, reader):
                response = await handle(request)
                if not response.hang_up:
                    await _write(http, response, writer, with_body=request.method != "HEAD")
                if http.our_state is not h11.DONE:
                    break
                http.start_next_cycle()
    finally:
        writer.close()


async def _read(http: h11.Connection, reader: asyncio.StreamReader) -> Request | None:
    """Return the next request, or None once the client has closed the connection."""
    head, content = None, b""
    while True:
        event = http.next_event()
        if event is h11.NEED_DATA:
            http.receive_data(await reader.read(_READ_SIZE))
        elif isinstance(event, h11.Request):
            head = event
        elif isinstance(event, h11.Data):
            content += event.data
        else:
            return _request(head, content) if head else None


def _request(head: h11.Request, content: bytes) -> Request:
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    path, _, query = head.target.decode("latin-1").partition("?")
    headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
    return Request(head.method.decode(), unquote(path), dict(parse_qsl(query)), headers, body)


async def _write(http: h11.Connection, response: Response, writer: asyncio.StreamWriter, with_body: bool) -> None:
    chunks = response.chunks
    if chunks is None and response.streamed:
        chunks = response.body.splitlines(keepends=True)
    # h11 chooses chunked encoding where no length is stated.
    length = {"content-length": str(len(response.body))} if chunks is None else {}
    headers = {"content-type": "application/json"} | response.headers | length
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    head = http.send(
        h11.Response(status_code=response.status, headers=encoded, reason=reasons.get(response.status, "Other"))
    )
    if not with_body:
        writer.write(head)
    elif chunks is None:
        writer.write(head + http.send(h11.Data(response.body)))  # One write makes one packet.
    else:
        writer.write(head)
        for chunk in filter(None, chunks):
            writer.write(http.send(h11.Data(chunk)))
            await writer.drain()
            await asyncio.sleep(response.interval)
    if not response.unfinished:
        writer.write(http.send(h11.EndOfMessage()))
    await writer.drain()
