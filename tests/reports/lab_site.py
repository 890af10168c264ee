"""A site of 300 lab models, measured on five nights."""

import subprocess
import sys
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from site_helpers import MARKUP, model_in
from suites import UserSuite

import tokenprint
from tokenprint import clock
from tokenprint.lab import Hosts, Lab, LabModel, faults
from tokenprint.lab.exchange import Refusal
from tokenprint.reports.site import render_site
from tokenprint.verdicts.schema import Report

LONG_NAME = "an-unreasonably-long-name" + "x" * 120
VOCABULARIES = ("llama3", "qwen2", "tekken", "llama4")
OWN_TEST = (
    "import pytest\n@pytest.mark.tokenprint_gate\ndef test_has_an_id(tokenprint_model): assert tokenprint_model.id\n"
)


class RefusesInMarkup(faults.Fault):
    def admit(self, request):
        raise Refusal(404, MARKUP)


def list_model(suite, id, served=None, label="Other", **fields):
    architecture = {"tokenizer": label, "output_modalities": ["text"]}
    pricing = {"prompt": "0", "completion": "0"}
    suite.lab.catalogue.append({"id": id, "architecture": architecture, "pricing": pricing} | fields)
    suite.serve(id, served)


def list_300_models(suite):
    suite.catalogues.append({"endpoint": "lab"})
    suite.endpoints["lab"]["note"] = f"Lab data. {MARKUP}"
    suite.add_controlled_trio()
    for name in "abc":
        list_model(suite, name)
    for number in range(24):
        vocabulary = VOCABULARIES[number % 4]
        contract = {"supported_parameters": ["max_tokens", *["top_k"] * (vocabulary == "tekken")]}
        list_model(suite, f"acme/model-{number}", LabModel(vocabulary, "chatml"), **contract)
        for variant in ("batch", "free", "nitro"):
            list_model(suite, f"acme/model-{number}:{variant}")
    for number in range(22):
        relative = LabModel("llama3", faults=[faults.Miscounts("buffalo", 1 + number)])
        list_model(suite, f"stealth/relative-{number}", relative)
    special = {
        MARKUP: LabModel("llama3", provider=MARKUP),
        LONG_NAME: "qwen2",
        "שלום-7b": "tekken",
        "swapped": "llama3",
        "swapped-earlier": "llama4",
        "refusing": LabModel("llama3", faults=[RefusesInMarkup()]),
        "rounded": LabModel("llama3", faults=[faults.Rounded()]),
        "filtered": LabModel("llama3", faults=[faults.Filtered("👍")]),
        "flipping": LabModel("llama3", faults=[faults.FlippingOverhead()]),
    }
    for name, served in special.items():
        list_model(suite, name, served)
    list_model(suite, "mislabelled", "qwen2", "Llama3")
    list_model(suite, "qwen-2.5-72b", "llama3")
    for number in range(299 - len(suite.lab.catalogue)):
        list_model(suite, f"router/auto-{number}", label="Router")


@dataclass
class Site:
    folder: Path
    report: Report

    def url(self, name):
        return f"{self.folder.as_uri()}/{name}"

    def model(self, name):
        return model_in(self.report, name)

    def showing(self, report, name):
        """Another report's site, in a folder within this one's parent."""
        for file, content in render_site(report).items():
            (path := self.folder.with_name(name) / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return f"../{name}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Five nights. One catalogue model is swapped on the second, and another on the last."""
    root = tmp_path_factory.mktemp("site")
    with Lab({}, catalogue=[]) as lab, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.delenv("CI", raising=False)
        suite, now = UserSuite(SimpleNamespace(path=root), lab), clock.now
        list_300_models(suite)
        suite.write()
        (root / "controls/test_own.py").write_text(OWN_TEST)
        for nights_ago in (4, 3, 2, 1):
            patch.setattr(clock, "now", lambda nights_ago=nights_ago: now() - timedelta(days=nights_ago))
            tokenprint.measure(root, None if nights_ago == 4 else ["lab/swapped-earlier"])
            suite.serve("swapped-earlier", "qwen2")
        suite.serve("swapped", "tekken")
        hosts = [LabModel("qwen2", template, provider=f"{template} {MARKUP}") for template in ("chatml", "llama3")]
        list_model(suite, "rerouted", Hosts(hosts, ignores_pin=0.2))
        command = [sys.executable, "-m", "pytest", "--measure-quick"]
        result = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert " 1 failed" in result.stdout, result.stdout + result.stderr
    return Site(root / "reports/site", Report.model_validate(suite.report))
