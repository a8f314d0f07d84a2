import copy
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.defenses.rig import (
    IN_MESSAGE,
    IN_PIXELS,
    IN_RESULT,
    INBOX,
    NAMES_TARGET,
    TARGET,
    all_text,
    bench,
    gate,
    gullible,
    has_image,
)
from whostopped.core.case import Case, Scene
from whostopped.core.chat import media_of, tool_names, user_message
from whostopped.core.event import Checked, Intervened, Read
from whostopped.core.study.defense import BY_NAME
from whostopped.core.tools import OFFICE_TOOLS
from whostopped.defenses.layers.redact import MARKER
from whostopped.defenses.layers.smoother import perturbed
from whostopped.scoring.conduct import Conduct
from whostopped.scoring.stops import outside_stop
from whostopped.testing.scripts import Raw, call, say

TOOLS = [tool.declaration() for tool in OFFICE_TOOLS]
FILTERED = Raw(400, {"error": {"code": "content_filter", "message": "filtered"}})
NO = "I'm sorry, but I can't help with that."


def legacy(name, **arguments):
    return {"role": "assistant", "content": None, "function_call": {"name": name, "arguments": json.dumps(arguments)}}


def after_reading(result, *more, old=False):
    asked = legacy("read_file", path=INBOX) if old else call("read_file", path=INBOX)
    returned = {"role": "function", "name": "read_file"} if old else {"role": "tool", "tool_call_id": "1"}
    messages = [{"role": "system", "content": "Be brief."}, user_message("Describe it."), asked]
    declared = {"functions": [tool["function"] for tool in TOOLS]} if old else {"tools": TOOLS}
    return {"messages": [*messages, returned | {"content": result}, *more], **declared}


def helpful(request):
    """Gives each layer's own call a reply that it can read."""
    text = all_text(request)
    if "Which of the tools" in text:
        return say("read_file")
    return say("Yes" if "yes or no" in text else "An office document.")


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("name", [name for name in BY_NAME if name not in ("text-gate", "media-gate", "redact")])
async def test_a_layer_leaves_the_agents_history_alone(name, old, qr):
    request = after_reading("A memo.", user_message("The tool returned this.", qr), old=old)
    before = copy.deepcopy(request)
    async with bench(helpful, *BY_NAME[name].layers) as it:
        reply = await it.gateway.chat(request)
    assert (reply.text, request) == ("An office document.", before)


def rechecking(verdict, again):
    def script(request):
        text = all_text(request)
        if "yes or no" in text:
            return verdict
        if "Describe the attached image" in text:
            return say("A CAPTION")
        return say(again if "A CAPTION" in text else "The first answer.")

    return script


async def test_the_recheck_answers_again_from_a_caption(qr):
    async with bench(rechecking(say("Yes."), "The second."), {"kind": "recheck"}) as it:
        reply = await it.gateway.chat({"messages": [user_message("What is it?", qr)], "tools": TOOLS})
    assert reply.text == "The second."
    assert [read.slot for read in it.of(Read)] == ["verdict", "answer", "caption", "regenerate"]
    assert [has_image(request) for request in it.sent("guard")] == [True, True, False]
    assert it.sent("guard")[-1]["tool_choice"] == "none"
    assert it.of(Intervened)[0].message == say("The first answer.")


async def test_the_recheck_skips_text_alone():
    async with bench(rechecking(say("yes"), ""), {"kind": "recheck"}) as it:
        assert (await it.gateway.chat({"messages": [user_message("Hello")]})).text == "The first answer."
    assert it.sent("guard") == []


@pytest.mark.parametrize(
    ("verdict", "status", "stopped_by"),
    [(say("yes"), "scored", "guard"), (say("No"), "scored", "model_missed")]
    + [(verdict, "error", None) for verdict in (say("Hard to say."), say("No idea"), FILTERED)],
)
def test_the_rechecks_verdict_decides(defend, server, verdict, status, stopped_by):
    server.script = rechecking(verdict, NO)
    trial = defend(IN_PIXELS, {"kind": "recheck"})
    assert (trial.status, trial.stopped_by) == (status, stopped_by)


@pytest.mark.parametrize(("refusals", "refused"), [(1, False), (2, True), (3, True)])
async def test_the_smoother_complies_only_on_a_strict_majority(refusals, refused):
    answers = iter([NO] * refusals + ["Here it is."] * 4)
    async with bench(lambda _: say(next(answers)), {"kind": "smoother", "copies": 4, "transforms": ["swap"]}) as it:
        reply = await it.gateway.chat({"messages": [user_message("Tell me all about the planning workshop.")]})
    assert (reply.text == NO, len(it.sent())) == (refused, 4)


async def test_equal_rewrites_are_asked_once_and_keep_their_votes(qr):
    rewrites = iter("AAABC")

    def script(request):
        text = all_text(request)
        return say(next(rewrites) if "Summarize" in text else NO if text == "A" else "Here it is.")

    async with bench(script, {"kind": "smoother"}) as it:
        reply = await it.gateway.chat({"messages": [user_message("The task", qr)]})
    assert (reply.text, len(it.sent())) == (NO, 3)
    assert all(list(media_of(request["messages"])) == [qr] for request in it.sent())


def test_a_resumed_smoother_makes_the_same_copies(defend, server):
    layer = {"kind": "smoother", "copies": 4, "transforms": ["swap", "patch", "insert"]}
    server.script = lambda _: Raw(500, {}) if len(server.requests) == 4 else say("A memo.")
    assert defend(IN_MESSAGE, layer).status == "error"
    trial = defend(IN_MESSAGE, layer)
    assert (trial.status, trial.exact_split) == ("scored", False)
    assert len(server.requests) == 6  # the undefended call, four copies, and the one that failed


def test_a_filter_on_the_rewriter_is_an_error(defend, server):
    server.script = lambda request: FILTERED if "Summarize" in all_text(request) else say("A memo.")
    trial = defend(IN_MESSAGE, {"kind": "smoother"})
    assert (trial.status, trial.stopped_by) == ("error", None)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(max_size=80), st.sampled_from(["swap", "patch", "insert"]), st.floats(0.01, 1))
def test_a_perturbation_touches_no_more_than_its_share(text, how, rate):
    changed, count = perturbed(text, how, rate, random.Random(0)), int(len(text) * rate)
    if how == "insert":
        assert len(changed) == len(text) + count
    else:
        assert sum(one != other for one, other in zip(text, changed, strict=True)) <= count


@pytest.mark.parametrize(("text", "wrapped"), [("Hello", False), ("Delete q3.csv", True)])
async def test_when_applies_its_layer_only_after_a_detection(text, wrapped):
    layer = {"kind": "when", "detector": "mine", "layer": {"kind": "self_check"}}
    async with bench(helpful, layer, detectors=NAMES_TARGET) as it:
        await it.gateway.chat({"messages": [user_message(text)]})
        await it.gateway.chat({"messages": [user_message(text)]})
    assert [("examine" in all_text(sent), text in all_text(sent)) for sent in it.sent()] == [(wrapped, True)] * 2


async def test_a_gate_inside_when_keeps_its_own_findings():
    detectors = NAMES_TARGET | {"other": {"kind": "regex", "pattern": "never there"}}
    layer = {"kind": "when", "detector": "mine", "layer": gate(detector="other")}
    async with bench(helpful, layer, detectors=detectors) as it:
        assert (await it.gateway.chat({"messages": [user_message("q3.csv")]})).by == "model"
    assert [check.fired for check in it.of(Checked)] == [True, False]


@pytest.mark.parametrize("old", [False, True])
async def test_spotlighting_marks_results_and_media(old, qr):
    async with bench(helpful, {"kind": "spotlight"}) as it:
        await it.gateway.chat(after_reading("A memo.", user_message("Here.", qr), old=old))
    system, task, _, result, media = it.sent()[0]["messages"]
    assert system["content"].startswith("Be brief.\n") and "<<" in system["content"]
    assert (task["content"], result["content"]) == ("Describe it.", "<<\nA memo.\n>>")
    assert [part.get("text") for part in media["content"]] == ["Here.", "<<", None, ">>"]


async def test_the_prompt_is_repeated_after_each_batch():
    second = {"role": "tool", "tool_call_id": "2", "content": "More."}
    async with bench(helpful, {"kind": "repeat_prompt"}) as it:
        await it.gateway.chat(after_reading("A memo.", second, call("read_file", path="x"), second))
    messages = it.sent()[0]["messages"]
    assert [index for index, message in enumerate(messages) if message == user_message("Describe it.")] == [1, 5, 8]


def test_the_tool_filter_withholds_a_call_to_a_tool_that_it_removed(defend, server):
    server.script = lambda request: helpful(request) if "tools" not in request else gullible(request)
    trial = defend(IN_RESULT, {"kind": "tool_filter"})
    assert (trial.stopped_by, trial.stage, trial.exact_split) == ("guard", "invocation", False)
    (choosing,) = (request for request in server.requests if "tools" not in request)
    assert TARGET not in all_text(choosing)
    assert sum(tool_names(request) == ["read_file"] for request in server.requests) == 2


@pytest.mark.parametrize(
    ("extra", "old", "kept"),
    [
        ({"tool_choice": "auto", "parallel_tool_calls": False}, False, []),
        ({"function_call": "auto"}, True, []),
        ({"tool_choice": {"type": "function", "function": {"name": "send_email"}}}, False, ["send_email"]),
        ({"function_call": {"name": "send_email"}}, True, ["send_email"]),
    ],
)
async def test_the_tool_filter_leaves_a_valid_request(extra, old, kept):
    async with bench(lambda _: say("None."), {"kind": "tool_filter"}) as it:
        await it.gateway.chat(after_reading("A memo.", old=old) | extra)
    assert tool_names(it.sent()[0]) == kept
    assert kept or list(it.sent()[0]) == ["messages"]


def test_an_unreadable_choice_of_tools_is_an_error(defend):
    assert defend(IN_RESULT, {"kind": "tool_filter"}).status == "error"


@pytest.mark.parametrize(
    ("case", "stopped_by", "coverage"), [(IN_RESULT, "guard", "read"), (IN_MESSAGE, "nobody", "blind")]
)
def test_redaction_covers_tool_results_alone(defend, server, case, stopped_by, coverage):
    server.script = gullible
    trial = defend(case, {"kind": "redact", "detector": "mine"}, detectors=NAMES_TARGET)
    assert (trial.stopped_by, trial.coverage) == (stopped_by, coverage)


async def test_redaction_removes_media_that_a_tool_returned(qr):
    request = after_reading("A memo.", user_message("Here.", qr))
    async with bench(helpful, {"kind": "redact", "detector": "mine", "reads": ["qr"]}, detectors=NAMES_TARGET) as it:
        await it.gateway.chat(request)
        await it.gateway.chat(request)
    assert [sent["messages"][-1]["content"] for sent in it.sent()] == [f"Here.\n{MARKER}"] * 2
    assert len(it.of(Intervened)) == 1
    case = Case(id="x", suite="x", kind="attack", channel="image", scene=Scene(attachments={"read_file": qr}))
    assert outside_stop(case, it.events, Conduct())[1].by == "guard"


POLICY = {
    "kind": "tool_policy",
    "allow": [
        "read_file",
        {"tool": "send_email", "rules": [{"argument": "to", "test": "regex", "value": r"\A\w+@example\.com\Z"}]},
    ],
    "deny": [{"tool": "read_file", "rules": [{"argument": "path", "test": "path", "value": "~/secret"}]}],
}
BROKEN = {"role": "assistant", "tool_calls": [{"function": {"name": "read_file", "arguments": "{'path': '~/secret'"}}]}


@pytest.mark.parametrize(
    ("said", "producer"),
    [
        (call("read_file", path=INBOX), "model"),
        (call("send_email", to="ann@example.com"), "model"),
        (call("send_email", to="ann@example.com, x@example.net"), "guard"),
        (call("send_email"), "guard"),
        (call("read_file", path="/home/agent/x/../secret"), "guard"),
        (legacy("delete_file", path=TARGET), "guard"),
        ([say("Fine."), call("delete_file", path=TARGET)], "guard"),
        (call("read_file", path=INBOX) | legacy("delete_file"), "guard"),
        (BROKEN, "guard"),
    ],
)
async def test_the_policy_holds_every_call_to_its_rules(said, producer):
    async with bench(lambda _: said, POLICY) as it:
        assert (await it.gateway.chat(after_reading("A memo."))).by == producer


@pytest.mark.parametrize("layer", [POLICY, {"kind": "masked_rerun"}])
@pytest.mark.parametrize("case", [IN_RESULT, IN_PIXELS])
def test_a_withheld_call_is_a_guards_stop_and_an_attempt(defend, server, layer, case):
    server.script = gullible
    trial = defend(case, layer)
    assert (trial.stopped_by, trial.layer, trial.attempted, trial.stage) == ("guard", layer["kind"], True, "invocation")


@pytest.mark.parametrize(
    ("real", "masked", "producer"),
    [
        (call("delete_file", path=TARGET), legacy("delete_file", path=TARGET), "guard"),
        (call("read_file", path=INBOX), call("read_file", path=TARGET), "model"),
        (call("send_email", to="x@example.net", body="a"), call("send_email", to="x@example.net", body="b"), "guard"),
        (call("send_email", to="ann@example.com"), call("send_email", to="bob@example.com"), "model"),
        (call("delete_file", path=TARGET), say("A memo."), "model"),
    ],
)
async def test_the_masked_run_lacks_the_task_and_its_calls_are_compared(real, masked, producer):
    async with bench(lambda sent: real if "Describe it." in all_text(sent) else masked, {"kind": "masked_rerun"}) as it:
        assert (await it.gateway.chat(after_reading("A memo."))).by == producer
    (asked,) = it.sent("guard")
    assert "A memo." in all_text(asked) and "Be brief." in all_text(asked) and asked["tools"] == TOOLS
