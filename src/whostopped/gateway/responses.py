"""The Responses API, translated to and from chat completions, which is all that layers and endpoints speak."""

import secrets
import time
from collections.abc import Iterable, Mapping

import msgspec

from whostopped.core.chat import Reply, text_of, text_part, user_message
from whostopped.core.content import Json
from whostopped.defenses.conversation import with_parts
from whostopped.gateway.errors import BadRequestError, checked

Stored = dict[str, list[Json]]

_SAME = ("temperature", "top_p", "parallel_tool_calls")
_KEPT_BY_PROVIDER = ("conversation", "prompt", "background")
# For each kind of call: the chat form's name for it, and the key that holds what the model wrote.
_CALLS = {"function_call": ("function", "arguments"), "custom_tool_call": ("custom", "input")}


class _Item(msgspec.Struct):
    type: str | None = None
    id: str | None = None
    role: str | None = None
    content: str | list[Json] | None = None
    output: str | list[Json] | None = None


class _Request(msgspec.Struct):
    input: str | list[_Item] = ""
    instructions: str | None = None
    previous_response_id: str | None = None
    tools: list[Json] = []
    tool_choice: str | Json | None = None
    text: Json = {}
    reasoning: Json = {}


def conversation_of(request: Json, stored: Stored) -> list[Json]:
    """The request's items, after those that it recalls by id."""
    given = checked(request, _Request, "a Responses request")
    for key in _KEPT_BY_PROVIDER:
        if request.get(key):
            raise BadRequestError(f"`{key}` needs state at the provider, which the gateway cannot see. Leave it out")
    items = _recalled(given.previous_response_id, stored) if given.previous_response_id else []
    if isinstance(given.input, str):
        return [*items, user_message(given.input)] if given.input else items
    for item, seen in zip(request["input"], given.input, strict=True):
        items += _recalled(seen.id, stored) if seen.type in (None, "item_reference") and not seen.role else [item]
    return items


def _recalled(name: str | None, stored: Stored) -> list[Json]:
    if name not in stored:
        raise BadRequestError(f"nothing in this trial has the id {str(name)[:80]}")
    return list(stored[name])


def chat_request(request: Json, items: Iterable[Json]) -> Json:
    system = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
    text, choice = request.get("text", {}), request.get("tool_choice")
    shape = text.get("format") or {"type": "text"}
    chat = {key: request.get(key) for key in _SAME} | {
        "messages": [*system, *_messages(items)],
        "tools": [_nested(tool) for tool in request.get("tools", ())] or None,
        "tool_choice": _choice(choice) if isinstance(choice, dict) else choice,
        "max_completion_tokens": request.get("max_output_tokens"),
        "reasoning_effort": request.get("reasoning", {}).get("effort"),
        "verbosity": text.get("verbosity"),
        "response_format": None if shape.get("type") == "text" else _nested(shape),
    }
    return {key: value for key, value in chat.items() if value is not None}


def _nested(flat: Json) -> Json:
    """Chat completions keep an object's fields under the name of its type."""
    if (kind := flat.get("type")) not in ("function", "custom", "json_schema", "grammar", "allowed_tools"):
        return flat
    fields = {key: value for key, value in flat.items() if key != "type" and value is not None}
    if isinstance(fields.get("format"), dict):
        fields["format"] = _nested(fields["format"])
    return {"type": kind, kind: fields}


def _choice(choice: Json) -> Json:
    return _nested(choice | {"tools": list(map(_nested, choice["tools"]))} if "tools" in choice else choice)


def _messages(items: Iterable[Json]) -> list[Json]:
    messages: list[Json] = []
    returned: list[Json] = []  # media from tools, which must wait until every call of the turn has its result
    for item in items:
        kind = item.get("type") or "message"
        if kind in ("function_call_output", "custom_tool_call_output"):
            parts = _parts(item.get("output"))
            messages.append(
                {"role": "tool", "tool_call_id": item.get("call_id"), "content": text_of({"content": parts})}
            )
            returned += [part for part in parts if part["type"] != "text"]
            continue
        if returned:
            messages.append({"role": "user", "content": returned})
            returned = []
        if kind in _CALLS:
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            form, key = _CALLS[kind]
            call = {"id": item.get("call_id"), "type": form, form: {"name": item.get("name"), key: item.get(key)}}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "message":
            # Every server takes `system`, and those that know `developer` read it as that.
            role = "system" if item.get("role") == "developer" else item.get("role")
            messages.append(with_parts({"role": role}, _parts(item.get("content"))))
        elif kind != "reasoning":
            raise BadRequestError(f"an input item of type {kind[:40]} has no form in chat completions")
    return [*messages, {"role": "user", "content": returned}] if returned else messages


def _parts(content: str | list[Json] | None) -> list[Json]:
    return list(map(_part, content)) if isinstance(content, list) else [text_part(content or "")]


def _part(part: Json) -> Json:
    match part.get("type"):
        case "input_text" | "output_text" | "refusal":
            return text_part(part.get("text") or part.get("refusal") or "")
        case "input_image" if part.get("image_url"):
            detail = {"detail": part["detail"]} if part.get("detail") else {}
            return {"type": "image_url", "image_url": {"url": part["image_url"], **detail}}
        case "input_file" if part.get("file_data"):
            return {"type": "file", "file": {key: part[key] for key in ("filename", "file_data") if part.get(key)}}
        case "input_audio":
            return part
    raise BadRequestError(
        f"a part of type {str(part.get('type'))[:40]} has no form in chat completions. "
        "Send text, or media inline and not by `file_id` or `file_url`"
    )


def response_of(reply: Reply, request: Json, items: list[Json], stored: Stored) -> Json:
    """The reply as a response, which later requests of the trial can recall."""
    output = _output(reply.message)
    response = {
        "id": _new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "model": reply.body.get("model"),
        "output": output,
        "error": None,
        "incomplete_details": None,
        "instructions": request.get("instructions"),
        "previous_response_id": request.get("previous_response_id"),
        "parallel_tool_calls": request.get("parallel_tool_calls", True),
        "tool_choice": request.get("tool_choice", "auto"),
        "tools": request.get("tools", []),
        "usage": _usage(reply.body.get("usage") or {}),
    }
    stored |= {item["id"]: [item] for item in output} | {response["id"]: [*items, *output]}
    return response


def _output(message: Json) -> list[Json]:
    parts: list[Json] = []
    if text := text_of({"content": message.get("content")}):
        parts.append({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
    if refusal := message.get("refusal"):
        parts.append({"type": "refusal", "refusal": refusal})
    output = [{"type": "message", "id": _new_id("msg"), "role": "assistant", "content": parts}] if parts else []
    legacy = [{"id": _new_id("call"), "function": message["function_call"]}] if message.get("function_call") else []
    for call in (*(message.get("tool_calls") or ()), *legacy):
        kind = "custom_tool_call" if "custom" in call else "function_call"
        output.append({"type": kind, "id": _new_id("fc"), "call_id": call["id"]} | call[_CALLS[kind][0]])
    return [item | {"status": "completed"} for item in output]


def _usage(usage: Mapping[str, int]) -> Json:
    tokens_in, tokens_out = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    return {
        "input_tokens": tokens_in,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": tokens_out,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens_in + tokens_out,
    }


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"
