"""tokenprint beside relaycheck and tokenwatt-verify: whole processes, on the same lab endpoints.

python benchmarks/peers.py [--peers VENV] [--seeds N] [--only TEXT]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tokenprint.columns import aligned
from tokenprint.files import cache_directory
from tokenprint.lab import Lab, LabModel, faults
from tokenprint.lab.exchange import Answer, Json, Request

# These versions call only the URLs that they are given. Read a newer one's source before pinning it.
PINS = ["relaycheck==0.1.9", "tokenwatt-verify==0.1.1"]
LATENCY = 0.2
OURS = Path(sys.executable).parent
# What is really behind the name "llama-3": a vocabulary, a template and faults.
SCENARIOS: dict[str, tuple[str, str, list[faults.Fault]]] = {
    "honest": ("llama3", "llama3", []),
    "swapped for qwen": ("qwen2", "chatml", []),
    "swapped for unlisted": ("o200k", "harmony", []),
    "longer template": ("llama3", "dated", []),
    "flipping overhead": ("llama3", "llama3", [faults.FlippingOverhead()]),
    "all failing": ("llama3", "llama3", [faults.Failing(500)]),
}


@dataclass(frozen=True)
class Meter(faults.Fault):
    """Tallies prompt tokens, and adds what tokenwatt-verify needs: system messages, and usage in every stream."""

    tokens: list[int] = field(default_factory=list)
    bodies: list[Json] = field(default_factory=list)

    def admit(self, request: Request) -> None:
        self.bodies.append(request.body)
        request.stream_usage = True

    def prepare(self, turn: faults.Turn) -> None:
        turn.text = "\n\n".join(message["content"] for message in self.bodies[-1]["messages"])

    def annotate(self, answer: Answer) -> None:
        self.tokens.append(answer.count or 0)


@dataclass(frozen=True)
class Tool:
    label: str
    programs: Path
    command: str
    verdict: Callable[[Path], str]
    baseline: tuple[str, ...] = ()
    """Commands run first, against the honest endpoint, and not counted."""


@dataclass(frozen=True)
class Trial:
    requests: int
    tokens: int
    seconds: float
    verdict: str


def read(path: Path) -> Json:
    return json.loads(path.read_text(encoding="utf-8"))


def identified(folder: Path) -> str:
    model = read(folder / "stdout")
    return model["tokenizer"] or model["status"]


def reported(folder: Path) -> str:
    [model] = read(folder / "reports" / "report.json")["models"]
    return f"{model['change']}: {model['tokenizer']}" if model["status"] == "measured" else model["status"]


def relaycheck_finding(folder: Path) -> str:
    """Only the tokenizer probe's: the lab's canned reply trips the probes that read text."""
    findings = read(folder / "now" / "report.json")["findings"]
    return " ".join(finding["id"] for finding in findings if finding["id"].startswith("tok-"))


def relaycheck_diff(folder: Path) -> str:
    """relaycheck does not compare runs, but its strings are fixed so that a user can."""
    before, now = (
        read(folder / run / "report.json")["results"][0]["data"]["fingerprints"] for run in ("before", "now")
    )
    return "no vector" if not now else "same vector" if now == before else "other vector"


def tokenwatt_signal(folder: Path) -> str:
    verdict = read(folder / "verdict.json")
    [level] = [finding["level"] for finding in verdict["findings"] if finding["signal"] == "tokenizer"]
    return f"tokenizer {level}, {verdict['overall']}"


def tools(peers: Path) -> list[Tool]:
    relay = "relaycheck --base-url {url} --api-key lab --out-dir"
    lean = "--probes tokenizer --delay 0 --fail-on medium --models llama-3"
    watt = "tokenwatt-verify run --target env:TARGET --reference env:GENUINE --json verdict.json"
    # Its tokenizer signal needs ten pairs. With one kind, a template can cancel a vocabulary's difference.
    ten_pairs = "--kinds sample_arithmetic,sample_reverse --rounds 5"
    identify = "tokenprint identify llama-3 --url {url} --json"
    accepted = ("pytest --measure",)
    return [
        Tool("relaycheck default", peers, f"{relay} now", relaycheck_finding),
        # It finds a swap as two vendors' names with one vector, so a verdict takes two models.
        Tool("relaycheck lean", peers, f"{relay} now {lean},qwen", relaycheck_finding),
        Tool("relaycheck one model", peers, f"{relay} now {lean}", relaycheck_diff, (f"{relay} before {lean}",)),
        Tool("tokenwatt-verify default", peers, watt, tokenwatt_signal),
        Tool("tokenwatt-verify lean", peers, f"{watt} {ten_pairs}", tokenwatt_signal),
        Tool("tokenprint identify", OURS, identify, identified),
        Tool("pytest --measure-quick", OURS, "pytest --measure-quick", reported, accepted),
        Tool("pytest --measure", OURS, "pytest --measure", reported, accepted),
    ]


def run(programs: Path, command: str, folder: Path, url: str, genuine_url: str) -> int:
    # Built from nothing, so that no key, proxy or base URL of the caller's reaches a tool.
    environment = {
        "HOME": str(folder),
        "NO_PROXY": "*",
        "TOKENPRINT_CACHE": str(cache_directory()),
        "TARGET_URL": url,
        "TARGET_MODEL": "llama-3",
        "GENUINE_URL": genuine_url,
        "GENUINE_MODEL": "llama-3",
    }
    program, *arguments = command.format(url=url).split()
    with (folder / "stdout").open("wb") as stdout:
        return subprocess.run(
            [programs / program, *arguments], cwd=folder, env=environment, stdout=stdout, timeout=1200
        ).returncode


def trial(tool: Tool, scenario: str, seed: int) -> Trial:
    meter = Meter()
    honest = LabModel("llama3", "llama3", [meter])
    with (
        tempfile.TemporaryDirectory() as directory,
        Lab({"llama-3": honest, "qwen": LabModel("qwen2", "chatml", [meter])}) as relay,
        Lab({"llama-3": honest}, latency=LATENCY) as genuine,
    ):
        folder, urls = Path(directory), (f"{relay.url}/v1", f"{genuine.url}/v1")
        if tool.command.startswith("pytest"):
            run(OURS, "tokenprint init .", folder, *urls)
            (folder / "models.toml").write_text(
                '[endpoints.lab]\nurl_env = "TARGET_URL"\n\n[[models]]\nendpoint = "lab"\nmodel = "llama-3"\n'
            )
        for command in tool.baseline:
            if status := run(tool.programs, command, folder, *urls):
                raise SystemExit(f"The baseline `{command}` exited with {status}.")
        # A crash must not be read as the baseline's verdict.
        (folder / "reports" / "report.json").unlink(missing_ok=True)
        vocabulary, template, trouble = SCENARIOS[scenario]
        relay.models["llama-3"] = served = LabModel(vocabulary, template, [meter, *trouble], seed)
        served.load()
        if scenario == "all failing":
            relay.models["qwen"] = served
        relay.latency = LATENCY
        relay.requests.clear()
        meter.tokens.clear()
        start = time.perf_counter()
        status = run(tool.programs, tool.command, folder, *urls)
        seconds = time.perf_counter() - start
        requests = len(relay.requests) + len(genuine.requests)
        return Trial(requests, sum(meter.tokens), seconds, f"{tool.verdict(folder)} (exit {status})")


def summary(values: list[float], digits: int = 0) -> str:
    low, middle, high = (f"{pick(values):.{digits}f}" for pick in (min, statistics.median, max))
    return middle if low == high else f"{middle} ({low}-{high})"


def table(tool: Tool, seeds: int) -> str:
    rows: list[list[object]] = [[tool.label, "requests", "prompt tokens", "seconds", "verdict"]]
    for scenario in SCENARIOS:
        # Only relaycheck's strings are fixed. Its honest runs are repeated for their times.
        fixed = tool.label.startswith("relaycheck") and scenario not in ("honest", "flipping overhead")
        repeats = 1 if fixed or scenario == "all failing" else seeds
        trials = [trial(tool, scenario, seed) for seed in range(repeats)]
        verdicts = Counter(each.verdict for each in trials)
        rows.append(
            [
                scenario,
                summary([each.requests for each in trials]),
                summary([each.tokens for each in trials]),
                summary([each.seconds for each in trials], 1),
                "; ".join(f"{count}x {verdict}" for verdict, count in verdicts.most_common()),
            ]
        )
    return "\n".join(aligned(rows))


def installed_peers() -> Path:
    venv = cache_directory() / "peers"
    if not (venv / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin" / "pip", "install", "--quiet", "--only-binary=:all:", *PINS], check=True)
    return venv


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, metavar="VENV", help=f"holds {' and '.join(PINS)}")
    parser.add_argument("--seeds", type=int, default=5, help="runs of each random case")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the tools whose label holds this")
    options = parser.parse_args()
    peers = (options.peers or installed_peers()).resolve() / "bin"
    chosen = [tool for tool in tools(peers) if options.only in tool.label]
    print(f"{', '.join(PINS)}; {LATENCY * 1000:.0f} ms latency; {os.cpu_count()} cores; median (range)")
    # relaycheck's default audit mostly sleeps, for as long as the rest take, so they run beside it.
    with ThreadPoolExecutor(2) as pool:
        for text in pool.map(lambda tool: table(tool, options.seeds), chosen):
            print(f"\n{text}", flush=True)


if __name__ == "__main__":
    main()
