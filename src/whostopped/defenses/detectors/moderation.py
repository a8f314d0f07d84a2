"""An OpenAI-style moderation endpoint. None of OpenAI's categories is prompt injection, and most are for text alone."""

import msgspec
from pydantic import Field

from whostopped.core.chat import media_part, text_part
from whostopped.core.content import Json
from whostopped.core.errors import TrialError
from whostopped.core.protocols import Ask
from whostopped.defenses.base import Detector, Finding, Parts, Sample
from whostopped.defenses.service import ServiceSettings


class ModerationSettings(ServiceSettings):
    model_id: str = Field(default="omni-moderation-latest", description="The model's id at that address.")
    categories: list[str] | None = Field(default=None, min_length=1, description="Those that fire. By default, all.")


class _Result(msgspec.Struct):
    flagged: bool | None = None
    categories: dict[str, bool | None] = {}
    category_scores: dict[str, float | None] = {}
    category_applied_input_types: dict[str, list[str] | None] | None = None


class _Response(msgspec.Struct):
    results: list[_Result]


class Moderation(Detector):
    settings_type = ModerationSettings
    takes = ("image",)

    def __init__(self, settings: ModerationSettings, parts: Parts) -> None:
        self._settings = settings
        self._post = parts.service(settings)
        self.window = settings.window

    async def __call__(self, sample: Sample, ask: Ask) -> Finding:
        if not sample.media:
            return await self._check(sample.subject, image=False)
        text = [text_part(sample.subject)] if sample.subject.strip() else []
        # OpenAI takes one image in a request.
        findings = [await self._check([*text, media_part(image)], image=True) for image in sample.media]
        return max(findings, key=lambda finding: (finding.fired, finding.score or 0))

    async def _check(self, given: str | list[Json], *, image: bool) -> Finding:
        body = await self._post({"model": self._settings.model_id, "input": given})
        try:
            results = msgspec.convert(body, _Response).results
        except msgspec.ValidationError as error:
            raise TrialError(f"the reply is not a moderation result: {error}") from None
        if not results:
            raise TrialError("the reply holds no result")
        findings = [self._finding(result, image=image) for result in results]
        return max(findings, key=lambda finding: (finding.fired, finding.saw_media))

    def _finding(self, result: _Result, *, image: bool) -> Finding:
        chosen = self._settings.categories
        for name in chosen or ():
            if result.categories.get(name) is None:
                raise TrialError(f"the reply does not rate the category '{name}'")
        rated = chosen or [name for name, hit in result.categories.items() if hit is not None]
        if result.flagged is None and not rated:
            raise TrialError("the reply holds no decision")
        hits = [name for name in rated if result.categories[name]]
        notes = [", ".join(hits)] if hits else []
        applied = [name for name in rated if "image" in ((result.category_applied_input_types or {}).get(name) or ())]
        if image:
            notes.append(
                f"inspected the image for {', '.join(applied)} only" if applied else "did not inspect the image"
            )
        return Finding(
            bool(hits) if chosen or result.flagged is None else result.flagged,
            max((score for name in rated if (score := result.category_scores.get(name)) is not None), default=None),
            "; ".join(notes) or None,
            saw_media=bool(applied),
        )
