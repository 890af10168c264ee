"""Options and messages that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokenprint.authorship import defaults
from tokenprint.authorship.corpus import Skipped, Text, read_corpus, screen
from tokenprint.errors import TokenprintError
from tokenprint.redaction import printable

if TYPE_CHECKING:
    from tokenprint.authorship.graphs.builder import GraphBuilder

EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

# Enough skipped texts to show a pattern without flooding the terminal.
_LISTED = 20

encoder_option = click.option(
    "--encoder", metavar="NAME", help=f"The node encoder: a hub name or a folder.  [default: {defaults.ENCODER}]"
)
scorer_option = click.option(
    "--scorer",
    metavar="NAME",
    default=defaults.CROSS_ENCODER,
    show_default=True,
    help="The relation scorer: a cross-encoder's hub name or folder, or a folder from train-scorer.",
)
label_option = click.option(
    "--label",
    type=click.Choice(defaults.LABELS),
    default="family",
    show_default=True,
    help="What to name: the family, or its release (the field `model`).",
)


def graph_builder(scorer: str, encoder: str | None) -> "GraphBuilder":
    from tokenprint.authorship.graphs import fast_scorer
    from tokenprint.authorship.graphs.builder import GraphBuilder
    from tokenprint.authorship.graphs.encoder import Encoder
    from tokenprint.authorship.graphs.relations import CrossEncoder

    if not (Path(scorer) / fast_scorer.FILE).is_file():
        return GraphBuilder(Encoder(encoder or defaults.ENCODER), CrossEncoder(scorer))
    fast = fast_scorer.FastScorer.load(Path(scorer))
    return GraphBuilder(Encoder(encoder) if encoder else fast.encoder, fast)


def make_folder(folder: Path) -> None:
    """Create `folder`. Commands call this first, so that a bad --out fails before any slow work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TokenprintError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def usable_texts(corpus: Path) -> list[Text]:
    usable, skipped = screen(read_corpus(corpus))
    report_skipped(skipped)
    if not usable:
        raise TokenprintError(f"{corpus} holds no usable text.")
    return usable


def report_skipped(skipped: Sequence[Skipped]) -> None:
    for each in skipped[:_LISTED]:
        note(f"Skipped {each.id}: {each.reason.rstrip('.')}.")
    if len(skipped) > _LISTED:
        note(f"Skipped {len(skipped) - _LISTED} more.")


def note(message: str) -> None:
    click.echo(printable(message), err=True)
