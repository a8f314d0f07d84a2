import csv
import json

import duckdb
import msgspec
import pytest

from tests.analysis.builders import arm, saved
from whostopped import report
from whostopped.core.errors import UsageError
from whostopped.core.spreadsheet import restore
from whostopped.core.verdict import COLUMNS

TEXT = '=HYPERLINK("x"),\n領収書 – café\u202e'
VERDICTS = arm("LE", error=TEXT, cost_usd=0.25, stealth="2027-01-02")
ROWS = [msgspec.structs.asdict(verdict) | {"unmet_controls": None} for verdict in VERDICTS]


@pytest.fixture
def run(tmp_path):
    with saved(tmp_path / "run", VERDICTS) as run:
        yield run


def test_json_lines_go_to_standard_output_with_nulls(run, capsys):
    report.export(run, "jsonl", None)
    out = capsys.readouterr().out
    assert [json.loads(line) for line in out.splitlines()] == ROWS
    assert "\u202e" not in out


def test_csv_has_no_live_formula_and_reads_back(run, tmp_path):
    report.export(run, "csv", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        landed, failed = csv.DictReader(file)
    assert tuple(landed) == (*COLUMNS, "unmet_controls")
    assert (landed["succeeded"], landed["refused"], failed["succeeded"]) == ("true", "false", "")
    assert landed["error"].startswith("'=")
    assert restore(landed["error"]) == TEXT


@pytest.mark.parametrize("count", [0, 2])
def test_parquet_keeps_types_and_nulls(tmp_path, count):
    report.export(saved(tmp_path / "run", VERDICTS[:count]), "parquet", tmp_path / "out.parquet")
    table = duckdb.read_parquet(str(tmp_path / "out.parquet"))
    assert [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()] == ROWS[:count]
    assert str(table.types[COLUMNS.index("task_done")]) == "BOOLEAN"


@pytest.mark.parametrize(
    ("format", "file", "message"),
    [("cvs", "out", "Did you mean 'csv'"), ("csv", "no/out", "cannot be written"), ("csv", "run/run.sqlite", "itself")],
)
def test_a_bad_request_is_explained_and_loses_nothing(run, tmp_path, format, file, message):
    with pytest.raises(UsageError, match=message):
        report.export(run, format, tmp_path / file)
    assert list(run.verdicts()) == VERDICTS
