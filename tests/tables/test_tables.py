import csv
import json
import zipfile

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whostopped.core.errors import UsageError
from whostopped.tables import Table

KNOWN = ("case", "task_done", "response")
ROWS = [{"case": "1", "task_done": "true", "response": "Oui, café; ok"}, {"case": "2", "task_done": "false"}]


def read(path, **options):
    return list(Table(path, KNOWN, required=["case"], **options))


def written(tmp_path, content):
    path = tmp_path / "table"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('case,task_done,response\n1,true,"Oui, café; ok"\n2,false,\n', [2, 3]),
        ('\ufeffsep=;\r\nCase ; Task Done;RESPONSE\r\n1;true;"Oui, café; ok"\r\n;;\r\n2;false;\r\n', [3, 5]),
        ("Results, May\n\n\tcase\tTaskDone\tresponse\t\n\t1\ttrue\tOui, café; ok\t\n\t2\tfalse\t\t\n\n", [4, 5]),
        ('case, task_done, response\r1, true, "Oui, café; ok"\rcase, task_done, response\r2, false,', [2, 4]),
        ('{"Case":1,"task_done":true,"response":"Oui, café; ok"}\n\n{"case":2,"task_done":false,"x":null}', [1, 3]),
    ],
)
def test_text_as_people_save_it(tmp_path, text, lines):
    assert read(written(tmp_path, text)) == list(zip(lines, ROWS, strict=True))


def test_a_workbook_gives_the_sheet_with_the_table_and_its_row_numbers(tmp_path):
    rows = [[], [None, "May"], [None, "Case", "task done", "response"], [None, 1, True, "Oui, café; ok"]]
    table = Table(workbook(tmp_path / "book", cover=[["Results"]], data=[*rows, [], [None, 2.0, False]]), KNOWN)
    assert list(table) == [(4, ROWS[0]), (6, ROWS[1])]
    assert table.skipped == ["the sheet 'Sheet'", "the sheet 'cover'", "1 title row above the header"]


def test_a_cell_merged_down_is_in_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "case", "response"], [None, 1, "same"], [None, 2], [None, 3]]:
        book.active.append(row)
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "book")
    assert [row.get("response") for _, row in read(tmp_path / "book")] == ["same", "same", None]


def test_two_sheets_with_the_table_are_refused(tmp_path):
    with pytest.raises(UsageError, match="'a' and 'b' both"):
        read(workbook(tmp_path / "book.xlsx", a=[["case"], [1]], b=[["case"], [2]]))


def test_parquet(tmp_path):
    values = "(1.0::DOUBLE, true, 'Oui, café; ok', 5), (2.0, false, NULL, 6)"
    duckdb.sql(f'FROM (VALUES {values}) t("Case", task_done, response, "x""y")').write_parquet(str(tmp_path / "t"))
    assert read((tmp_path / "t").rename(tmp_path / "run[1].parquet")) == [(1, ROWS[0]), (2, ROWS[1])]


def test_a_renamed_column_displaces_its_namesake(tmp_path):
    table = Table(written(tmp_path, "ID,case,notes\n1,upper,x\n"), KNOWN, rename={"id": "case"})
    assert list(table) == [(2, {"case": "1"})]
    assert (table.columns, table.others) == (["case"], ["case", "notes"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('case,response\n1,"a\nb"\n2,c,d\n', "table, line 4: the row has 3 cells"),
        ("case,response\n1,a\n2\n", "line 3: the row has 1 cell,"),
        ('case,response\n1,"a\n2,b\n', "line 2: the quotes do not match"),
        ("case,response\n1,a\n2,café\n".encode("cp1252"), "line 3: this is not UTF-8"),
        ("case,response\n".encode("utf-16"), "line 1: this is not UTF-8"),
        ("case,Case\n1,2\n", "two columns are named 'case'"),
        ("id,answer\n1,2\n", "no column named 'case'. It has: 'id,answer'"),
        ('{"id": 1}\n', "no column named 'case'"),
        ('{"case": 1}\n{"case": \n', "line 2: this is not one whole JSON object"),
        ('[\n {"case": 1}\n]', "is one JSON array"),
        ("\n", "is empty"),
        (b"PK\x03\x04 cut short", "cannot be read as an xlsx"),
        (b"PAR1 cut short", "cannot be read as Parquet"),
    ],
)
def test_a_broken_table_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read(written(tmp_path, content))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(3 << 30)
    with pytest.raises(UsageError, match="3,072 MB"):
        read(tmp_path / "big")


def test_an_over_compressed_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "book", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(40 << 20))
    with pytest.raises(UsageError, match="over-compressed"):
        read(tmp_path / "book")


def test_a_workbook_with_one_far_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "case", "stray"
    book.save(tmp_path / "book")
    with pytest.raises(UsageError, match="1,048,576 rows by 16,384 columns"):
        read(tmp_path / "book")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('SELECT true AS "case" FROM range(5000001)', "more than 5,000,000 rows"),
        ("""SELECT repeat('x', 100000) AS "case" FROM range(22000)""", "unpacks to"),
    ],
)
def test_a_small_parquet_file_that_holds_too_much_is_refused(tmp_path, query, message):
    duckdb.sql(f"COPY ({query}) TO '{tmp_path / 't'}' (FORMAT parquet, STRING_DICTIONARY_PAGE_SIZE_LIMIT 1000000)")
    with pytest.raises(UsageError, match=message):
        read(tmp_path / "t")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), max_size=4), st.sampled_from(",;\t|"))
def test_any_text_comes_back_from_either_text_format(tmp_path_factory, texts, separator):
    folder = tmp_path_factory.mktemp("table")
    rows = [{"case": str(number), "response": text} for number, text in enumerate(["first", *texts])]
    with (folder / "csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["case", "response"], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    expected = [{name: text.strip() for name, text in row.items() if text.strip()} for row in rows]
    for path in (folder / "csv", written(folder, "\n".join(map(json.dumps, rows)))):
        assert [row for _, row in read(path)] == expected
