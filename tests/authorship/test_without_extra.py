import subprocess
import sys

PROGRAM = """
import sys
from tokenprint.cli.authorship import EXTRA_MODULES, authorship
from tokenprint.errors import TokenprintError

assert not EXTRA_MODULES & set(sys.modules)
sys.modules.update(dict.fromkeys(EXTRA_MODULES))  # Makes importing them fail.
for name in authorship.commands:
    authorship([name, "--help"], standalone_mode=False)
try:
    authorship(["train", sys.argv[1], "--out", sys.argv[2]], standalone_mode=False)
except TokenprintError as error:
    print(error)
"""


def test_help_needs_no_extra_and_a_command_says_how_to_install_it(essays_file, tmp_path):
    result = subprocess.run([sys.executable, "-c", PROGRAM, essays_file, tmp_path], capture_output=True, text=True)
    assert 'pip install ".[authorship]"' in result.stdout, result.stderr
