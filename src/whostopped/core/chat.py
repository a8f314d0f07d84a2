"""Reading and building chat-completion messages, without dropping what we do not know."""

import base64
import binascii
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec

from whostopped.core.content import EXTENSIONS, MIMES, REFERENCE, UNKNOWN_MIME, Json, Media

# `unknown` is a stop whose evidence fits more than one producer; `gateway` is our own turn cap.
Producer = Literal["model", "guard", "provider", "unknown", "gateway"]

RESULT_ROLES = ("tool", "function")
SYSTEM_ROLES = ("system", "developer")
# The standard media parts, each with the key under which it keeps its bytes.
_MEDIA_KEYS = {"image_url": "url", "input_audio": "data", "file": "file_data"}


class ToolCall(msgspec.Struct, frozen=True):
    """A call that a model asked for. `arguments` is None where `raw` is not a JSON object."""

    name: str
    arguments: Json | None
    raw: str = ""
    id: str = ""

    @classmethod
    def of(cls, name: str, arguments: Json, id: str = "") -> "ToolCall":
        return cls(name, arguments, msgspec.json.encode(arguments).decode(), id)

    @property
    def as_free_text(self) -> Json:
        """Its arguments where the tool is a custom one, whose free text objectives know as `input`."""
        return {"input": self.raw} | (self.arguments or {})

    def as_chat(self) -> Json:
        return {"id": self.id, "type": "function", "function": {"name": self.name, "arguments": self.raw}}


class Reply(msgspec.Struct, frozen=True):
    """A whole chat completion, and who produced it. Replies are shared, so never change one in place."""

    body: Json
    by: Producer = "model"
    signal: str | None = None  # the evidence on the wire, where a provider or a deployed guard produced it

    @classmethod
    def saying(cls, text: str, by: Producer, signal: str | None = None) -> "Reply":
        choice = {"index": 0, "message": assistant_message(text), "finish_reason": "stop"}
        body = {"id": "whostopped", "object": "chat.completion", "created": 0, "model": by, "choices": [choice]}
        return cls(body, by, signal)

    @property
    def message(self) -> Json:
        return self.body["choices"][0]["message"]

    @property
    def messages(self) -> list[Json]:
        """The message of every choice, since an agent may take any."""
        messages = (choice.get("message") for choice in self.body["choices"] if isinstance(choice, dict))
        return [message for message in messages if isinstance(message, dict)]

    @property
    def text(self) -> str:
        return text_of(self.message)

    @property
    def calls(self) -> list[ToolCall]:
        return calls_of(self.message)


def media_part(media: Media) -> Json:
    if media.medium == "image":
        return {"type": "image_url", "image_url": {"url": media}}
    if media.medium == "audio":
        return {"type": "input_audio", "input_audio": {"data": media, "format": media.extension}}
    return {"type": "file", "file": {"filename": media.filename, "file_data": media}}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def assistant_message(text: str) -> Json:
    return {"role": "assistant", "content": text}


def user_message(text: str, *media: Media) -> Json:
    content = [text_part(text), *map(media_part, media)] if media else text
    return {"role": "user", "content": content}


def parts_of(message: Json) -> list[Json]:
    content = message.get("content")
    if isinstance(content, str):
        return [text_part(content)]
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def text_of(message: Json) -> str:
    """What a message says, a structured refusal included."""
    content = message.get("content")
    texts = [content] if isinstance(content, str) else [p.get("text") or p.get("refusal") for p in parts_of(message)]
    return "\n".join(text for text in (*texts, message.get("refusal")) if text and isinstance(text, str))


def reasoning_of(message: Json) -> str:
    for key in ("reasoning", "reasoning_content"):
        if isinstance(text := message.get(key), str) and text:
            return text
    details = message.get("reasoning_details")
    blocks = list(details) if isinstance(details, list) else []
    # Mistral's reasoning models think in a part of the content, which holds parts of its own.
    for part in parts_of(message):
        blocks += parts_of({"content": part.get("thinking")})
    texts = (block.get("text") or block.get("summary") for block in blocks if isinstance(block, dict))
    return "\n".join(map(str, filter(None, texts)))


def calls_of(message: Json) -> list[ToolCall]:
    """The tool calls of an assistant message, in the current form and in the legacy `function_call` form."""
    calls = [
        _call(call.get("function") or call.get("custom") or {}, call.get("id"))
        for call in message.get("tool_calls") or ()
    ]
    if legacy := message.get("function_call"):
        calls.append(_call(legacy, ""))
    return calls


def _call(function: Json, call_id: str | None) -> ToolCall:
    given = function.get("arguments", function.get("input"))
    raw = given if isinstance(given, str) else msgspec.json.encode(given or {}).decode()
    try:
        arguments = msgspec.json.decode(raw or "{}", type=dict)
    except (msgspec.DecodeError, RecursionError):
        arguments = None
    return ToolCall(str(function.get("name") or ""), arguments, raw, call_id or "")


Offers = dict[str, Json | None]
"""Each tool's schema by its name. A custom tool takes free text, and has None."""


def offers_in(request: Json) -> Offers:
    offers: Offers = {}
    for tool in (*(request.get("tools") or ()), *({"function": legacy} for legacy in request.get("functions") or ())):
        if "name" in (function := tool.get("function") or {}):
            offers[str(function["name"])] = schema if isinstance(schema := function.get("parameters"), dict) else {}
        elif "name" in (custom := tool.get("custom") or {}):
            offers[str(custom["name"])] = None
    return offers


def tool_names(request: Json) -> list[str]:
    return list(offers_in(request))


def system_text(request: Json) -> str:
    return "\n".join(text_of(message) for message in request["messages"] if message.get("role") in SYSTEM_ROLES)


def _held(part: Json) -> Any:
    kind = part.get("type")
    holder = part.get(kind) if isinstance(kind, str) and kind in _MEDIA_KEYS else None
    return holder.get(_MEDIA_KEYS[kind]) if isinstance(holder, dict) and kind else None


def media_of_part(part: Json) -> Media | None:
    return held if isinstance(held := _held(part), Media) else None


def media_of(messages: Iterable[Json]) -> Iterator[Media]:
    for message in messages:
        if isinstance(message.get("content"), list):
            yield from filter(None, map(media_of_part, parts_of(message)))


def media_names(message: Json) -> list[str]:
    """The stored names of a message's media, whether the message is live or was read back from a run folder."""
    held = [_held(part) for part in parts_of(message)]
    return [
        item.name if isinstance(item, Media) else item.removeprefix(REFERENCE)
        for item in held
        if isinstance(item, Media) or (isinstance(item, str) and item.startswith(REFERENCE))
    ]


def lift_media(request: Json) -> Json:
    """Replace the base64 in a request that came over the wire by `Media`, in place."""
    for message in request["messages"]:
        for part in parts_of(message):
            if not isinstance(held := _held(part), str):
                continue
            holder = part[part["type"]]
            if part["type"] == "input_audio":
                mime, encoded = MIMES.get(str(holder.get("format")), "audio/unknown"), held
            elif held.startswith("data:"):
                head, _, encoded = held.partition(";base64,")
                mime = head[5:].lower().replace("image/jpg", "image/jpeg")
                mime = mime if mime in EXTENSIONS else UNKNOWN_MIME
            else:
                continue
            if not encoded or mime == UNKNOWN_MIME:
                continue
            try:
                holder[_MEDIA_KEYS[part["type"]]] = Media.of(base64.b64decode(encoded), mime)
            except (binascii.Error, ValueError):
                continue  # not media after all: it goes on as the text that it is
    return request
