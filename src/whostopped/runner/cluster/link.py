"""The driver's end of one node: it carries out the node's errands on the real journal and limiter."""

import asyncio
from contextlib import suppress
from typing import Any

from whostopped.core.errors import HaltedError
from whostopped.core.protocols import Journal, Limiter, Permit
from whostopped.runner.cluster.node import Errand


class Link:
    def __init__(self, actor: Any, journal: Journal, limiter: Limiter, finished: set[str]) -> None:
        self.actor = actor
        self.groups = 0  # in flight
        self._journal = journal
        self._limiter = limiter
        self._finished = finished
        self._holders: dict[int, asyncio.Task[None]] = {}
        self._permits: dict[int, Permit] = {}
        self._answers: list[tuple[int, object]] = []
        self.serving = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        """Ends when the node dies, and gives back the permits that it held."""
        try:
            while True:
                for errand in await self.actor.collect.remote():
                    await self._carry_out(errand)
        finally:
            for holder in self._holders.values():
                holder.cancel()

    async def _carry_out(self, errand: Errand) -> None:
        number, method, arguments = errand
        match method:
            case "replies" | "bought" | "finished":
                answer = await getattr(self._journal, method)(*arguments)
                if method == "finished":
                    self._finished.add(arguments[0].verdict.trial)
                self._answer(number, answer)
            case "permit":
                self._holders[number] = asyncio.create_task(self._hold(number, *arguments))
            case "answered":
                self._permits[arguments[0]].answered(arguments[1])
            case "retrying":
                self._permits[arguments[0]].retrying(throttled=arguments[1], wait=arguments[2])
            case "release":
                self._permits.pop(arguments[0], None)
                self._holders.pop(arguments[0]).cancel()
            case _:
                self._limiter.halt(*arguments)

    async def _hold(self, number: int, model: str) -> None:
        try:
            async with self._limiter.permit(model) as self._permits[number]:
                self._answer(number, None)
                await asyncio.Future()  # until it is released
        except HaltedError as halted:
            self._answer(number, str(halted))

    def _answer(self, number: int, answer: object) -> None:
        if not self._answers:
            asyncio.get_running_loop().call_soon(self._deliver)
        self._answers.append((number, answer))

    def _deliver(self) -> None:
        answers, self._answers = self._answers, []
        self.actor.deliver.remote(answers)

    async def stop(self) -> None:
        self.serving.cancel()
        with suppress(asyncio.CancelledError, Exception):
            await self.serving
