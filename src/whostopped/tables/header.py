"""Finding the caller's columns in a table, and its header among the titles above it."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from whostopped.core.errors import UsageError
from whostopped.core.words import plural

Row = dict[str, str]
Record = tuple[int, Sequence[str]]  # the line on which it starts, and its cells

SEARCHED = 50  # records, for the header
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class MissingColumnError(UsageError):
    """The file is not the table that the caller is looking for."""


def fold(name: str) -> str:
    """A name without its letter case, spaces or punctuation: `Task done` is `task_done` and `TaskDone`."""
    return _NOT_ALPHANUMERIC.sub("", name.casefold())


def as_text(value: object) -> str:
    """A typed cell as a CSV would hold it, so that every format gives the same rows."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))  # a spreadsheet has no integers
        case bool() | dict() | list():
            return msgspec.json.encode(value).decode()
    return str(value)


class Header:
    """What is looked for in one file, and what was found."""

    def __init__(self, path: Path, known: Iterable[str], required: Collection[str], rename: Mapping[str, str]) -> None:
        self.path = path
        self.required = required
        self.unit = "line"
        self.typed = True  # False for separated values, where every cell is text
        self.columns: list[str] = []
        self.others: list[str] = []
        self.skipped: list[str] = []
        # A renamed column displaces the one that bears its new name.
        self._names = {fold(name): name for name in known if name not in rename.values()}
        self._names |= {fold(theirs): ours for theirs, ours in rename.items()}

    def where(self, line: int) -> str:
        return f"{self.path}, {self.unit} {line}"

    def name(self, cell: str) -> str | None:
        """The caller's name for a column, which is noted as found."""
        name = self._names.get(fold(cell))
        found, shown = (self.columns, name) if name else (self.others, cell.strip())
        if shown and shown not in found and len(found) < 1000:
            found.append(shown)
        return name

    def fit(self, cells: Iterable[str]) -> int:
        """How well a record would do as the header; 0 where it would not do."""
        names = {self._names.get(fold(cell)) for cell in cells if len(cell) < 200} - {None}
        return len(names) if names.issuperset(self.required) else 0

    def best(self, head: Iterable[Record]) -> tuple[int, int]:
        """The fit and the line of the first record that fits best."""
        return max(((self.fit(cells), line) for line, cells in head), key=lambda pair: pair[0], default=(0, 0))

    def missing(self, seen: Iterable[str]) -> MissingColumnError:
        shown = ", ".join(cell.strip() for cell in seen if cell.strip())[:200]
        if not shown:
            return MissingColumnError(f"{self.path} is empty.")
        names = [f"'{name}'" for name in self.required or sorted(set(self._names.values()))]
        wanted = (" and " if self.required else " or ").join(names)
        return MissingColumnError(
            f"{self.path} has no column named {wanted}. It has: {shown!r}. Add or rename the column."
        )

    def places(self, line: int, cells: Sequence[str]) -> list[tuple[int, str]]:
        places = [(place, name) for place, cell in enumerate(cells) if (name := self.name(cell))]
        names = [name for _, name in places]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"{self.where(line)}: two columns are named '{twice}'. Remove or rename one.")
        return places

    def rows(self, records: Iterator[Record], header_line: int) -> Iterator[tuple[int, Row]]:
        """The rows under the header. Blank rows, and the header's repeats in joined files, hold no data."""
        header: Sequence[str] = ()
        titles = 0
        for line, header in records:
            if line == header_line:
                break
            titles += any(cell.strip() for cell in header)
        if titles:
            self.skipped.append(f"{plural(titles, f'title {self.unit}')} above the header")
        places = self.places(header_line, header)
        width = max(place for place, cell in enumerate(header) if cell.strip()) + 1
        for line, cells in records:
            if len(cells) != width and not self._whole(line, cells, width, len(header)):
                continue
            row = {name: text for place, name in places if (text := cells[place].strip())}
            if (row or any(cell.strip() for cell in cells)) and cells != header:
                yield line, row

    def _whole(self, line: int, cells: Sequence[str], width: int, full: int) -> bool:
        if not any(cell.strip() for cell in cells):
            return False
        if len(cells) < width or any(cell.strip() for cell in cells[full:]):
            raise UsageError(
                f"{self.where(line)}: the row has {plural(len(cells), 'cell')}, and the header has "
                f"{width}. Mend or remove it; a cell that holds the separator or a line break needs quotes."
            )
        return True
