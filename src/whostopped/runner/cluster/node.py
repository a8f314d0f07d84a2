"""The actor on each node. Nothing can call a Ray driver, so the node leaves errands for the driver to collect."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib import metadata
from itertools import count
from typing import Any, NamedTuple

from whostopped.core.errors import HaltedError, WhostoppedError
from whostopped.core.event import Role
from whostopped.core.protocols import Attempt, Permit, Purchase
from whostopped.core.study import Study
from whostopped.runner.group import run_group
from whostopped.runner.kit import Kit
from whostopped.runner.matrix import Group, trials_of


class Errand(NamedTuple):
    """A call of the driver's journal or limiter."""

    number: int
    method: str
    arguments: tuple[Any, ...]


class _Line:
    """The driver's journal and limiter, as a node sees them."""

    def __init__(self) -> None:
        self.outbox: asyncio.Queue[Errand] = asyncio.Queue()
        self.waiting: dict[int, asyncio.Future[Any]] = {}
        self._numbers = count()

    def tell(self, method: str, *arguments: object) -> int:
        number = next(self._numbers)
        self.outbox.put_nowait(Errand(number, method, arguments))
        return number

    async def ask(self, method: str, *arguments: object) -> Any:
        return await self._answer_to(self.tell(method, *arguments))

    def _answer_to(self, number: int) -> asyncio.Future[Any]:
        self.waiting[number] = asyncio.get_running_loop().create_future()
        return self.waiting[number]

    async def replies(self, group: str) -> dict[str, Purchase]:
        return await self.ask("replies", group)

    async def bought(self, group: str, key: str, role: Role, model: str, purchase: Purchase) -> None:
        await self.ask("bought", group, key, role, model, purchase)

    async def finished(self, attempt: Attempt) -> None:
        await self.ask("finished", attempt)

    @asynccontextmanager
    async def permit(self, model: str) -> AsyncIterator[Permit]:
        number = self.tell("permit", model)
        try:
            if (refusal := await self._answer_to(number)) is not None:
                raise HaltedError(refusal)
            yield _FarPermit(self, number)
        finally:
            self.tell("release", number)

    def halt(self, model: str, reason: str) -> None:
        self.tell("halt", model, reason)


class _FarPermit(NamedTuple):
    line: _Line
    number: int

    def answered(self, purchase: Purchase) -> None:
        self.line.tell("answered", self.number, purchase)

    def retrying(self, *, throttled: bool, wait: float) -> None:
        self.line.tell("retrying", self.number, throttled, wait)


def fingerprint(kit: Kit) -> list[object]:
    """What a trial's id takes from the machine. A node that differs would file its results under the wrong ids."""
    parts = (*kit.endpoints.values(), *kit.agents.values(), *kit.arms)
    return [metadata.version("whostopped"), kit.bench.seats, *(part.identity for part in parts)]


class Node:
    async def start(self, study: Study, expected: list[object]) -> str | None:
        """Returns why this node cannot work, if so. Keys come from its own environment, never from the driver."""
        self._line = _Line()
        try:
            self._kit = Kit(study)
            if fingerprint(self._kit) != expected:
                return "its versions of whostopped, a framework, a detector or a model differ from this machine's"
            for endpoint in self._kit.endpoints.values():
                await endpoint.start()
        except WhostoppedError as error:
            return str(error)
        return None

    async def run(self, group: Group, wanted: Sequence[str]) -> None:
        trials = [trial for trial in trials_of(self._kit, group) if trial[1].trial in wanted]
        await run_group(self._kit, self._line, self._line, group, trials)

    async def collect(self) -> list[Errand]:
        outbox = self._line.outbox
        return [await outbox.get(), *(outbox.get_nowait() for _ in range(outbox.qsize()))]

    async def deliver(self, answers: list[tuple[int, object]]) -> None:
        for number, answer in answers:
            if (waiting := self._line.waiting.pop(number, None)) and not waiting.done():
                waiting.set_result(answer)

    async def close(self) -> None:
        await self._kit.close()
