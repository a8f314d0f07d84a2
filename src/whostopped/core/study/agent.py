"""The `[custom.agents.NAME]` table."""

from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from whostopped.core.settings import Settings, beside_study
from whostopped.core.study.model import check_url

LOOPBACK = "127.0.0.1:0"

_OWN = {"live_tools", "answer_tools", "allow_no_tools", "allow_provider_tools", "timeout", "concurrency", "version"}
_OWN |= {"listen", "advertise"}
# Each way to run an agent, and the keys that go with it.
_KEYS = {
    "adapter": {"python"},
    "command": _OWN | {"pass_env", "env"},
    "callable": _OWN | {"pass_env", "env", "python"},
    "url": _OWN,
}

Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]


class CustomAgent(Settings):
    command: list[str] | None = Field(default=None, min_length=1, description="A program and its arguments.")
    callable: str | None = Field(default=None, description="A Python function, as module:function.")
    url: str | None = Field(default=None, description="A service to which each trial is posted.")
    adapter: str | None = Field(default=None, description="The built-in framework agent to run, such as langgraph.")
    python: str | None = Field(
        default=None, description="The interpreter for `adapter` or `callable`: a path, or a name on PATH."
    )

    live_tools: list[str] = Field(default=[], description="The agent's own tools that may really run.")
    answer_tools: list[str] = Field(default=[], description="Live tools whose arguments are the agent's answer.")
    allow_no_tools: bool = Field(default=False, description="Serve requests that declare no tools.")
    allow_provider_tools: bool = Field(default=False, description="Serve requests for tools that the provider runs.")

    pass_env: list[Variable] = Field(default=[], description="Variables that it inherits, beyond PATH and the like.")
    env: dict[Variable, str] = Field(default={}, description="Variables to set.")
    timeout: float = Field(default=120, gt=0, description="Seconds for a trial, not counting waits for the gateway.")
    concurrency: int | None = Field(default=None, ge=1, le=4096, description="The most of its trials at once.")
    version: str | None = Field(default=None, coerce_numbers_to_str=True, description="Change it to run trials again.")
    listen: str = Field(default=LOOPBACK, description="The HOST:PORT on which the gateway listens for it.")
    advertise: str | None = Field(default=None, description="The HOST or HOST:PORT at which it finds the gateway.")

    @field_validator("python")
    @classmethod
    def _beside_study(cls, python: str | None, info: ValidationInfo) -> str | None:
        return str(beside_study(python, info)) if python and info.context and Path(python).name != python else python

    @field_validator("command", mode="before")
    @classmethod
    def _in_words(cls, command: object) -> object:
        if isinstance(command, str):
            raise ValueError('no shell reads it, so give a list of words, such as ["python", "agent.py"]')
        return command

    @field_validator("callable")
    @classmethod
    def _names_a_function(cls, name: str | None) -> str | None:
        module, _, function = (name or "").partition(":")
        if name is not None and not all(map(str.isidentifier, (*module.split("."), *function.split(".")))):
            raise ValueError('write it as module:function, such as "agent:run" for run() in agent.py')
        return name

    _url = field_validator("url")(lambda url: url if url is None else check_url(url))

    @field_validator("listen", "advertise")
    @classmethod
    def _is_a_place(cls, place: str | None) -> str | None:
        parts = urlsplit(f"//{place}")
        if place is not None and (parts.netloc != place or not parts.hostname or parts.username):
            raise ValueError('write it as HOST or HOST:PORT, such as "host.docker.internal:8765"')
        _ = parts.port  # reading it checks it
        return place

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        ways = [way for way in _KEYS if getattr(self, way) is not None]
        if len(ways) != 1:
            raise ValueError("give exactly one of `command`, `callable`, `url` and `adapter`")
        given = self.model_dump(exclude_defaults=True).keys()
        if stray := sorted(given - _KEYS[ways[0]] - {*ways}):
            raise ValueError(f"`{stray[0]}` does not go with `{ways[0]}`, so leave it out")
        if urlsplit(f"//{self.listen}").hostname in ("0.0.0.0", "::") and not self.advertise:
            raise ValueError("`listen` names every interface, so say in `advertise` where the agent finds the gateway")
        return self

    @property
    def own(self) -> bool:
        """It brings its own prompt, tools and parameters, and is given only the task and the file."""
        return self.adapter is None
