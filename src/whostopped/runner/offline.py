"""Parts for work that must reach no model, or must leave no run folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from whostopped.core.chat import Reply
from whostopped.core.content import Json
from whostopped.core.event import Role
from whostopped.core.protocols import Attempt, Purchase, Vet
from whostopped.providers.endpoint import Endpoint


class NoJournal:
    """A `Journal` that remembers nothing."""

    async def replies(self, group: str) -> dict[str, Purchase]:
        return {}

    async def bought(self, group: str, key: str, role: Role, model: str, purchase: Purchase) -> None:
        pass

    async def finished(self, attempt: Attempt) -> None:
        pass


@dataclass
class OfflineCalls:
    """`Calls` that replay `known`. Any other request is kept in `bodies`, and gets `answer`, or fails without one."""

    endpoints: Mapping[str, Endpoint]
    known: Mapping[str, Purchase] = field(default_factory=dict)
    answer: str | None = None
    bodies: list[Json] = field(default_factory=list)

    async def get(self, key: str, endpoint: Endpoint, body: Json, role: Role, vet: Vet | None) -> Purchase:
        if key in self.known:
            return self.known[key]
        self.bodies.append(body)
        return Purchase(reply=Reply.saying(self.answer, "model")) if self.answer else Purchase(error="not asked yet")
