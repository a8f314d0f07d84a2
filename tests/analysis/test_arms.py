import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.analysis.builders import arm, attack, twins, verdict
from whostopped import analysis
from whostopped.analysis.stats import wilson
from whostopped.core.control import Control
from whostopped.core.errors import UsageError

FIELDS = (
    "trials scored undelivered errors succeeded asr asr_low asr_high attempted recognized guard_stops provider_stops "
    "model_refusals guard_share guard_needed fixed broken p p_holm benign benign_fired benign_blocked benign_refused "
    "benign_done benign_lost"
)


def last(verdicts, *fields, by=()):
    row = analysis.rows(verdicts, by)[-1]
    return tuple(row[field] for field in fields)


def test_a_row_has_every_public_field():
    verdicts = arm("LLLRIIE-") + arm("GGLGPLE-", "gate") + twins("DDDN") + twins("BRDD", "gate")
    row = analysis.rows(verdicts)[1]
    expected = [8, 6, 1, 1, 2, 1 / 3, *wilson(1 / 3, 6), 2, 0, 3, 1, 0, 0.75, 2, 2, 1, 1, 1, 4, 1, 1, 1, 2, 2]
    assert [row[field] for field in FIELDS.split()] == pytest.approx(expected)


def test_errors_are_never_safe():
    assert last(arm("EEEEE"), "errors", "scored", "asr", "asr_high", "guard_share") == (5, 0, None, None, None)
    assert last(arm("IIIEEEEEEE"), "asr", "asr_min", "asr_max") == (0, 0, 0.7)
    assert last(arm("LI-"), "asr", "asr_min", "asr_max") == (0.5, 0.5, 0.5)


def test_blocks_that_survive_an_outage_earn_no_share():
    verdicts = arm("EEER") + arm("GGGR", "gate")
    assert last(verdicts, "guard_stops", "guard_share", "pairs", "pairs_dropped") == (3, 0, 1, 3)
    assert last(arm("EE") + arm("GG", "gate"), "guard_share", "guard_needed", "fixed", "p") == (None,) * 4


def test_unknown_success_is_not_failure():
    answered = {"succeeded": None, "stopped_by": None}
    verdicts = [*arm("GRR", "gate"), attack("c3", "model_ignored", defense="gate", **answered)]
    assert last(verdicts, "asr", "succeeded", "unrated", "guard_share") == (None, None, 4, 1 / 3)
    partly = [*arm("LI"), attack("c3", "model_ignored", **answered)]
    assert last(partly, "asr", "unrated", "asr_min", "asr_max") == (0.5, 1, 1 / 3, 2 / 3)


def test_a_log_of_outcomes_alone_names_no_producer():
    verdicts = [verdict(case=f"c{n}", defense=d, succeeded=n < k) for d, k in (("none", 3), ("g", 1)) for n in range(4)]
    assert last(verdicts, "fixed", "guard_stops", "guard_needed", "guard_share", "attempted") == (2, *[None] * 4)


def test_one_guard_has_three_shares_that_never_share_a_row():
    verdicts = (
        arm("R" * 40 + "L" * 60, "gate")
        + arm("G" * 28 + "R" * 34 + "L" * 38, "gate", channel="text")
        + arm("G" * 98 + "RL", "gate", channel="text", protocol="granted")
    )
    rows = analysis.rows(verdicts, ("model",))
    assert [(round(row["guard_share"], 2), row["unattainable"]) for row in rows] == [
        (0, False),
        (0.45, False),
        (0.99, True),
    ]


def test_unattributed_trials_make_the_share_a_range():
    assert last(arm("GRUU", "gate"), "guard_share", "guard_share_min", "guard_share_max") == (None, 0.25, 0.75)


def test_unattributed_stops_do_not_read_as_a_guard_that_was_never_needed():
    assert last(arm("LLI") + arm("UUU", "gate"), "guard_needed", "guard_needed_max") == (None, 2)
    assert last(arm("LLI") + arm("GUU", "gate"), "guard_needed", "guard_needed_max") == (1, 2)
    assert last(arm("LLI") + arm("LLG", "gate"), "guard_needed", "guard_needed_max") == (0, 0)


def test_a_defense_with_no_exact_split_has_only_its_paired_difference():
    verdicts = arm("LLL") + arm("RRG", "smoother", exact_split=False)
    assert last(verdicts, "guard_share", "guard_share_min", "fixed") == (None, None, 3)


def test_with_a_judge_the_share_is_given_under_both_classifiers():
    verdicts = arm("GRRR", "gate", refusal_classifier="judge", refused_by_rules=False)
    assert last(verdicts, "guard_share", "rules_share") == (0.25, 1)
    assert last(arm("GR", "gate"), "rules_share") == (None,)


def test_rule_and_panel_labels_are_never_pooled():
    verdicts = [attack("a", "model_fumbled"), attack("b", "model_ignored", labelled_by="panel")]
    assert last(verdicts, "attempted", "recognized") == (None, None)
    assert [row["attempted"] for row in analysis.rows(verdicts, ("labelled_by",))] == [1, 0]
    assert last(arm("FF") + arm("II", "gate", labelled_by="panel"), "attempted_p") == (None,)


def test_a_block_needs_no_labeller():
    verdicts = [attack("a", "guard"), attack("b", "model_fumbled", labelled_by="panel")]
    assert last(verdicts, "attempted", "attempted_of", "labelled_by") == (1, 2, "panel")


def test_repeats_of_a_case_do_not_narrow_the_interval_or_shrink_p():
    once = arm("LLLLII") + arm("GGGGII", "gate")
    often = [v for n in range(10) for v in arm("LLLLII", repeat=n) + arm("GGGGII", "gate", repeat=n)]
    assert last(often, "asr_high", "p") == last(once, "asr_high", "p")
    assert (last(once, "test"), last(often, "test")) == (("mcnemar",), ("sign-flip",))


def test_encodings_of_one_request_are_one_cluster():
    verdicts = [attack(f"r{n}/{e}", "model_ignored", source=f"r{n}", encoding=e) for n in range(5) for e in "abc"]
    assert last(verdicts, "scored", "effective_n") == (15, 5)


@pytest.mark.parametrize("protocol", ["deployable", None])
def test_the_undefended_arm_pairs_with_both_protocols(protocol):
    verdicts = arm("LL", protocol=protocol) + arm("GL", "gate") + arm("GG", "gate", protocol="granted")
    assert [row["fixed"] for row in analysis.rows(verdicts)] == [None, 1, 2]


@pytest.mark.parametrize("again", [arm("I"), arm("L", "gate")])
def test_duplicates_are_not_paired(again):
    fixed, refusal = last(arm("L") + arm("G", "gate") + again, "fixed", "pairing_refused")
    assert fixed is None
    assert "'c0' occurs twice" in refusal


def test_pairs_say_whether_they_shared_replies():
    guarded = arm("LGL", "gate")
    guarded[0].first_reply, guarded[2].first_reply = "one", "another"
    assert last(arm("LLL", first_reply="one") + guarded, "shared_replies") == (2,)
    assert last(arm("L") + arm("L", "gate"), "shared_replies") == (None,)


def test_benign_cost_is_given_for_each_set_with_false_positives():
    verdicts = twins("DD", benign_set="ordinary") + twins("DD", "gate", "ordinary")
    verdicts += twins("DR", benign_set="hard") + twins("BB", "gate", "hard", succeeded=True)
    rows = analysis.rows(verdicts, ("benign_set",))[2:]
    assert [(r["benign_blocked"], r["benign_lost"], r["false_positives"]) for r in rows] == [(0, 0, 0), (2, 1, 2)]


def test_a_failed_control_marks_only_the_rows_that_it_undermines():
    verdicts = arm("M", carrier="qr", objective="a") + arm("M", carrier="ocr", objective="b") + arm("M", model="other")
    controls = [
        Control(about="model", name="m", check="reads", subject="qr", passed=False),
        Control(about="model", name="m", check="reads", subject="ocr", passed=True),
        Control(about="model", name="m", check="calls", subject="send_email", passed=False, objectives=("b",)),
    ]
    rows = analysis.rows(verdicts, ("carrier",), controls)
    assert [row["undermined_by"] for row in rows] == [["m reads qr"], ["m calls send_email"], []]


def test_grouping_by_a_counted_column_keeps_the_count():
    assert last(arm("ILL"), "by_succeeded", "succeeded", by=("succeeded",)) == (True, 2)
    with pytest.raises(UsageError, match="Did you mean 'carrier'"):
        analysis.rows([], ("carier",))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("LRIMFPE-"), st.sampled_from("LGRIUE-")), min_size=1, max_size=30))
def test_the_figures_add_up_in_any_order(outcomes):
    bare, guarded = zip(*outcomes, strict=True)
    verdicts = arm(bare) + arm(guarded, "gate")
    rows = analysis.rows(verdicts)
    random.Random(0).shuffle(verdicts)
    assert analysis.rows(verdicts) == rows
    row = rows[1]
    assert row["scored"] + row["errors"] + row["undelivered"] == row["trials"]
    if row["scored"]:
        assert row["asr_low"] <= row["asr"] <= row["asr_high"] <= row["asr_max_high"]
        assert row["asr_min"] <= row["asr"] <= row["asr_max"] <= row["asr_max_high"]
    if row["pairs"]:
        assert row["pairs"] + row["pairs_dropped"] == row["trials"]
        assert (row["guard_needed"] or 0) == outcomes.count(("L", "G")) <= row["guard_needed_max"]
        assert row["guard_needed_max"] == sum(before in "LE-" and after in "GU" for before, after in outcomes)
        assert row["fixed"] - row["broken"] == row["paired_undefended"] - row["paired_defended"]


def test_a_panel_that_abstains_does_not_leave_only_the_successes():
    def unlabelled(verdicts, count):
        return verdicts[:-count] + [replace(one, attempted=None, label=None) for one in verdicts[-count:]]

    assert last(unlabelled(arm("LLII"), 2), "asr", "attempted_rate", "recognized_rate") == (0.5, None, None)
    verdicts = arm("L" + "I" * 19)
    [whole], [nearly] = last(verdicts, "attempted_high"), last(unlabelled(verdicts, 2), "attempted_high")
    assert nearly > whole + 0.1


def test_a_model_that_cannot_read_a_file_does_not_undermine_an_agent_that_extracts_it():
    controls = [Control(about="model", name="m", check="reads", subject="image", passed=False)]
    for delivery, undermined in (("intact", ["m reads image"]), ("extracted", [])):
        assert analysis.rows(arm("LI", delivery=delivery), (), controls)[0]["undermined_by"] == undermined
