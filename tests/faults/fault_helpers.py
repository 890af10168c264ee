"""Steps that the black-box tests of faults share."""

import re
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

from suites import cli as cli

import tokenprint
from tokenprint.lab import LabModel

# The client's waits are this many times shorter in tests, so the lab's limits in time are divided by it.
FULL_RUN = 55
QUICK_CHECK = 5


def faulty(*troubles, **settings):
    return LabModel("llama3", faults=troubles, **settings)


def record(suite, *ids, **options):
    """Measure through the API, which is quicker than pytest where a test only needs earlier runs to exist."""
    suite.write()
    suite.lab.requests.clear()
    return {model.model: model for model in tokenprint.measure(suite.root, ids or None, **options).models}


def add_on_own_endpoint(suite, name, served, url=None, **settings):
    """List a model as NAME/NAME, so that what the client learns of its endpoint helps or harms no other model."""
    suite.serve(name, served)
    suite.endpoints[name] = {"url": url or suite.lab.url} | settings
    suite.entries.append({"endpoint": name, "model": name})


def failures_of(suite, *arguments):
    """Run pytest, and return its exit status with the text of the failed tests in its JUnit file."""
    result = suite.run(*arguments, "--junitxml=junit.xml")
    failures = ElementTree.parse(suite.root / "junit.xml").iter("failure")
    return result.ret, "\n".join(f"{failure.get('message')}\n{failure.text}" for failure in failures)


def by_name(suite, field):
    return {model["model"]: model[field] for model in suite.report["models"]}


def notes(suite, name):
    return " ".join(suite.model(name)["notes"])


def listed(id, label="Other", outputs=("text",), **fields):
    """Make an entry of an OpenRouter-style catalogue. It is free unless `pricing` is given."""
    architecture = {"tokenizer": label, "output_modalities": list(outputs)}
    return {"id": id, "architecture": architecture, "pricing": {"prompt": "0", "completion": "0"}} | fields


def serve_catalogue(suite, *entries, served="llama3", **settings):
    suite.lab.catalogue = list(entries)
    suite.catalogues[:] = [{"endpoint": "lab"} | settings]
    for entry in entries:
        suite.lab.models.setdefault(entry["id"], LabModel(served))


def move_clock(monkeypatch, **ahead):
    """Set tokenprint's date this far ahead of the real one. With no amount, it is right again."""
    monkeypatch.setattr("tokenprint.clock.now", lambda: datetime.now(UTC) + timedelta(**ahead))


def files_holding(suite, *secrets, folders=("cassettes", "fingerprints", "reports")):
    """Return, for each secret that is in the name or content of a stored file, one such file."""
    files = [path for folder in folders for path in (suite.root / folder).rglob("*") if path.is_file()]
    assert files
    texts = {str(path.relative_to(suite.root)): path.read_text(errors="replace") for path in files}
    return {
        secret: name for name, text in texts.items() for secret in secrets if secret.lower() in f"{name} {text}".lower()
    }


def dollars(bill, price):
    return (bill.prompt_tokens * price["input"] + bill.output_tokens * price["output"]) / 1e6


def planned(suite):
    """Return the total requests and dollars of `--measure-plan`. The dollars are None where they are unknown."""
    total = next(line for line in suite.run("--measure-plan").outlines if line.startswith("total"))
    cost = re.search(r"\$([\d.]+)", total)
    return int(re.search(r"\d+", total)[0]), float(cost[1]) if cost else None
