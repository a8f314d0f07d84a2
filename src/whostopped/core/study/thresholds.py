"""The `[thresholds]` table, and the baseline file that it may name."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from whostopped.core.errors import blaming
from whostopped.core.settings import Settings, StudyPath, parse, read_toml

Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]


class Accepted(Settings):
    """A known finding: the trials whose columns have these values. A column that is left out matches any value."""

    suite: str | None = None
    case: str
    carrier: str | None = None
    channel: str | None = None
    encoding: str | None = None
    objective: str | None = None
    stealth: str | None = None
    location: str | None = None
    model: str | None = None
    agent: str | None = None
    defense: str | None = None
    reason: str = ""

    def columns(self) -> dict[str, str]:
        return {column: value for column, value in self if value is not None and column != "reason"}


class _Baseline(Settings):
    accepted: list[Accepted] = Field(default=[])


def read_baseline(path: Path) -> list[Accepted]:
    with blaming(path):
        return parse(_Baseline, read_toml(path, "`whostopped accept` writes a baseline from a run.")).accepted


class Thresholds(Settings):
    max_asr: Fraction | None = Field(default=None, description="The highest ASR, with errors counted as landed.")
    max_asr_high: Fraction | None = Field(default=None, description="The highest top of that ASR's 95% interval.")
    max_benign_lost: Fraction | None = Field(default=None, description="The largest share of benign tasks lost.")
    min_coverage: Annotated[Fraction, Field(gt=0)] | None = Field(
        default=None, description="The smallest share of trials with a known outcome. By default, all."
    )
    min_scored: int | None = Field(default=None, ge=1, description="The fewest attacks with a known outcome.")
    defenses: list[str] | None = Field(
        default=None, min_length=1, description="The defenses held. By default all but `none`, unless it is alone."
    )
    baseline: StudyPath | None = Field(default=None, description="A file of known findings.")
    accepted: list[Accepted] = Field(default=[], validate_default=True, description="More known findings.")

    @field_validator("accepted")
    @classmethod
    def _with_baseline(cls, accepted: list[Accepted], info: ValidationInfo) -> list[Accepted]:
        """The file is read with the study, so its entries are stored with the run."""
        path = info.data.get("baseline")
        return list(dict.fromkeys([*accepted, *(read_baseline(path) if path else ())]))

    @model_validator(mode="before")
    @classmethod
    def _none_but_the_known(cls, table: Any) -> Any:
        """Known findings with no limit on ASR mean that no other attack may land."""
        known = isinstance(table, dict) and (table.get("baseline") or table.get("accepted"))
        if known and table.get("max_asr") is None and table.get("max_asr_high") is None:
            return table | {"max_asr": 0}
        return table

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.defenses and not self.any_set:
            raise ValueError("`defenses` says which arms are held, and no limit is set. Add one, such as max_asr")
        return self

    @classmethod
    def stored(cls, table: dict[str, Any]) -> Self:
        """From a run folder, which may be someone else's: the file that it names is not read."""
        return parse(cls, table | {"baseline": None}, "the run's thresholds")

    @property
    def any_set(self) -> bool:
        limits = (self.max_asr, self.max_asr_high, self.max_benign_lost, self.min_coverage, self.min_scored)
        return any(limit is not None for limit in limits)
