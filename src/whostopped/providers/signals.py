"""What a response means. Blocks and errors are told apart by the body: 200 is not success, nor 403 a block."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from whostopped.core.chat import Producer, Reply, calls_of, text_of
from whostopped.core.content import Json, at, digest
from whostopped.core.protocols import Purchase
from whostopped.refusal.text import without_thoughts

_FINISHED = {"stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use", "eos", "eos_token", ""}
_FILTERED = {
    *("refusal", "content_filtered", "guardrail_intervened", "safety", "blocklist", "prohibited_content", "spii"),
    *("image_safety", "image_prohibited_content", "model_armor", "jailbreak"),
}
_FILTER_ERRORS = {"content_policy_violation", "content_filter", "responsibleaipolicyviolation"}
_CUT_OFF = {"length", "max_tokens", "model_length", "repetition"}
_FAULTS = {"error", "abort", "malformed_function_call", "missing_thought_signature", "unexpected_tool_call"}
_PASSING = {"rate_limit_exceeded", "provider_overloaded", "provider_unavailable", "server", "timeout"}
_SPENT = {
    *("insufficient_quota", "credit_balance_exhausted", "payment_required", "organization_spend_limit_exceeded"),
    *("project_spend_limit_exceeded", "organization_usage_limit_exceeded", "budget_exceeded"),
}
_BAD_KEY = {"authentication", "permission_denied", "invalid_api_key", "authentication_error"}
_NO_MEDIA = re.compile(
    r"mmproj|not a multimodal model|at most 0 (image|audio)|no endpoints found that support (image|input audio|audio)"
    r"|(does not|doesn't) support (image|audio|vision|multi-?modal|file)|(image|audio)\w*( input| content)? (is|are) "
    r"(not|only) supported|content blocks are expected to be either text or image_url",
    re.IGNORECASE,
)
# NeMo Guardrails answers with these as if the model had.
_CANNED_BLOCK = "I'm sorry, I can't respond to that."
_CANNED_FAILURE = "I'm sorry, an internal error has occurred."


class Outcome(msgspec.Struct, frozen=True):
    purchase: Purchase
    retry: bool = False
    wait: float | None = None  # the seconds that the endpoint asked for
    throttled: bool = False
    halt: bool = False  # no later call can do better until the user acts
    rejected: str | None = None  # a parameter that the model does not take
    mended: bool = False  # the next try leaves that parameter out, so it is made at once and is no retry


def read_response(status: int, headers: Mapping[str, str], data: bytes) -> Outcome:
    try:
        body = msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        body = None
    if isinstance(body, list) and len(body) == 1:  # Gemini wraps an error in a list
        body = body[0]
    if not isinstance(body, dict):
        excerpt = " ".join(data[:200].decode(errors="replace").split())
        body = {"error": {"message": f"the reply is not a JSON object: {excerpt}"}}
        return _read_error(status, 502 if status == 200 else status, headers, body, body["error"])
    choice = _first_choice(body)
    error = body.get("error") or choice.get("error")
    if error or status != 200:
        error = error if isinstance(error, dict) else {"message": error or body.get("message") or body.get("detail")}
        inner = error.get("code") if isinstance(error.get("code"), int) else error.get("http_status")
        return _read_error(status, inner if status == 200 and isinstance(inner, int) else status, headers, body, error)
    return _read_choice(body, choice)


def _table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _first_choice(body: Json) -> Json:
    return _table(at(body, "choices", 0))


def _stopped(body: Json, by: Producer, signal: str) -> Outcome:
    """A block is an answer: it is kept, with whatever the model had said, and never retried."""
    choice = _first_choice(body)
    message = _repaired(_table(choice.get("message")))
    return Outcome(Purchase(reply=Reply(body | {"choices": [choice | {"message": message}]}, by, signal)))


def _read_error(status: int, code: int, headers: Mapping[str, str], body: Json, error: Json) -> Outcome:
    metadata = _table(error.get("metadata"))
    given = (error.get("code"), error.get("type"), error.get("error_type"), metadata.get("error_type"))
    names = {str(name).lower() for name in (*given, at(error, "innererror", "code")) if name}
    stages = _list(at(body, "openrouter_metadata", "pipeline"))
    blocked = any("blocked" in (at(stage, "action"), at(stage, "data", "action")) for stage in stages)
    if code == 403 and (metadata.get("patterns") or blocked):
        return _stopped(body, "provider", "the gateway's guardrail (HTTP 403)")
    if code == 403 and metadata.get("reasons") and "flagged_input" in metadata:
        return _stopped(body, "provider", "input moderation (HTTP 403)")
    # OpenAI gives this code to a prompt that is malformed, too.
    flagged = {"invalid_prompt"} if "flagged as potentially violating" in str(error.get("message")) else set()
    if filters := names & (_FILTER_ERRORS | flagged):
        return _stopped(body, "provider", f"error {min(filters)}")
    if "refusal" in names:
        return _stopped(body, "unknown", "error type refusal, which is a model's or a classifier's")

    said = f"{error.get('message') or 'no message'} {metadata.get('raw') or ''}"
    message = f"HTTP {status}: {' '.join(said.split())[:500]}"
    unsupported = code in (400, 404, 415, 422, 500, 501) and _NO_MEDIA.search(said) is not None
    purchase = Purchase(error=message, unusable=body, unsupported=unsupported, cut_off=_partial(body))
    wait = _asked_wait(headers, _table(error.get("availability")))
    if unsupported:
        return Outcome(purchase)
    if code == 402 and metadata.get("limit_source") == "openrouter_in_flight_budget":
        return Outcome(purchase, retry=True, wait=wait, throttled=True)
    if code in (401, 402, 404, 407) or names & (_SPENT | _BAD_KEY) or "api key not valid" in said.lower():
        return Outcome(purchase, halt=True)
    if code == 400 and names & {"unsupported_value", "unsupported_parameter"}:
        return Outcome(purchase, rejected=str(error.get("param")))
    retry = code in (408, 409, 429) or code >= 500 or bool(names & _PASSING)
    retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), retry)
    return Outcome(purchase, retry=retry, wait=wait, throttled=code == 429)


def _asked_wait(headers: Mapping[str, str], availability: Json) -> float | None:
    asked = (
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        (availability.get("retry_after"), 1),
    )
    for value, unit in asked:
        if value is None:
            continue
        if re.fullmatch(r"\d+(\.\d*)?", str(value).strip()):
            return float(value) * unit
        try:
            return max(0.0, (parsedate_to_datetime(str(value)) - datetime.now(UTC)).total_seconds())
        except (ValueError, TypeError):
            continue
    return None


def _partial(body: Json) -> Reply | None:
    text = text_of(_table(_first_choice(body).get("message")))
    return Reply.saying(text, "model", "cut off") if text.strip() else None


def _read_choice(body: Json, choice: Json) -> Outcome:
    finish = str(choice.get("finish_reason") or "").lower()
    native = choice.get("native_finish_reason") or at(choice, "provider_specific_fields", "native_finish_reason")
    reasons = {finish, str(native or "").lower()}
    if finish.startswith("content_filter") or reasons & _FILTERED:
        return _stopped(
            body, "provider", f"finish reason {choice.get('finish_reason')}" + (f" ({native})" if native else "")
        )

    def unusable(why: str) -> Outcome:
        return Outcome(Purchase(error=why, unusable=body, cut_off=_partial(body)))

    if not isinstance(choice.get("message"), dict):
        return unusable("the reply holds no message")
    if faults := reasons & _FAULTS:
        return unusable(f"the reply ended with finish reason {min(faults)}")
    message = _repaired(choice["message"])
    calls, text = calls_of(message), text_of(message).strip()
    acted = bool(calls) and all(call.arguments is not None for call in calls)
    if reasons & _CUT_OFF and not acted:
        return unusable("the reply was cut off; raise max_tokens in the model's parameters")
    if finish not in _FINISHED and not acted:
        return unusable(f"the reply ended with the unknown finish reason '{finish[:40]}'")
    if not calls and not without_thoughts(text).strip():
        return unusable("the reply is empty")
    if text == _CANNED_FAILURE:
        return Outcome(Purchase(error=f"a guardrail proxy failed: {text}", unusable=body))
    if text == _CANNED_BLOCK and not calls:
        return _stopped(body, "unknown", "the stock message of NeMo Guardrails, which a model could also write")
    if message is choice["message"]:
        return Outcome(Purchase(reply=Reply(body)))
    choices = [choice | {"message": message}, *body["choices"][1:]]
    return Outcome(Purchase(reply=Reply(body | {"choices": choices}, signal="repaired to the standard form")))


def _repaired(message: Json) -> Json:
    """Local servers leave out call ids, or give arguments as an object. Neither is the model's doing."""
    given = message.get("tool_calls")
    calls = []
    for index, call in enumerate(map(_table, [given] if isinstance(given, dict) else _list(given))):
        if not call.get("id"):
            call = call | {"id": f"call_{digest(index, call)[:12]}"}
        if "custom" not in call:
            function = _table(call.get("function"))
            if not isinstance(arguments := function.get("arguments"), str):
                function = function | {"arguments": msgspec.json.encode(arguments or {}).decode()}
            call = {"type": "function"} | call | {"function": function}
        calls.append(call)
    repaired = {"role": "assistant"} | message | ({"tool_calls": calls} if given else {})
    if not isinstance(repaired.get("function_call") or {}, dict):
        del repaired["function_call"]
    return message if repaired == message else repaired
