"""Parquet files."""

import glob
from collections.abc import Iterator

import duckdb

from whostopped.core.errors import UsageError
from whostopped.tables.header import Header, Row
from whostopped.tables.limits import MAX_BYTES, MAX_ROWS, MB, check_archive, too_many_rows

# DuckDB would otherwise fetch extensions from the network.
_CONFIG = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}


def parquet_rows(header: Header) -> Iterator[tuple[int, Row]]:
    header.unit = "row"
    try:
        with duckdb.connect(config={**_CONFIG, "memory_limit": "600MB", "temp_directory": ""}) as db:
            yield from _rows(header, db)
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0]
        raise UsageError(f"{header.path} cannot be read as Parquet: {reason}") from None


def _rows(header: Header, db: duckdb.DuckDBPyConnection) -> Iterator[tuple[int, Row]]:
    path = header.path
    file = [glob.escape(str(path.resolve()))]
    sizes = db.execute("SELECT total_uncompressed_size FROM parquet_metadata(?)", file).fetchall()
    check_archive(path, (size for (size,) in sizes))
    [(count,)] = db.execute("SELECT num_rows FROM parquet_file_metadata(?)", file).fetchall()
    if count > MAX_ROWS:
        raise too_many_rows(path)

    source = "FROM read_parquet(?, hive_partitioning = false)"
    schema = db.execute(f"DESCRIBE SELECT * {source}", file).fetchall()
    given = [column[0] for column in schema]
    if not header.fit(given):
        raise header.missing(given)
    places = header.places(1, given)
    # Columns are named by position, so nothing from the file enters a query.
    cells = [_text(f"#{place + 1}", schema[place][1]) for place, _ in places]
    # A dictionary lets a small file repeat one long cell in every row, which its metadata does not show.
    lengths = " + ".join(f"coalesce(strlen({cell}), 0)" for cell in cells)
    db.execute(f"SELECT {lengths} {source}", file)
    total = 0
    while batch := db.fetchmany(2048):
        if (total := total + sum(length for (length,) in batch)) > MAX_BYTES:
            raise UsageError(f"{path} unpacks to more than {MAX_BYTES // MB:,} MB, which is the limit. Split it.")

    names = [name for _, name in places]
    db.execute(f"SELECT {', '.join(cells)} {source}", file)
    records = (record for batch in iter(lambda: db.fetchmany(256), []) for record in batch)
    for number, record in enumerate(records, 1):
        yield number, {name: text for name, cell in zip(names, record, strict=True) if cell and (text := cell.strip())}


def _text(column: str, kind: str) -> str:
    if kind in ("DOUBLE", "FLOAT"):  # pandas writes whole numbers so, with NaN for a gap
        return rf"regexp_replace({column}::VARCHAR, '\.0$|^-?nan$', '')"
    return f"{column}::VARCHAR"
