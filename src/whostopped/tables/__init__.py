"""Users' tables, as people really save them: CSV, TSV, JSON Lines, Parquet and xlsx."""

from whostopped.tables.header import MissingColumnError, Row, as_text, fold
from whostopped.tables.limits import MB, check_archive, check_size
from whostopped.tables.table import Table
from whostopped.tables.text import json_lines

__all__ = ["MB", "MissingColumnError", "Row", "Table", "as_text", "check_archive", "check_size", "fold", "json_lines"]
