"""The few protocols through which the parts meet."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

import msgspec

from whostopped.core.chat import Reply
from whostopped.core.content import Json, Media
from whostopped.core.event import Event, Role
from whostopped.core.verdict import Verdict

Note = Callable[[Event], None]
Vet = Callable[["Purchase"], "Purchase"]
"""Corrects a purchase before it is journalled, where the caller knows better than the wire what is usable."""


class Ask(Protocol):
    """A model call. `model` is a name in the study; left out, it is the trial's target. Raises `TrialError`."""

    async def __call__(
        self, request: Json, *, role: Role, model: str | None = None, vet: Vet | None = None
    ) -> Reply: ...


class ToolResult(msgspec.Struct, frozen=True):
    text: str
    media: Media | None = None


class Tools(Protocol):
    async def call(self, name: str, arguments: Json | None) -> ToolResult: ...


class Purchase(msgspec.Struct, frozen=True, kw_only=True):
    """One call to an endpoint and what came of it. Without a reply it is unusable: kept, and never replayed."""

    reply: Reply | None = None
    error: str | None = None
    unsupported: bool = False  # the error says that the model takes no such media
    answered_by: str | None = None
    scripted: bool = False
    temperature_dropped: bool = False  # the model rejects the parameter, so it sampled as it does by default
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost_usd: float | None = None
    unusable: Json | None = None  # the body that could not be used
    cut_off: Reply | None = None  # what the model had said when it was cut off


class Attempt(msgspec.Struct, frozen=True):
    """One go at a trial. `extends` adds events, such as judges' votes, to the trial's latest attempt."""

    events: Sequence[Event]
    verdict: Verdict
    extends: bool = False


class Journal(Protocol):
    """The run's memory. When a write returns, it survives the death of the process."""

    async def replies(self, group: str) -> dict[str, Purchase]:
        """The usable replies that this group has already bought, by key."""
        ...

    async def bought(self, group: str, key: str, role: Role, model: str, purchase: Purchase) -> None: ...

    async def finished(self, attempt: Attempt) -> None: ...


class Permit(Protocol):
    """Leave to make one request. The caller says how it went before giving it back."""

    def answered(self, purchase: Purchase) -> None: ...

    def retrying(self, *, throttled: bool, wait: float) -> None: ...


class Limiter(Protocol):
    """Rate and budget."""

    def permit(self, model: str) -> AbstractAsyncContextManager[Permit]:
        """Wait until a request to this model may start. Raises `HaltedError` where none ever may."""
        ...

    def halt(self, model: str, reason: str) -> None: ...
