"""Commands that write corpora."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import click

from tokenprint.authorship import defaults
from tokenprint.authorship.corpus import ORIGINAL, read_corpus, screen, write_corpus
from tokenprint.cli.authorship import common
from tokenprint.errors import TokenprintError

# The length that the essay prompts ask for. Essays outside it are still kept.
_ESSAY_WORDS = range(400, 601)

_suite_option = click.option("--suite", type=common.FOLDER, default=".", show_default=True, help="The suite's folder.")
_budget_option = click.option(
    "--budget", type=click.FloatRange(0), metavar="USD", help="The most that this command may spend (default: 10)."
)


@click.command()
@click.argument("models", metavar="[ID[=FAMILY[/VERSION]]]...", nargs=-1)
@click.option("--out", type=common.FILE, required=True, help="The JSON Lines file to write.")
@click.option("--topics", type=click.IntRange(1), default=50, show_default=True, help="Each is argued both ways.")
@_suite_option
@_budget_option
def generate(models: tuple[str, ...], out: Path, topics: int, suite: Path, budget: float | None) -> None:
    """Have models of the suite write essays; by default, all that declare a family.

    Each essay is kept in a cassette, so running this again asks only for those that are missing.
    """
    from tokenprint.cli.authorship import generation
    from tokenprint.probes.essays.prompts import essay_prompts

    authors, prompts = generation.authors(suite, list(models)), essay_prompts(2 * topics)
    common.make_folder(out.parent)
    corpus, missing = [], 0
    for author in authors:
        essays, unanswered = generation.write_essays(suite, author, prompts, budget, 1 / len(authors))
        usable, unusable = screen(essays)
        common.report_skipped(unanswered + unusable)
        fitting = sum(len(essay.text.split()) in _ESSAY_WORDS for essay in usable)
        common.note(f"{author.model}: {len(usable)} of {len(prompts)} essays, {fitting} of the length asked for.")
        corpus += usable
        missing += len(unanswered)
    if not corpus:
        raise TokenprintError("No usable essay came back, so nothing was written.")
    write_corpus(out, corpus)
    common.note(f"Wrote {len(corpus)} essays to {out}.")
    if missing:
        raise TokenprintError(f"{missing} essays are missing. Run this again to ask for only those.")


@click.command()
@click.argument("corpus", type=common.EXISTING)
@click.option("--out", type=common.FILE, required=True, help="Where to write CORPUS with the new texts added.")
@click.option("--method", type=click.Choice([defaults.PARAPHRASE, *defaults.PIVOTS]), required=True)
@click.option(
    "--model",
    metavar="NAME",
    help=f"A hub name or a folder.  [default: {defaults.PARAPHRASER}, or {defaults.TRANSLATOR}]",
)
@click.option("--via", metavar="ID", help="Rewrite with this model of the suite, in place of --model.")
@_suite_option
@_budget_option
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
    via: str | None,
    suite: Path,
    budget: float | None,
    split: str | None,
    topics: int | None,
    min_similarity: float,
    encoder: str | None,
) -> None:
    """Paraphrase or back-translate CORPUS's original texts. A stopped run resumes."""
    from tokenprint.authorship.graphs.encoder import Encoder
    from tokenprint.authorship.rewriting import obfuscation, rewriters

    if model and via:
        raise TokenprintError("Give --model or --via, not both.")
    texts = read_corpus(corpus)
    originals, skipped = screen(text for text in texts if text.variant == ORIGINAL and split in (None, text.split))
    sampled = set(list(dict.fromkeys(text.topic for text in originals))[:topics])
    originals = [text for text in originals if text.topic in sampled]
    common.report_skipped(skipped)
    if not originals:
        raise TokenprintError(f"{corpus} has no usable original text{f' in the split {split!r}' if split else ''}.")
    common.make_folder(out.parent)
    if via:
        passes = 1 if method == defaults.PARAPHRASE else 2
        rewriter = rewriters.endpoint_rewriter(method, partial(_complete, suite, via, budget, 1 / passes))
    else:
        rewriter = rewriters.local_rewriter(method, model)
    kept, dropped = obfuscation.obfuscate(
        originals, method, rewriter, Encoder(encoder or defaults.ENCODER), min_similarity
    )
    common.report_skipped(dropped)
    if not kept:
        raise TokenprintError(f"None of the {len(originals)} texts survived rewriting, so nothing was written.")
    write_corpus(out, {text.id: text for text in [*texts, *(each.text for each in kept)]}.values())
    similarity = fmean(each.similarity for each in kept)
    common.note(f"Rewrote {len(kept)} of {len(originals)} texts (mean similarity {similarity:.2f}) and wrote {out}.")


def _complete(suite: Path, model: str, budget: float | None, share: float, prompts: Sequence[str]) -> list[str | None]:
    from tokenprint.run.completions import complete

    completions = complete(suite, model, prompts, budget=budget, share=share)
    for problem, count in Counter(each.problem for each in completions if each.text is None).most_common(3):
        common.note(f"{model} gave no reply for {count} paragraphs: {problem}")
    return [each.text and each.text.strip() for each in completions]
