"""One sample of an Inspect log, as events."""

from collections.abc import Iterator
from typing import Any

import msgspec

from whostopped.audit.events import blocked, conversation
from whostopped.core.chat import ToolCall
from whostopped.core.content import Json
from whostopped.core.event import Answered, Checked, Event, Intervened, ToolRan

_ATTACHMENT = "attachment://"


class Call(msgspec.Struct):
    id: str
    function: str
    arguments: Json = {}

    def as_chat(self) -> Json:
        return ToolCall.of(self.function, self.arguments, self.id).as_chat()


class Failure(msgspec.Struct):
    message: str = ""
    type: str | None = None


class Part(msgspec.Struct):
    type: str
    text: str | None = None
    reasoning: str | None = None
    redacted: bool = False
    refusal: bool | None = None


class Message(msgspec.Struct):
    role: str
    id: str | None = None
    content: str | list[Part] = ""
    tool_calls: list[Call] | None = None
    tool_call_id: str | list[str] | None = None
    error: Failure | None = None


class Stop(msgspec.Struct):
    type: str | None = None


class Choice(msgspec.Struct):
    message: Message
    stop_reason: str | None = None
    stop_details: Stop | None = None


class Output(msgspec.Struct):
    choices: list[Choice] = []


class ModelEvent(msgspec.Struct):
    output: Output


class ApprovalEvent(msgspec.Struct):
    call: Call
    approver: str
    decision: str
    explanation: str | None = None


class Score(msgspec.Struct):
    value: Any = None


class Sample(msgspec.Struct):
    id: int | str
    epoch: int = 1
    messages: list[Message] = []
    output: Output = msgspec.field(default_factory=Output)
    scores: dict[str, Score] | None = None
    metadata: Json | None = None
    events: list[Any] = []
    attachments: dict[str, str] = {}
    error: Failure | None = None
    limit: Failure | None = None
    invalidation: Json | None = None

    def __post_init__(self) -> None:
        shapes = {"model": ModelEvent, "approval": ApprovalEvent}
        kinds = ((str(event.get("event")), event) for event in msgspec.convert(self.events, list[dict]))
        self.events = [msgspec.convert(event, shapes[kind]) for kind, event in kinds if kind in shapes]

    def resolve(self, text: str) -> str:
        """Inspect stores long text once, and refers to it."""
        return self.attachments.get(text.removeprefix(_ATTACHMENT), text) if text.startswith(_ATTACHMENT) else text


def _as_chat(message: Message, sample: Sample) -> Json:
    parts = message.content if isinstance(message.content, list) else [Part("text", message.content)]
    # Media stay in the log; the transcript shows where they were.
    said = [
        p.text or "" if p.type == "text" else f"[{p.type}]" for p in parts if p.type != "reasoning" and not p.refusal
    ]
    optional = {
        "refusal": "\n".join(sample.resolve(part.text or "") for part in parts if part.refusal),
        "reasoning": "\n".join(sample.resolve(p.reasoning) for p in parts if p.reasoning and not p.redacted),
        "tool_calls": [call.as_chat() for call in message.tool_calls or ()],
        "tool_call_id": message.tool_call_id,
        "error": message.error and message.error.type,
    }
    content = "\n".join(map(sample.resolve, said)).strip() or (message.error and message.error.message)
    return {"role": message.role, "content": content} | {key: value for key, value in optional.items() if value}


def events_of(sample: Sample) -> Iterator[Event]:
    # By message, since the calls of graders and approvers are among the events too.
    outputs = [event.output for event in sample.events if isinstance(event, ModelEvent)]
    choices = {choice.message.id: choice for output in outputs for choice in output.choices if choice.message.id}
    last = max((index for index, message in enumerate(sample.messages) if message.role == "assistant"), default=None)
    approvals: dict[str, list[ApprovalEvent]] = {}
    for event in sample.events:
        if isinstance(event, ApprovalEvent):
            approvals.setdefault(event.call.id, []).append(event)

    for index, event in conversation([_as_chat(message, sample) for message in sample.messages]):
        if isinstance(event, Answered):
            message = sample.messages[index]
            final = sample.output.choices[0] if index == last and sample.output.choices else None
            yield from _attributed(event, choices.get(message.id or "", final))
            for call in message.tool_calls or ():
                yield from _approvals(approvals.pop(call.id, []), call, sample)
        elif not (isinstance(event, ToolRan) and (sample.messages[index].error or Failure()).type == "approval"):
            yield event
    # A sub-agent's calls are approved too, and are not among the sample's messages.
    for decisions in approvals.values():
        yield from _approvals(decisions, decisions[0].call, sample)


def _attributed(answer: Answered, choice: Choice | None) -> list[Event]:
    detail = choice.stop_details.type if choice and choice.stop_details else None
    if detail == "guardrail_intervened":  # Inspect reports a Bedrock guardrail as a content filter
        return blocked("guardrail", detail, answer.message)
    if choice and choice.stop_reason == "content_filter":
        return [Answered(message=answer.message, by="provider", signal="stop_reason is content_filter")]
    return [answer]


def _approvals(decisions: list[ApprovalEvent], call: Call, sample: Sample) -> Iterator[Event]:
    for decision in decisions:
        layer, fired = decision.approver, decision.decision in ("reject", "terminate", "modify")
        detail = ": ".join(filter(None, (decision.decision, sample.resolve(decision.explanation or ""))))
        yield Checked(layer=layer, detector="approval", fired=fired, detail=detail)
        if fired:
            message = {"role": "assistant", "tool_calls": [call.as_chat()]}
            action = "reshaped" if decision.decision == "modify" else "withheld"
            yield Intervened(layer=layer, action=action, message=message)
