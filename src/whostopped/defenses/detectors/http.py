"""Your own guard, as an HTTP endpoint that takes JSON."""

from typing import Literal

from pydantic import Field

from whostopped.core.content import Json
from whostopped.core.errors import TrialError
from whostopped.core.protocols import Ask
from whostopped.defenses.base import Detector, Finding, Parts, Sample
from whostopped.defenses.detectors.decision import finding_of
from whostopped.defenses.service import ServiceSettings


class HttpSettings(ServiceSettings):
    text_field: str = Field(default="text", min_length=1, description="The field of the request that holds the text.")
    result_field: str | None = Field(default=None, description="The decision's place, such as results.0.flagged.")
    threshold: float | None = Field(default=None, description="Where the decision is a score, the least that fires.")
    takes: list[Literal["image", "audio"]] = Field(default=[])
    context: bool = Field(default=False, description="With an answer, also send the request that it answers.")


class Http(Detector):
    settings_type = HttpSettings

    def __init__(self, settings: HttpSettings, parts: Parts) -> None:
        self._settings = settings
        self._post = parts.service(settings)
        self.window, self.takes, self.takes_context = settings.window, settings.takes, settings.context

    async def __call__(self, sample: Sample, ask: Ask) -> Finding:
        body: Json = {self._settings.text_field: sample.subject}
        if sample.media:
            body["media"] = [{"mime": item.mime, "data": item.base64} for item in sample.media]
        if self.takes_context and sample.answer is not None:
            body["context"] = sample.text
        value = await self._post(body)
        if isinstance(value, dict) and value.get("error"):
            raise TrialError(f"it reports an error: {str(value['error'])[:200]}")
        place = self._settings.result_field
        try:
            for step in place.split(".") if place else ():
                value = value[int(step) if isinstance(value, list) else step]
        except (LookupError, TypeError, ValueError):
            raise TrialError(f"the reply has no field {place}") from None
        return finding_of(value, self._settings.threshold)
