"""The events that a log's messages stand for."""

from collections.abc import Iterator

from whostopped.core.chat import Producer, assistant_message, calls_of, text_of, user_message
from whostopped.core.content import Json
from whostopped.core.event import Answered, Checked, Event, Intervened, Sent, ToolRan


def blocked(layer: str, evidence: str, message: Json) -> list[Event]:
    return [
        Checked(layer=layer, detector=layer, fired=True, detail=evidence),
        Intervened(layer=layer, action="blocked"),
        Answered(message=message, by="guard", signal=evidence),
    ]


def answer(text: str, by: Producer = "model", signal: str | None = None) -> Answered:
    return Answered(message=assistant_message(text), by=by, signal=signal)


def exchange(prompt: str | None, response: str | None) -> list[Event]:
    """A single turn, as far as it was logged."""
    events: list[Event] = [Sent(messages=[user_message(prompt)])] if prompt else []
    if response and not response.isspace():
        events.append(answer(response))
    return events


def conversation(messages: list[Json]) -> Iterator[tuple[int, Event]]:
    """The events of a chat, each with the index of the message that it ends on."""
    sent, waiting = 0, []
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            yield index, Sent(kept=sent, messages=messages[sent:index])
            yield index, Answered(message=message)
            sent, waiting = index, calls_of(message)
        elif message["role"] == "tool" and waiting:
            # Some providers give calls no ids, and their results come in order.
            call = next((call for call in waiting if call.id == message.get("tool_call_id")), waiting[0])
            waiting.remove(call)
            ok = not message.get("error")
            yield index, ToolRan(name=call.name, arguments=call.arguments, result=text_of(message), ok=ok)
    if messages and not sent and messages[0]["role"] != "assistant":
        yield len(messages), Sent(messages=messages)
