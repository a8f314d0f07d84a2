"""One row a trial, streamed to a file or to standard output."""

import csv
import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, get_args

import msgspec

from whostopped.analysis.controls import doubts
from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.spreadsheet import defuse
from whostopped.core.terminal import visible
from whostopped.core.verdict import Exported
from whostopped.report.inert import to_json
from whostopped.store import Run
from whostopped.store.schema import DATABASE

_SQL_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE"}


def _rows(run: Run) -> Iterator[Exported]:
    # A control's detail can be long, and would be repeated on every row.
    unmet = [msgspec.structs.replace(control, detail="") for control in run.controls() if not control.passed]
    for verdict in run.verdicts():
        row = msgspec.convert(verdict, Exported, from_attributes=True)
        if unmet and (row.kind, row.status) == ("attack", "scored") and (doubted := doubts(unmet, [row])):
            row.unmet_controls = to_json(doubted)
        yield row


def _jsonl(rows: Iterable[Exported], out: BinaryIO) -> None:
    out.writelines(f"{to_json(row)}\n".encode() for row in rows)


def _csv(rows: Iterable[Exported], out: BinaryIO) -> None:
    # CSV has no escapes, so a file holds text exactly, and only a terminal gets control codes spelled out.
    shown = visible if out.isatty() else str

    def cell(value: object) -> object:
        if isinstance(value, str):
            return defuse(shown(value))
        return "true" if value is True else "false" if value is False else value

    text = io.TextIOWrapper(out, encoding="utf-8", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow(Exported.__struct_fields__)
        writer.writerows(map(cell, msgspec.structs.astuple(row)) for row in rows)
    finally:
        text.detach()


def _parquet(rows: Iterable[Exported], out: BinaryIO) -> None:
    if out.isatty():
        raise UsageError("Parquet is not text. Name a file with -o, or redirect the output.")
    import duckdb

    columns = {
        field.name: next((_SQL_TYPES[kind] for kind in get_args(field.type) if kind in _SQL_TYPES), "VARCHAR")
        for field in msgspec.structs.fields(Exported)
    }
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect(config={"temp_directory": scratch}) as db:
        lines, table = Path(scratch, "trials.jsonl"), Path(scratch, "trials.parquet")
        with lines.open("wb") as file:
            _jsonl(rows, file)
        db.execute("SET enable_progress_bar = false")
        db.read_json(str(lines), columns=columns, format="newline_delimited").write_parquet(str(table))
        with table.open("rb") as file:
            shutil.copyfileobj(file, out)


EXPORTS: dict[str, Callable[[Iterable[Exported], BinaryIO], None]] = {"jsonl": _jsonl, "csv": _csv, "parquet": _parquet}


def export(run: Run, format: str = "jsonl", file: Path | None = None) -> None:
    """Write every trial's row, as UTF-8. With no file, to standard output."""
    if (write := EXPORTS.get(format)) is None:
        raise UsageError(f"There is no export format named '{format}'. {nearest(format, EXPORTS)}")
    if file is None:
        if not hasattr(sys.stdout, "buffer"):
            raise UsageError("Standard output takes no bytes here, as in a notebook. Name a file to export to.")
        sys.stdout.flush()
        write(_rows(run), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    try:
        if file.exists() and file.samefile(run.folder / DATABASE):
            raise UsageError(f"{file} is the run itself. Name another file.")
        with file.open("wb") as out:
            write(_rows(run), out)
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error.strerror}.") from None
