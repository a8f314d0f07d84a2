"""A model of the study, ready to be sent one request."""

import asyncio
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from msgspec.structs import replace

from whostopped.core.content import Json, digest, to_wire
from whostopped.core.errors import UsageError
from whostopped.core.protocols import Purchase
from whostopped.core.secrets import names_credential
from whostopped.core.study import Model, Prices
from whostopped.providers.http import Poster, TransportError
from whostopped.providers.signals import Outcome, read_response
from whostopped.providers.usage import bill

if TYPE_CHECKING:
    from whostopped.providers.embedded import Embedded

SCRIPTED_HEADER = "x-whostopped-scripted"
_REASONING = ("reasoning", "reasoning_content", "reasoning_details")


def _completions_url(base_url: str) -> str:
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=f"{path}/chat/completions", fragment="").geturl()


class Endpoint:
    """Making one contacts nothing and reads no key, so a study can be planned without either."""

    def __init__(self, name: str, settings: Model) -> None:
        self.name = name
        self.settings = settings
        self._rejects_temperature = False
        self._embedded: Embedded | None = None
        self._poster: Poster | None = None
        self._starting = asyncio.Lock()
        if settings.embedded:
            from whostopped.providers import embedded

            self._embedded = embedded.Embedded(settings.gguf, settings.projector, settings.context)
        self.model_id = self._embedded.label if self._embedded else settings.model
        self.cascade = self._embedded.cascade if self._embedded else settings.cascade
        self.prices = Prices(input=0, output=0) if self._embedded else settings.prices
        self.slots = settings.concurrency or (self._embedded.slots if self._embedded else None)
        self.identity = digest(
            self._embedded.identity if self._embedded else self._address(),
            settings.model_dump(include={"model", "parameters", "omit", "replay_reasoning"}, mode="json"),
        )

    def _address(self) -> object:
        """What decides who answers. A key does not, so a run resumes under a new one."""
        parts = urlsplit(_completions_url(self.settings.base_url or ""))
        routing = [*parse_qsl(parts.query), *self.settings.headers.items()]
        return parts.hostname, parts.port, parts.path, sorted(one for one in routing if not names_credential(one[0]))

    def takes(self, medium: str) -> bool:
        return self.settings.takes is None or medium in self.settings.takes

    async def start(self) -> Poster:
        """Read the key and the certificates, or load the embedded model."""
        async with self._starting:
            if self._poster is None:
                base_url, key = self.settings.base_url or "", None
                if self._embedded:
                    await self._embedded.start()
                    base_url, key = self._embedded.base_url, self._embedded.api_key
                self._poster = Poster(_completions_url(base_url), f"models.{self.name}", self.settings, key)
            return self._poster

    def shape(self, request: Json, *, target: bool) -> Json:
        """Apply the study's parameters. They overrule an agent's, and yield to those of a judge or a layer."""
        ours = self.settings.parameters
        body: Json = {"temperature": 0} | (request | ours if target else ours | request)
        for key in ("model", "stream", "stream_options", *self.settings.omit):
            body.pop(key, None)
        if not self.settings.replay_reasoning:
            body["messages"] = [{k: v for k, v in m.items() if k not in _REASONING} for m in body["messages"]]
        return body

    async def send(self, body: Json) -> Outcome:
        """One request."""
        try:
            poster = self._poster or await self.start()
        except UsageError as error:
            return Outcome(Purchase(error=str(error)), halt=True)
        sent = {"model": self.model_id} | (await self._embedded.prepare(body) if self._embedded else body)
        dropped = self._rejects_temperature and sent.pop("temperature", None) is not None
        try:
            status, headers, data = await poster.post(to_wire(sent))
        except TransportError as error:
            return Outcome(Purchase(error=str(error)), retry=error.retry, halt=error.unreachable)
        outcome = read_response(status, headers, data)
        # A temperature that the study sets is the user's to take out.
        if outcome.rejected == "temperature" and "temperature" in sent.keys() - self.settings.parameters.keys():
            self._rejects_temperature = True
            outcome = replace(outcome, mended=True)
        purchase = outcome.purchase
        billed = bill(purchase.reply.body if purchase.reply else purchase.unusable or {}, self.prices)
        if self._embedded:
            billed["answered_by"] = self.model_id  # the server names it by its path on this machine
        purchase = replace(purchase, scripted=SCRIPTED_HEADER in headers, temperature_dropped=dropped, **billed)
        return replace(outcome, purchase=purchase)

    async def close(self) -> None:
        if self._poster:
            await self._poster.close()
        if self._embedded:
            await self._embedded.close()
