"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from whostopped.core.errors import UsageError
from whostopped.tables.header import SEARCHED, Header, Record, Row, as_text
from whostopped.tables.limits import MB, check_archive

# A sheet is held whole, as a full grid, however few of its cells are filled.
MAX_UNPACKED = 512 * MB
MAX_CELLS = 12_000_000
_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["']""")


def _check(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_archive(path, (part.file_size for part in archive.infolist()), MAX_UNPACKED)
        for name in archive.namelist():
            columns, rows, tail = {b"A"}, 0, b""
            with archive.open(name) as part:
                while chunk := part.read(MB):
                    if cells := _CELL.findall(tail + chunk):
                        letters, numbers = zip(*cells, strict=True)
                        columns.update(letters)
                        rows = max(rows, *map(int, set(numbers)))
                    tail = chunk[-32:]
            width = max(sum((c - 64) * 26**i for i, c in enumerate(column.upper()[::-1])) for column in columns)
            if width * rows > MAX_CELLS:
                raise UsageError(
                    f"{path} has a sheet of {rows:,} rows by {width:,} columns, and the limit is {MAX_CELLS:,} cells. "
                    "Delete the unused rows and columns, or save it as CSV."
                )


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    if sheet.start is None:
        return
    # A cell merged down over several rows is seen in each of them, and stored in the first alone.
    starts: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        starts.setdefault(top, {})[left - sheet.start[1]] = bottom
    merged: dict[int, int] = {}
    above: list[str] = []
    for number, typed in enumerate(sheet.iter_rows()):
        cells = [as_text(cell) for cell in typed]
        merged = {place: bottom for place, bottom in merged.items() if bottom >= number and 0 <= place < len(cells)}
        for place in merged:
            cells[place] = above[place]
        merged |= starts.get(number, {})
        above = cells
        yield number + 1, cells


def sheet_rows(header: Header) -> Iterator[tuple[int, Row]]:
    """The rows of the one sheet that best fits the caller's columns."""
    header.unit = "row"
    try:
        _check(header.path)
        # Given a path, calamine would go by its extension.
        with header.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet, line = _choose(header, book)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UsageError(f"{header.path} cannot be read as an xlsx workbook: {error}. Save it again.") from None
    return header.rows(_records(sheet), line)


def _choose(header: Header, book: CalamineWorkbook) -> tuple[CalamineSheet, int]:
    chosen, best, tied, seen = None, (0, 0), None, []
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        head = list(islice(_records(sheet), SEARCHED))
        seen = seen or next((cells for _, cells in head if any(cells)), [])
        fit = header.best(head)
        if fit[0] > best[0]:
            chosen, best, tied = sheet, fit, None
        elif fit[0] == best[0]:
            tied = name
    if chosen is None:
        raise header.missing(seen)
    if tied is not None:
        raise UsageError(
            f"{header.path}: the sheets '{chosen.name}' and '{tied}' both hold such a table. Save each as its own file."
        )
    header.skipped += [f"the sheet '{name}'" for name in book.sheet_names if name != chosen.name]
    return chosen, best[1]
