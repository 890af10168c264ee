"""Writing a new suite. Nothing that exists is overwritten."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from tokenprint.errors import TokenprintError
from tokenprint.scaffold.workflows import WORKFLOWS, place_of

_PYTEST_SETTINGS = ("pytest.toml", ".pytest.toml", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def _template(name: str) -> str:
    return files(__name__).joinpath("templates", name).read_text(encoding="utf-8")


def _suite_files(folder: Path, *, example: bool) -> Iterator[tuple[Path, str]]:
    kind = "example" if example else "blank"
    yield folder / "models.toml", _template(f"{kind}-models.toml")
    yield folder / "conftest.py", _template(f"{kind}-conftest.py.txt")
    yield folder / ".gitignore", _template("gitignore")
    # A pytest.ini would take precedence over a project's own settings, and so switch them off.
    if not any((folder / name).exists() for name in _PYTEST_SETTINGS):
        yield folder / "pytest.ini", _template("pytest.ini.txt")
    for module in sorted(files("tokenprint_controls").iterdir(), key=lambda module: module.name):
        if module.name.endswith(".py"):
            yield folder / "controls" / module.name, module.read_text(encoding="utf-8")


def _workflow_files(folder: Path) -> Iterator[tuple[Path, str]]:
    workflows, suite = place_of(folder)
    for name in WORKFLOWS:
        yield workflows / name, _template(name).replace("SUITE_FOLDER", suite)


def write_suite(folder: Path, *, example: bool = False, workflows: bool = False) -> dict[Path, bool]:
    """Each file of the suite, and whether it was written now."""
    written = {}
    for path, text in (*_suite_files(folder, example=example), *(_workflow_files(folder) if workflows else ())):
        written[path] = not (path.exists() or path.is_symlink())
        if written[path]:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
            except OSError as error:
                raise TokenprintError(f"{path} cannot be written: {error.strerror}. Choose another folder.") from None
    _ignore_dotenv(folder / ".gitignore")
    return written


def _ignore_dotenv(path: Path) -> None:
    """A suite's .env holds keys. This line is the one thing that is added to a file that exists."""
    if not path.is_symlink() and not {b".env", b"/.env", b".env*"} & set((content := path.read_bytes()).split()):
        path.write_bytes(content + b"\n" * (not content.endswith(b"\n") and bool(content)) + b".env\n")
