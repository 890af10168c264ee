"""Which systems are trained, and how their settings are chosen without looking at the test texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from tokenprint.authorship import defaults
from tokenprint.authorship.evaluation.trials import (
    SURFACE_MODELS,
    Control,
    Network,
    Outcome,
    Runner,
    System,
    Transformer,
    Trial,
)
from tokenprint.authorship.graphs.networks import Design

BEST = "best"
CHOSEN = "chosen on dev"
EDGE_CONTROLS: tuple[Control, ...] = ("no edges", "shuffled edges")

_FILTERS = [name for name in defaults.THRESHOLDS if name != "none"]


@dataclass(frozen=True)
class Plan:
    architectures: Sequence[str] = tuple(defaults.ARCHITECTURES)
    depths: Sequence[int] = range(1, defaults.MAX_LAYERS + 1)
    seeds: int = 3
    transformer: Transformer | None = None


@dataclass(frozen=True)
class Row:
    """A row of the paper's tables."""

    model: str
    edges: str = ""
    threshold: str = ""


@dataclass
class Experiments:
    rows: dict[Row, dict[str, System]] = field(default_factory=dict)
    """The system that each row stands for, for each training version."""
    outcomes: dict[tuple[System, str], list[Outcome]] = field(default_factory=dict)
    """The outcomes of each system and training version, one for each seed."""

    def of(self, row: Row, version: str) -> list[Outcome]:
        return self.outcomes[self.rows[row][version], version]


def conduct(plan: Plan, versions: Sequence[str], run: Runner) -> Experiments:
    """Train every system in the plan.

    Each architecture's depth is chosen first, on unfiltered graphs with one seed. The thresholds and edge encodings are
    then compared at that depth, with every seed.
    """
    experiments = Experiments()

    def train(rows: dict[Row, dict[str, System]]) -> None:
        wanted = {(system, version): None for own in rows.values() for version, system in own.items()}
        trials = {key: [Trial(*key, seed) for seed in range(_seeds(key[0], plan))] for key in wanted}
        outcomes = run([trial for own in trials.values() for trial in own])
        experiments.outcomes.update({key: [outcomes[trial] for trial in own] for key, own in trials.items()})
        experiments.rows.update(rows)

    def best_of(rows: Iterable[Row]) -> dict[str, System]:
        candidates = list(rows)

        def best(version: str) -> System:
            row = min(candidates, key=lambda row: fmean(each.dev_loss for each in experiments.of(row, version)))
            return experiments.rows[row][version]

        return {version: best(version) for version in versions}

    # The baselines run first, so that one that cannot be loaded stops the run before hours are spent.
    baselines: dict[str, System] = {plan.transformer.name: plan.transformer} if plan.transformer else {}
    baselines |= {name: name for name in SURFACE_MODELS}
    train({Row(name): dict.fromkeys(versions, system) for name, system in baselines.items()})

    depths = _best_depths(plan, versions, run)
    grid: dict[Row, dict[str, System]] = {
        Row(defaults.ARCHITECTURES[architecture], encoding, threshold): {
            version: _network(Design(architecture, depths[architecture, version], threshold, encoding))
            for version in versions
        }
        for architecture in plan.architectures
        for encoding in defaults.EDGE_ENCODINGS
        for threshold in defaults.THRESHOLDS
    }
    train(grid)

    controls: dict[Row, dict[str, System]] = {}
    for model in (defaults.ARCHITECTURES[architecture] for architecture in plan.architectures):
        for encoding in defaults.EDGE_ENCODINGS:
            experiments.rows[Row(model, encoding, BEST)] = best_of(Row(model, encoding, each) for each in _FILTERS)
        chosen = experiments.rows[Row(model, CHOSEN)] = best_of(row for row in grid if row.model == model)
        controls |= {Row(model, control): _under(control, chosen) for control in EDGE_CONTROLS}
    controls[Row("shuffled labels")] = _under("shuffled labels", best_of(grid))
    train(controls)
    return experiments


def _best_depths(plan: Plan, versions: Sequence[str], run: Runner) -> dict[tuple[str, str], int]:
    trials = {
        (architecture, version): {
            depth: Trial(Network(Design(architecture, depth)), version, seed=0) for depth in plan.depths
        }
        for architecture in plan.architectures
        for version in versions
    }
    outcomes = run([trial for own in trials.values() for trial in own.values()])
    return {
        key: min((outcomes[trial].dev_loss, depth) for depth, trial in own.items())[1] for key, own in trials.items()
    }


def _network(design: Design) -> Network:
    return Network(design if design.reads_edge_features else replace(design, encoding="probs"))


def _under(control: Control, systems: dict[str, System]) -> dict[str, System]:
    return {
        version: replace(system, control=control) for version, system in systems.items() if isinstance(system, Network)
    }


def _seeds(system: System, plan: Plan) -> int:
    return 1 if system in SURFACE_MODELS else plan.seeds
