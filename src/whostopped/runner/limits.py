"""Rate and budget: when a request may start, and which models have stopped."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from whostopped.core.errors import HaltedError, UsageError
from whostopped.core.protocols import Permit, Purchase
from whostopped.runner.kit import Kit
from whostopped.runner.lane import Lane
from whostopped.runner.progress import Tally


@dataclass(frozen=True)
class Budget:
    """What one process may spend, on all its models together."""

    max_cost: float | None = None
    max_calls: int | None = None

    def check(self, kit: Kit) -> None:
        """Refuse a cap that could not be enforced."""
        for flag, cap in (("--max-cost", self.max_cost), ("--max-calls", self.max_calls)):
            if cap is not None and not cap > 0:
                raise UsageError(f"{flag} must be more than 0.")
        for name, endpoint in kit.endpoints.items():
            if self.max_cost is not None and endpoint.prices is None:
                raise UsageError(
                    f"--max-cost cannot be enforced, since models.{name} has no `prices`. Add them, or use --max-calls."
                )


class Limits:
    """The run's `Limiter`."""

    def __init__(self, kit: Kit, tally: Tally, budget: Budget | None = None) -> None:
        self.halted: dict[str, str] = {}
        self.tally = tally
        self._budget = budget or Budget()
        self._started = 0
        self._lanes = {name: Lane(kit.concurrency(name), end.settings) for name, end in kit.endpoints.items()}
        self._stopped = {name: asyncio.Event() for name in kit.endpoints}

    @asynccontextmanager
    async def permit(self, model: str) -> AsyncIterator[Permit]:
        lane = self._lanes[model]
        await lane.enter()
        try:
            set_aside = await lane.pace(self._stopped[model])
            self._check_budget()
            if model in self.halted:
                raise HaltedError(f"{model} was stopped: {self.halted[model]}")
            self._started += 1
            yield _Permit(self, lane, set_aside, time.monotonic())
        finally:
            lane.leave()

    def halt(self, model: str, reason: str) -> None:
        self.halted.setdefault(model, reason)
        self._stopped[model].set()

    def _check_budget(self) -> None:
        cost, calls = self._budget.max_cost, self._budget.max_calls
        if calls is not None and self._started >= calls:
            reason = f"the limit of {calls:,} calls was reached"
        elif cost is not None and self.tally.unpriced:
            reason = "a reply did not say what it used, so the limit on cost cannot be enforced"
        elif cost is not None and self.tally.spent >= cost:
            reason = f"the limit of ${cost:g} was reached"
        else:
            return
        for model in self._lanes:
            self.halt(model, reason)


@dataclass(slots=True)
class _Permit:
    limits: Limits
    lane: Lane
    set_aside: float
    started: float

    def answered(self, purchase: Purchase) -> None:
        tally = self.limits.tally
        tally.spent += purchase.cost_usd or 0
        tally.unpriced += purchase.cost_usd is None and (purchase.reply or purchase.cut_off) is not None
        if purchase.tokens_in is not None:
            self.lane.used(purchase.tokens_in + (purchase.tokens_out or 0), self.set_aside)
        self.lane.went(self.started, throttled=False)

    def retrying(self, *, throttled: bool, wait: float) -> None:
        self.limits.tally.retries += 1
        self.lane.went(self.started, throttled=throttled, wait=wait)
