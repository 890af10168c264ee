"""Commands that write corpora."""

from pathlib import Path
from statistics import fmean

import click

from tokenprint.authorship import defaults
from tokenprint.authorship.commands import common
from tokenprint.authorship.corpus import ORIGINAL, read_corpus, screen, write_corpus
from tokenprint.errors import TokenprintError


@click.command()
@click.argument("corpus", type=common.EXISTING)
@click.option(
    "--out", type=common.FILE, required=True, help="Where to write CORPUS with the new texts added."
)
@click.option("--method", type=click.Choice([defaults.PARAPHRASE, *defaults.PIVOTS]), required=True)
@click.option(
    "--model",
    metavar="NAME",
    help=f"A hub name or a folder.  [default: {defaults.PARAPHRASER}, or {defaults.TRANSLATOR}]",
)
@click.option("--split", help="Rewrite only this split's texts. Evaluation needs only `test`.")
@click.option("--topics", type=click.IntRange(1), help="Rewrite only the texts of the first so many topics.")
@click.option(
    "--min-similarity",
    type=click.FloatRange(0, 1),
    default=defaults.MIN_SIMILARITY,
    show_default=True,
    help="Drop a rewritten text that is less like its original than this.",
)
@common.encoder_option
def obfuscate(
    corpus: Path,
    out: Path,
    method: str,
    model: str | None,
    split: str | None,
    topics: int | None,
    min_similarity: float,
    encoder: str | None,
) -> None:
    """Paraphrase or back-translate CORPUS's original texts. A stopped run resumes."""
    from tokenprint.authorship import obfuscation, rewriters
    from tokenprint.authorship.encoder import Encoder

    texts = read_corpus(corpus)
    originals, skipped = screen(
        text for text in texts if text.variant == ORIGINAL and split in (None, text.split)
    )
    sampled = set(list(dict.fromkeys(text.topic for text in originals))[:topics])
    originals = [text for text in originals if text.topic in sampled]
    common.report_skipped(skipped)
    if not originals:
        raise TokenprintError(
            f"{corpus} has no usable original text{f' in the split {split!r}' if split else ''}."
        )
    rewriter = rewriters.local_rewriter(method, model)
    kept, dropped = obfuscation.obfuscate(
        originals, method, rewriter, Encoder(encoder or defaults.ENCODER), min_similarity
    )
    common.report_skipped(dropped)
    if not kept:
        raise TokenprintError(
            f"None of the {len(originals)} texts survived rewriting, so nothing was written."
        )
    write_corpus(out, {text.id: text for text in [*texts, *(each.text for each in kept)]}.values())
    similarity = fmean(each.similarity for each in kept)
    common.note(
        f"Rewrote {len(kept)} of {len(originals)} texts (mean similarity {similarity:.2f}) and wrote {out}."
    )
