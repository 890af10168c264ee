"""Where an endpoint is and how to be let in, resolved from its settings and the environment."""

import ipaddress
import os
import re
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx

from tokenprint.config.schema import SECRET_NAME, Endpoint, check_url
from tokenprint.errors import TokenprintError
from tokenprint.redaction import Redactor
from tokenprint.wire import WireFormat

_COMMON_SEGMENT = re.compile(
    r"v\d\w*|openai|inference|chat|completions|responses|messages|(model|project|deployment|location)s?"
)


@dataclass(frozen=True, repr=False)  # No repr: tracebacks with locals must not show a key.
class Address:
    base: str
    query: list[tuple[str, str]]
    headers: dict[str, str]
    tls: ssl.SSLContext
    local: bool
    redactor: Redactor


@cache
def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _variable(name: str, setting: str, place: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise TokenprintError(f"{place}: the variable {name}, named by `{setting}`, is not set. Export it first.")
    if not (value.isascii() and value.isprintable()):
        raise TokenprintError(f"{place}: the variable {name} must hold one line of ASCII text. Set it again.")
    return value


def resolve_address(endpoint: Endpoint, wire: WireFormat, place: str, root: Path) -> Address:
    """`place` says where the endpoint was configured, for errors. Nothing is sent."""
    try:
        url = urlsplit(endpoint.url or check_url(_variable(endpoint.url_env or "", "url_env", place)))
    except ValueError as error:
        raise TokenprintError(f"{place}: the variable {endpoint.url_env} {error}.") from None
    path = url.path.rstrip("/")
    whole_route = re.search(f"(?:{wire.pasted_routes})$", path)
    default_path = wire.version_path if endpoint.default_path is None else endpoint.default_path
    path = path[: whole_route.start()] if whole_route else path or default_path

    key = _variable(endpoint.key_env, "key_env", place) if endpoint.key_env else None
    secret = {name: _variable(variable, "headers_env", place) for name, variable in endpoint.headers_env.items()}
    if key and endpoint.key_header:
        secret[endpoint.key_header] = key
    stated = {name.lower(): value for name, value in (endpoint.headers | secret).items()}
    headers = {"user-agent": "tokenprint", "accept": "application/json", "accept-encoding": "gzip"}
    headers |= wire.headers(None if endpoint.key_header else key) | stated

    try:
        tls = _tls_context(root / endpoint.ca_file if endpoint.ca_file else None)
    except OSError as error:
        raise TokenprintError(f"{place}: `ca_file` cannot be loaded ({error}). Name a PEM file.") from None
    query = parse_qsl(url.query, keep_blank_values=True)
    keys = [key or "", unquote(url.password or ""), *(value.rpartition(" ")[2] for value in secret.values())]
    keys += [value for name, value in query if SECRET_NAME.search(name)]
    host = url.hostname or ""
    resource = host.partition(".")[0] if host.count(".") > 2 else ""
    segments = (unquote(segment) for segment in url.path.split("/") if not _COMMON_SEGMENT.fullmatch(segment))
    private = [host, resource, url.username or "", *segments, *_strings_in([endpoint.headers, endpoint.body])]
    redactor = Redactor(keys, private)
    return Address(
        f"{url.scheme}://{url.netloc}{path}", query, headers, tls, _is_loopback(url.hostname or ""), redactor
    )
