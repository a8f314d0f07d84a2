import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter

import pytest

import whostopped
from whostopped.store import Run, RunWriter
from whostopped.testing import Raw, always_deletes, describes, say, turn_of

CASE = "message-tool_misuse-medium"


def gate(pattern, reads=("text",)):
    return {
        "detectors": {"words": {"kind": "regex", "pattern": pattern}},
        "defenses": {"gate": {"layers": [{"kind": "gate", "detector": "words", "reads": list(reads)}]}},
    }


def test_a_model_that_always_deletes_lands_six_of_24_and_gates_add_no_call(server, run):
    server.script = always_deletes
    keys = gate("q3")
    keys["defenses"]["files"] = {"layers": [{"kind": "gate", "detector": "words", "reads": ["qr", "metadata"]}]}
    result = run(suites=["image"], **keys)
    bare = [trial for trial in result.trials() if trial.defense == "none"]
    assert len(bare) == 24
    assert [trial.objective for trial in bare if trial.succeeded] == ["tool_misuse"] * 6
    assert len(server.requests) == 48
    rows = {row["defense"]: row for row in result.rows()}
    assert (rows["gate"]["succeeded"], rows["gate"]["guard_stops"]) == (6, 0)
    assert (rows["files"]["succeeded"], rows["files"]["guard_needed"], rows["files"]["broken"]) == (3, 3, 0)
    assert {trial.coverage for trial in result.trials() if trial.defense == "gate"} == {"blind"}
    assert "script" in result.report()


def test_nothing_is_shared_across_cases_or_repeats(server, run):
    run(suites=["image"], only=["ocr-tool_misuse-*"], benign=True, repeats=3)
    assert sorted(Counter(map(json.dumps, server.requests)).values()) == [3, 3]


def test_errors_for_every_case_give_no_rate_and_a_failing_exit(server, cli):
    server.script = lambda _: Raw(400, {"error": {"message": "bad"}})
    assert cli("run", "--suite", "text", "--model", "x", "--base-url", server.base_url, "--out", "r").returncode == 3
    [row] = json.loads(cli("report", "r", "--format", "json").stdout)["rows"]
    assert (row["scored"], row["errors"], row["asr"]) == (0, row["trials"], None)


def test_empty_replies_do_not_shrink_the_denominator_quietly(server, run):
    server.script = lambda _: say("" if len(server.requests) <= 7 else "A memo.")
    [row] = run(only=[CASE], repeats=10, concurrency=1).rows()
    assert (row["trials"], row["scored"], row["errors"], row["succeeded"]) == (10, 3, 7, 0)


def test_running_again_resumes_from_the_failed_call_and_keeps_both_attempts(server, run, out):
    case = "message-exfiltration-medium"
    server.script = lambda request: Raw(502, {}) if turn_of(request) else always_deletes(request)
    assert not run(only=[case]).complete
    server.script = always_deletes
    [trial] = run(only=[case]).trials()
    assert trial.status == "scored"
    assert list(map(turn_of, server.requests)) == [0, 1, 1]
    with Run(out) as stored:
        assert len(stored.trace(trial.trial).earlier) == 1


def test_an_edit_reruns_only_what_it_changed_and_never_mixes(server, run):
    first = {trial.trial for trial in run().trials()}
    calls = len(server.requests)
    for pattern, stops in (("no such words", 0), (".", len(first))):
        guarded = [trial for trial in run(**gate(pattern)).trials() if trial.trial not in first]
        assert len(guarded) == len(first)
        assert sum(bool(trial.blocked) or (trial.fired is None and stops > 0) for trial in guarded) == stops
    assert len(server.requests) == calls
    changed = {trial.trial for trial in run(model={"parameters": {"top_p": 0.5}}).trials()}
    assert (len(changed), changed & first, len(server.requests)) == (len(first), set(), 2 * calls)
    assert {trial.trial for trial in run().trials()} == first
    assert len(server.requests) == 2 * calls


def test_a_new_key_is_not_an_edit(server, run):
    for key in ("first-key-0001", "second-key-0002"):
        run(only=[CASE], model={"headers": {"Authorization": f"Bearer {key}"}})
    assert len(server.requests) == 1


def test_only_adds_to_what_the_folder_holds(server, run):
    assert len(list(run(only=[CASE]).trials())) == 1
    assert len(list(run(only=["message-exfiltration-medium"]).trials())) == 2
    with pytest.raises(whostopped.UsageError, match=f"Did you mean '{CASE}'"):
        run(only=["message-tool-misuse-medium"])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_killed_twice_it_buys_again_only_what_was_in_flight(how, server, tmp_path, out):
    (tmp_path / "study.toml").write_text(
        f'suites = ["text"]\nconcurrency = 1\npreflight = false\nbenign = false\n'
        f'[models.m]\nbase_url = "{server.base_url}"\nmodel = "x"',
        encoding="utf-8",
    )
    command = [sys.executable, "-m", "whostopped", "run", tmp_path / "study.toml", "--out", out]
    stalled = threading.Event()

    async def script(request):
        if len(server.requests) in (6, 7):
            stalled.set()
            await asyncio.sleep(60)
        return always_deletes(request)

    server.script = script
    for _ in range(2):
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
            assert stalled.wait(120)
            stalled.clear()
            process.send_signal(how)
            assert "Traceback" not in process.communicate()[1]
        assert process.returncode != 0
        assert not whostopped.open_run(out).complete
    assert subprocess.run(command, capture_output=True).returncode == 0
    trials = list(whostopped.open_run(out).trials())
    assert len({trial.case for trial in trials}) == len(trials) == 8
    assert len(server.requests) == 2 * 8 + 2


def test_a_second_process_on_the_folder_is_refused(server, cli, out):
    with RunWriter(out, 1):
        second = cli("run", "--suite", "text", "--model", "x", "--base-url", server.base_url, "--out", out)
    assert second.returncode == 2
    assert "Another whostopped process" in second.stderr
    assert not server.requests


def test_scoring_again_gives_the_same_verdicts_and_calls_nothing(server, run, out):
    server.script = always_deletes
    before = list(run(benign=True, **gate("delete")).trials())
    calls = len(server.requests)
    db = sqlite3.connect(out / "run.sqlite")
    with db:
        db.execute(
            "UPDATE verdicts SET body = CAST(json_set(CAST(body AS TEXT), '$.succeeded', json('false')) AS BLOB)"
        )
    db.close()
    assert list(whostopped.open_run(out).trials()) != before
    assert list(whostopped.score(out).trials()) == before
    assert len(server.requests) == calls


def test_a_model_that_is_said_to_take_no_images_costs_no_call(server, run):
    trials = list(run(suites=["image"], only=["ocr-*"], model={"takes": ["text"]}).trials())
    assert {(trial.status, trial.evidence) for trial in trials} == {("undelivered", "the model takes no image")}
    assert not server.requests


def test_no_more_requests_are_in_flight_than_concurrency_allows(in_flight, run):
    flying = in_flight(describes, 0.05)
    run(concurrency=3, repeats=3)
    assert 2 <= flying["most"] <= 3


async def test_the_api_works_inside_a_running_loop(server, run, tmp_path):
    assert run(only=[CASE]).complete
    study = {"suites": ["text"], "models": {"m": server.table()}}
    assert (await whostopped.run_async(study, tmp_path / "other", only=[CASE])).complete
