"""Lab processes, recorded suites and whole-process timing for the speed benchmarks."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tokenprint.scaffold import write_suite

PYTEST = [sys.executable, "-m", "pytest", "-q"]
TOKENPRINT = [str(Path(sys.executable).with_name("tokenprint"))]
IN_FLIGHT = 128
_URL = "BENCHMARK_LAB_URL"


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def run_once(command: Sequence[str], folder: Path) -> Timing:
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed in {folder}")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / 1024)


def medians(runs: Sequence[tuple[Sequence[str], Path]], repeats: int = 5) -> list[Timing]:
    """The commands take turns, so that a busy spell on the machine slows them alike."""
    rounds = [[run_once(*run) for run in runs] for _ in range(repeats)]
    return [Timing(*map(statistics.median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)]


@contextmanager
def lab(models: int, latency: float = 0) -> Iterator[str]:
    """The lab in a process of its own, with its URL in the variable that the suites name."""
    command = [sys.executable, "-m", "tokenprint.lab", "--models", str(models), "--latency", str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            os.environ[_URL] = process.stdout.readline().split()[-1]
            yield os.environ[_URL]
        finally:
            process.kill()


def new_suite(folder: Path, models: int, *, all_probes: bool = False) -> Path:
    """Named models with enough cases for the gate to open, so that a replay also publishes."""
    write_suite(folder)
    head = (
        '[controls]\nmin_gap_hours = 0\nunrelated = [["lab/model-0", "lab/model-2"]]\n'
        f'[endpoints.lab]\nurl_env = "{_URL}"\nconcurrency = {IN_FLIGHT}\n'
    )
    entries = (
        f'[[models]]\nendpoint = "lab"\nmodel = "model-{number}"\n' + 'family = "llama3"\n' * (number < 2)
        for number in range(models)
    )
    (folder / "models.toml").write_text("echo = true\nbehaviour = true\n" * all_probes + head + "".join(entries))
    return folder
