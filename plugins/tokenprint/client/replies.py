"""Cutting replies down to what may be recorded. Everything that is not named here is dropped."""

import hashlib
import re
from collections import defaultdict
from typing import Any, NamedTuple

from tokenprint.client.connection import Connection
from tokenprint.client.questions import AS_REQUESTED, Exchange, Output, Question
from tokenprint.client.stops import describe
from tokenprint.client.transport import Reply
from tokenprint.redaction import Redactor, without_account
from tokenprint.wire import Call, WireFormat, dig
from tokenprint.wire.reasoning import without_reasoning

UPSTREAM_HEADERS = ("x-litellm-model-name", "openai-model", "helicone-model", "cf-aig-model")
"""Headers in which a gateway names the model that it called."""
_FIELD_NAME = re.compile(r"[A-Za-z_]{1,40}")
_MOST_NAMES = 20
_MOST_FIELDS = 100
_MOST_REPLY_IDS = 5


class Sent(NamedTuple):
    call: Call
    cap: int
    """The output cap, or 0 for none."""


def _id_of(reply: Reply) -> str | None:
    found = dig(reply.body, "id") or dig(reply.body, "responseId")
    return found if isinstance(found, str) else None


def exchange_of(connection: Connection, wire: WireFormat, question: Question, sent: Sent, reply: Reply) -> Exchange:
    """The user's extra headers and fields are left out of the request."""
    redactor, call = connection.address.redactor, sent.call
    if reply.failure:
        kept: dict[str, Any] = {
            "error": {"code": reply.failure.kind, "message": describe(reply.failure, storable=True)}
        }
    else:
        kept = wire.recordable(reply.body)
        if isinstance(provider := dig(reply.body, "provider"), str) and provider:
            kept["provider"] = redactor.provider_name(provider)
        if wire.is_estimate(reply.body):
            kept["estimated"] = True
        if question.keeps_text:
            text = without_reasoning(wire.text(reply.body) or "")
            cut_off = wire.was_cut_off(reply.body)
            if question.summarise:
                output = Output(text, cut_off, wire.logprobs(reply.body), _id_of(reply) or "")
                kept |= {"summary": question.summarise(output), "cap": sent.cap}
            else:
                kept |= {"text": redactor.without_keys(text), "cut_off": cut_off}
    body = call.body | {"model": without_account(call.body["model"])} if "model" in call.body else call.body
    return Exchange(connection.public_uri(without_account(call.path)), body, reply.status or 0, kept)


class Testimony:
    """What a run's replies say about the server that sent them."""

    def __init__(self, model: str, wire: WireFormat, redactor: Redactor) -> None:
        self._model, self._wire, self._redactor = model, wire, redactor
        self._names: dict[str, set[str]] = defaultdict(set)
        self._builds: set[str] = set()
        self.shape: list[str] = []
        """The names of the first reply's fields."""
        self.reply_ids: list[str] = []
        """A seller can look these up in its own logs. They are never stored in a suite."""

    def hear(self, reply: Reply) -> None:
        body = reply.body
        said = {"model": dig(body, self._wire.model_field)} | {
            name: reply.headers.get(name) for name in UPSTREAM_HEADERS
        }
        for source, name in said.items():
            if isinstance(name, str) and name.strip() and len(self._names[source]) < _MOST_NAMES:
                self._names[source].add(name)
        if (build := dig(body, "system_fingerprint")) and len(self._builds) < _MOST_NAMES:
            self._builds.add(str(build))
        if len(self.reply_ids) < _MOST_REPLY_IDS and (id := _id_of(reply)):
            self.reply_ids.append(self._redactor.provider_name(id))
        if not self.shape:
            parts = {"": body, "usage.": dig(body, "usage"), "message.": dig(body, "choices.0.message")}
            names = [(prefix, name) for prefix, part in parts.items() if isinstance(part, dict) for name in part]
            self.shape = sorted(prefix + name for prefix, name in names if _FIELD_NAME.fullmatch(name))[:_MOST_FIELDS]

    @property
    def served_as(self) -> dict[str, list[str]]:
        """The names that the endpoint gave the model, by the field or header that gave them."""
        return {
            source: sorted({AS_REQUESTED if name == self._model else self._redactor.model_name(name) for name in names})
            for source, names in self._names.items()
        }

    @property
    def builds(self) -> list[str]:
        """A short hash of each `system_fingerprint`."""
        return sorted(hashlib.sha256(build.encode(errors="replace")).hexdigest()[:8] for build in self._builds)
