"""Reports to render, and the text of their pages."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from html import unescape
from pathlib import Path

import tokenprint
from tokenprint.files import portable_name
from tokenprint.probes.behaviour.schema import BehaviourPower, BehaviourVerdict, Point, SameAs
from tokenprint.verdicts.schema import PastChange

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;"
FIRST_CHECK = datetime(2027, 3, 1, tzinfo=UTC)


def page_of(name):
    return f"models/{portable_name(f'lab/{name}')}.html"


def text_of(html):
    """Inline elements join their text, as they do in a browser."""
    inline = re.sub(r"</?(bdi|span|time|code|b|strong|em|a)\b[^>]*>", "", html.decode())
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", inline)).split())


@cache
def released_report():
    """A stored suite in which lab/accepted, lab/pending and lab/reverted were swapped, and lab/essayist was not."""
    return tokenprint.replay(Path(__file__).parents[1] / "released/0.2.0")


def model_in(report, name):
    return next(model for model in report.models if model.id == f"lab/{name}")


def with_model(report, name, **fields):
    models = [model.model_copy(update=fields) if model.id == f"lab/{name}" else model for model in report.models]
    return report.model_copy(update={"models": models})


def checks(*distances, threshold=0.5):
    return [
        Point(time=FIRST_CHECK + timedelta(days=day), distance=distance, threshold=threshold)
        for day, distance in enumerate(distances)
    ]


def with_a_behaviour_swap(report, name, like):
    """lab/NAME has begun to behave as lab/LIKE does."""
    behaviour = BehaviourVerdict(
        outcome="changed",
        detail=f"Its probabilities moved by 1.0. {MARKUP}",
        resembles=f"lab/{like}",
        evidence="log-probabilities",
        points=checks(0.0, 0.25, 0.1, 1.0, 0.9),
        same_as=SameAs(model="elsewhere/original", outcome="contradicted", detail="they are 0.8 apart"),
    )
    change = PastChange(
        time=behaviour.points[3].time, cause="behaviour", probe="behaviour", before="as enrolled", after="1.0 away"
    )
    power = BehaviourPower(summary="It tells 5 of 6 pairs apart.", alike=[(f"lab/{like}", MARKUP)])
    swapped = with_model(report, name, behaviour=behaviour, change="behaviour", open_changes=[change])
    return swapped.model_copy(update={"behaviour": power})
