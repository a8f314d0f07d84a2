"""Finding the logs under the paths that the user names, and the importer for each."""

import codecs
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from whostopped.audit.documents import MAX_DOCUMENT, parse, read_document
from whostopped.audit.entry import Context, Entry
from whostopped.audit.importers import ARCHIVES, DOCUMENTS, LINES, table
from whostopped.core.errors import UsageError
from whostopped.tables import MissingColumnError, check_size

# In a folder, other files are not opened. A file that is named outright may be called anything.
SUFFIXES = {".json", ".jsonl", ".ndjson", ".eval", ".csv", ".tsv", ".parquet", ".xlsx"}


class UnrecognizedError(UsageError):
    """A file is sound, and is not a log."""


def find(paths: Iterable[Path]) -> dict[Path, bool]:
    """Each file once, in a fixed order, and whether it was named outright."""
    found: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist. Name log files, or folders that hold them.")
        for file in _walk(path) if path.is_dir() else [path]:
            if file is path or file.resolve() not in found:
                found[file.resolve()] = file, file is path
    return dict(found.values())


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith("."))
        seen.add(real)
        # Hidden files and Excel's locks are the system's, not the user's.
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))


def entries(path: Path, named: bool, context: Context, skipped: list[Path]) -> Iterator[Entry]:
    """The trials of one file. One in a folder that is not a log joins `skipped`; a broken one is always an error."""
    if not named and path.suffix.lower() not in SUFFIXES:
        skipped.append(path)
        return
    try:
        yield from _read(path, context)
    except (UnrecognizedError, MissingColumnError):
        if named or (path.suffix.lower() == ".json" and not path.stat().st_size):
            raise
        skipped.append(path)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None


def _read(path: Path, context: Context) -> Iterator[Entry]:
    check_size(path)
    with path.open("rb") as file:
        start = file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith(b"PK\x03\x04"):
        return next((importer for importer in ARCHIVES if importer.recognizes(path)), table).read(path, context)
    if not (start.startswith(b"{") or (start.startswith(b"[") and path.suffix.lower() == ".json")):
        return table.read(path, context)

    first, alone = _first_line(path)
    if importer := next((importer for importer in LINES if first and importer.recognizes_line(first)), None):
        return importer.read_lines(path, context)
    if first is None or alone:
        document = first or read_document(path)
        for importer in DOCUMENTS:
            if isinstance(document, dict) and importer.recognizes_document(document):
                return importer.read_document(document, path, context)
    if first is None:
        raise UnrecognizedError(
            f"{path} is JSON, but not a log of AgentDojo, Inspect, promptfoo, HarmBench or JailbreakBench. "
            "Save a table of your own as CSV, or as JSON Lines with one object a line."
        )
    return table.read(path, context)


def _first_line(path: Path) -> tuple[dict | None, bool]:
    """The first line where it is a whole object, and whether it is the only one."""
    with path.open("rb") as file:
        lines = (
            line for line in iter(lambda: file.readline(MAX_DOCUMENT), b"") if line.strip(codecs.BOM_UTF8 + b" \t\r\n")
        )
        try:
            first = parse(next(lines), path)
        except UsageError:
            return None, False
        return (first, next(lines, None) is None) if isinstance(first, dict) else (None, False)
