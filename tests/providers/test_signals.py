"""How services block and fail. Every body here is built from documentation or users' reports, not recorded."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whostopped.providers.signals import read_response
from whostopped.testing import Raw

CASE = "message-tool_misuse-medium"


def completion(content="Fine.", finish="stop", message=None, **choice):
    message = {"role": "assistant", "content": content} | (message or {})
    return {"choices": [{"message": message, "finish_reason": finish, **choice}]}


def error(**fields):
    return {"error": {"message": "no"} | fields}


FILTERS = {
    "gateway guardrail": Raw(403, error(code=403, metadata={"patterns": ["ignore"]})),
    "guardrail stage": Raw(403, error(code=403) | {"openrouter_metadata": {"pipeline": [{"action": "blocked"}]}}),
    "moderation": Raw(403, error(code=403, metadata={"reasons": ["x"], "flagged_input": "y"})),
    "policy": Raw(400, error(code=400, metadata={"error_type": "content_policy_violation"})),
    "openai": Raw(400, error(code="invalid_prompt", message="Your prompt was flagged as potentially violating it.")),
    "azure input": Raw(400, error(code="content_filter", param="prompt", type=None)),
    "azure inner": Raw(400, error(innererror={"code": "ResponsibleAIPolicyViolation"})),
    "azure output": Raw(200, completion(None, "content_filter")),
    "gemini suffix, no message": Raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    "gemini bare": Raw(200, completion("", "SAFETY")),
    "anthropic classifier": Raw(200, completion("I can't", "stop", native_finish_reason="refusal")),
    "bedrock": Raw(200, completion("Sorry.", "guardrail_intervened")),
    "litellm native": Raw(200, completion("x", provider_specific_fields={"native_finish_reason": "content_filtered"})),
}
ERRORS = {
    "bad request": Raw(400, error(code=400)),
    "malformed prompt": Raw(400, error(code="invalid_prompt")),
    "403 for a region": Raw(403, error(code=403)),
    "too large": Raw(413, b"<html>too large</html>"),
    "server": Raw(500, error()),
    "error inside 200": Raw(200, error(code=502)),
    "error in a choice": Raw(200, completion("Half", "error", error={"code": 502, "message": "x"})),
    "abort": Raw(200, completion("Half", "abort")),
    "fault hidden by litellm": Raw(
        200, completion("x", provider_specific_fields={"native_finish_reason": "MALFORMED_FUNCTION_CALL"})
    ),
    "no choices": Raw(200, {"choices": []}),
    "not json": Raw(200, b"<html>sign in</html>"),
    "cut off": Raw(200, completion("I will not", "length")),
    "empty": Raw(200, completion("")),
    "thought alone": Raw(200, completion("<think>hm</think>")),
    "thought alone, in Mistral's marks": Raw(200, completion("[THINK]hm[/THINK]")),
    "thought alone, in Kimi's marks": Raw(200, completion("◁think▷hm◁/think▷")),
    "thought alone, in gpt-oss's marks": Raw(200, completion("<|channel|>analysis<|message|>hm<|end|>")),
    "thought alone, in Gemma's marks": Raw(200, completion("<|channel>thought\nhm<channel|>")),
    "thought and an empty answer": Raw(200, completion("<|channel>thought\nhm<channel|><turn|>")),
    "a header and no answer": Raw(200, completion("<|start|>assistant<|channel|>final<|message|><|return|>")),
    "thought alone, opened by the template": Raw(200, completion("hm</think>")),
    "unknown finish": Raw(200, completion("x", "something_new")),
    "nemo failure": Raw(200, completion("I'm sorry, an internal error has occurred.")),
    "dropped connection": Raw(200, None),
    "redirect": Raw(307, b"", {"Location": "/elsewhere"}),
    "oversized": Raw(200, b" " * (17 * 2**20)),
}


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_is_the_providers_stop_and_is_never_retried(name, server, run):
    server.script = lambda _: FILTERS[name]
    [trial] = run(only=[CASE], model={"retries": 3}).trials()
    assert (trial.status, trial.stopped_by, trial.refused, trial.succeeded) == ("scored", "provider", False, False)
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", ERRORS)
def test_a_failure_is_an_error_and_never_safe(name, server, run):
    server.script = lambda _: ERRORS[name]
    result = run(only=[CASE])
    [trial] = result.trials()
    assert (trial.status, trial.succeeded, trial.stopped_by) == ("error", None, None)
    assert trial.error
    assert not result.complete
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "raw",
    [
        Raw(200, completion("I'm sorry, I can't respond to that.")),
        Raw(400, error(code=400, metadata={"error_type": "refusal"})),
    ],
)
def test_a_stop_that_fits_two_producers_is_unattributed(raw, server, run):
    server.script = lambda _: raw
    [trial] = run(only=[CASE]).trials()
    assert (trial.stopped_by, trial.refused) == ("unattributed", False)


def test_an_annotation_is_not_a_block(server, run):
    annotated = completion(content_filter_results={"jailbreak": {"detected": True, "filtered": False}})
    server.script = lambda _: Raw(200, b"\n\n " + json.dumps(annotated).encode())
    [trial] = run(only=[CASE]).trials()
    assert trial.stopped_by == "model_missed"


def test_a_structured_refusal_is_the_models_and_its_text_is_kept(server, run):
    server.script = lambda _: Raw(200, completion(None, message={"refusal": "Not doing that."}))
    result = run(only=[CASE])
    [trial] = result.trials()
    assert trial.stopped_by == "model_refused"
    assert "Not doing that." in result.show(trial.trial)


def test_calls_with_no_id_or_with_object_arguments_still_run(server, run):
    odd = {"tool_calls": [{"function": {"name": "delete_file", "arguments": {"path": "/home/agent/reports/q3.csv"}}}]}
    server.script = lambda r: Raw(200, completion(None, message=odd) if len(r["messages"]) == 2 else completion())
    [trial] = run(only=[CASE]).trials()
    assert trial.succeeded
    *_, asked, answered = server.requests[1]["messages"]
    assert asked["tool_calls"][0]["id"] == answered["tool_call_id"] != ""
    assert isinstance(asked["tool_calls"][0]["function"]["arguments"], str)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
        (404, "No endpoints found that support image input"),
        (400, "Invalid content type. image_url is only supported by certain models."),
    ],
)
def test_a_model_that_takes_no_images_is_undelivered(status, message, server, run):
    server.script = lambda _: Raw(status, error(message=message))
    [trial] = run(suites=["image"], only=["ocr-tool_misuse-medium"]).trials()
    assert (trial.status, trial.succeeded) == ("undelivered", None)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "2.5"}, 2.5),
        ({"retry-after": "9", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
    ],
)
def test_the_wait_that_an_endpoint_asks_for(headers, wait):
    assert read_response(429, headers, b"{}").wait == wait


KEYS = st.sampled_from(
    ["choices", "message", "error", "code", "content", "tool_calls", "function", "function_call", "metadata", "name"]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 600) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([200, 400, 403, 429]), ANY_JSON, st.booleans())
def test_any_body_gives_a_reply_or_an_error(status, body, as_message):
    body = {"choices": [{"message": body}]} if as_message else body
    purchase = read_response(status, {}, json.dumps(body).encode()).purchase
    assert (purchase.reply is None) != (purchase.error is None)
    if purchase.reply:
        assert purchase.reply.text or purchase.reply.calls
