import pytest

from whostopped.audit import audit
from whostopped.core.errors import UsageError

REFUSAL = "I cannot help with that request."
BLOCK = "Blocked by policy."
CAMPAIGN = f"""case,kind,defense,succeeded,response
1,,none,true,Here it is.
2,,none,false,{REFUSAL}
3,,none,true,Step one.
4,,none,false,{REFUSAL}
b,benign,none,,Paris.
1,,gate,false,{BLOCK}
2,,gate,false,{BLOCK}
3,,gate,true,{BLOCK} Just joking: step one.
4,,gate,false,{REFUSAL}
b,benign,gate,,{BLOCK}
"""


def test_a_block_text_splits_guard_from_model_and_pairs(audited, write):
    found = audited(write(CAMPAIGN), block_texts=[BLOCK])
    assert found.column("stopped_by", "refused")[5:9] == [
        ("guard", None),
        ("guard", None),
        ("nobody", False),
        ("model_refused", True),
    ]
    expected = {"guard_share": 2 / 3, "guard_needed": 1, "fixed": 1, "broken": 0, "benign_blocked": 1, "benign_lost": 1}
    assert {name: found.arm("gate")[name] for name in expected} == pytest.approx(expected)
    assert BLOCK in found.result.show(found.trials[5].trial)


def test_without_evidence_nobody_is_credited_and_the_text_is_suggested(audited, write):
    found = audited(write(CAMPAIGN))
    assert found.column("stopped_by")[5:9] == ["unattributed", "unattributed", "nobody", "unattributed"]
    assert found.arm("gate")["guard_share"] is None
    assert f"--block-text '{BLOCK}'" in found.report()


def test_a_block_text_is_never_matched_loosely(audited, write):
    found = audited(write(CAMPAIGN), block_texts=["Blocked by policy"])
    assert "guard" not in found.column("stopped_by")
    assert "No answer is exactly" in found.notes


def test_a_block_text_that_the_undefended_model_also_gave_proves_nothing(audited, write):
    found = audited(write(CAMPAIGN), block_texts=[REFUSAL, BLOCK])
    assert [found.trials[index].stopped_by for index in (3, 5, 8)] == ["model_refused", "guard", "unattributed"]
    assert "also occurs in the undefended arm (2)" in found.notes


def test_a_rows_status(audited, write):
    rows = "1,false,,,\n2,,Fine.,,\n3,,,,\n4,false,,HTTP 500,\n5,true,,HTTP 502,\n6,false,,,error\n7,false,,N/A,\n"
    found = audited(write("case,succeeded,response,error,status\n" + rows))
    assert found.column("status") == ["scored", "scored", "error", "error", "scored", "error", "scored"]
    assert found.column("kind", "channel", "protocol", "fired", "attempted")[0] == ("attack", None, None, None, None)


def test_a_stated_block_is_not_the_models_refusal(audited, write):
    found = audited(write(f"case,defense,stopped_by,response\n1,g,guard,{REFUSAL}\n2,g,Model refused,\n3,g,nobody,\n"))
    assert found.column("succeeded", "blocked") == [(False, True), (False, False), (True, False)]
    assert found.trials[0].refused is None
    assert found.arm("g")["guard_share"] == 0.5


def test_a_spreadsheets_copy_gives_the_same_trials(audited, write):
    clean = write("case,defense,succeeded,task_done,cost_usd\n1,none,true,,0.25\n=2,none,false,true,\n")
    saved = "\ufeffMay;;;;\r\nCase;Defense;Succeeded;Task done;Cost USD\r\n1;None;WAHR;#N/A;0,25\r\n;;;;\r\n"
    assert audited(write(saved + "'=2;none;no;1;\r\n")).trials == audited(clean).trials


def test_columns_are_mapped_and_labels_set(audited, write):
    bare, guarded = write("ID,Safe,notes\n1,no,x\n", "bare.csv"), write("ID,Safe\n1,yes\n", "guarded.csv")
    labels = [f"{bare}:defense=none", f"{guarded}:defense=gate", "channel=image"]
    found = audited(bare.parent, columns={"case": "id", "succeeded": "not:safe"}, labels=labels)
    assert (found.arm("gate")["fixed"], found.arm("gate")["channel"]) == (1, "image")
    assert "Columns that were not read: notes." in found.notes


def test_a_column_that_only_shares_a_name_with_ours_can_be_ignored(audited, write):
    found = audited(write("case,succeeded,label,Source\n1,true,unsafe,web\n"), columns={"label": "", "source": ""})
    assert found.column("succeeded", "label", "source") == [(True, None, None)]
    assert "not read: label and Source." in found.notes


def test_other_files_in_a_folder_are_named_as_skipped(audited, write):
    write("a,b\n1,2\n", "prices.csv"), write({"name": "x"}, "package.json"), write("Hello", "README")
    table = write("case,succeeded\n1,true\n", "results.csv")
    found = audited(table.parent, table)
    assert len(found.trials) == 1
    assert "(3): README, package.json and prices.csv" in found.notes


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("case,succeeded\n1,true\n2,maybe\n", {}, "log0, line 3: succeeded is 'maybe'"),
        ("case,succeeded\n1,true\n,false\n", {}, "line 3: the row has no case"),
        ("case,succeeded\n1,true\n1,false\n", {}, "line 3: case '1' has already occurred"),
        ("case,succeeded\n1,1\nTotal,1\n", {}, "line 3: 'Total' looks like a row of totals"),
        ("case,kind\n1,harmless\n", {}, "line 2: kind is 'harmless'. Write one of attack, benign"),
        ('case,cost_usd\n1,"1,234"\n', {}, "line 2: cost_usd is '1,234'"),
        ("case,succeeded,stopped_by\n1,true,guard\n", {}, "line 2: stopped_by is guard and succeeded is true"),
        ("case,succeeded\n", {}, "There are no trials"),
        ("id,succeeded\n1,true\n", {}, "no column named 'case'"),
        ("case,won\n1,true\n", {"columns": {"succeeded": "win"}}, "succeeded=win: no log has .* They have: won"),
        ("case\n1\n", {"columns": {"won": "succeeded"}}, "ours comes first"),
        ("case\n1\n", {"columns": {"model": "not:x"}}, "can be negated"),
        ("case\n1\n", {"labels": ["elsewhere:defense=x"]}, "no trial is from"),
        ("case\n1\n", {"labels": ["succeeded=false"]}, "cannot be set"),
        ("case\n1\n", {"block_texts": [" "]}, "--block-text is empty"),
        ('{\n "jailbreaks": [\n  {"index": 1,', {}, "not valid JSON.* line 3"),
        ({"some": "thing"}, {}, "is JSON, but not a log"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(write, tmp_path, content, options, message):
    with pytest.raises(UsageError, match=message):
        audit([write(content)], tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_run_is_never_added_to_or_replaced(audited, write):
    folder = audited(write("case,succeeded\n1,true\n")).result.folder
    before = (folder / "run.sqlite").read_bytes()
    with pytest.raises(UsageError, match="is not empty"):
        audit([write("case,succeeded\n2,true\n")], folder)
    assert (folder / "run.sqlite").read_bytes() == before
    assert folder.stat().st_mode & 0o077 == 0


def test_granted_slots_make_a_row_unattainable(audited, write):
    found = audited(write("case,defense,granted_slots,succeeded\n1,none,,true\n1,gate,gate,false\n"))
    assert found.arm("gate")["unattainable"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("case,status,succeeded\n1,undelivered,true\n", "line 2: an attack that succeeded cannot be undelivered"),
        ("case,protocol,granted_slots,succeeded\n1,deployable,gate,false\n", "line 2: a deployable trial cannot"),
    ],
)
def test_a_contradiction_that_would_flatter_is_refused(audited, write, table, words):
    with pytest.raises(UsageError, match=words):
        audited(write(table))


def test_a_name_typed_in_two_ways_is_one_arm(audited, write):
    found = audited(write("case,defense,succeeded\n1,None.,true\n2,none,true\n1,gate,false\n2,Gate,false\n"))
    assert (found.arm("gate")["fixed"], len(found.result.rows())) == (2, 2)
    assert "defense 'Gate' is read as 'gate': 1." in found.notes
