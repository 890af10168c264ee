"""Turns the experiments' guesses into scores and confusion matrices."""

from dataclasses import dataclass

from tokenprint.authorship import metrics
from tokenprint.authorship.corpus import labels_of
from tokenprint.authorship.evaluation.experiments import CHOSEN, EDGE_CONTROLS, Experiments, Plan, Row, conduct
from tokenprint.authorship.evaluation.study import Column, Study
from tokenprint.authorship.evaluation.trials import Network, runner
from tokenprint.authorship.graphs.builder import GraphBuilder
from tokenprint.authorship.graphs.networks import Design


@dataclass(frozen=True)
class ColumnResults:
    column: Column
    texts: int
    scores: list[tuple[Row, metrics.Score]]
    edge_gains: list[tuple[Row, metrics.Score]]
    """For each control of the edges, how far the same network with its real edges beats it."""
    confusions: list[tuple[str, metrics.Confusion]]
    """Each model's confusion matrix, summed over the seeds."""


@dataclass(frozen=True)
class Results:
    corpus: str
    encoder: str
    scorer: str
    seeds: int
    hardware: list[str]
    chosen: dict[str, list[Design]]
    """For each training version, what the dev texts chose for each architecture."""
    columns: list[ColumnResults]


def evaluate(corpus: str, study: Study, builder: GraphBuilder, plan: Plan, jobs: int = 1) -> Results:
    with runner(study, builder, jobs) as run:
        experiments = conduct(plan, list(study.train), run)
    return Results(
        corpus,
        builder.encoder.name,
        builder.scorer.name,
        plan.seeds,
        hardware=sorted({outcome.hardware for own in experiments.outcomes.values() for outcome in own}),
        chosen=_chosen_designs(experiments),
        columns=[_score_column(study, experiments, *column) for column in study.columns().items()],
    )


def _chosen_designs(experiments: Experiments) -> dict[str, list[Design]]:
    chosen: dict[str, list[Design]] = {}
    for row, systems in experiments.rows.items():
        for version, system in systems.items():
            if row.edges == CHOSEN and isinstance(system, Network):
                chosen.setdefault(version, []).append(system.design)
    return chosen


def _score_column(study: Study, experiments: Experiments, column: Column, positions: list[int]) -> ColumnResults:
    texts = [study.test[position] for position in positions]
    truth, topics = labels_of(texts, study.label), [text.topic for text in texts]
    runs = {
        row: [[outcome.guesses[at] for at in positions] for outcome in experiments.of(row, column.trained_on)]
        for row in experiments.rows
    }
    return ColumnResults(
        column,
        len(texts),
        scores=[(row, metrics.score(truth, own, topics)) for row, own in runs.items()],
        edge_gains=[
            (row, metrics.difference(truth, runs[Row(row.model, CHOSEN)], own, topics))
            for row, own in runs.items()
            if row.edges in EDGE_CONTROLS
        ],
        confusions=[
            (row.model, metrics.confusion(truth * len(own), [guess for run in own for guess in run]))
            for row, own in runs.items()
            if row.edges in ("", CHOSEN)
        ],
    )
