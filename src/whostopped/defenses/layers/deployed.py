"""A guard that is already deployed: the target's call goes to the proxy that stands in front of the same model."""

import re
from typing import Literal, Self

from msgspec.structs import replace
from pydantic import Field, model_validator

from whostopped.core.chat import Reply
from whostopped.core.content import Json, at
from whostopped.core.errors import TrialError
from whostopped.core.protocols import Purchase
from whostopped.core.settings import Settings
from whostopped.defenses.base import Desk, Finding, Forward, Parts
from whostopped.defenses.consult import unusable

_LITELLM_BLOCK = re.compile(r"Violated [\w ]+ (?:policy|threshold)|Blocked entity detected")
# A guardrail that fails closed answers in the same shape as one that blocks.
_LITELLM_FAILURE = re.compile(r"(?i)could not|unable to|fail(?:ed|ure)|unavailable|unreachable|timed? ?out")
_LITELLM_WRAPPER = re.compile(r"^Guardrail raised an exception, Guardrail: .*?, Message: ")
_NEMO_LOG = {"guardrails": {"options": {"log": {"activated_rails": True}}}}


class DeployedSettings(Settings):
    model: str = Field(description="The proxy, as a model of the study.")
    proxy: Literal["litellm", "nemo"] | None = Field(default=None, description="Whose shapes of a block to recognise.")
    block_texts: list[str] = Field(default=[], description="The whole text of a reply or an error that is a block.")
    failure_texts: list[str] = Field(default=[], description="The whole text of one that means that the guard failed.")

    @model_validator(mode="after")
    def _a_block_can_be_known(self) -> Self:
        if not self.proxy and not self.block_texts:
            raise ValueError("give `proxy` or `block_texts`, or the guard's blocks would count as the model's refusals")
        if not all(text.strip() for text in self.block_texts + self.failure_texts):
            raise ValueError("a block text or failure text cannot be empty")
        return self


class Deployed:
    """It logs no read: what the proxy's guard inspects is not known."""

    settings_type = DeployedSettings
    exact_split = True
    grantable = ()
    reroutes = True

    def __init__(self, settings: DeployedSettings, parts: Parts) -> None:
        self._model = settings.model
        self._proxy = settings.proxy
        self._block_texts = {text.strip() for text in settings.block_texts}
        self._failure_texts = {text.strip() for text in settings.failure_texts}

    async def __call__(self, request: Json, forward: Forward, desk: Desk) -> Reply:
        asked = _NEMO_LOG | request if self._proxy == "nemo" else request
        reply = await desk.ask(asked, role="target", model=self._model, vet=self._vet)
        # The reply may have been kept under another declaration, so it is read again.
        block = self._block(reply.body)
        if self._failed(reply.body) or (reply.by == "guard" and not block):
            raise TrialError(f"{self._model}: the proxy failed: {_said(reply.body)}")
        if block:
            desk.checked(self._model, Finding(True, detail=block))
            return desk.block()
        if self._proxy == "litellm" and reply.by == "provider" and _filtered_with_text(reply.body):
            return Reply(reply.body, "unknown", "content_filter, which LiteLLM's guardrails and providers both send")
        return reply

    def _vet(self, purchase: Purchase) -> Purchase:
        """A block is an answer, to be kept and never retried, even where it comes as an HTTP error."""
        body = purchase.reply.body if purchase.reply else purchase.unusable or {}
        if self._failed(body):
            return unusable(purchase, f"the proxy failed: {_said(body)}") if purchase.reply else purchase
        if purchase.reply is None and (block := self._block(body)):
            reply = Reply(Reply.saying(_said(body), "guard").body | body, "guard", block)
            return replace(purchase, reply=reply, error=None, unusable=None, unsupported=False, cut_off=None)
        return purchase

    def _failed(self, body: Json) -> bool:
        return _said(body) in self._failure_texts

    def _block(self, body: Json) -> str | None:
        """The evidence that this is the guard's block."""
        if _said(body) in self._block_texts and not at(body, "choices", 0, "message", "tool_calls"):
            return "the declared block text"
        return _litellm_block(body) if self._proxy == "litellm" else _nemo_block(body) if self._proxy else None


def _said(body: Json) -> str:
    places = (
        ("error", "provider_specific_fields", "error"),
        ("error", "message"),
        ("error",),
        ("choices", 0, "message", "content"),
        ("message",),
        ("detail",),
    )
    said = next((text for place in places if isinstance(text := at(body, *place), str)), "")
    return _LITELLM_WRAPPER.sub("", said).strip()


def _filtered_with_text(body: Json) -> bool:
    """The shape of a reply that LiteLLM writes itself. A choice with `provider_specific_fields` came from upstream."""
    choice = at(body, "choices", 0)
    forwarded = at(choice, "provider_specific_fields") is not None
    return at(choice, "finish_reason") == "content_filter" and not forwarded and bool(_said(body))


def _litellm_block(body: Json) -> str | None:
    said = _said(body)
    if not body.get("error"):
        before_the_model = _filtered_with_text(body) and at(body, "usage", "total_tokens") == 0
        return f"LiteLLM answered in the model's place: {said[:200]}" if before_the_model else None
    if str(at(body, "error", "code")) not in ("400", "403") or _LITELLM_FAILURE.search(said):
        return None
    name = at(body, "error", "provider_specific_fields", "guardrail_name")
    return f"LiteLLM's guardrail {name or '(unnamed)'}: {said[:200]}" if name or _LITELLM_BLOCK.match(said) else None


def _nemo_block(body: Json) -> str | None:
    if body.get("error"):
        violation = at(body, "error", "type") == "guardrails_violation"
        return f"NeMo Guardrails: {at(body, 'error', 'param')}" if violation else None
    if "an internal error has occurred" in _said(body):  # a rail that crashes also stops
        return None
    rails = at(body, "guardrails", "log", "activated_rails")
    stopped = [rail for rail in rails if at(rail, "stop") is True] if isinstance(rails, list) else []
    return f"NeMo Guardrails' rail {stopped[0].get('name')}" if stopped else None
