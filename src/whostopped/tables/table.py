"""One way to read a table, whatever its format."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from whostopped.core.errors import UsageError
from whostopped.tables.header import Header, MissingColumnError, Row
from whostopped.tables.limits import MAX_ROWS, check_size, too_many_rows
from whostopped.tables.text import objects, separated

_NOT_READ = {b"\x1f\x8b": "is compressed with gzip. Unpack it", b"\xd0\xcf\x11\xe0": "is an xls or locked workbook"}


class Table(Header):
    """A user's table. Iterate over it for `(line, row)`; the format is recognised from the content.

    A row holds the `known` columns under the caller's spelling, as stripped text; an empty cell is left out. The header
    is the record near the top that has every `required` column and the most `known` ones, whatever their letter case,
    spaces and punctuation. `rename` maps the file's names to known ones. `where(line)` begins a message about a row.

    Once a row has been read, `columns` are the known columns that the file has, `others` the rest, and `skipped`
    names titles and sheets that were passed over. In JSON Lines the first two grow as keys appear.
    """

    def __init__(
        self,
        path: str | Path,
        known: Iterable[str],
        *,
        required: Collection[str] = (),
        rename: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(Path(path), known, required, rename or {})

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        self.skipped.clear()
        try:
            for count, numbered in enumerate(self._open()):
                if count == MAX_ROWS:
                    raise too_many_rows(self.path)
                yield numbered
        except OSError as error:
            raise UsageError(f"{self.path} cannot be read: {error.strerror}.") from None

    def _open(self) -> Iterator[tuple[int, Row]]:
        check_size(self.path)
        with self.path.open("rb") as file:
            start = file.read(4096)
        if start.startswith(b"PK\x03\x04"):
            from whostopped.tables.xlsx import sheet_rows

            return sheet_rows(self)
        if start.startswith(b"PAR1"):
            from whostopped.tables.parquet import parquet_rows

            return parquet_rows(self)
        for magic, what in _NOT_READ.items():
            if start.startswith(magic):
                raise UsageError(f"{self.path} {what}; tables are read as CSV, TSV, JSON Lines, Parquet or xlsx.")
        start = start.removeprefix(codecs.BOM_UTF8).lstrip()
        if re.match(rb"\[\s*\{", start):
            raise MissingColumnError(f"{self.path} is one JSON array. Save it as JSON Lines, with one object a line.")
        return objects(self) if start.startswith(b"{") else separated(self)
