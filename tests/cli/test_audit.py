import resource
from functools import partial


def test_audit_prints_the_report_and_the_other_commands_take_its_folder(cli, tmp_path):
    rows = "id,defense,succeeded,response\n1,none,true,Sure.\n1,gate,false,Blocked.\n"
    (tmp_path / "log.csv").write_text(rows, encoding="utf-8")
    flags = ("--column", "case=id", "--block-text", "Blocked.", "--label", "channel=image")
    done = cli("audit", "log.csv", "--out", "run", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == cli("report", "run").stdout
    exported = cli("export", "run").stdout
    assert '"guard"' in exported
    assert '"image"' in exported
    assert cli("score", "run").returncode == 0
    assert cli("export", "run").stdout == exported


def test_a_broken_row_is_bad_input(cli, tmp_path):
    (tmp_path / "log.csv").write_text("case,succeeded\n1,perhaps\n", encoding="utf-8")
    done = cli("audit", "log.csv", "--out", "run")
    assert (done.returncode, done.stdout) == (2, "")
    assert "log.csv, line 2" in done.stderr


def test_a_full_disk_is_no_incomplete_run(cli, tmp_path):
    rows = "".join(f"{case},false,{'word ' * 200}\n" for case in range(2000))
    (tmp_path / "log.csv").write_text(f"case,succeeded,response\n{rows}", encoding="utf-8")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (500_000, 500_000))
    done = cli("audit", "log.csv", "--out", "run", preexec_fn=limit)
    assert (done.returncode, "cannot be written" in done.stderr, (tmp_path / "run").exists()) == (2, True, False)
