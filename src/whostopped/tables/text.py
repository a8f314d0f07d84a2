"""Tables in text: separated values and JSON Lines."""

import contextlib
import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pydantic_core import from_json

from whostopped.core.content import Json
from whostopped.core.errors import UsageError
from whostopped.tables.header import SEARCHED, Header, Record, Row, as_text
from whostopped.tables.limits import MAX_LINE, MB

SEPARATORS = ",\t;|"


def _lines(path: Path) -> Iterator[str]:
    # Bad bytes are let through as surrogates, so that only the line that holds them is refused, by its number.
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise UsageError(f"{path}, line {number}: the line is over {MAX_LINE // MB} MB, which is the limit.")
            if (number == 1 and "\0" in line) or not (line.isascii() or _is_unicode(line)):
                raise UsageError(f"{path}, line {number}: this is not UTF-8 text. Save the file as UTF-8 (CSV UTF-8).")
            yield line


def _is_unicode(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True


def _records(path: Path, separator: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(_lines(path), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"{path}, line {line}: the quotes do not match ({error}). Close the cell, and double any quote in it."
        ) from None


def _head(path: Path, separator: str) -> list[Record]:
    head: list[Record] = []
    # Under the wrong separator, quotes seem broken. If they really are, reading the rows says so.
    with contextlib.suppress(UsageError):
        head.extend(islice(_records(path, separator), SEARCHED))
    return head


def separated(header: Header) -> Iterator[tuple[int, Row]]:
    """The separator is the one under which the caller's columns appear."""
    header.typed = False
    fits = {separator: header.best(_head(header.path, separator)) for separator in SEPARATORS}
    separator = max(fits, key=lambda separator: fits[separator][0])
    fit, line = fits[separator]
    if not fit:
        raise header.missing(islice(filter(str.strip, _lines(header.path)), 1))
    return header.rows(_records(header.path, separator), line)


def json_lines(path: Path) -> Iterator[tuple[int, Json]]:
    """The objects of a JSON Lines file, each with its line."""
    for number, line in enumerate(_lines(path), 1):
        if line.isspace():
            continue
        try:
            item = from_json(line)  # unlike msgspec, it takes the NaN that Python's own writer leaves for a gap
        except ValueError:
            item = None
        if not isinstance(item, dict):
            raise UsageError(f"{path}, line {number}: this is not one whole JSON object. Mend or remove the line.")
        yield number, item


def objects(header: Header) -> Iterator[tuple[int, Row]]:
    """JSON Lines has no header, so each key is looked up when it first appears."""
    names: dict[str, str | None] = {}
    for line, item in json_lines(header.path):
        if not item.keys() <= names.keys():
            first = not names
            header.places(line, list(item))
            names = {key: header.name(key) for key in item} | (names if len(names) < 1000 else {})
            if first and not header.fit(item):
                raise header.missing(item)
        row = {
            name: text
            for key, value in item.items()
            if value is not None and (name := names[key]) and (text := as_text(value).strip())
        }
        yield line, row
