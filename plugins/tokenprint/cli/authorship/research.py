"""Commands for the graphs themselves: training their scorer, evaluating, describing and drawing them."""

from pathlib import Path

import click

from tokenprint.authorship import defaults
from tokenprint.authorship.corpus import read_corpus
from tokenprint.cli.authorship import common
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically

# This only catches a wrong or nearly empty file. A useful scorer needs far more pairs.
_MIN_PAIRS = 20


@click.command("train-scorer")
@click.argument("source", type=common.EXISTING)
@click.option("--out", type=common.FOLDER, required=True, help="The folder to write the scorer to.")
@click.option("--distil", "teacher", metavar="NAME", help="Imitate this cross-encoder on SOURCE, a corpus.")
@click.option("--pairs", type=click.IntRange(_MIN_PAIRS), default=20_000, show_default=True, help="Pairs to distil.")
@common.encoder_option
def train_scorer(source: Path, out: Path, teacher: str | None, pairs: int, encoder: str | None) -> None:
    """Train the fast relation scorer on SOURCE's labelled pairs (text_a, text_b, label)."""
    from tokenprint.authorship.graphs import relation_pairs
    from tokenprint.authorship.graphs.encoder import Encoder
    from tokenprint.authorship.graphs.fast_scorer import FastScorer
    from tokenprint.authorship.graphs.relations import CrossEncoder

    common.make_folder(out)
    if teacher:
        texts = [text.text for text in common.usable_texts(source)]
        examples = relation_pairs.distil(texts, CrossEncoder(teacher), pairs)
    else:
        examples = relation_pairs.read_pairs(source)
    train = [pair for pair in examples if pair.split != "test"]
    if len(train) < _MIN_PAIRS:
        raise TokenprintError(f"{source} gives {len(train)} training pairs, where {_MIN_PAIRS} are needed.")
    origin = f"distilled from {teacher} on {source.name}" if teacher else f"trained on {source.name}"
    scorer = FastScorer.fit(train, Encoder(encoder or defaults.ENCODER), origin, balance=not teacher)
    scorer.save(out)
    common.note(f"Trained on {len(train)} pairs and wrote {out}.")
    if test := [pair for pair in examples if pair.split == "test"]:
        click.echo(f"Macro-F1 on {len(test)} held-out pairs: {relation_pairs.agreement(scorer, test)}")


@click.command()
@click.argument("corpora", type=common.EXISTING, nargs=-1, required=True)
@click.option("--out", type=common.FOLDER, required=True, help="The folder to write the results to.")
@common.scorer_option
@common.encoder_option
@common.label_option
@click.option(
    "--baseline",
    metavar="NAME",
    default=defaults.TRANSFORMER_BASELINE,
    show_default=True,
    help="The transformer to fine-tune, or `none`.",
)
@click.option(
    "--classifier",
    "architectures",
    type=click.Choice(list(defaults.ARCHITECTURES)),
    multiple=True,
    help="An architecture to evaluate; may be repeated.  [default: all]",
)
@click.option(
    "--max-layers", type=click.IntRange(1, defaults.MAX_LAYERS), default=defaults.MAX_LAYERS, show_default=True
)
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True, help="Models to train at once.")
def evaluate(
    corpora: tuple[Path, ...],
    out: Path,
    scorer: str,
    encoder: str | None,
    label: str,
    baseline: str,
    architectures: tuple[str, ...],
    max_layers: int,
    seeds: int,
    jobs: int,
) -> None:
    """Run the paper's experiments, with controls, on each of CORPORA. A stopped run resumes."""
    from tokenprint.authorship import pretrained
    from tokenprint.authorship.evaluation import experiments, report, results, study, trials

    studies = []
    for corpus in corpora:
        arranged, skipped = study.arrange(read_corpus(corpus), label)
        common.report_skipped(skipped)
        studies.append((corpus.name, arranged))
    common.make_folder(out)
    plan = experiments.Plan(
        architectures or tuple(defaults.ARCHITECTURES),
        range(1, max_layers + 1),
        seeds,
        None if baseline == "none" else trials.Transformer(baseline, pretrained.identity(baseline)),
    )
    builder = common.graph_builder(scorer, encoder)
    evaluated = [results.evaluate(name, arranged, builder, plan, jobs) for name, arranged in studies]
    click.echo(report.write_report(out, evaluated))
    common.note(f"Wrote tables.md, results.json and confusions.svg in {out}.")


@click.command()
@click.argument("corpus", type=common.EXISTING)
@common.scorer_option
@common.encoder_option
@click.option("--parser", metavar="NAME", default=defaults.PARSER, show_default=True, help="A spaCy pipeline.")
@click.option("--no-syntax", is_flag=True, help="Leave out syntactic complexity, which needs the parser.")
def describe(corpus: Path, scorer: str, encoder: str | None, parser: str, no_syntax: bool) -> None:
    """Print the statistics of CORPUS's language and graphs."""
    from tokenprint.authorship.graphs import statistics

    texts = common.usable_texts(corpus)
    graphs = common.graph_builder(scorer, encoder).build([text.text for text in texts])
    click.echo(statistics.describe(texts, graphs, None if no_syntax else parser))


@click.command()
@click.argument("corpus", type=common.EXISTING)
@click.option("--id", "wanted", help="The text to draw.  [default: the first]")
@click.option("--out", type=common.FILE, required=True, help="The SVG file to write.")
@click.option("--threshold", type=click.Choice(list(defaults.THRESHOLDS)), default="T2", show_default=True)
@common.scorer_option
@common.encoder_option
def draw(corpus: Path, wanted: str | None, out: Path, threshold: str, scorer: str, encoder: str | None) -> None:
    """Draw the reasoning graph of one text of CORPUS."""
    from tokenprint.authorship.drawings import graph_svg

    text = next((text for text in common.usable_texts(corpus) if wanted in (None, text.id)), None)
    if text is None:
        raise TokenprintError(f"{corpus} has no usable text with the id {wanted!r}.")
    common.make_folder(out.parent)
    [graph] = common.graph_builder(scorer, encoder).build([text.text])
    write_atomically(out, graph_svg(text.id, graph, threshold).encode())
    common.note(f"Wrote {out}.")
