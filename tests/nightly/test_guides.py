"""The guides, followed word for word from an installed wheel, and the manual's links."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from tools import required_program

ROOT = Path(__file__).parents[2]
GUIDES = ("start", "audit", "watch", "identify")
PORT = "8765"
MOMENT = r"\d{4}-\d\d-\d\d( \d\d:\d\d)?"


def blocks_of(page):
    """Each fenced block's language and text."""
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def comparable(text):
    """The lines, less what differs between runs: dates, and the widths of columns."""
    return [" ".join(re.sub(MOMENT, "DATE", line).split()) for line in text.splitlines() if line.strip()]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables of a shell whose tokenprint comes from a wheel, and not from this checkout."""
    site = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT], check=True)
    path = os.pathsep.join([str(site / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {name: value for name, value in os.environ.items() if name != "CI" and not name.startswith("PYTEST_")}
    variables |= {"PATH": path, "PYTHONPATH": str(site)}
    where = subprocess.check_output(["python", "-c", "import tokenprint; print(tokenprint.__file__)"], env=variables)
    assert where.decode().startswith(str(site))
    return variables


@pytest.fixture
def port():
    """A free port in place of the guides' own. It stays bound, so that nothing takes it while the lab restarts."""
    with socket.socket() as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        yield str(held.getsockname()[1])


@contextmanager
def in_a_second_terminal(command, variables):
    options = {"env": variables, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([required_program("bash"), "-c", command], **options) as lab:
        try:
            assert lab.stdout.readline().startswith("http://")
            yield
        finally:
            os.killpg(lab.pid, signal.SIGTERM)
            lab.stdout.read()


def typed(commands, variables):
    """The output, and the shell's variables afterwards, its folder among them."""
    script = f"exec 3>&2 2>&1; trap 'echo \"[exit $?] $BASH_COMMAND\"' ERR\n{commands}\nenv -0 >&3"
    shell = [required_program("bash"), "-c", script]
    done = subprocess.run(shell, cwd=variables["PWD"], env=variables, capture_output=True, text=True)
    return done.stdout, dict(pair.split("=", 1) for pair in done.stderr.split("\0") if pair)


@pytest.mark.real
@pytest.mark.parametrize(("guide", "failures"), [("start", 1), ("audit", 2), ("watch", 1), ("identify", 0)])
def test_a_guide_ends_with_its_answer(guide, failures, installed, port, tmp_path):
    """`failures` are the commands that exit with 1, as they should on finding a fake or a swap."""
    blocks, variables, output, statuses = blocks_of(f"docs/{guide}.md"), installed | {"PWD": str(tmp_path)}, "", []
    assert blocks[-1][0] == "text"
    with ExitStack() as lab:
        for language, text in blocks if guide == "start" else [blocks_of("docs/start.md")[0], *blocks]:
            text = text.replace(PORT, port)
            if language == "text":
                assert [line for line in comparable(text) if line not in comparable(output)] == [], output
            elif "-m tokenprint.lab" in text:
                lab.close()
                lab.enter_context(in_a_second_terminal(text, installed))
            else:
                output, variables = typed(text, variables)
                statuses += re.findall(r"^\[exit (\d+)]", output, re.MULTILINE)
    assert statuses == ["1"] * failures


def test_the_readmes_examples_are_the_guides_own():
    in_guides = {line for guide in GUIDES for _, text in blocks_of(f"docs/{guide}.md") for line in text.splitlines()}
    examples = [text for language, text in blocks_of("README.md") if language == "console"]
    lines = [line for text in examples for line in text.splitlines()]
    parts = [part for line in lines for part in (line[2:].split("; ") if line.startswith("$ ") else [line])]
    assert (len(examples), [part for part in parts if part not in in_guides]) == (3, [])


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
