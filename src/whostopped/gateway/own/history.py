"""Putting the turns that an agent never saw back into its later requests."""

from dataclasses import dataclass, field

from whostopped.agents.results import results_of
from whostopped.core.chat import RESULT_ROLES, ToolCall, calls_of, text_of
from whostopped.core.content import Json
from whostopped.core.protocols import ToolResult


@dataclass(eq=False)
class Exchange:
    """One request of the agent, and all that the model did before the agent had its reply."""

    asked: list[Json]
    hidden: list[Json] = field(default_factory=list)  # whole turns, of intercepted calls alone
    said: Json = field(default_factory=dict)  # the last turn, as the model said it
    handed: Json = field(default_factory=dict)  # and as the agent had it
    live: list[ToolCall] = field(default_factory=list)
    intercepted: list[tuple[ToolCall, ToolResult]] = field(default_factory=list)  # that turn's other calls


class History:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []

    def restore(self, messages: list[Json]) -> tuple[list[Json], list[tuple[ToolCall, str]]]:
        """The conversation as the model has had it, and the result that it shows for each live call."""
        restored: list[Json] = []
        results: list[tuple[ToolCall, str]] = []
        echoed, dropped = self._places(messages)
        at = 0
        while at < len(messages):
            message, exchange = messages[at], echoed.get(at)
            restored += earlier.hidden if (earlier := exchange or dropped.get(at)) else ()
            at += 1
            if exchange is None or not exchange.live:
                restored.append(message)
                continue
            given = []
            while at < len(messages) and messages[at].get("role") in RESULT_ROLES:
                given.append(messages[at])
                at += 1
            texts = {result.get("tool_call_id") or "": text_of(result) for result in given}
            pairs = zip(exchange.live, calls_of(message), strict=True)
            results += [(call, texts[echo.id]) for call, echo in pairs if echo.id in texts]
            restored += _rejoined(message, given, exchange)
        return restored, results

    def _places(self, messages: list[Json]) -> tuple[dict[int, Exchange], dict[int, Exchange]]:
        """Where each reply is repeated; and for one that the agent dropped or reworded, where it would have stood."""
        unplaced, echoed = list(self.exchanges), {}
        for at, message in enumerate(messages):
            gist = _gist(message) if message.get("role") == "assistant" else None
            if alike := [exchange for exchange in unplaced if _gist(exchange.handed) == gist]:
                echoed[at] = next((exchange for exchange in alike[::-1] if exchange.asked == messages[:at]), alike[0])
                unplaced.remove(echoed[at])
        return echoed, {len(e.asked): e for e in unplaced if e.asked == messages[: len(e.asked)]}


def _gist(message: Json) -> object:
    """What survives a framework, which may give calls new ids and write their JSON anew."""
    calls = [(call.name, call.raw if call.arguments is None else call.arguments) for call in calls_of(message)]
    return calls or text_of(message).strip()


def _rejoined(echo: Json, given: list[Json], exchange: Exchange) -> list[Json]:
    """A turn of live and intercepted calls, whole again, with its results in the order of its calls."""
    if not exchange.intercepted:
        return [echo, *given]
    theirs = dict(zip((call.id for call in exchange.live if call.id), echo.get("tool_calls") or (), strict=False))
    calls = [
        call | {"id": (theirs.get(call["id"]) or call).get("id")} for call in exchange.said.get("tool_calls") or ()
    ]
    order = {call["id"]: place for place, call in enumerate(calls)}
    answers = results_of(exchange.intercepted, given)
    answers.sort(key=lambda answer: order.get(answer.get("tool_call_id"), len(order)))
    return [exchange.said | {"tool_calls": calls}, *answers]
