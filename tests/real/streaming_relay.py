"""A loopback relay that makes a real server stream, whatever the client asks for."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

PASSED_ON = ("authorization", "x-api-key", "anthropic-version")


@dataclass
class Relay:
    url: str = ""
    content_types: set[str] = field(default_factory=set)
    """What the real server answered with."""


@contextmanager
def streaming_relay(upstream):
    relay = Relay()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"]))) | {"stream": True}
            headers = {name: self.headers[name] for name in PASSED_ON if name in self.headers}
            reply = client.post(upstream + self.path, json=body, headers=headers)
            relay.content_types.add(reply.headers["content-type"].partition(";")[0])
            self.send_response(reply.status_code)
            self.send_header("content-type", reply.headers["content-type"])
            self.end_headers()
            self.wfile.write(reply.content)

        def log_message(self, *_):
            pass

    # llama.cpp closes its connection after a stream, so none is kept for the next request.
    with (
        httpx.Client(trust_env=False, timeout=60, limits=httpx.Limits(max_keepalive_connections=0)) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        relay.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield relay
        finally:
            server.shutdown()
