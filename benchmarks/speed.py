"""Whole-process times, each as a ratio to something measured in the same run.

python benchmarks/speed.py [startup] [measuring] [limits] [audit] [replay] [interfaces] [history]

Recorded suites are kept in tokenprint's cache, since the largest take minutes to record.
"""

import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import IN_FLIGHT, PYTEST, TOKENPRINT, lab, medians, new_suite, python, run_once
from peers import installed_peers

import tokenprint
from tokenprint.columns import aligned
from tokenprint.config.schema import Endpoint
from tokenprint.files import cache_directory
from tokenprint.lab import Lab, LabModel, faults

SIZES = (3, 280, 2800)
LATENCY = 0.2
_PEERS_MOST_MODELS = 8  # relaycheck's tokenizer probe silently leaves out any more, so it is run in batches.
STOCK_VCR = [sys.executable, str(Path(__file__).with_name("stock_vcr.py"))]


def recorded(models: int, runs: int = 2, *, all_probes: bool = False) -> Path:
    """A suite after this many daily quick checks. The first is a full run, and so is one in the last week."""
    folder = cache_directory() / "benchmarks" / f"{models}-models-{runs}-runs{'-all-probes' * all_probes}"
    if not (folder / "reports/published").exists():
        shutil.rmtree(folder, ignore_errors=True)
        new_suite(folder, models, all_probes=all_probes)
        with lab(models):
            for run in range(runs):
                tokenprint.measure(folder, quick=run != runs - 4)
        run_once([*PYTEST, "--require-gate"], folder)
    return folder


def startup() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch)).joinpath("test_unrelated.py").write_text("def test(): pass")
        commands = (PYTEST, [*PYTEST, "-p", "no:tokenprint"], [*TOKENPRINT, "--help"])
        loaded, unloaded, usage = (each.seconds * 1000 for each in medians([(c, folder) for c in commands], 41))
    print(f"An unrelated pytest run: {loaded:.0f} ms, and {unloaded:.0f} ms without the plugin")
    print(f"tokenprint --help: {usage:.0f} ms")


def measuring(models: int = 280) -> None:
    with tempfile.TemporaryDirectory() as scratch, lab(models, LATENCY):
        folder = new_suite(Path(scratch), models)
        for flag in ("--measure", "--measure-quick"):
            seconds = run_once([*PYTEST, flag], folder).seconds
            requests = json.loads((folder / "reports/report.json").read_bytes())["spending"]["requests"]
            bound = requests * LATENCY / IN_FLIGHT
            print(f"{flag}: {requests} requests in {seconds:.1f} s, {seconds / bound:.2f} x the bound of {bound:.1f} s")


def limits() -> None:
    """One full run against a server that allows little, with the client's own waits."""
    servers = {
        "unlimited": faults.Fault(),
        "one request at a time": faults.Slots(1, LATENCY),
        "one a second": faults.RateLimit(1, 1),
        "three a minute": faults.RateLimit(3, 60),
        "down for 60 s": faults.Outage(60, after=3),
    }

    def requests_to(limit: faults.Fault) -> tuple[int, str | None]:
        with Lab({"a": LabModel("llama3")}, faults=[limit]) as server:
            verdict = tokenprint.identify("a", url=server.url, full=True)
            return len(server.requests), verdict.tokenizer

    with ThreadPoolExecutor(len(servers)) as pool:
        for name, (requests, named) in zip(servers, pool.map(requests_to, servers.values()), strict=True):
            print(f"{name}: {named} in {requests} requests", flush=True)


def audit(models: int = 50) -> None:
    relaycheck = [str(installed_peers() / "bin" / "relaycheck"), "--api-key", "lab", "--out-dir", "peer"]
    lean = ["--probes", "tokenizer", "--delay", "0", "--fail-on", "none", "--max-models", str(models)]
    with tempfile.TemporaryDirectory() as scratch, lab(models, LATENCY) as url:
        folder, times = Path(scratch), []
        for run in range(3):
            times.append(run_once([*TOKENPRINT, "audit", "--url", url, "--out", f"{run}"], folder).seconds)
        names, peer = [f"model-{number}" for number in range(models)], 0.0
        for start in range(0, models, _PEERS_MOST_MODELS):
            batch = ",".join(names[start : start + _PEERS_MOST_MODELS])
            peer += run_once([*relaycheck, "--base-url", url, *lean, "--models", batch], folder).seconds
        requests = 1 + sum(len(json.loads(p.read_bytes())["interactions"]) for p in folder.glob("0/cassettes/*/*.json"))
    seconds, bound = statistics.median(times), requests * LATENCY / Endpoint.model_fields["concurrency"].default
    print(f"audit: {requests} requests in {seconds:.1f} s, {seconds / bound:.2f} x the bound of {bound:.1f} s")
    print(f"  relaycheck, lean: {peer:.1f} s, {peer / seconds:.1f} x as long")


def replay() -> None:
    folder = recorded(280)
    ours, tuned, large = medians([(PYTEST, folder), ([*STOCK_VCR, "tuned"], folder), (PYTEST, recorded(2800))])
    stock = run_once([*STOCK_VCR, "body"], folder)
    print(f"pytest on 280 models: {ours.seconds:.2f} s")
    for name, other in (("stock vcrpy, body matcher", stock), ("stock vcrpy, tuned", tuned), ("2,800 models", large)):
        print(
            f"  {name}: {other.seconds:.1f} s, {other.seconds / ours.seconds:.1f} x as long, {other.megabytes:.0f} MB"
        )


def history() -> None:
    folders = recorded(280), recorded(280, 365)
    two, year = medians([(PYTEST, folder) for folder in folders], 11)
    sizes = [
        sum(p.stat().st_size for top in ("cassettes", "fingerprints") for p in (f / top).rglob("*.json"))
        for f in folders
    ]
    print(f"2 runs: {two.seconds:.2f} s. 365: {year.seconds:.2f} s, {year.seconds / two.seconds:.2f} times")
    print(f"Stored evidence: {sizes[0] / 1e6:.1f} MB and {sizes[1] / 1e6:.1f} MB")


def interfaces() -> None:
    """Every feature through every interface, with the echo and behaviour on, against a lab with no latency."""
    features: dict[str, list[str]] = {
        "pytest": PYTEST,
        "pytest -n 2": [*PYTEST, "-n", "2"],
        "pytest --measure-plan": [*PYTEST, "--measure-plan"],
        "pytest --measure-quick": [*PYTEST, "--measure-quick"],
        "pytest --measure": [*PYTEST, "--measure"],
        "pytest --accept-fingerprints": [*PYTEST, "--accept-fingerprints"],
        "tokenprint identify --suite": [*TOKENPRINT, "identify", "model-0", "--endpoint", "lab", "--suite", "."],
        "tokenprint compare": [*TOKENPRINT, "compare", "lab/model-0", "lab/model-2"],
        "tokenprint.replay()": python("import tokenprint; tokenprint.replay()"),
        "tokenprint.measure(quick=True)": python("import tokenprint; tokenprint.measure(quick=True)"),
        "tokenprint add": [*TOKENPRINT, "add", "lab/another"],
    }
    columns = []
    for models in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(recorded(models, all_probes=True), Path(scratch) / "suite")
            with lab(models):
                columns.append([f"{run_once(command, folder).seconds:.2f}" for command in features.values()])
    table: list[Sequence[object]] = [("seconds, with this many models", *SIZES), *zip(features, *columns, strict=True)]
    print("\n".join(aligned(table)))


BENCHMARKS: dict[str, Callable[[], None]] = {
    each.__name__: each for each in (startup, measuring, limits, audit, replay, interfaces, history)
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[chosen]()
