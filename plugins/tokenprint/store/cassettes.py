"""Cassettes: the raw evidence, in vcrpy's JSON format, with what is needed to read it under `metadata`."""

import json
import random
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any, Generic, Literal, NotRequired, TypeVar

from pydantic import ConfigDict, Field, Json
from typing_extensions import TypedDict

from tokenprint.client.habits import Habits
from tokenprint.client.questions import Exchange
from tokenprint.config.schema import InertText, Moment
from tokenprint.findings import Part
from tokenprint.store.documents import Stored

RUN_FORMAT = 2
Outcome = Literal["measured", "unmeasurable", "unreachable"]
_STAMP = re.compile(r"\d{8}T\d{6}\.\d{6}Z")
_STAMP_FORMAT = "%Y%m%dT%H%M%S.%fZ"
_JSON = {"content-type": ["application/json"]}
_REASONS = {status.value: status.phrase for status in HTTPStatus}
_GIT_BLOCK = 64  # Git compares files in blocks of this many bytes, counted from the start of each line.


class HistoryLine(Part):
    """Consecutive runs with one result."""

    first: Moment
    last: Moment
    runs: int = 1
    status: Outcome
    fingerprint: InertText | None = None
    """A hash of the result."""
    overheads: list[int] = Field(default_factory=list)
    """Every overhead seen in these runs."""
    provider: InertText | None = None


class Stretch(HistoryLine):
    """A history line with its place among the runs, which a wrong clock cannot upset."""

    since: str = ""
    until: str = ""

    @property
    def span(self) -> tuple[str, str]:
        return self.since or stamp_of(self.first), self.until or stamp_of(self.last)


class RunMetadata(Stored, Habits):
    """One probe's run on one model. The probe's own details are further fields beside these."""

    model_config = ConfigDict(extra="allow")
    format: int = RUN_FORMAT
    method: str
    """The series that the run belongs to. Only runs of one series are ever compared."""
    kind: InertText = "full"
    model: InertText
    api: InertText = ""
    count_only: bool = False
    local: bool
    """The endpoint was on the recording machine, so this is no provider's recording."""
    time: Moment
    batch: str | None = None
    """The measuring run that this was part of."""
    roles: list[str] = Field(default_factory=list)
    stopped: InertText | None = None
    """Why the run failed. Its replies are then never used."""
    stop_code: InertText | None = None
    departed: bool | None = None
    """Before the run failed, its replies had already departed from the accepted result."""
    cut_short: InertText | None = None
    """Why a run that still gave a result did not ask all that it meant to."""
    served_as: dict[InertText, list[InertText]] = Field(default_factory=dict)
    builds: list[InertText] = Field(default_factory=list)
    reply_shape: list[InertText] = Field(default_factory=list)
    spent: float | None = Field(default=None, allow_inf_nan=False)


@dataclass(frozen=True)
class Cassette:
    file: str
    metadata: RunMetadata
    replies: Sequence[Any]
    history: Sequence[Stretch] = ()
    """The earlier runs of its series whose own cassettes have been pruned."""

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def stamp(self) -> str:
        """Sorting by this puts a model's runs in the order in which they happened."""
        return found[0] if (found := _STAMP.match(self.name)) else stamp_of(self.metadata.time)


def stamp_of(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime(_STAMP_FORMAT)


def next_stamp(now: datetime, names: Iterable[str]) -> str:
    """The time, unless an earlier file is stamped later than that, as after a run on a wrong clock."""
    latest = max((found[0] for name in names if (found := _STAMP.match(name))), default="")
    if stamp_of(now) > latest:
        return stamp_of(now)
    # A random step keeps two branches from choosing the same name.
    step = timedelta(microseconds=1 + secrets.randbelow(10**6))
    return stamp_of(datetime.strptime(latest, _STAMP_FORMAT).replace(tzinfo=UTC) + step)


class _Body(TypedDict):
    string: Json[Any]


class _Response(TypedDict):
    body: _Body


class _Interaction(TypedDict):
    response: _Response


Metadata = TypeVar("Metadata", bound=Stored)


class CassetteFile(TypedDict, Generic[Metadata]):
    metadata: Metadata
    history: NotRequired[list[Stretch]]
    interactions: list[_Interaction]


def replies_in(document: CassetteFile[Any]) -> list[Any]:
    return [interaction["response"]["body"]["string"] for interaction in document["interactions"]]


def _compact(body: Any) -> str:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))  # As httpx encodes a request's body.


def encode_cassette(metadata: Stored, exchanges: Sequence[Exchange], history: Sequence[Stretch] = ()) -> bytes:
    """JSON with one line for each interaction, salted so that it looks like no other cassette.

    Git takes a deleted file and a similar new one for a rename. Two branches that each pruned a cassette and
    recorded another would then conflict. The salts, which mean nothing, keep any two cassettes less than half alike.
    """
    token = secrets.token_hex(5) + "-"

    def salt(length: int) -> str:
        return (token * (1 + length // len(token)))[:length]

    def interaction(exchange: Exchange) -> str:
        uri, body, status, reply = exchange
        request = {"method": "POST" if body else "GET", "uri": uri, "body": body and _compact(body)}
        first, second = (salt(len(token) + random.randrange(_GIT_BLOCK)) for _ in range(2))
        response = {"status": {"code": status, "message": _REASONS.get(status, "")}, "salt": second, "headers": _JSON}
        return json.dumps(
            {
                "salt": first,
                "request": request | {"headers": _JSON if body else {}},
                "response": response | {"body": {"string": _compact(reply)}},
            }
        )

    head: dict[str, Any] = {"version": 1, "metadata": metadata.model_dump(mode="json", exclude_none=True)}
    if history:
        head["history"] = [stretch.model_dump(mode="json", exclude_none=True) for stretch in history]
    opening, lines = json.dumps(head)[:-1], ",\n".join(map(interaction, exchanges))
    return f'{opening},\n"interactions": [\n{lines}\n],\n"salt": "{salt(2 * len(opening))}"}}\n'.encode()
