"""The graph networks on a release that is left out of training, beside the controls and the text baselines.

    python benchmarks/authorship_graph_releases.py SCORER CORPUS.jsonl... [--jobs N]

SCORER is a folder from `tokenprint authorship train-scorer`. The corpora are joined, and need `model` and `split`.
Each release whose family has another is left out in turn, and its test texts are given to networks trained on the rest.
"""

from collections.abc import Sequence
from pathlib import Path

import click

from tokenprint.authorship import defaults, metrics
from tokenprint.authorship.corpus import Text, labels_of, read_corpus
from tokenprint.authorship.evaluation.experiments import EDGE_CONTROLS
from tokenprint.authorship.evaluation.study import Study
from tokenprint.authorship.evaluation.trials import SURFACE_MODELS, Network, System, Trial, runner
from tokenprint.authorship.graphs.builder import GraphBuilder
from tokenprint.authorship.graphs.fast_scorer import FastScorer
from tokenprint.authorship.graphs.networks import Design
from tokenprint.markdown import table


def without_each_release(texts: Sequence[Text]) -> Study:
    """A study with a training set for each release, which holds all the other releases."""
    family_of = {str(text.model): text.family for text in texts}
    releases = sorted(release for release, family in family_of.items() if list(family_of.values()).count(family) > 1)
    train, dev = (
        {release: [text for text in texts if text.split == split and text.model != release] for release in releases}
        for split in ("train", "dev")
    )
    return Study("family", train, dev, [text for text in texts if text.split == "test" and text.model in releases])


@click.command(help=__doc__)
@click.argument("scorer", type=click.Path(exists=True, path_type=Path))
@click.argument("corpora", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
@click.option("--jobs", default=1, show_default=True, help="Networks to train at once.")
def main(scorer: Path, corpora: Sequence[Path], jobs: int) -> None:
    study = without_each_release([text for corpus in corpora for text in read_corpus(corpus)])
    truth, topics = labels_of(study.test), [text.topic for text in study.test]
    fast = FastScorer.load(scorer)
    with runner(study, GraphBuilder(fast.encoder, fast), jobs) as run:

        def guesses(system: System) -> list[list[str]]:
            """Each test text's guess, from the system that was trained without its release."""
            outcomes = run([Trial(system, release, seed=0) for release in study.train])
            return [[outcomes[Trial(system, str(text.model), 0)].guesses[at] for at, text in enumerate(study.test)]]

        rows: list[list[object]] = []
        for baseline in SURFACE_MODELS:
            rows.append([baseline, metrics.score(truth, guesses(baseline), topics), "", ""])
        for architecture, name in defaults.ARCHITECTURES.items():
            networks = [Network(Design(architecture), control) for control in (None, *EDGE_CONTROLS)]
            # One call for all three keeps every job busy.
            run([Trial(network, release, seed=0) for network in networks for release in study.train])
            real, *controls = map(guesses, networks)
            gains = (metrics.difference(truth, real, control, topics) for control in controls)
            rows.append([name, metrics.score(truth, real, topics), *gains])
    click.echo(table(["Model", "Macro-F1", *(f"Gain over {control}" for control in EDGE_CONTROLS)], rows))


if __name__ == "__main__":
    main()
