"""Writing the summary, and keeping the marks of what it has told."""

from collections.abc import Collection, Iterable, Sequence

from tokenprint.reports.summary import marks_that_hold, summarise
from tokenprint.store import Folder
from tokenprint.store.outputs import write_summary
from tokenprint.store.told import SUITE, read_marks, write_marks
from tokenprint.verdicts.schema import ModelVerdict, Report


def _told(folder: Folder, report: Report) -> dict[str, set[str]]:
    return read_marks(folder, [SUITE, *(model.id for model in report.models)])


def tell(folder: Folder, report: Report, models: Sequence[ModelVerdict], failures: Iterable[str]) -> str:
    """The marks are written last, so that a run that dies in between repeats itself and loses nothing."""
    told = _told(folder, report)
    summary = summarise(report, models, told, failures)
    write_summary(folder, summary.text)
    write_marks(folder, told | summary.marks)
    return summary.text


def forget_accepted(folder: Folder, report: Report, accepted: Collection[str]) -> None:
    """An accepted change is over, so the next one is told even if it has the same cause."""
    if models := [model for model in report.models if model.id in accepted]:
        told = _told(folder, report)
        write_marks(folder, told | {model.id: marks_that_hold(model, told[model.id]) for model in models})
