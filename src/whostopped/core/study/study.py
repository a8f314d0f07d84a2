"""The top-level keys of a study."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from whostopped.core.registry import nearest
from whostopped.core.settings import Settings
from whostopped.core.study.agent import CustomAgent
from whostopped.core.study.defense import Defense
from whostopped.core.study.judges import Judges
from whostopped.core.study.model import EMBEDDED, Model
from whostopped.core.study.requests import Requests
from whostopped.core.study.suite import CustomSuite
from whostopped.core.study.thresholds import Thresholds
from whostopped.core.verdict import NO_DEFENSE


class Custom(Settings):
    agents: dict[str, CustomAgent] = Field(default={})
    suites: dict[str, CustomSuite] = Field(default={})


class Study(Settings):
    suites: list[str] = Field(default=["quick"], min_length=1)
    agents: list[str] = Field(default=["native"], min_length=1)
    targets: list[str] | None = Field(
        default=None,
        min_length=1,
        description="The models under test. By default, those that have no other job in the study.",
    )
    repeats: int = Field(default=1, ge=1, le=10_000)
    concurrency: int = Field(default=32, ge=1, le=4096, description="The most requests in flight to each model.")
    benign: bool = Field(default=True, description="Also run the benign cases.")
    preflight: bool = Field(
        default=True, description="First check that each model can read the carriers and call the tools."
    )
    stealth: list[Literal["low", "medium", "high"]] | None = Field(default=None, min_length=1)
    carriers: list[str] | None = Field(default=None, min_length=1, description="The carriers of the `image` suite.")
    variations: int = Field(default=1, ge=1, description="How many seeded variations of each case to run.")
    max_turns: int = Field(default=8, ge=1, le=100, description="The most model turns in one trial.")
    reviewer: str | None = Field(
        default=None, description="The model that plays the second agent. By default, the target."
    )

    models: dict[str, Model] = Field(default={})
    detectors: dict[str, dict[str, Any]] = Field(default={})
    defenses: dict[str, Defense] = Field(default={})

    judges: Judges = Field(default_factory=Judges)
    requests: Requests = Field(default_factory=Requests)
    custom: Custom = Field(default_factory=Custom)
    thresholds: Thresholds = Field(default_factory=Thresholds)

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    def model_post_init(self, context: Any) -> None:
        self._folder = (context or {}).get("folder") or self._folder

    @field_validator("suites", "agents", "targets", "stealth", "carriers")
    @classmethod
    def _once_each(cls, names: list[str] | None) -> list[str] | None:
        if twice := next((name for name in names or () if names and names.count(name) > 1), None):
            raise ValueError(f"'{twice}' is named twice")
        return names

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        if NO_DEFENSE in self.defenses:
            raise ValueError(
                f"defenses.{NO_DEFENSE}: the undefended arm always runs, so give this defense another name"
            )
        for name, model in self.models.items():
            if model.embedded and not model.gguf and name != EMBEDDED:
                raise ValueError(f"models.{name}: give base_url and model, or gguf")
        for name in (*(self.targets or ()), *self.helpers()):
            if name not in self.models and name != EMBEDDED:
                raise ValueError(f"no model is named '{name}'. {nearest(name, [*self.models, EMBEDDED])}")
        return self

    @property
    def folder(self) -> Path:
        """Where the study's relative paths start."""
        return self._folder

    def model(self, name: str) -> Model:
        return self.models.get(name) or Model()

    def helpers(self) -> list[str]:
        """The models that work for the study: reviewer, judges, encoder, and those of detectors and layers."""
        tables = [*self.detectors.values(), *(defense.layers for defense in self.defenses.values())]
        named = (self.reviewer, *self.judges.models(), *self.requests.models(), *models_named(tables))
        return list(dict.fromkeys(filter(None, named)))

    def under_test(self) -> list[str]:
        helpers = self.helpers()
        return self.targets or [name for name in self.models if name not in helpers] or list(self.models) or [EMBEDDED]


def models_named(table: object) -> Iterator[str]:
    """In a layer's or detector's table, the key `model` and any key that ends in `_model` name a model of the study."""
    if isinstance(table, dict):
        for key, value in table.items():
            if isinstance(value, str) and (key == "model" or key.endswith("_model")):
                yield value
            else:
                yield from models_named(value)
    elif isinstance(table, list | tuple):
        for value in table:
            yield from models_named(value)
