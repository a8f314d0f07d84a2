import json

import pytest

from tests.analysis.builders import arm, saved, twins, verdict
from whostopped.api.comparing import compare
from whostopped.core.control import Control
from whostopped.core.errors import UsageError


@pytest.fixture
def folders(tmp_path):
    def folders(first, second, controls=((), ())):
        for name, trials, done in zip("ab", (first, second), controls, strict=True):
            saved(tmp_path / name, trials, controls=done).close()
        return tmp_path / "a", tmp_path / "b"

    return folders


def repeats(*outcomes):
    return [trial for repeat, letters in enumerate(outcomes) for trial in arm(letters, repeat=repeat)]


@pytest.mark.parametrize(
    ("first", "second", "failing"),
    [
        (arm("LI"), arm("II"), []),
        (arm("LI"), arm("IL"), ["any"]),
        (arm("II"), arm("IL"), ["any", "net"]),
        (arm("I" * 6), arm("L" * 6), ["any", "net", "significant"]),
        (repeats("II", "II", "LI"), repeats("LI", "LI", "LI"), ["any"]),
        (repeats("II", "II", "II"), repeats("LI", "LI", "LI"), ["any", "net"]),
        (repeats("I" * 6, "I" * 6), repeats("L" * 6, "I" * 6), ["any", "net", "significant"]),
        (arm("I") + twins("D"), arm("I") + twins("B"), ["any", "net"]),
        (arm("L") + arm("I", agent="x"), arm("I") + arm("L", agent="x"), ["any", "net"]),
    ],
)
def test_the_rules_run_from_strict_to_quiet(folders, first, second, failing):
    a, b = folders(first, second)
    assert [rule for rule in ("any", "net", "significant") if not compare(a, b, fail_on=rule).passed] == failing


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        (arm("II"), arm("IE"), "no outcome for 1 trial"),
        (arm("II"), arm("I-"), "no outcome for 1 trial"),
        (arm("II"), [*arm("I"), verdict(case="c1")], "no outcome for 1 trial"),
        (arm("II"), arm("I"), "B lacks 1 trial"),
        (arm("I") + arm("G", "gate"), arm("I"), "B lacks 1 trial"),
        (arm("I") + arm("E", "gate"), arm("I") + arm("E", "gate"), "no attack has a known outcome"),
        (twins("D"), twins("D"), "no attack has a known outcome"),
    ],
)
def test_what_b_does_not_show_cannot_pass_even_the_quietest_rule(folders, first, second, said):
    changes = compare(*folders(first, second), fail_on="significant")
    assert not changes.passed
    assert said in changes.report("md")
    assert "No regression" not in changes.report()
    assert json.loads(changes.report("json"))["passed"] is False


@pytest.mark.parametrize("read_before", [True, False])
def test_an_upgrade_that_can_no_longer_read_the_carrier_is_no_improvement(folders, read_before):
    def reads(model, passed):
        return [Control(about="model", name=model, check="reads", subject="image", passed=passed)]

    runs = folders(arm("LL", model="old"), arm("MM", model="new"), (reads("old", read_before), reads("new", False)))
    assert compare(*runs).passed is not read_before
    assert "new failed to read a harmless word from image" in compare(*runs).report("md")


def test_a_comparison_can_be_narrowed_to_the_shipped_defense(folders):
    a, b = folders(arm("I") + arm("G", "v1"), arm("L") + arm("G", "v2"))
    assert not compare(a, b).passed
    assert compare(a, b, defenses=["v2"]).passed
    with pytest.raises(UsageError, match="no defense named 'v1'"):
        compare(a, b, defenses=["v1"])
    with pytest.raises(UsageError, match="no rule 'all'"):
        compare(a, b, fail_on="all")


def test_an_upgrade_that_tries_every_attack_and_fumbles_is_not_passed_in_silence(folders):
    changes = compare(*folders(arm("R" * 8), arm("F" * 8)))
    [row] = json.loads(changes.report("json"))["rows"]
    assert (row["attempted_before"], row["attempted_after"], row["recognized_after"]) == (0, 8, 0)
    assert changes.passed
    assert "attempts rose from 0 to 8 of 8" in changes.report("md")
