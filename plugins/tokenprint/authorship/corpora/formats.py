"""Parses JSON Lines and CSV files into rows of named fields."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path

from tokenprint.errors import TokenprintError

Fields = dict[str, object]

CSV_SUFFIXES = (".csv", ".tsv")
_DELIMITERS = ",;\t|"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TokenprintError(f"{path} is not UTF-8 (see byte {error.start}). Save it as UTF-8.") from error
    except OSError as error:
        raise TokenprintError(f"Cannot read {path}: {error.strerror}.") from error


def read_rows(path: Path, required: str) -> Iterator[tuple[int, Fields]]:
    """Each row with its line number. Every row has the field `required`; field names are in lower case."""
    content = read_text(path)
    if path.suffix.lower() in CSV_SUFFIXES:
        return _csv_rows(path, content, required)
    return _json_rows(path, content, required)


def _field_name(name: str) -> str:
    return "_".join(name.lower().split())


def _json_rows(path: Path, content: str, required: str) -> Iterator[tuple[int, Fields]]:
    # Not splitlines(): it also cuts at U+2028, which JSON allows inside a string.
    for number, line in enumerate(content.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            parsed = json.loads(line)
        except json.JSONDecodeError as error:
            raise TokenprintError(
                f"{path}, line {number}: not JSON ({error.msg}: column {error.colno}). "
                "Write one whole object on each line, or give a .csv file."
            ) from error
        row = {_field_name(name): value for name, value in parsed.items()} if isinstance(parsed, dict) else {}
        if required not in row:
            raise TokenprintError(f'{path}, line {number}: expected one object with the field "{required}".')
        yield number, row


def _csv_rows(path: Path, content: str, required: str) -> Iterator[tuple[int, Fields]]:
    lines = io.StringIO(content).readlines()
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    header_line, delimiter, header = _csv_header(path, lines, required)
    reader = csv.reader(lines[header_line:], delimiter=delimiter, strict=True, skipinitialspace=True)
    number = header_line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and list(map(_field_name, cells)) != header:
                if any(cells[len(header) :]) or len(cells) <= header.index(required):
                    raise csv.Error(f"{len(cells)} cells under a header of {len(header)}")
                yield number, dict(zip(header, cells, strict=False))
            number = header_line + reader.line_num + 1
    except csv.Error as error:
        raise TokenprintError(
            f"{path}, line {number}: {error}. Put each text in double quotes, and double any inside it."
        ) from error


def _csv_header(path: Path, lines: list[str], required: str) -> tuple[int, str, list[str]]:
    """The first line that names the required column. Spreadsheets put titles above it."""
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = list(map(_field_name, cells))
            if required in header:
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise TokenprintError(f'{path}, line {number}: two columns are called "{repeated[0]}".')
                return number, delimiter, header
    raise TokenprintError(f'{path} has no header with a column called "{required}".')
