"""The commands that ask an endpoint, and need no suite."""

from functools import partial
from typing import Any

import click

from tokenprint.cli import options


def _stated(given: dict[str, Any], settings: dict[str, Any], own: tuple[str, ...]) -> dict[str, Any]:
    if clash := next((name for name in settings if name in own), None):
        raise click.BadParameter(f"`{clash}` is not a setting of an endpoint.", param_hint="--set")
    return settings | {name: value for name, value in given.items() if value is not None}


@click.command()
@click.option("--url", required=True, help="The endpoint's base URL.")
@options.api
@options.key_env
@click.option("--include", metavar="PATTERN", multiple=True, help="Check only the models that match. Repeatable.")
@click.option("--out", type=options.FOLDER, help="Where to write the page and the suite.  [default: audit-HOST]")
@click.option("--budget", type=float, metavar="USD", help="The cap on spending.  [default: 10]")
@click.option("--behaviour", is_flag=True, help="Also look for names that share one model: 27 to 550 requests each.")
@options.settings
@options.as_json
def audit(as_json: bool, settings: dict[str, Any], **given: Any) -> None:
    """Check every model that an endpoint lists against what it is sold as.

    Exits 1 where a model contradicts its name, could not be checked, or has changed since an earlier audit.
    """
    from tokenprint.api import auditing
    from tokenprint.reports.audit import describe_audit

    say = partial(click.echo, err=True)
    result = auditing.audit(say=say, **_stated(given, settings, ("include", "out", "budget", "behaviour", "say")))
    if as_json:
        click.echo(result.report.model_dump_json())
    for line in (
        "",
        *describe_audit(result.report, result.summary, result.servers_words),
        f"To send to the seller: {result.page}",
    ):
        click.echo(line, err=as_json)
    raise SystemExit(not result.passed)


@click.command()
@click.argument("model")
@click.option("--url", help="The endpoint's base URL.")
@click.option("--endpoint", metavar="PRESET", help="A preset, or an endpoint of --suite, in place of --url.")
@options.api
@options.key_env
@click.option("--expect", help="What it should be: a reference, a model's name, a hub repository or a tokenizer file.")
@click.option("--suite", type=options.FOLDER, help="Also compare with this suite's measured models.")
@click.option("--full", is_flag=True, help="Read every row, even where five requests would do.")
@click.option("--echo", is_flag=True, help="Also name the vocabulary from the output, which faked counts cannot hide.")
@options.settings
@options.as_json
def identify(as_json: bool, settings: dict[str, Any], **given: Any) -> None:
    """Name the vocabulary behind one model, in five requests.

    Exits 1 where it could not be measured, contradicts what it is sold as, or does not confirm --expect.
    """
    from tokenprint.api import identifying
    from tokenprint.cli.display import describe_identification
    from tokenprint.reports.wording import is_checked

    verdict = identifying.identify(**_stated(given, settings, ("model", "endpoint", "expect", "suite", "full", "echo")))
    click.echo(verdict.model_dump_json() if as_json else describe_identification(verdict))
    outcome = verdict.sold_as and verdict.sold_as.outcome
    raise SystemExit(not is_checked(verdict) or outcome == "contradicts" or bool(verdict.expect and outcome != "fits"))


COMMANDS = (audit, identify)
