"""Opening the suite with what the project's hooks add to it, to run it or only to print its plan."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from tokenprint.api.session import Session
from tokenprint.errors import TokenprintError
from tokenprint.plugin.options import Request
from tokenprint.probes import Occasion
from tokenprint.suite import Suite
from tokenprint.wire import BUILT_IN_FORMATS

_INTERRUPTED = "Interrupted. The models that finished are kept; `pytest --measure-resume` measures the rest."


@contextmanager
def plain_errors() -> Iterator[None]:
    """No traceback: users need none, and with -l one could show a key."""
    try:
        yield
    except (TokenprintError, OSError) as error:
        raise pytest.UsageError(str(error)) from None
    except KeyboardInterrupt:
        raise pytest.exit.Exception(_INTERRUPTED, pytest.ExitCode.INTERRUPTED) from None


def open_session(config: pytest.Config, root: Path) -> Session:
    formats = {wire.name: wire for wires in config.hook.pytest_tokenprint_wire_formats() for wire in wires}
    probes = [probe for probes in config.hook.pytest_tokenprint_probes() for probe in probes]
    return Session(Suite.open(root, BUILT_IN_FORMATS | formats), probes)


def print_plan(config: pytest.Config, root: Path, request: Request) -> None:
    with plain_errors():
        session = open_session(config, root)
        config.hook.pytest_tokenprint_before_measuring(config=config)
        session.list_for_a_plan()
        session.require_models(request.models)
        lines = session.plan(request.wants, Occasion(quick=request.quick), request.budget)
    flag = "--measure-quick" if request.quick else "--measure"
    print(*lines, f"This is only the plan, and nothing was measured. To carry it out, run `pytest {flag}`.", sep="\n")
