"""All that a report is made from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tokenprint.review import Case
from tokenprint.roster import Roster
from tokenprint.run.probes import Probes
from tokenprint.suite import Suite


class Evidence(NamedTuple):
    suite: Suite
    probes: Probes
    roster: Roster
    cases: Mapping[str, Case]
    orphans: Sequence[Case] = ()
