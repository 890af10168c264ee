"""Commands that train an attributor and apply it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from tokenprint.authorship import defaults
from tokenprint.authorship.corpus import Text, read_corpus, screen, screen_for_training
from tokenprint.cli.authorship import common
from tokenprint.columns import aligned
from tokenprint.errors import TokenprintError
from tokenprint.redaction import printable

if TYPE_CHECKING:
    from tokenprint.authorship.attributor import Attributor
    from tokenprint.authorship.graphs.classifier import GraphClassifier

_DEFAULT = "default"
_GRAPH_OPTIONS = ("layers", "threshold", "edges", "scorer", "encoder", "seed")


@click.command()
@click.argument("corpus", type=common.EXISTING)
@click.option("--out", type=common.FOLDER, required=True, help="The folder to write the model to.")
@common.label_option
@click.option(
    "--classifier",
    type=click.Choice([_DEFAULT, *defaults.ARCHITECTURES]),
    default=_DEFAULT,
    show_default=True,
    help="The default attributor, or one of the paper's graph networks, which the options below are for.",
)
@click.option("--layers", type=click.IntRange(1, defaults.MAX_LAYERS), default=1, show_default=True)
@click.option("--threshold", type=click.Choice(list(defaults.THRESHOLDS)), default="none", show_default=True)
@click.option("--edges", type=click.Choice(defaults.EDGE_ENCODINGS), default="probs", show_default=True)
@common.scorer_option
@common.encoder_option
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True, metavar="N")
def train(
    corpus: Path,
    out: Path,
    label: str,
    classifier: str,
    layers: int,
    threshold: str,
    edges: str,
    scorer: str,
    encoder: str | None,
    seed: int,
) -> None:
    """Train an attributor on every text of CORPUS: JSON Lines, CSV or a folder."""
    from tokenprint.authorship import attributor

    source_of = click.get_current_context().get_parameter_source
    given = [name for name in _GRAPH_OPTIONS if source_of(name) != ParameterSource.DEFAULT]
    if classifier == _DEFAULT and given:
        raise TokenprintError(f"--{given[0]} is for the graph networks. Choose one with --classifier.")
    other_kind = defaults.GRAPH_MODEL_FILE if classifier == _DEFAULT else attributor.DESCRIPTION_FILE
    if (out / other_kind).exists():
        raise TokenprintError(f"{out} holds another kind of model ({other_kind}). Choose another folder.")
    texts, skipped = screen_for_training(read_corpus(corpus), label)
    common.report_skipped(skipped)
    common.make_folder(out)
    trained: Attributor | GraphClassifier
    if classifier == _DEFAULT:
        trained = attributor.train([replace(text, family=getattr(text, label)) for text in texts], progress=True)
        _report_held_out(trained, texts)
    else:
        from tokenprint.authorship.graphs import classifier as graphs
        from tokenprint.authorship.graphs.networks import Design

        design = Design(classifier, layers, threshold, edges)
        trained = graphs.GraphClassifier.train(texts, common.graph_builder(scorer, encoder), design, label, seed)
    trained.save(out)
    if trained.why_no_verdicts:
        common.note(f"It will only guess, because {trained.why_no_verdicts}.")
    for limit in trained.limits:
        common.note(limit)
    common.note(f"Trained on {len(texts)} texts and wrote {out}.")


def _report_held_out(trained: "Attributor", texts: Sequence[Text]) -> None:
    held_out = trained.held_out
    common.note(f"On held-out topics its best guess was right for {held_out.accuracy:.0%} of the texts.")
    if held_out.answered:
        common.note(f"Judged one at a time, {held_out.answered:.0%} of them got a verdict. Pools get more.")
    if not any(text.topic_id or text.prompt for text in texts):
        common.note(
            "No row has a `prompt` or a `topic_id`, so each text counted as a topic of its own. "
            "If texts share topics, these figures are too high. For more verdicts, add either field and train again."
        )


@click.command()
@click.argument("corpus", metavar="TEXTS", type=common.EXISTING)
@click.option("--model", type=common.FOLDER, required=True, help="A folder from `train`.")
@click.option("--pool", is_flag=True, help="Give one verdict for all the texts, which must share an author.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each verdict.")
def attribute(corpus: Path, model: Path, pool: bool, as_json: bool) -> None:
    """Name the family that wrote each of TEXTS: JSON Lines, CSV, a text file or a folder."""
    texts = read_corpus(corpus)
    if pool:
        common.report_skipped(screen(texts)[1])
        if len({text.family for text in texts} - {None}) > 1:
            common.note("The rows name several families, but --pool takes all the texts to have one author.")
    loaded, contents = _load(model), [text.text for text in texts]
    attributions = [loaded.pool(contents, [text.prompt for text in texts])] if pool else loaded.attribute(contents)
    rows = [
        {"id": name, "best": each.best or None, "family": each.family, "release": each.release, "reason": each.reason}
        for name, each in zip([corpus.name] if pool else [text.id for text in texts], attributions, strict=True)
    ]
    if as_json:
        click.echo("\n".join(map(json.dumps, rows)))
    else:
        cells = [[row["id"], row["family"] or "(unknown)", row["best"], row["reason"]] for row in rows]
        shown = [[cell and printable(cell) for cell in row] for row in cells]
        click.echo("\n".join(aligned([["TEXT", "FAMILY", "BEST GUESS", "REASON"], *shown])))


def _load(model: Path) -> "Attributor | GraphClassifier":
    if (model / defaults.GRAPH_MODEL_FILE).exists():
        from tokenprint.authorship.graphs.classifier import GraphClassifier

        return GraphClassifier.load(model)
    from tokenprint.authorship.attributor import Attributor

    return Attributor.load(model)
