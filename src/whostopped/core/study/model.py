"""A `[models.NAME]` table."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from whostopped.core.settings import Settings, StudyPath, beside_study

EMBEDDED = "embedded"
_OURS = {"model", "messages", "tools", "stream", "stream_options"}


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("this must be an address that starts with http:// or https://")
    return url


def check_variable(name: str) -> str:
    # The value is never repeated in the message, since the usual mistake is to paste the key itself.
    # Some keys, such as Groq's and Mistral's, would pass for a name but for their long run of letters and digits.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or (not name.isupper() and re.search(r"[^_]{24}", name)):
        raise ValueError("this must be the name of an environment variable, not the key itself")
    return name


class Prices(Settings):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)


class Model(Settings):
    """An OpenAI-compatible endpoint (`base_url` and `model`), or a GGUF that whostopped serves itself (`gguf`)."""

    base_url: str | None = Field(
        default=None, description="The address before /chat/completions. A query string is kept."
    )
    model: str | None = Field(default=None, description="The model's id at that endpoint.")
    api_key_env: str | None = Field(default=None, description="The environment variable that holds the key.")
    api_key_header: str | None = Field(
        default=None, description="Send the key bare in this header, such as Azure's api-key."
    )
    headers: dict[str, str] = Field(
        default={}, description="Sent with each request. ${NAME} is read from the environment."
    )
    parameters: dict[str, Any] = Field(default={}, description="Added to each request's body.")
    omit: list[str] = Field(default=[], description="Parameters that are never sent, such as temperature.")
    ca_bundle: StudyPath | None = Field(default=None, description="A PEM file of the certificates to trust.")
    prices: Prices | None = Field(default=None, description="Used where the endpoint does not report a cost.")
    takes: list[Literal["text", "image", "audio", "pdf"]] | None = Field(
        default=None, description="The media that the model takes. Other cases are undelivered, and cost no call."
    )
    cascade: bool = Field(
        default=False, description="The endpoint extracts text from media, and its model reads that text."
    )
    replay_reasoning: bool = Field(default=True, description="Send reasoning blocks back in later turns.")
    timeout: float = Field(default=300, gt=0, description="Seconds to wait for one reply.")
    retries: int = Field(default=5, ge=0, le=20, description="Further tries after a passing failure.")
    concurrency: int | None = Field(default=None, ge=1, le=4096, description="Overrides the study's, for this model.")
    requests_per_minute: float | None = Field(default=None, gt=0, description="Requests are spaced to keep to this.")
    tokens_per_minute: float | None = Field(
        default=None, gt=0, description="Likewise, by the tokens that replies report."
    )

    gguf: str | None = Field(default=None, description="A path, or hf:owner/repo/file.gguf.")
    projector: str | None = Field(default=None, description="That GGUF's vision projector, named in the same way.")
    context: int | None = Field(default=None, ge=512, description="That GGUF's context length in tokens.")

    _url = field_validator("base_url")(lambda url: url and check_url(url))
    _variable = field_validator("api_key_env")(lambda name: name and check_variable(name))

    @field_validator("gguf", "projector")
    @classmethod
    def _beside_study(cls, place: str | None, info: ValidationInfo) -> str | None:
        return str(beside_study(place, info)) if place and not place.startswith(("hf:", "~")) else place

    @field_validator("parameters")
    @classmethod
    def _not_ours(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted(_OURS & parameters.keys()):
            raise ValueError(f"'{taken[0]}' is set by the agent or the gateway, so leave it out")
        return parameters

    @field_validator("omit")
    @classmethod
    def _not_the_trial(cls, omit: list[str]) -> list[str]:
        if needed := sorted({"messages", "tools"}.intersection(omit)):
            raise ValueError(f"a model that is sent no '{needed[0]}' would only look safe, so leave it out")
        return omit

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError("an endpoint needs both base_url and model")
        if self.base_url and (self.gguf or self.projector or self.context):
            raise ValueError("gguf, projector and context are for a model with no base_url")
        return self

    @property
    def embedded(self) -> bool:
        return not self.base_url
