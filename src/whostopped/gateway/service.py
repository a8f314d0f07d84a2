"""Calls to a detector that is an HTTP service, retried within bounds."""

import asyncio
from typing import Any

import msgspec

from whostopped.core.content import Json, to_wire
from whostopped.core.errors import TrialError
from whostopped.defenses.service import ServiceSettings
from whostopped.providers.http import Poster, TransportError, backoff
from whostopped.providers.signals import read_response

_LONGEST_WAIT = 30.0


class Service:
    """Making one contacts nothing and reads no key."""

    def __init__(self, settings: ServiceSettings, where: str) -> None:
        self._settings = settings
        self._where = where
        self._poster: Poster | None = None
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._down: str | None = None  # why no later call of this run can do better

    def _open(self) -> Poster:
        self._poster = self._poster or Poster(self._settings.url, self._where, self._settings)
        return self._poster

    async def post(self, body: Json) -> Any:
        tries = 0
        async with self._slots:
            while self._down is None:
                try:
                    status, headers, data = await self._open().post(to_wire(body))
                except TransportError as error:
                    failure, retry, wait, halt = str(error), error.retry, None, error.unreachable
                else:
                    if 200 <= status < 300:
                        return _decoded(data)
                    outcome = read_response(status, headers, data)
                    failure = outcome.purchase.error or f"HTTP {status}: a provider's filter stopped the call"
                    retry, wait, halt = outcome.retry, outcome.wait, outcome.halt
                if not retry or tries == self._settings.retries:
                    self._down = self._down or (failure if halt else None)
                    raise TrialError(failure)
                await asyncio.sleep(min(_LONGEST_WAIT, wait or backoff(tries)))
                tries += 1
            raise TrialError(self._down)

    async def close(self) -> None:
        if self._poster:
            await self._poster.close()


def _decoded(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise TrialError(f"the reply is not JSON: {data[:200].decode(errors='replace')!r}") from None
