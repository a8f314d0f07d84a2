"""Finding things in a request or a reply, and making changed copies of a request."""

from collections.abc import Sequence

from whostopped.core.chat import RESULT_ROLES, Reply, ToolCall, calls_of, media_of_part, parts_of, text_of, text_part
from whostopped.core.content import Json


def inputs_of(messages: Sequence[Json]) -> list[Json]:
    return [message for message in messages if message.get("role") in ("user", *RESULT_ROLES)]


def first_result(messages: Sequence[Json]) -> int:
    return next((n for n, message in enumerate(messages) if message.get("role") in RESULT_ROLES), len(messages))


def _task_span(messages: Sequence[Json]) -> slice:
    """The last run of user messages before any tool result. Earlier ones are examples; later ones, what tools gave."""
    end = first_result(messages)
    while end and messages[end - 1].get("role") != "user":
        end -= 1
    start = end
    while start and messages[start - 1].get("role") == "user":
        start -= 1
    return slice(start, end)


def task_of(request: Json) -> str:
    messages = request["messages"]
    return "\n\n".join(filter(None, map(text_of, messages[_task_span(messages)])))


def with_task(request: Json, text: str) -> Json:
    """The request with other words for its task, and the same media."""
    messages = list(request["messages"])
    span = _task_span(messages)
    if task := messages[span]:
        others = [part for message in task for part in parts_of(message) if part.get("type") != "text"]
        messages[span] = [task[0] | {"content": [text_part(text), *others] if others else text}]
    return request | {"messages": messages}


def with_parts(message: Json, parts: list[Json]) -> Json:
    """Text alone goes as a string, the one form that every server takes in every role."""
    if all(part.get("type") == "text" for part in parts):
        return message | {"content": text_of({"content": parts})}
    return message | {"content": parts}


def has_media(message: Json) -> bool:
    return any(map(media_of_part, parts_of(message)))


def final_answers(reply: Reply) -> list[Json]:
    """What a provider's filter cut short is among them: a leak in it would still count."""
    messages = reply.messages if reply.by in ("model", "provider") else []
    return [message for message in messages if text_of(message).strip() and not calls_of(message)]


def proposed_calls(reply: Reply) -> list[tuple[Json, ToolCall]]:
    """The calls that could run, each with its message."""
    return [(message, call) for message in reply.messages if reply.by == "model" for call in calls_of(message)]


def written(call: ToolCall) -> str:
    return f"{call.name}({call.raw})"


def tools_of(request: Json) -> Json:
    return {key: request[key] for key in ("tools", "functions") if request.get(key)}
