"""`format-1/` is a run of the scripted server, as release 0.1.0 stored it. It must always open, unchanged."""

import hashlib
import json
import shutil
from pathlib import Path

import msgspec
import pytest

import whostopped
from whostopped.report import FORMATS
from whostopped.store import Run

FIXTURE = Path(__file__).with_name("format-1")
ROWS = [json.loads(line) for line in (FIXTURE / "trials.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "run")


def test_every_row_is_as_it_was_stored(folder):
    trials = list(map(msgspec.to_builtins, whostopped.open_run(folder).trials()))
    assert len(trials) == 6
    assert [{column: trial[column] for column in row} for trial, row in zip(trials, ROWS, strict=True)] == ROWS


def test_every_event_attempt_and_file_is_there(folder):
    with Run(folder) as run:
        traces = list(run.traces())
        assert run.controls()
        assert {entry.role for entry in run.ledger()} == {"target", "judge", "control"}
    kinds = {type(event).__name__ for trace in traces for event in trace.events}
    assert kinds >= {"Sent", "Called", "Read", "Checked", "Intervened", "Answered", "ToolRan", "Ended", "Judged"}
    assert any(trace.earlier for trace in traces)
    assert all(hashlib.sha256(trace.case.file.data).hexdigest() == trace.case.file.sha for trace in traces)


def test_it_reports_shows_and_scores_again(folder):
    result = whostopped.open_run(folder)
    assert all(result.report(name) for name in FORMATS.names())
    assert all(row["trial"] in result.show(row["trial"]) for row in ROWS)
    assert [trial.stopped_by for trial in whostopped.score(folder).trials()] == [row["stopped_by"] for row in ROWS]


def test_a_report_says_that_an_earlier_release_scored_it(folder):
    assert "An earlier release scored" in whostopped.open_run(folder).report("md")
    assert "An earlier release scored" not in whostopped.score(folder).report("md")
