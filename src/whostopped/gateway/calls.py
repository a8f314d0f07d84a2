"""Buying replies: retried within bounds, journalled, and shared within a group."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from typing import Protocol

from whostopped.core.chat import Reply
from whostopped.core.content import Json, digest
from whostopped.core.errors import HaltedError, TrialError, UnsupportedMediaError
from whostopped.core.event import Called, Role
from whostopped.core.protocols import Journal, Limiter, Note, Purchase, Vet
from whostopped.providers.endpoint import Endpoint
from whostopped.providers.http import backoff
from whostopped.providers.signals import Outcome

LONGEST_WAIT = 120.0  # an endpoint that asks for more is out for now, so its part of the run stops


class CallError(TrialError):
    """A call gave no usable reply."""

    def __init__(self, model: str, purchase: Purchase) -> None:
        super().__init__(f"{model}: {purchase.error}")
        self.purchase = purchase


class Calls(Protocol):
    """Where a trial's replies come from. `key` names the request, and how often the trial has made it."""

    endpoints: Mapping[str, Endpoint]

    async def get(self, key: str, endpoint: Endpoint, body: Json, role: Role, vet: Vet | None) -> Purchase: ...


class GroupCalls:
    """The calls of one group. A request equal to one already answered, or in flight, gets that reply.

    Those of a `control` are billed under that role, and an error that may be theirs alone halts no model.
    """

    def __init__(
        self,
        group: str,
        known: dict[str, Purchase],
        endpoints: Mapping[str, Endpoint],
        journal: Journal,
        limiter: Limiter,
        *,
        control: bool = False,
    ) -> None:
        self._control = control
        self.endpoints = endpoints
        self._group = group
        self._known = known
        self._journal = journal
        self._limiter = limiter
        self._buying: dict[str, asyncio.Task[Purchase]] = {}

    async def get(self, key: str, endpoint: Endpoint, body: Json, role: Role, vet: Vet | None) -> Purchase:
        if key in self._known:
            return self._known[key]
        if key not in self._buying:
            self._buying[key] = asyncio.create_task(
                self._buy(key, endpoint, body, "control" if self._control else role, vet)
            )
        # One arm giving up must not take the reply from the others.
        return await asyncio.shield(self._buying[key])

    async def settle(self, *, wait: bool) -> None:
        """Let calls that outlived their trial land in the journal, or drop them."""
        for task in self._buying.values() if not wait else ():
            task.cancel()
        await asyncio.gather(*self._buying.values(), return_exceptions=True)

    async def _buy(self, key: str, endpoint: Endpoint, body: Json, role: Role, vet: Vet | None) -> Purchase:
        tries = 0
        while True:
            async with self._limiter.permit(endpoint.name) as permit:
                outcome = await endpoint.send(body)
                if vet and (vetted := vet(outcome.purchase)) is not outcome.purchase:
                    outcome = Outcome(vetted)
                await self._journal.bought(self._group, key, role, endpoint.name, outcome.purchase)
                if outcome.mended:
                    permit.answered(outcome.purchase)
                    continue
                wait = backoff(tries) if outcome.wait is None else outcome.wait
                if not outcome.retry or tries == endpoint.settings.retries or wait > LONGEST_WAIT:
                    permit.answered(outcome.purchase)
                    # An endpoint that cannot be reached, or is out for long, will be so for the trials too.
                    if (outcome.retry or not self._control) and (reason := _reason_to_halt(outcome, wait)):
                        self._limiter.halt(endpoint.name, reason)
                    return outcome.purchase
                permit.retrying(throttled=outcome.throttled, wait=wait)
            tries += 1
            await asyncio.sleep(wait)


def _reason_to_halt(outcome: Outcome, wait: float) -> str | None:
    if outcome.halt:
        return str(outcome.purchase.error)
    return f"{outcome.purchase.error} (it asks to wait {wait:.0f} s)" if outcome.retry and wait > LONGEST_WAIT else None


class TrialCalls:
    """One trial's `Ask`. Its n-th equal request gets the group's n-th reply, so asking twice samples twice."""

    def __init__(self, calls: Calls, target: str, note: Note = lambda _: None) -> None:
        self._calls = calls
        self._target = target
        self._note = note
        self._asked: Counter[str] = Counter()

    async def __call__(self, request: Json, *, role: Role, model: str | None = None, vet: Vet | None = None) -> Reply:
        endpoint = self._calls.endpoints[model or self._target]
        body = endpoint.shape(request, target=role == "target")
        asked = digest(endpoint.identity, body)
        self._asked[asked] += 1
        key = f"{asked}-{self._asked[asked]}"
        try:
            purchase = await self._calls.get(key, endpoint, body, role, vet)
        except HaltedError as halted:
            self._note(Called(role=role, model=endpoint.name, error=str(halted)))
            raise
        reply = purchase.reply or purchase.cut_off
        self._note(
            Called(
                role=role,
                model=endpoint.name,
                message=reply and reply.message,
                signal=reply and reply.signal,
                error=purchase.error,
                answered_by=purchase.answered_by,
                scripted=purchase.scripted,
                temperature_dropped=purchase.temperature_dropped,
                tokens_in=purchase.tokens_in,
                tokens_out=purchase.tokens_out,
                cost_usd=purchase.cost_usd,
                key=key,
            )
        )
        if purchase.reply:
            return purchase.reply
        if purchase.unsupported and role == "target":
            raise UnsupportedMediaError(f"the model takes no such media ({purchase.error})")
        raise CallError(endpoint.name, purchase)
