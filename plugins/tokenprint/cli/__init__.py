"""The `tokenprint` command. Each subcommand loads what it needs only when it runs, so that help is instant."""

from importlib import import_module
from typing import Any

import click

from tokenprint.cli import asking, suites
from tokenprint.errors import TokenprintError

_AUTHORSHIP = click.Command("authorship", help="Attribute a model's writing to its family.")
"""This stands in for the real group in the list of commands."""


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        return name, import_module("tokenprint.cli.authorship").authorship if command is _AUTHORSHIP else command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (TokenprintError, OSError) as error:
            from tokenprint.redaction import printable

            raise _BadInput("\n".join(map(printable, str(error).splitlines()))) from None


@click.group(cls=_Commands, commands=[*asking.COMMANDS, *suites.COMMANDS, _AUTHORSHIP])
@click.version_option(package_name="pytest-tokenprint")
def main() -> None:
    """Tell which model family is really behind an LLM endpoint. Suites are measured with `pytest --measure`."""
