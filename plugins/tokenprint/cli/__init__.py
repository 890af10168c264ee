"""The `tokenprint` command. Each subcommand loads what it needs only when it runs, so that help is instant."""

from pathlib import Path
from typing import Any

import click

from tokenprint.cli.authorship import authorship
from tokenprint.errors import TokenprintError

_FOLDER = click.Path(file_okay=False, path_type=Path)
_suite_option = click.option("--suite", type=_FOLDER, default=".", help="The suite's folder.", show_default=True)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (TokenprintError, PermissionError) as error:
            from tokenprint.redaction import printable

            raise _BadInput("\n".join(map(printable, str(error).splitlines()))) from None


@click.group(cls=_Commands)
@click.version_option(package_name="pytest-tokenprint")
def main() -> None:
    """Tell which model family is really behind an LLM endpoint. Suites are measured with `pytest --measure`."""


main.add_command(authorship)


@main.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@click.option("--example", is_flag=True, help="A suite that measures the built-in lab, with no key.")
@click.option("--github-actions", "workflows", is_flag=True, help="Also write workflows that replay and measure.")
def init(folder: Path, example: bool, workflows: bool) -> None:
    """Write a suite into DIR, overwriting nothing."""
    from tokenprint.scaffold import write_suite

    written = write_suite(folder, example=example, workflows=workflows)
    for path, is_new in written.items():
        click.echo(f"{'wrote' if is_new else 'kept '} {path}")
    if not written.get(folder / "pytest.ini"):
        click.echo('\nMake sure that the pytest settings in that folder hold: tokenprint_suite = "."')
    first = "" if example else "add a model with `tokenprint add ENDPOINT/MODEL`, and "
    click.echo(f"\nNext, in {folder}: {first}run `pytest --measure`.")
    click.echo("To run it from a larger project, set the ini option tokenprint_suite there to this folder.")


@main.command()
@click.argument("name", metavar="ENDPOINT/MODEL")
@click.option("--expect", help="A reference's name, a hub repository or a tokenizer file.")
@click.option("--family", help="The family that the model is sold as.")
@click.option("--provider", help="The provider to pin, on a gateway that has several.")
@_suite_option
def add(name: str, suite: Path, **settings: str | None) -> None:
    """Add a model to models.toml, keeping its comments."""
    from tokenprint.config.editing import add_model

    added = add_model(suite / "models.toml", name, {key: value for key, value in settings.items() if value})
    click.echo(f"Added {added}. Measure it with `pytest --measure`.")


@main.command()
@click.argument("model")
@click.option("--url", help="The endpoint's base URL.")
@click.option("--endpoint", metavar="PRESET", help="A preset, or an endpoint of --suite, in place of --url.")
@click.option("--api", help="openai (the default), openai-responses, anthropic, gemini, ollama or bedrock.")
@click.option("--key-env", metavar="VARIABLE", help="The variable that holds the key.")
@click.option("--suite", type=_FOLDER, help="Also compare with this suite's measured models.")
@click.option("--full", is_flag=True, help="Read every row, even where five requests would do.")
@_json_option
def identify(model: str, as_json: bool, **settings: Any) -> None:
    """Name the vocabulary behind one model, in five requests. Exits 1 where it could not be measured."""
    from tokenprint.api import identifying
    from tokenprint.cli.display import describe_identification

    verdict = identifying.identify(model, **settings)
    click.echo(verdict.model_dump_json() if as_json else describe_identification(verdict))
    raise SystemExit(verdict.status != "measured")


@main.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@_suite_option
@_json_option
def compare(first: str, second: str, suite: Path, as_json: bool) -> None:
    """Compare two fingerprints row by row.

    A and B are each a reference, a model's id in the suite, or PATH#ID for a model in any report.json.
    """
    from tokenprint.api import comparing
    from tokenprint.cli.display import describe_comparison

    click.echo(describe_comparison(comparing.compare(first, second, suite=suite), first, second, as_json=as_json))


@main.command()
@click.option("--rebuild", is_flag=True, help="Fetch the makers' vocabularies and count the library again.")
@_json_option
def references(rebuild: bool, as_json: bool) -> None:
    """List the vocabularies that can be named."""
    from tokenprint.cli.display import describe_references

    if rebuild:
        from tokenprint.references import build

        click.echo(f"Rebuilt {build.rebuild()}", err=True)
    click.echo(describe_references(as_json=as_json))
