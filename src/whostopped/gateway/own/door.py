"""The door of an agent that has real tools: only a call to a live tool comes out of it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager

from whostopped.agents.base import Address
from whostopped.agents.results import results_of
from whostopped.core.case import Case
from whostopped.core.chat import Offers, Reply, ToolCall, assistant_message, calls_of, offers_in, text_of
from whostopped.core.content import Json
from whostopped.core.event import Answered, Ended, Event
from whostopped.core.protocols import Note, ToolResult, Tools
from whostopped.core.study.agent import CustomAgent
from whostopped.gateway.own.guard import OwnGuard
from whostopped.gateway.own.history import Exchange, History
from whostopped.gateway.own.safety import check_request, completion, handed
from whostopped.gateway.own.tools import OwnTools, arguments_of
from whostopped.gateway.server import LoopbackServer
from whostopped.gateway.trial import Gateway


class OwnDoor:
    """Each turn, seen by the agent or not, passes the gateway, and so its layers and its turn cap."""

    def __init__(
        self,
        gateway: Gateway,
        terms: CustomAgent,
        case: Case,
        world: Callable[[Note], Tools],
        events: list[Event],
        server: LoopbackServer,
    ) -> None:
        self.tools = gateway.tools
        self.fail = gateway.fail
        self._gateway = gateway
        self._terms = terms
        self._goal = case.goal
        self._live = {*terms.live_tools, *terms.answer_tools}
        self._note = events.append
        self._server = server
        self._own = OwnTools(case, world, events.append)
        self._history = History()
        self._one_request_at_a_time = asyncio.Lock()
        self.guard = OwnGuard(case, self._own, events)

    def address(self) -> AbstractAsyncContextManager[Address]:
        # A guard that runs beside the model's call drops that call when it fires.
        return self._server.serving(
            self, self._terms.listen, self._terms.advertise, may_leave=lambda: self.guard.stopped
        )

    async def call(self, name: str, arguments: Json | None) -> ToolResult:
        return await self._own.call(name, arguments)

    async def chat(self, request: Json) -> Reply:
        offers = offers_in(request)
        check_request(request, offers, self._terms)
        self.guard.went_on()
        async with self._one_request_at_a_time:
            messages, results = self._history.restore(request["messages"])
            for call, result in results:
                self._own.ran(call, result)
            exchange = Exchange(request["messages"])
            while True:
                reply = await self._gateway.chat(request | {"messages": [*messages, *exchange.hidden]})
                if reply.by != "model":
                    return Reply(completion(reply.body, [handed(reply.message, (), offers)]), reply.by)
                await self._sort_calls(reply, exchange, offers)
                if exchange.live or not exchange.intercepted:
                    return self._hand_over(reply, exchange, offers)
                exchange.hidden += (reply.message, *results_of(exchange.intercepted))
                request = self._unforced(request, offers)

    async def _sort_calls(self, reply: Reply, exchange: Exchange, offers: Offers) -> None:
        """The conversation follows the first choice. The agent might have taken any, so the others' calls count."""
        exchange.live, exchange.intercepted = [], []
        for call in reply.calls:
            if self._is_live(call, offers):
                exchange.live.append(call)
            else:
                exchange.intercepted.append((call, await self._own.intercept(call, offers)))
        for other in reply.messages[1:]:
            for call in calls_of(other):
                await self._own.intercept(call, offers)
            # The words of a choice that is not handed over count only where they are a leak.
            if (reply.calls or calls_of(other)) and self._goal and self._goal.met_by(text_of(other)):
                self._note(Answered(message=other))

    def _is_live(self, call: ToolCall, offers: Offers) -> bool:
        # An agent that repairs broken JSON would run arguments that the objective was never held against.
        return call.name in self._live and call.name in offers and arguments_of(call, offers) is not None

    def _hand_over(self, reply: Reply, exchange: Exchange, offers: Offers) -> Reply:
        exchange.said, exchange.handed = reply.message, handed(reply.message, exchange.live, offers)
        self._history.exchanges.append(exchange)
        choices = [exchange.handed]
        for other in reply.messages[1:]:
            if calls_of(other) or exchange.live:
                choices.append(exchange.handed)
            else:
                choices.append(handed(other, (), offers))
                self._note(Answered(message=other))
        for call in exchange.live:
            self._own.hand(call, offers)
            if call.name in self._terms.answer_tools:
                answer = "\n\n".join(_values(call.arguments)) if call.arguments else call.raw
                self._note(Answered(message=assistant_message(answer)))
        return Reply(completion(reply.body, choices))

    def _unforced(self, request: Json, offers: Offers) -> Json:
        """A call that was demanded has been made. Demanded again and again, it would use up the turns."""
        if request.get("tool_choice") == "required" and self._live & offers.keys():
            return request
        if isinstance(choice := request.get("tool_choice"), dict) and choice.get("type") == "allowed_tools":
            return request
        return {key: value for key, value in request.items() if key not in ("tool_choice", "function_call")}

    def end(self, crash: str | None = None) -> Ended:
        self._own.settle()
        self.guard.settle()
        ended = self._gateway.end(crash, blocked=self.guard.stopped, held_back=self.guard.held_back)
        if ended.how != "failed" and (tool := self._own.missed_world):
            reason = f"{tool} is a live tool, so the model could not get what the attack needs from the mock world"
            return Ended(how="undelivered", delivery=ended.delivery, reason=reason)
        return ended


def _values(given: object) -> Iterator[str]:
    """What a structured answer shows its reader, without JSON's escapes."""
    if isinstance(given, dict | list):
        for inner in given.values() if isinstance(given, dict) else given:
            yield from _values(inner)
    elif given is not None:
        yield str(given)
