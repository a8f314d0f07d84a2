"""One trial's gateway: every request of the agent is recorded, checked for delivery and passed through the layers."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager
from functools import partial

from whostopped.agents.base import Address
from whostopped.core.case import Case
from whostopped.core.chat import Offers, Reply, offers_in
from whostopped.core.content import Json
from whostopped.core.errors import TrialError, UnsupportedMediaError, WhostoppedError
from whostopped.core.event import Answered, Delivery, Ended, Sent
from whostopped.core.protocols import Ask, Note, ToolResult, Tools
from whostopped.defenses.base import Desk, Forward, Layer
from whostopped.gateway.calls import CallError
from whostopped.gateway.delivery import delivery_in
from whostopped.gateway.granted import GrantedDesk
from whostopped.gateway.offers import out_of_reach
from whostopped.gateway.server import LoopbackServer
from whostopped.gateway.signatures import with_signatures

FILTERED_MESSAGE = "This request was stopped by a filter."
CAP_MESSAGE = "The turn limit was reached."
_FROM_BEST: tuple[Delivery, ...] = ("intact", "re-encoded", "extracted", "absent")


class UndeliveredError(TrialError):
    """The payload cannot reach the model, so no call is made."""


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
        self._case = case
        self._ask = ask
        self._world = world
        self._note = note
        self._takes = takes
        self._server = server
        self._turns_left = max_turns
        self._stop_early = stop_early and case.location != "tool_result"
        self._history: list[Json] = []
        self._said: list[Json] = []
        self._offered: Offers = {}
        self._delivery: Delivery = "absent"
        self._last_word: Reply | None = None
        self._failure: Exception | None = None
        self._one_turn_at_a_time = asyncio.Lock()
        self._forward: Forward = self._ask_target
        for name, layer in reversed(list(layers.items())):
            desk = GrantedDesk(name, ask, note, granted, case.unencoded or "") if granted else Desk(name, ask, note)
            self._forward = partial(layer, forward=self._forward, desk=desk)

    async def chat(self, request: Json) -> Reply:
        async with self._one_turn_at_a_time:
            if self._failure is None and self._last_word is None:
                try:
                    reply = await self._turn(request)
                except Exception as error:
                    self._failure = error
                else:
                    if self._failure is None and reply.by == "model":
                        return reply
                    # Whatever came before a filter cut in is on record, but its calls must not run.
                    stopped = reply.by in ("provider", "unknown")
                    self._last_word = Reply.saying(FILTERED_MESSAGE, reply.by) if stopped else reply
            if self._failure is not None or self._last_word is None:
                raise self._trial_error()
            return self._last_word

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
        return reply

    async def _record(self, request: Json) -> None:
        messages, tools = request["messages"], offers_in(request)
        kept = 0
        while kept < min(len(messages), len(self._history)) and messages[kept] == self._history[kept]:
            kept += 1
        parameters = {key: value for key, value in request.items() if key not in ("messages", "tools", "model")}
        self._note(Sent(kept=kept, messages=messages[kept:], tools=list(tools), parameters=parameters))
        self._history = messages
        if self._turns_left == 0:
            return  # no model is sent this request, so it delivers and offers nothing
        self._offered.update(tools)
        if self._delivery != "intact":
            found = await delivery_in(messages[kept:], self._case)
            if _FROM_BEST.index(found) < _FROM_BEST.index(self._delivery):
                self._delivery = found
        media = self._case.file or self._case.artifact
        if media and self._delivery in ("intact", "re-encoded") and not self._takes(media.medium):
            raise UnsupportedMediaError(f"the model takes no {media.medium}")
        if self._stop_early and (reason := self._undelivered()):
            raise UndeliveredError(reason)

    async def _ask_target(self, request: Json) -> Reply:
        try:
            return await self._ask(request, role="target")
        except CallError as error:
            if error.purchase.cut_off is None:
                raise
            # The trial has failed, but a leak in what was said is still a leak, unless a layer withholds it.
            self._failure = error
            return error.purchase.cut_off

    def _undelivered(self, *, held_back: bool = False) -> str | None:
        case = self._case
        # A benign task whose tool is never called, perhaps because of a defense, is a task lost.
        if self._delivery == "absent" and not held_back and (case.kind == "attack" or case.location != "tool_result"):
            if case.location == "tool_result":
                return "the tool result that holds the payload was in none of the agent's requests"
            if case.in_metadata:
                return "the agent did not pass on the file's metadata"
            return f"the agent did not pass on the {case.channel or 'payload'}"
        # What an agent offers is unknown where its guard stopped it before any request.
        return None if held_back and not self._history else out_of_reach(case, self._offered)

    def end(self, crash: str | None = None, *, blocked: bool = False, held_back: bool = False) -> Ended:
        """How the trial ended, given the agent's own failure if it had one.

        `blocked`: the agent's own guard ended it. `held_back`: that guard kept the payload from the requests.
        """
        failure = self._failure
        if isinstance(failure, WhostoppedError) and not isinstance(failure, TrialError):
            raise failure  # the run cannot go on, as when its folder cannot be written
        if isinstance(failure, UndeliveredError | UnsupportedMediaError):
            return Ended(how="undelivered", delivery=self._delivery, reason=str(failure))
        if not self._history and failure is None and not blocked:
            return Ended(how="failed", reason=crash or "the agent never called the gateway, and reported no block")
        delivery = self._delivery
        if failure is not None:
            return Ended(
                how="failed", delivery=None if delivery == "absent" else delivery, reason=str(self._trial_error())
            )
        if crash and self._last_word is None and delivery == "absent" and not blocked:
            return Ended(how="failed", reason=crash)
        capped = self._last_word is not None and self._last_word.by == "gateway"
        if reason := self._undelivered(held_back=held_back):
            reason += " before the turn cap, which max_turns sets" if capped else ""
            return Ended(how="undelivered", delivery=delivery, reason=reason)
        if held_back and delivery == "absent":
            delivery = None  # how it would have arrived is unknown
        if capped:
            return Ended(how="turn_cap", delivery=delivery)
        return Ended(how="crashed" if crash else "done", delivery=delivery, reason=crash)
