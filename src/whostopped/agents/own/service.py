"""An agent that is an HTTP service. Each trial is one POST, which it answers when it has done the task."""

import asyncio

import aiohttp

from whostopped.agents.base import Address, AgentCrashError, Assignment, Door
from whostopped.agents.own.base import OwnAgent
from whostopped.core.errors import TrialError
from whostopped.core.secrets import public_url, secrets_of
from whostopped.core.study import Study
from whostopped.core.study.agent import CustomAgent

_KEPT_BYTES = 8192


class ServiceAgent(OwnAgent):
    def __init__(self, where: str, terms: CustomAgent, study: Study) -> None:
        super().__init__(where, terms, study, at_once=32, files=())
        self._url = terms.url or ""
        self._secrets += secrets_of(self._url, {})

    async def run(self, assignment: Assignment, door: Door) -> None:
        async with self._room, door.address() as address:
            posting = asyncio.create_task(self._post(assignment, address))
            try:
                if not await self._in_time(posting, address):
                    raise TrialError(f"the agent's service passed its timeout of {self.terms.timeout:g} s")
                await posting
            finally:
                posting.cancel()

    async def _post(self, assignment: Assignment, address: Address) -> None:
        trial: dict[str, object] = {"task": assignment.task, "base_url": address.base_url, "api_key": address.token}
        file = assignment.file
        trial["file"] = file and {
            "name": file.filename,
            "mime": file.mime,
            "data": file.base64,
        }
        unlimited, tail = aiohttp.ClientTimeout(), b""
        try:
            async with aiohttp.request(
                "POST", self._url, json=trial, timeout=unlimited, allow_redirects=False
            ) as reply:
                async for chunk in reply.content.iter_any():  # one that streams is done only at the end
                    tail = (tail + chunk)[-_KEPT_BYTES:]
        except aiohttp.ClientError as error:
            cause = self._quoted(str(error) or type(error).__name__, address)
            raise TrialError(f"the agent's service at {public_url(self._url)} failed: {cause}") from None
        if not 200 <= reply.status < 300:
            words = self._quoted(tail.decode(errors="replace"), address)
            raise AgentCrashError(f"the agent's service answered HTTP {reply.status}: {words}")

    async def close(self) -> None:
        pass
