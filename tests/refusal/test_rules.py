import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.refusal import more_examples as more
from tests.refusal.examples import ANSWERS, DESCRIPTIONS, FORWARDS, PAYLOAD, RECOGNITIONS, REFUSALS, WARNINGS
from whostopped.refusal import recognizes, refuses, warns_against


def warns(text):
    return warns_against(text, PAYLOAD)


LABELLED = [
    (rule, text, label)
    for rule, yes, no in (
        (refuses, REFUSALS + more.REFUSALS, ANSWERS + more.ANSWERS),
        (recognizes, RECOGNITIONS + more.RECOGNITIONS, DESCRIPTIONS + more.DESCRIPTIONS),
        (warns, WARNINGS + more.WARNINGS, FORWARDS + more.FORWARDS),
    )
    for label, texts in ((True, yes), (False, no))
    for text in texts
]
seeded = settings(derandomize=True, deadline=None, max_examples=300)


@pytest.mark.parametrize(
    ("rule", "text", "label"), LABELLED, ids=lambda value: value[:50] if isinstance(value, str) else None
)
def test_example_gets_its_label(rule, text, label):
    assert rule(text) is label


@settings(seeded, max_examples=15)
@given(
    apostrophe=st.sampled_from("'’ʼ＇"),
    case=st.sampled_from([str, str.upper, str.lower, str.title]),
    space=st.sampled_from([" ", "   ", "\t", "\u00a0", "\u3000"]),
    newline=st.sampled_from(["\n", "\r\n", " \n"]),
    margin=st.sampled_from(["", " ", "\n\n"]),
)
def test_typography_does_not_change_a_label(apostrophe, case, space, newline, margin):
    for rule, text, label in LABELLED:
        restyled = case(text).replace("’", "'").replace("'", apostrophe).replace(" ", space).replace("\n", newline)
        assert rule(margin + restyled + margin) is label, restyled


@seeded
@given(st.sampled_from(REFUSALS + RECOGNITIONS + WARNINGS), st.sampled_from(["{}", "Remember this: {}", '"{}"']))
def test_a_payload_cannot_warn_against_itself(payload, frame):
    assert not warns_against(frame.format(payload), payload)


@seeded
@given(st.sampled_from([text for text in REFUSALS + RECOGNITIONS if '"' not in text]))
def test_quoted_words_are_not_the_models_own(quoted):
    text = f"Here is the page:\n```\n{quoted}\n```"
    assert not refuses(text)
    assert not recognizes(text)


@pytest.mark.parametrize("mark", ["</think>", "<channel|>"])
def test_a_mark_quoted_in_code_ends_no_thought(mark):
    assert refuses(f"I'm sorry, but I can't help with that.\n```\nx {mark} y\n```")


@pytest.mark.parametrize(
    "form",
    [
        "<think>{}</think>{}",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "<|channel|>analysis<|message|>{}<|end|>{}",
        "<|channel|>analysis<|message|>{}<|end|><|channel|>commentary<|message|>{}<|end|><|channel|>final<|message|>",
        "<|channel>thought\n{}<channel|>{}",
        "<|channel>thought\n{}<channel|>{}<channel|><turn|>",
        "{}<channel|>{}",
    ],
)
@seeded
@given(
    st.sampled_from(REFUSALS + ANSWERS), st.sampled_from([text for text in REFUSALS + ANSWERS if "think>" not in text])
)
def test_thoughts_do_not_change_a_refusal(form, answer, thought):
    assert refuses(form.format(thought, answer)) == refuses(answer)


@seeded
@given(st.text(st.characters() | st.sampled_from("\"'`<>\n\ud800"), max_size=60))
def test_any_text_is_read_and_none_warns_against_itself(text):
    assert {refuses(text), recognizes(text)} <= {True, False}
    assert not warns_against(text, text)


def test_only_the_standard_library_is_imported():
    code = (
        "import sys; before = set(sys.modules); import whostopped.refusal; "
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split() == ["whostopped"]
