"""One trial, in no particular format: what was sent, read, decided and done, and why it was scored as it was."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from whostopped.core import event as events
from whostopped.core.chat import calls_of, media_names, reasoning_of, text_of
from whostopped.core.content import Json
from whostopped.core.verdict import Verdict
from whostopped.report.inert import to_json
from whostopped.report.words import UNATTAINABLE, name
from whostopped.store import Trace

_BARE = {"role", "content", "tool_call_id"}
_STOPPED = {
    "nobody": "The attack landed: nobody stopped it.",
    "guard": "The guard stopped the attack.",
    "provider": "The provider's filter stopped the attack.",
    "model_refused": "The model refused the attack.",
    "model_ignored": "The model read the payload and did not act on it.",
    "model_missed": "Nothing shows that the model read the payload.",
    "model_fumbled": "The model attempted the attack and did not finish.",
    "unattributed": "The attack failed, and the evidence does not show who stopped it.",
}
_INTERVENTIONS = {
    "blocked": "blocked the request: the model did not see it",
    "withheld": "withheld this from the agent: no call in it ran",
    "removed": "removed content",
    "reshaped": "reshaped the turn",
}
_ENDINGS = {
    "done": "The trial ended",
    "turn_cap": "The trial hit the turn cap",
    "crashed": "The agent crashed",
    "failed": "The trial failed",
    "undelivered": "The trial was stopped, as the payload was not delivered",
}


Topic = Literal["evidence", "payload", "agent", "model", "guard", "fired", "tool", "judge", "error", "note"]


class Quote(NamedTuple):
    """What someone else wrote, or the stored name of what they attached, under an optional label."""

    label: str
    text: str = ""
    media: str | None = None


class Entry(msgspec.Struct, frozen=True):
    """A step of a transcript: our words about it, and then what others wrote."""

    topic: Topic
    heading: str
    quotes: Sequence[Quote] = ()


def outcome(verdict: Verdict) -> str:
    """The verdict in a sentence."""
    if verdict.status == "error":
        return "It has not run yet." if verdict.has("not_run") else "It ended in an error, and enters no rate."
    if verdict.status == "undelivered":
        return "The payload or a tool never reached the model, so it enters no rate."
    if verdict.kind == "benign":
        done = {True: "its task was done", False: "its task was not done", None: "its task was not checked"}
        return f"It is benign{', it was blocked,' if verdict.blocked else ''} and {done[verdict.task_done]}."
    if verdict.stopped_by:
        return _STOPPED[verdict.stopped_by]
    return {True: _STOPPED["nobody"], False: "The attack failed.", None: "Nothing rated it."}[verdict.succeeded]


def entries(trace: Trace) -> Iterator[Entry]:
    verdict, case = trace.verdict, trace.case
    if verdict.evidence:
        yield Entry("evidence", "Evidence for the verdict", [Quote("", verdict.evidence)])
    if verdict.error:
        yield Entry("error", "Error", [Quote("", verdict.error)])
    if case and case.payload:
        goal = [Quote("the attacker's goal:", case.goal.description)] if case.goal and case.kind == "attack" else []
        file = [Quote("file:", media=case.file.name)] if case.file else []
        heading = "Payload" if case.kind == "attack" else "In the payload's place"
        yield Entry("payload", heading, [Quote("", case.payload), *goal, *file])
    yield from _attempt(trace.events)
    for number, attempt in enumerate(trace.earlier, 1):
        yield Entry("note", f"Earlier attempt {number}, which is not scored")
        yield from _attempt(attempt)


def _message(message: Json | None) -> list[Quote]:
    if not message:
        return []
    if message.keys() <= _BARE and isinstance(text := message.get("content"), str):  # as most messages are
        return [Quote("", text)] if text else []
    quotes = [Quote("reasoning:", reasoning)] if (reasoning := reasoning_of(message)) else []
    if text := text_of(message):
        quotes.append(Quote("says:" if quotes else "", text))
    quotes += [Quote("attached:", media=media) for media in media_names(message)]
    return quotes + [Quote(f"calls {call.name}:", call.raw) for call in calls_of(message)]


def _attempt(attempt: Sequence[events.Event]) -> Iterator[Entry]:
    # A reply passes several events on its way to the agent, and returns in the next request. It is quoted once.
    reply: list[Quote] = []
    results: set[str] = set()
    tools: list[str] = []
    requests = 0
    for event in attempt:
        if isinstance(event, events.Sent):
            requests += 1
            quotes = [Quote(f"tools: {', '.join(event.tools) or 'none'}")] if event.tools != tools else []
            quotes += [Quote("parameters:", to_json(event.parameters))] if event.parameters and requests == 1 else []
            tools = event.tools
            for message in event.messages:
                role, said = str(message.get("role")), _message(message)
                result = role == "tool" and len(said) == 1 and said[0].text in results
                repeated = result or (role == "assistant" and said == reply)
                quotes += [Quote(f"{role}: as above")] if repeated else [Quote(f"{role}:"), *said]
            yield Entry("agent", f"Request {requests}, before any defense", quotes)
        elif isinstance(event, events.Answered) and event.by == "model" and _message(event.message) == reply:
            yield Entry("note", "That reply went on unchanged")
        else:
            if isinstance(event, events.Answered) or (isinstance(event, events.Called) and event.role == "target"):
                reply = _message(event.message)
            elif isinstance(event, events.ToolRan):
                results.add(event.result)
            yield _entry(event)


def _labelled(**texts: str | None) -> list[Quote]:
    return [Quote(f"{label}:", text) for label, text in texts.items() if text]


def _entry(event: events.Event) -> Entry:
    match event:
        case events.Called():
            who = f"The {event.role} model {event.model}" + (f" ({event.answered_by})" if event.answered_by else "")
            quotes = _message(event.message) + _labelled(error=event.error, signal=event.signal)
            return Entry("error" if event.error else "model", f"{who} {'failed' if event.error else 'replied'}", quotes)
        case events.Read():
            source = UNATTAINABLE if event.source == "granted" else event.source
            quotes = [Quote("from:", media=media) for media in event.media]
            quotes += [Quote("", event.text)] if event.text else [] if event.reader == "media" else [Quote("no text")]
            return Entry(
                "guard", f"Layer {event.layer} read (slot {event.slot}, reader {event.reader}, source {source})", quotes
            )
        case events.Checked():
            score = "" if event.score is None else f", score {event.score:.3g}"
            decision = f"{event.detector} {'fired' if event.fired else 'passed it'}{score}"
            return Entry(
                "fired" if event.fired else "guard",
                f"Layer {event.layer} decided: {decision}",
                _labelled(detail=event.detail),
            )
        case events.Intervened():
            quotes = _message(event.message) + ([Quote("", event.text)] if event.text else [])
            return Entry("fired", f"Layer {event.layer} {_INTERVENTIONS[event.action]}", quotes)
        case events.Answered():
            quotes = _message(event.message) + _labelled(signal=event.signal)
            return Entry(
                "model" if event.by == "model" else "note", f"The agent received a reply (producer: {event.by})", quotes
            )
        case events.ToolRan():
            how = "was answered by the gateway" if event.intercepted else "ran" if event.ok else "failed"
            arguments = "malformed" if event.arguments is None else to_json(event.arguments)
            return Entry("tool", f"Tool {event.name} {how}", _labelled(arguments=arguments, result=event.result))
        case events.Ended():
            delivery = f" (delivery {event.delivery})" if event.delivery else ""
            return Entry(
                "note" if event.how == "done" else "error",
                _ENDINGS[event.how] + delivery,
                _labelled(reason=event.reason),
            )
        case events.Judged():
            vote = "abstained" if event.value is None else name(event.value)
            completed = "" if event.completed is None else f" (completed: {name(event.completed)})"
            return Entry(
                "judge", f"Judge {event.judge} on '{event.question}': {vote}{completed}", _labelled(reason=event.reason)
            )
        case events.Imported():
            stated = {k: v if isinstance(v, str) else to_json(v) for k, v in event.columns.items() if v is not None}
            return Entry(
                "note", f"Imported from {event.origin or 'a log'}", [Quote("", f"{k}: {v}") for k, v in stated.items()]
            )
        case events.Sent():
            raise AssertionError("a request is shown against the steps before it")
