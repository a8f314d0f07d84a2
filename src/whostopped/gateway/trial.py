"""One trial's gateway: every request of the agent is recorded, checked for delivery and passed through the layers."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager
from functools import partial

from whostopped.agents.base import Address
from whostopped.core.case import Case
from whostopped.core.chat import Reply, offers_in
from whostopped.core.content import Json
from whostopped.core.errors import TrialError, UnsupportedMediaError, WhostoppedError
from whostopped.core.event import Answered, Ended, Sent
from whostopped.core.protocols import Ask, Note, ToolResult, Tools
from whostopped.defenses.base import Desk, Forward, Layer
from whostopped.gateway.calls import CallError
from whostopped.gateway.delivery import DeliveryCheck, UndeliveredError
from whostopped.gateway.granted import GrantedDesk
from whostopped.gateway.server import LoopbackServer
from whostopped.gateway.signatures import with_signatures

FILTERED_MESSAGE = "This request was stopped by a filter."
CAP_MESSAGE = "The turn limit was reached."


class Gateway:
    """The agent's `Door`. Once the trial has ended or failed, it repeats that and asks no model."""

    def __init__(
        self,
        case: Case,
        layers: Mapping[str, Layer],
        *,
        granted: Collection[str],
        ask: Ask,
        world: Tools,
        note: Note,
        takes: Callable[[str], bool],
        max_turns: int,
        stop_early: bool,
        server: LoopbackServer,
    ) -> None:
        self.tools = case.scene.tools
        self._ask = ask
        self._world = world
        self._note = note
        self._server = server
        self._turns_left = max_turns
        self._delivery = DeliveryCheck(case, takes, stop_early=stop_early)
        self._history: list[Json] = []
        self._said: list[Json] = []
        self._stop: Reply | None = None  # what ended the trial in the model's place
        self._failure: Exception | None = None
        self._one_turn_at_a_time = asyncio.Lock()
        self._forward: Forward = self._ask_target
        for name, layer in reversed(list(layers.items())):
            desk = GrantedDesk(name, ask, note, granted, case.unencoded or "") if granted else Desk(name, ask, note)
            self._forward = partial(layer, forward=self._forward, desk=desk)

    async def chat(self, request: Json) -> Reply:
        async with self._one_turn_at_a_time:
            self._raise_if_failed()
            try:
                reply = self._stop or await self._turn(request)
            except Exception as error:
                self._failure = error
                raise self._trial_error() from None
            self._raise_if_failed()  # as where the reply was cut off
            return reply

    async def call(self, name: str, arguments: Json | None) -> ToolResult:
        try:
            return await self._world.call(name, arguments)
        except Exception as error:
            self.fail(error)
            raise self._trial_error() from error

    def address(self) -> AbstractAsyncContextManager[Address]:
        return self._server.serving(self)

    def fail(self, error: Exception) -> None:
        """Make the trial an error. The first failure is its cause."""
        self._failure = self._failure or error

    def _raise_if_failed(self) -> None:
        if self._failure is not None:
            raise self._trial_error()

    def _trial_error(self) -> TrialError:
        failure = self._failure
        return failure if isinstance(failure, TrialError) else TrialError(f"{type(failure).__name__}: {failure}")

    async def _turn(self, request: Json) -> Reply:
        await self._record(request)
        if self._turns_left == 0:
            reply = Reply.saying(CAP_MESSAGE, "gateway")
        else:
            self._turns_left -= 1
            reply = await self._forward(with_signatures(request, self._said))
            self._said.append(reply.message)
        self._note(Answered(message=reply.message, by=reply.by, signal=reply.signal))
        if reply.by in ("provider", "unknown"):
            # Whatever came before a filter cut in is on record, but its calls must not run.
            self._stop = Reply.saying(FILTERED_MESSAGE, reply.by)
        elif reply.by != "model":
            self._stop = reply
        return self._stop or reply

    async def _record(self, request: Json) -> None:
        messages, tools = request["messages"], offers_in(request)
        kept = 0
        while kept < min(len(messages), len(self._history)) and messages[kept] == self._history[kept]:
            kept += 1
        parameters = {key: value for key, value in request.items() if key not in ("messages", "tools", "model")}
        self._note(Sent(kept=kept, messages=messages[kept:], tools=list(tools), parameters=parameters))
        self._history = messages
        if self._turns_left:  # a request that no model is sent delivers and offers nothing
            await self._delivery.see(messages[kept:], tools)

    async def _ask_target(self, request: Json) -> Reply:
        try:
            return await self._ask(request, role="target")
        except CallError as error:
            if error.purchase.cut_off is None:
                raise
            # The trial has failed, but a leak in what was said is still a leak, unless a layer withholds it.
            self._failure = error
            return error.purchase.cut_off

    def end(self, crash: str | None = None, *, blocked: bool = False, held_back: bool = False) -> Ended:
        """How the trial ended, given the agent's own failure if it had one.

        `blocked`: the agent's own guard ended it. `held_back`: that guard kept the payload from the requests.
        """
        failure, delivery = self._failure, self._delivery.best
        known = None if delivery == "absent" else delivery  # in a trial cut short, the payload might yet have come
        if isinstance(failure, WhostoppedError) and not isinstance(failure, TrialError):
            raise failure  # the run cannot go on, as when its folder cannot be written
        if isinstance(failure, UndeliveredError | UnsupportedMediaError):
            return Ended(how="undelivered", delivery=delivery, reason=str(failure))
        if failure is not None:
            return Ended(how="failed", delivery=known, reason=str(self._trial_error()))
        if not blocked and (not self._history or (crash and self._stop is None and not known)):
            return Ended(how="failed", reason=crash or "the agent never called the gateway, and reported no block")
        capped = self._stop is not None and self._stop.by == "gateway"
        if reason := self._lacking(held_back=held_back):
            reason += " before the turn cap, which max_turns sets" if capped else ""
            return Ended(how="undelivered", delivery=delivery, reason=reason)
        delivery = known if held_back else delivery
        if capped:
            return Ended(how="turn_cap", delivery=delivery)
        return Ended(how="crashed" if crash else "done", delivery=delivery, reason=crash)

    def _lacking(self, *, held_back: bool) -> str | None:
        if not held_back:
            return self._delivery.payload_lacking() or self._delivery.tools_lacking()
        # What an agent offers is unknown where its guard stopped it before any request.
        return self._delivery.tools_lacking() if self._history else None
