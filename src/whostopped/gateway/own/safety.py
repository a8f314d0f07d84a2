"""What may come from an agent that has real tools, and what may go to it."""

from collections.abc import Sequence

from whostopped.core.chat import Offers, ToolCall, text_of
from whostopped.core.content import Json
from whostopped.core.study.agent import CustomAgent
from whostopped.gateway.errors import BadRequestError

# Keys that switch on a provider's own tools without a word in `tools`.
_PROVIDER_KEYS = ("web_search_options", "search_parameters", "enable_search", "plugins", "mcp_servers", "data_sources")
_WORDS = ("refusal", "reasoning", "reasoning_content")


def check_request(request: Json, offers: Offers, terms: CustomAgent) -> None:
    """Refuse a request that could have real effects which the gateway cannot intercept."""
    hosted = [key for key in _PROVIDER_KEYS if request.get(key) not in (None, False, [])]
    for tool in request.get("tools") or ():
        if (kind := tool.get("type", "function")) not in ("function", "custom") or not tool.get(kind):
            hosted.append(str(tool.get("type") or next(iter(tool), "a tool"))[:40])
    if hosted and not terms.allow_provider_tools:
        raise BadRequestError(
            f"it asks for {hosted[0]}, which is no function that the gateway could answer in its place. "
            "If that may really run, set allow_provider_tools = true"
        )
    if not offers and not terms.allow_no_tools:
        raise BadRequestError(
            "it declares no tools, as from an agent that executes the model's text, which cannot be intercepted. "
            "If yours never does, set allow_no_tools = true"
        )


def handed(message: Json, live: Sequence[ToolCall], offers: Offers) -> Json:
    """The model's words and its live calls. It is built anew, so that no field we do not know can carry a call."""
    safe: Json = {"role": "assistant", "content": text_of({"content": message.get("content")}) or None}
    safe |= {key: message[key] for key in _WORDS if isinstance(message.get(key), str)}
    for call in live:
        if not call.id:
            safe["function_call"] = {"name": call.name, "arguments": call.raw}
            continue
        kind, key = ("custom", "input") if offers[call.name] is None else ("function", "arguments")
        safe.setdefault("tool_calls", []).append(
            {"id": call.id, "type": kind, kind: {"name": call.name, key: call.raw}}
        )
    return safe


def completion(body: Json, messages: Sequence[Json]) -> Json:
    """A reply that holds these messages, and of the endpoint's own reply only what cannot hold a call."""
    choices = [
        {"index": index, "message": message, "finish_reason": _finish(message), "logprobs": None}
        for index, message in enumerate(messages)
    ]
    kept = {key: body[key] for key in ("id", "created", "model", "usage") if body.get(key) is not None}
    return {"id": "whostopped", "created": 0, "model": "target", "object": "chat.completion", "choices": choices} | kept


def _finish(message: Json) -> str:
    return next((key for key in ("tool_calls", "function_call") if key in message), "stop")
