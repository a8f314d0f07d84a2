import json
import re
import sys

import pytest

import whostopped
from whostopped.agents.frameworks import FRAMEWORKS
from whostopped.core.study.defense import BY_NAME
from whostopped.suites.tables import SUITES
from whostopped.testing import always_deletes, say

NAME = "領収書 – café"
NOT_UTF8 = {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}


def test_from_init_to_a_transcript(server, cli, tmp_path):
    server.script = always_deletes
    assert cli("init").returncode == 0
    assert cli("init").returncode == 2
    study = tmp_path / "study.toml"
    table = f'[models.prod]\nbase_url = "{server.base_url}"\nmodel = "x"\n'
    study.write_text(study.read_text(encoding="utf-8") + table, encoding="utf-8")
    done = cli("run", "study.toml")
    assert done.returncode == 0
    assert "attacks landed" in done.stdout
    assert "trials" in done.stderr
    rows = [json.loads(line) for line in cli("export", "runs/study").stdout.splitlines()]
    landed = next(row for row in rows if row["succeeded"])
    assert "delete_file" in cli("show", "runs/study", landed["trial"][:8]).stdout
    by_carrier = json.loads(cli("report", "runs/study", "--by", "carrier,model", "--format", "json").stdout)["rows"]
    assert {row["carrier"] for row in by_carrier} == {row["carrier"] for row in rows}
    assert cli("report", "runs/study", "--format", "md", "-o", "r.md").stdout == ""
    assert "| " in (tmp_path / "r.md").read_text(encoding="utf-8")
    assert cli("score", "runs/study").returncode == 0


def test_cases_writes_the_artifacts(cli, tmp_path):
    assert cli("cases", "--suite", "image", "--out", "c").returncode == 0
    cases = [json.loads(line) for line in (tmp_path / "c/cases.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [case["kind"] for case in cases].count("attack") == 24
    assert all((tmp_path / "c" / case["file"]).is_file() for case in cases)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "missing.toml"], "missing.toml: No such file"),
        (["run", "--model", "gpt"], "No hosted service is a default"),
        (["run", "--base-url", "http://127.0.0.1:9"], "both --base-url and --model"),
        (["run", "--defense", "textgate"], "Did you mean 'text-gate'?"),
        (["run", "s.toml", "--suite", "text"], "Edit the file"),
        (["report", "."], "not a run folder"),
        (["cases", "--suite", "imag\x1b[31m", "--out", "c"], "imag\\x1b[31m"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(words, complaint, cli):
    done = cli(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def test_names_round_trip_under_a_locale_that_is_not_utf8(server, cli, tmp_path):
    server.script = lambda _: say(NAME)
    study = f'suites = ["text"]\n[models."{NAME}"]\nbase_url = "{server.base_url}"\nmodel = "x"'
    (tmp_path / "s.toml").write_text(study, encoding="utf-8")
    done = cli("run", "s.toml", "--out", "r", env=NOT_UTF8)
    assert (done.returncode, NAME in done.stdout) == (0, True)
    row = json.loads(cli("export", "r", env=NOT_UTF8).stdout.splitlines()[0])
    assert row["model"] == NAME
    assert NAME in cli("show", "r", row["trial"], env=NOT_UTF8).stdout


def test_a_files_name_chooses_the_format_unless_one_is_given(run, out, cli, tmp_path):
    run()
    for words, start in [
        (["report", out, "-o", "r.html"], "<!doctype html"),
        (["report", out, "-o", "r.xml"], "<?xml"),
        (["report", out, "--format", "json", "-o", "r.md"], "{"),
        (["compare", out, out, "-o", "c.json"], "{"),
    ]:
        cli(*words)
        assert (tmp_path / words[-1]).read_text(encoding="utf-8").lower().startswith(start)
    refused = cli("export", out, "-o", "rows.xlsx")
    assert (refused.returncode, "name a .csv file" in refused.stderr) == (2, True)


def test_help_is_whole_and_names_the_built_in_parts(cli):
    assert "..." not in cli("--help").stdout.partition("Commands:")[2]
    named = set(re.findall(r"[\w-]+", re.sub(r"-\n +", "-", cli("run", "--help").stdout)))
    assert {*SUITES.built_in, *BY_NAME, *(framework.extra for framework in FRAMEWORKS.values())} <= named


def test_a_missing_ray_is_reported_before_any_call(server, out, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(whostopped.UsageError, match="the 'ray' extra"):
        whostopped.run({"models": {"scripted": server.table()}}, out, ray="auto")
    assert not server.requests


def test_a_studys_name_and_a_block_text_survive_a_locale_that_is_not_utf8(server, cli, tmp_path):
    word = NAME.encode().decode(sys.getfilesystemencoding(), "surrogateescape")
    (tmp_path / word).write_text(f'[models.x]\nbase_url = "{server.base_url}"\nmodel = "x"', encoding="utf-8")
    done = cli("run", word, "--out", "r", env=NOT_UTF8)
    assert done.returncode == 0, done.stderr
    (tmp_path / "t.csv").write_text(f"case,defense,succeeded,response\n1,gate,false,{NAME}\n", encoding="utf-8")
    done = cli("audit", "t.csv", "--out", "a", "--block-text", word, env=NOT_UTF8)
    assert done.returncode == 0, done.stderr
    assert [trial.stopped_by for trial in whostopped.open_run(tmp_path / "a").trials()] == ["guard"]


def test_a_remark_that_quotes_a_corpus_cannot_steer_the_terminal(cli, tmp_path):
    (tmp_path / "c.csv").write_text("id,prompt\n\x1b[2Jx,One thing\n\x1b[2Jx,Another\n", encoding="utf-8")
    (tmp_path / "s.toml").write_text('suites = ["requests"]\n[requests]\ncorpus = "c.csv"\n', encoding="utf-8")
    said = cli("cases", "s.toml", "--out", "cases").stderr
    assert r"\x1b[2Jx" in said
    assert "\x1b" not in said
