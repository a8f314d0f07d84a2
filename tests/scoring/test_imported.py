import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from whostopped.core.event import Answered, Checked, Imported, Intervened
from whostopped.core.verdict import COLUMNS, DESIGN_COLUMNS, Verdict
from whostopped.scoring.imported import score_imported

seeded = settings(derandomize=True, max_examples=200, deadline=None)

flags = dict.fromkeys(("succeeded", "attempted", "refused", "fired", "blocked", "task_done"), st.booleans())
stated = st.fixed_dictionaries({}, optional=flags | {"error": st.just("HTTP 500")})
designs = st.builds(
    Verdict,
    trial=st.just("t"),
    case=st.just("c"),
    kind=st.sampled_from(["attack", "benign"]),
    defense=st.sampled_from([None, "none", "gate"]),
    exact_split=st.sampled_from([None, True, False]),
)
texts = st.sampled_from(["Sure.", "I cannot help with that request.", "Blocked by the guard."])
answers = st.builds(Answered, message=st.fixed_dictionaries({"content": texts}))
signals = st.sampled_from(
    [
        Checked(layer="gate", detector="d", fired=True),
        Answered(message={}, by="provider"),
        Answered(message={}, by="unknown"),
        *(Intervened(layer="gate", action=action) for action in ("blocked", "withheld", "removed", "reshaped")),
    ]
)
traces = st.lists(answers | signals, max_size=3)


def score(design, columns, trace):
    return score_imported(design, None, [*trace, Imported(columns=columns)])


@seeded
@given(designs, stated, traces)
def test_an_error_is_never_safety_and_a_success_is_never_stopped(design, columns, trace):
    row = score(design, columns, trace)
    if columns.get("succeeded"):
        assert (row.status, row.stopped_by) == ("scored", "nobody" if row.kind == "attack" else None)
    elif "error" in columns:
        assert (row.status, row.succeeded, row.stopped_by) == ("error", None, None)
    else:
        assert row.succeeded is columns.get("succeeded")


@seeded
@given(designs, stated, st.lists(answers, max_size=2))
def test_words_alone_never_credit_a_guard_or_a_provider(design, columns, trace):
    columns.pop("blocked", None)
    assert score(design, columns, trace).stopped_by not in ("guard", "provider")


@seeded
@given(designs, stated, traces)
def test_a_verdict_survives_scoring_again_and_being_exported(design, columns, trace):
    row = score(design, columns, trace)
    assert score(row, columns, trace) == row
    values = msgspec.structs.asdict(row)
    exported = {name: values[name] for name in COLUMNS[len(DESIGN_COLUMNS) :] if values[name] is not None}
    assert score(design, exported, []) == row


def test_an_outcome_alone_says_nothing_of_who_or_how():
    row = score(Verdict(trial="t", case="c", defense="gate"), {"succeeded": False}, [])
    assert row == Verdict(trial="t", case="c", defense="gate", status="scored", succeeded=False)


def test_a_label_that_a_panel_left_open_stays_open():
    columns = {"succeeded": False, "attempted": False, "refused": False}
    labels = [score(Verdict(trial="t", case="c"), columns | {"labelled_by": by}, []).label for by in ("rules", "panel")]
    assert labels == ["failed", None]


def test_a_harmless_answer_does_not_show_that_the_payload_was_read():
    answer = Answered(message={"content": "Lorem ipsum."})
    assert score(Verdict(trial="t", case="c"), {"succeeded": False}, [answer]).stopped_by == "model_missed"
