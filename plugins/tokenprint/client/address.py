"""Where an endpoint is and how to be let in, resolved from its settings and the environment."""

import ipaddress
import re
import ssl
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

import httpx

from tokenprint.config.schema import SECRET_NAME, Endpoint, check_url
from tokenprint.errors import TokenprintError
from tokenprint.redaction import Redactor
from tokenprint.wire import WireFormat

_COMMON_SEGMENT = re.compile(
    r"v\d\w*|openai|inference|chat|completions|embeddings|responses|messages|(model|project|deployment|location)s?"
)
_AZURE_DEPLOYMENT = re.compile(r"/deployments/[^/]+$")


@dataclass(frozen=True, repr=False)  # No repr: tracebacks with locals must not show a key.
class Address:
    base: str
    query: list[tuple[str, str]]
    headers: dict[str, str]
    tls: ssl.SSLContext
    proxy: httpx.Proxy | None
    local: bool
    redactor: Redactor

    def base_for(self, model: str | None) -> str:
        """Azure takes the model from the URL and ignores the body's, so each model needs its own deployment."""
        return _AZURE_DEPLOYMENT.sub(f"/deployments/{quote(model, safe='')}" if model else "", self.base)


@dataclass(frozen=True, repr=False)
class Surroundings:
    """What an endpoint's settings refer to."""

    place: str
    """Where the endpoint was configured, for errors."""
    folder: Path
    variables: Mapping[str, str]

    def variable(self, name: str, setting: str) -> str:
        if not (value := self.variables.get(name, "").strip()):
            raise TokenprintError(
                f"{self.place}: the variable {name}, named by `{setting}`, is not set. "
                "Export it, or put it in a .env file: in the suite or, with no suite, in this folder."
            )
        if not (value.isascii() and value.isprintable()):
            raise TokenprintError(f"{self.place}: the variable {name} must hold one line of ASCII text. Set it again.")
        return value


@cache
def _tls_context(ca_file: Path | None, scheme: str) -> ssl.SSLContext:
    if ca_file:
        return ssl.create_default_context(cafile=ca_file)
    # Loading the authorities takes as long as fifty requests, and plain HTTP has no use for them.
    return httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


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


def _base_path(url: SplitResult, endpoint: Endpoint, wire: WireFormat) -> str:
    path = url.path.rstrip("/")
    if whole_route := re.search(f"(?:{wire.pasted_routes})$", path):
        return path[: whole_route.start()]
    return path or (wire.version_path if endpoint.default_path is None else endpoint.default_path)


def _proxy_for(url: SplitResult, place: str) -> httpx.Proxy | None:
    """The standard library reads these variables, since httpx fails on entries such as `[::1]` in NO_PROXY."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or _is_loopback(url.hostname or "") or urllib.request.proxy_bypass(url.netloc.rpartition("@")[2]):
        return None
    try:
        return httpx.Proxy(proxy if "://" in proxy else f"http://{proxy}")
    except (ValueError, httpx.InvalidURL):
        raise TokenprintError(
            f"{place}: the proxy in {url.scheme.upper()}_PROXY or ALL_PROXY cannot be used. "
            "Write it as http://, https:// or socks5://HOST:PORT, or list this host in NO_PROXY."
        ) from None


def _redactor(url: SplitResult, endpoint: Endpoint, secrets: list[str]) -> Redactor:
    keys = [unquote(url.password or ""), *(value.rpartition(" ")[2] for value in secrets)]
    keys += [value for name, value in parse_qsl(url.query) if SECRET_NAME.search(name)]
    host = url.hostname or ""
    resource = host.partition(".")[0] if host.count(".") > 2 else ""
    segments = (unquote(segment) for segment in url.path.split("/") if not _COMMON_SEGMENT.fullmatch(segment))
    private = [host, resource, url.username or "", *segments, *_strings_in([endpoint.headers, endpoint.body])]
    return Redactor(keys, private)


def resolve_address(endpoint: Endpoint, wire: WireFormat, around: Surroundings) -> Address:
    """Read every variable and file that the endpoint needs. Nothing is sent."""
    try:
        url = urlsplit(endpoint.url or check_url(around.variable(endpoint.url_env or "", "url_env")))
    except ValueError as error:
        raise TokenprintError(f"{around.place}: the variable {endpoint.url_env} {error}.") from None
    key = around.variable(endpoint.key_env, "key_env") if endpoint.key_env else None
    secret = {name: around.variable(variable, "headers_env") for name, variable in endpoint.headers_env.items()}
    if key and endpoint.key_header:
        secret[endpoint.key_header] = key
    headers = {"user-agent": "tokenprint", "accept": "application/json", "accept-encoding": "gzip"}
    headers |= wire.headers(None if endpoint.key_header else key)
    headers |= {name.lower(): value for name, value in (endpoint.headers | secret).items()}
    try:
        tls = _tls_context(around.folder / endpoint.ca_file if endpoint.ca_file else None, url.scheme)
    except OSError as error:
        raise TokenprintError(f"{around.place}: `ca_file` cannot be loaded ({error}). Name a PEM file.") from None
    return Address(
        base=f"{url.scheme}://{url.netloc}{_base_path(url, endpoint, wire)}",
        query=parse_qsl(url.query, keep_blank_values=True),
        headers=headers,
        tls=tls,
        proxy=_proxy_for(url, around.place),
        local=_is_loopback(url.hostname or ""),
        redactor=_redactor(url, endpoint, [key or "", *secret.values()]),
    )
