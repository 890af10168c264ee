"""A user's suite in a scratch folder, driven through pytest, with the lab as its endpoint."""

import json
from pathlib import Path

import tomlkit
from click.testing import CliRunner

from tokenprint.cli import main
from tokenprint.files import portable_name
from tokenprint.lab import LabModel
from tokenprint.method import get_method
from tokenprint.references import bundled_library
from tokenprint.scaffold import write_suite

SHARED = Path(__file__).resolve().parents[2] / "shared"
SPEED = 100
"""How much faster than real time the client waits in these tests."""


def cli(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def reference_rows(name, method="anchored"):
    method = get_method(method)
    return dict(zip(method.ids, bundled_library(method).find(name).rows, strict=True))


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class UserSuite:
    def __init__(self, pytester, lab):
        self.pytester, self.lab, self.root = pytester, lab, pytester.path
        self.settings = {}
        self.controls = {"min_gap_hours": 0}
        self.endpoints = {"lab": {"url": f"{lab.url}/v1"}}
        self.entries = []
        self.catalogues = []
        write_suite(self.root)

    def add(self, name, served="llama3", **entry):
        """Serve `served` (a vocabulary's name, a lab model, or None for nothing) and list it as lab/NAME."""
        self.serve(name, served)
        self.entries.append({"endpoint": "lab", "model": name} | entry)
        return self

    def serve(self, name, served):
        if served:
            self.lab.models[name] = LabModel(served) if isinstance(served, str) else served

    def add_controlled_trio(self):
        """The fewest models with which every control has a comparison to make."""
        self.add("a", LabModel("llama3", "llama3"), family="llama3", expect="llama3")
        self.add("b", LabModel("llama3", "chatml"), family="llama3", expect="llama3")
        return self.add("c", "qwen2", expect="qwen2")

    def open_gate(self):
        self.add_controlled_trio()
        self.run("--measure")
        assert self.run("--measure").ret == 0
        assert self.report["gate"]["state"] == "open"
        return self

    def write(self):
        tables = {
            "controls": self.controls,
            "endpoints": self.endpoints,
            "models": self.entries,
            "catalogues": self.catalogues,
        }
        text = tomlkit.dumps(self.settings | {name: table for name, table in tables.items() if table})
        (self.root / "models.toml").write_text(text, encoding="utf-8")

    def run(self, *arguments):
        self.write()
        self.lab.requests.clear()
        return self.pytester.runpytest_inprocess("-p", "no:hypothesispytest", *arguments)

    @property
    def report(self):
        return json.loads((self.root / "reports/report.json").read_bytes())

    @property
    def gate(self):
        return self.report["gate"]

    def model(self, name):
        return next(model for model in self.report["models"] if model["id"] in (name, f"lab/{name}"))

    def cassettes(self, name):
        return sorted((self.root / "cassettes" / portable_name(f"lab/{name}")).glob("*.json"))

    @property
    def posts(self):
        return [request for request in self.lab.requests if request.method == "POST"]
