"""How a reader replays a report, and why the replay may differ from it."""

from tokenprint.findings import some_of
from tokenprint.verdicts.schema import ReplayCause, ReplayDifference, Report

ARCHIVE_FOLDER = "evidence"
ARCHIVE = f"{ARCHIVE_FOLDER}.zip"

_WHY: dict[ReplayCause, str] = {
    "outage": "The run that wrote this report could not measure {models}. A replay shows the last earlier result "
    "instead, if there is one.",
    "age": "The result of {models} was older than the suite allows (`max_age_days`) when this report was written. A "
    "replay has no age limit, so it does not object to that.",
    "clock": "A recording of {models} is dated wrongly. What a replay makes of that depends on when you run it.",
    "ci": "In CI, nothing had been accepted to compare {models} with. A replay outside CI does not object to that.",
    "unreadable-files": "Some stored files of {models} are missing, damaged or from a newer tokenprint. They are not "
    "in the archive, so a replay judges from the remaining files alone, and may pass what this report could not check.",
    "former-models": "This report also rests on the files of models that have left the suite. They are not in the "
    "archive, so a replay does not object to them.",
    "attributor": "The essays of {models} were judged by a trained attributor, which is not in the archive. A replay "
    "says nothing of their style.",
    "plugin": "Reading the recordings of {models} needs a plugin, which is not in the archive. Ask the report's author "
    "for it.",
    "listing": "The run that wrote this report could not fetch a list of models. A replay uses the last list that was "
    "recorded, and does not mention the failure.",
    "own-tests": "A test that the report's author wrote did not pass. The archive holds no code, so a replay does not "
    "run that test, and may name the model families that this report holds back or calls provisional.",
    "partial-run": "Some of tokenprint's tests were left out or did not pass as they should when this report was "
    "written. A replay runs them all, so it may name the model families that this report holds back or calls "
    "provisional.",
}


def replay_commands(report: Report) -> list[str]:
    """tokenprint is on no registry, so the install line names a folder. The version makes pip refuse any other."""
    release = f" pytest-tokenprint=={report.version}" if report.version else ""
    return [
        "python3 -m venv venv",
        ". venv/bin/activate",
        f"pip install ./tokenprint{release}",
        f"python -m zipfile -e {ARCHIVE} .",
        f"cd {ARCHIVE_FOLDER}",
        "tokenprint init .",
        "pytest",
    ]


def why_it_differs(difference: ReplayDifference, model: str | None = None) -> str:
    """Said of one model, or of all that it concerns."""
    return _WHY[difference.cause].format(models=model or some_of(difference.models))
