"""The commands that create, edit and read suites."""

from pathlib import Path

import click

from tokenprint.cli import options


def _pass_secrets(folder: Path) -> None:
    from tokenprint.scaffold.workflows import pass_secrets

    if names := pass_secrets(folder):
        click.echo(f"The nightly workflow now passes on these repository secrets. Create them: {', '.join(names)}.")


@click.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option("--example", is_flag=True, help="A suite that measures the built-in lab, with no key.")
@click.option("--github-actions", "workflows", is_flag=True, help="Also write GitHub workflows that check every night.")
def init(folder: Path, example: bool, workflows: bool) -> None:
    """Create a suite, a folder of models to watch. No file is overwritten."""
    from tokenprint.scaffold import write_suite
    from tokenprint.scaffold.workflows import is_measured_nightly

    written = write_suite(folder, example=example, workflows=workflows)
    for path, is_new in written.items():
        click.echo(f"{'wrote' if is_new else 'kept '} {path}")
    if workflows and not is_measured_nightly(folder):
        click.echo(
            "The workflows that were kept are for another folder. Copy them, and name this folder in the copies."
        )
    elif workflows:
        _pass_secrets(folder)
        click.echo("The workflows need the repository variable TOKENPRINT_SOURCE: what pip should install.")
    if not ((settings := folder / "pytest.ini").is_file() and b"tokenprint_suite" in settings.read_bytes()):
        click.echo('\nMake sure that the pytest settings in that folder hold: tokenprint_suite = "."')
    if not written[folder / "models.toml"]:
        return
    first = "" if example else "add a model with `tokenprint add ENDPOINT/MODEL`, and "
    click.echo(f"\nNext, in {folder}: {first}run `pytest --measure`.")
    click.echo("To run it from a larger project, set the ini option tokenprint_suite there to this folder.")


@click.command()
@click.argument("name", metavar="ENDPOINT/MODEL")
@click.option("--expect", help="Its right vocabulary: a name from `references`, a hub repository or a file.")
@click.option("--family", help="The family that the model is sold as.")
@click.option("--provider", help="The provider to pin, on a gateway that has several.")
@options.suite
def add(name: str, suite: Path, **settings: str | None) -> None:
    """Add a model to models.toml, keeping its comments."""
    from tokenprint.api.adding import add_model

    added = add_model(name, {key: value for key, value in settings.items() if value}, suite=suite)
    click.echo(f"Added {added}. Measure it with `pytest --measure`.")
    _pass_secrets(suite)


@click.command()
@click.argument("old")
@click.argument("new")
@options.suite
def rename(old: str, new: str, suite: Path) -> None:
    """Rename a model or an endpoint, and keep its history."""
    from tokenprint.api import editing

    moved = editing.rename(old, new, suite=suite)
    click.echo(f"Renamed {old} to {new}, with the history of {len(moved)} model{'s' * (len(moved) != 1)}.")


@click.command()
@click.argument("id")
@options.suite
def remove(id: str, suite: Path) -> None:
    """Take a model out of models.toml, and delete all that was recorded of it."""
    from tokenprint.api import editing

    deleted = editing.remove(id, suite=suite)
    click.echo(f"Removed {id}{', with its stored files' if deleted else ''}.")


@click.command()
@click.argument("name")
@click.argument("source", metavar="MODEL")
@options.suite
def add_reference(name: str, source: str, suite: Path) -> None:
    """Give a name to a measured model's vocabulary, for use in `expect`.

    MODEL is a model's id in the suite, or PATH#ID for a model in any report.json.
    """
    from tokenprint.api import editing

    click.echo(f"Added the reference {name}. Commit {editing.add_reference(name, source, suite=suite)}.")


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@options.suite
@options.as_json
def compare(first: str, second: str, suite: Path, as_json: bool) -> None:
    """Compare two models' token counts, test string by test string.

    A and B are each a reference, a model's id in the suite, or PATH#ID for a model in any report.json.
    """
    from tokenprint.api import comparing
    from tokenprint.cli.display import describe_comparison

    click.echo(describe_comparison(comparing.compare(first, second, suite=suite), first, second, as_json=as_json))


@click.command()
@click.option("--rebuild", is_flag=True, help="Fetch the makers' vocabularies and count the library again.")
@options.suite
@options.as_json
def references(rebuild: bool, suite: Path, as_json: bool) -> None:
    """List the vocabularies that can be named, the suite's own among them."""
    from tokenprint.cli.display import describe_references
    from tokenprint.method import get_method
    from tokenprint.store import Folder
    from tokenprint.store.vocabularies import library_of

    if rebuild:
        from tokenprint.references import build

        click.echo(f"Rebuilt {build.rebuild()}", err=True)
    click.echo(describe_references(library_of(Folder(suite), get_method()), as_json=as_json))


COMMANDS = (init, add, rename, remove, add_reference, compare, references)
