"""Every name that the manual gives to users."""

import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[2]
NAMES = {
    "tokenprint": "Audit ModelVerdict Report TokenprintError audit compare identify measure read_report replay",
    "tokenprint.lab": "Hosts Lab LabModel TEMPLATES faults",
    "tokenprint.plugin.checks": "check_control check_model",
    "tokenprint.probes": "Assessment Derived Inquiry Plan Probe Signal",
    "tokenprint.vocabularies": "load_file load_hub load_named",
    "tokenprint.wire": "Call WireFormat",
}


@pytest.mark.parametrize("module", NAMES)
def test_the_released_names_are_there(module):
    assert all(resolve_name(f"{module}:{name}") for name in NAMES[module].split())


def test_every_import_in_the_manual_works():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    imports = re.findall(r"^from (tokenprint[\w.]*) import (.+)", manual, re.MULTILINE)
    names = {f"{module}:{name}" for module, listed in imports for name in listed.split(", ")}
    names |= set(re.findall(r"\b(tokenprint\.[\w.]+)\(", manual))
    assert len(names) > 10
    # The tests of the extra import its names, since they need it installed.
    assert all(resolve_name(name) for name in names if "authorship" not in name)


def test_the_command_line_loads_no_authorship_module_unasked():
    code = (
        "import sys; from tokenprint.cli import main; main(['--help'], standalone_mode=False);"
        "sys.exit(any('authorship' in name for name in sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, "authorship" in result.stdout) == (0, True)
