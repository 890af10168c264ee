"""After Ctrl-C, a kill or a full disk, nothing finished is lost and nothing is half written."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest

from tokenprint.lab import LabModel, faults

MODELS = [f"m{number}" for number in range(8)]


def start(suite, *arguments):
    suite.write()
    command = [sys.executable, "-m", "pytest", *arguments]
    # A shell starts background jobs with Ctrl-C ignored, and a child would inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        command, preexec_fn=heed_ctrl_c, cwd=suite.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finished(suite):
    for folder in ("cassettes", "fingerprints"):
        for path in (suite.root / folder).rglob("*.json"):
            json.loads(path.read_bytes())
    return {name for name in MODELS if suite.cassettes(name)}


@pytest.mark.parametrize(
    ("stop", "after"),
    [
        (signal.SIGKILL, 230),
        (signal.SIGINT, 330),
        *(pytest.param(signal.SIGKILL, after, marks=pytest.mark.real) for after in (3, 400)),
    ],
)
def test_a_stopped_run_is_picked_up(suite, stop, after):
    stopped = threading.Event()

    class Stop(faults.Fault):
        def admit(self, request):
            if len(suite.lab.requests) >= after and not stopped.is_set():
                stopped.set()
                process.send_signal(stop)

    suite.lab.latency = 0.01
    for name in MODELS:
        suite.add(name, LabModel("llama3", faults=[Stop()]))
    process = start(suite, "--measure")
    output = process.communicate(timeout=120)[0]
    kept = finished(suite)
    assert process.returncode != 0
    assert len(kept) < len(MODELS)
    assert kept or after < 330
    if stop == signal.SIGINT:
        assert ("--measure-resume" in output, "Traceback" in output, suite.gate["state"]) == (True, False, "pending")
    assert suite.run("--measure-resume").ret == 0
    assert {request.model for request in suite.posts} == set(MODELS) - kept
    assert len(list(suite.root.glob("fingerprints/*.json"))) == len(MODELS)
    assert not list(suite.root.rglob("*.partial"))


def test_a_full_disk_keeps_what_was_finished(suite, monkeypatch):
    room = iter(range(4))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    for name in MODELS:
        suite.add(name)
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", fsync)
        result = suite.run("--measure")
    result.stderr.fnmatch_lines(["*could not be stored*No space left*--measure-resume*"])
    kept = finished(suite)
    assert (result.ret != 0, bool(kept), list(suite.root.rglob("*.partial"))) == (True, True, [])
    assert suite.run("--measure-resume").ret == 0
    assert {request.model for request in suite.posts} == set(MODELS) - kept


@pytest.mark.real
def test_two_runs_at_once_take_turns(suite):
    suite.lab.latency = 0.01
    suite.add_controlled_trio()
    processes = [start(suite, "--measure") for _ in range(2)]
    outputs = [process.communicate(timeout=120)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    assert (suite.run().ret, suite.gate["state"], len(suite.cassettes("a"))) == (0, "open", 2)


def test_a_publication_caught_in_mid_swap_comes_back(suite):
    published = suite.open_gate().root / "reports/published"
    published.rename(published.with_name(".published.old"))
    suite.run("-k", "lab/a")
    assert (published / "report.json").exists()
