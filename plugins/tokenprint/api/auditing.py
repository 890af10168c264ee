"""Checking everything that one endpoint lists against what it is sold as."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomlkit

from tokenprint.api.session import Session
from tokenprint.api.suites import Place, check_budget
from tokenprint.config.load import read_config_text, stated_endpoint
from tokenprint.config.schema import Config, check_url, holds_a_credential
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.probes import Occasion
from tokenprint.reports.audit import AuditSummary, render_audit_page, summarise
from tokenprint.roster import read_roster
from tokenprint.scaffold import write_suite
from tokenprint.store import MODELS_FILE, Folder
from tokenprint.store.snapshots import Snapshot
from tokenprint.suite import Suite
from tokenprint.verdicts.gate import Outcomes, judge
from tokenprint.verdicts.schema import Report
from tokenprint.wire import BUILT_IN_FORMATS

_ENDPOINT = "relay"
_URL_VARIABLE = "TOKENPRINT_AUDIT_URL"
_OCCASION = Occasion(known_only=True, echo=True)
_PRICE_CURE = (
    "Give the dollars for a million tokens, as in --set 'price={input=3, output=15}', "
    "or leave out --budget: the number of tokens is then capped."
)


@dataclass(frozen=True)
class Audit:
    report: Report
    summary: AuditSummary
    page: Path
    """The one file to send to the seller. The replayable suite is in the same folder."""
    servers_words: dict[str, str]
    """Why each unreachable model failed, in full. The page and the suite hold only the safe part of this."""

    @property
    def passed(self) -> bool:
        """Whether every model could be checked, and none contradicts its name or has changed since an earlier audit."""
        summary = self.summary
        unfinished = any("behaviour-unchecked" in model.codes for model in summary.asked)
        return not (summary.contradicted or summary.unchecked or unfinished or summary.changed or self.report.problems)


def audit(
    url: str,
    *,
    include: Sequence[str] = (),
    out: Place | None = None,
    budget: float | None = None,
    behaviour: bool = False,
    say: Callable[[str], object] | None = None,
    **settings: Any,
) -> Audit:
    """Ask each listed model for five counts and five echoes; more where anything is odd. `say` is given the plan.

    `behaviour` also compares how the models answer, to find two names with one model behind them. `settings` are those
    of an [endpoints] table, such as `api` and `key_env`.
    """
    check_budget(budget)
    try:
        host = urlsplit(url := check_url(url)).netloc.rpartition("@")[2]
    except ValueError as error:
        raise TokenprintError(f"The URL {error}.") from None
    folder = Path(out or f"audit-{re.sub(r'[^a-z0-9.]+', '-', host.lower()).strip('-')}")
    patterns = [include] if isinstance(include, str) else list(include)
    text = _models_file(folder, url, host, settings, patterns, behaviour=behaviour)
    variables = {**Folder(Path()).variables(), _URL_VARIABLE: url}
    session = Session(replace(Suite.of_text(text, folder), in_ci=False, variables=variables))
    fetched = session.fetch_listings([_ENDPOINT])  # This comes first, so that a wrong URL or key leaves no folder.
    _check_listing(session.suite, fetched, host, budget)
    with session.suite.folder.locked():
        write_atomically(folder / MODELS_FILE, text.encode())
        write_suite(folder)
        session.store_listings(fetched)
        if say:
            say("\n".join(session.plan(lambda _: True, _OCCASION, budget, each_model=False)))
        session.measure({target.id for target in session.roster.measurable}, _OCCASION, budget)
        assessed = session.assess()
    report = judge(assessed.report, Outcomes())
    summary = summarise(report, host)
    write_atomically(
        page := folder / "audit.html", render_audit_page(report, summary, assessed.survey, session.live.reply_ids)
    )
    return Audit(report, summary, page, session.live.servers_words)


def _check_listing(suite: Suite, fetched: Mapping[str, Snapshot], host: str, budget: float | None) -> None:
    catalogue = next(each for each in suite.config.catalogues if each.endpoint == _ENDPOINT)
    for pattern in catalogue.include:
        if not any(map(catalogue.model_copy(update={"include": [pattern]}).selects, fetched[_ENDPOINT].entries)):
            raise TokenprintError(f"{host} lists no model that matches {pattern}. Check --include; capitals matter.")
    if not (targets := read_roster(suite, fetched).measurable):
        raise TokenprintError(f"None of the models at {host} chats or embeds, so there is nothing to check.")
    priced = any(target.price for target in targets)
    if budget is not None and not (priced or suite.config.endpoints[_ENDPOINT].max_requests):
        raise TokenprintError(f"{host} lists no prices, so a budget in dollars cannot be kept. {_PRICE_CURE}")


def _models_file(
    folder: Path, url: str, host: str, settings: dict[str, Any], include: list[str], *, behaviour: bool
) -> str:
    endpoint = {"url_env": _URL_VARIABLE} if holds_a_credential(url) else {"url": url}
    endpoint |= {key: value for key, value in settings.items() if value is not None}
    if isinstance(endpoint.get("ca_file"), str):
        endpoint["ca_file"] = str(Path(endpoint["ca_file"]).resolve())
    stated_endpoint(None, endpoint, Config(), BUILT_IN_FORMATS)
    heading, path = f"# tokenprint's audit of {host}. `pytest` replays it.\n", folder / MODELS_FILE
    if not (earlier := read_config_text(path) if path.exists() else heading).startswith(heading):
        raise TokenprintError(f"{folder} holds another suite, or the audit of another host. Choose another --out.")
    if path.exists():
        Suite.open(folder)  # A mistake in the file is reported in the usual words.
    # What the user has added since an earlier audit, such as a model's `expect`, is kept.
    document = tomllib.loads(earlier)
    catalogue = {"endpoint": _ENDPOINT, "strict": True} | ({"include": include} if include else {})
    catalogue |= {"behaviour": True} if behaviour else {}
    others = [each for each in document.get("catalogues", []) if each.get("endpoint") != _ENDPOINT]
    document |= {"endpoints": document.get("endpoints", {}) | {_ENDPOINT: endpoint}, "catalogues": [catalogue, *others]}
    return heading + tomlkit.dumps({"publish": False, "echo": True} | document)
