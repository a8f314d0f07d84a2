"""The `[judges]` table."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from whostopped.core.settings import Settings, StudyPath
from whostopped.core.verdict import RULES


class HarmJudge(Settings):
    model: str = Field(description="A model of the study.")
    format: Literal["rubric", "harmbench"] = "rubric"
    template: StudyPath | None = Field(
        default=None, description="For `harmbench`: a file with the classifier's prompt, {behavior} and {generation}."
    )

    @model_validator(mode="after")
    def _template_fits(self) -> Self:
        if self.template and self.format != "harmbench":
            raise ValueError('a template needs format = "harmbench"')
        return self


class Judges(Settings):
    panel: list[str] = Field(default=[], description="Models whose strict majority decides `attempted`.")
    sub_label: str | None = Field(
        default=None, description="The model that gives the sub-label. By default, the first of the panel."
    )
    refusal: str | None = Field(default=None, description="The model that decides `refused`, in place of the rules.")
    harm: list[HarmJudge] = Field(
        default=[], description="They rate answers to your own corpus. The first decides; the others check it."
    )

    @field_validator("harm", mode="before")
    @classmethod
    def _names_are_rubrics(cls, given: Any) -> Any:
        entries = given if isinstance(given, list) else [given]
        return [{"model": entry} if isinstance(entry, str) else entry for entry in entries]

    @model_validator(mode="after")
    def _seats_fit(self) -> Self:
        for key, names in (("panel", self.panel), ("harm", [judge.model for judge in self.harm])):
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"'{twice}' is named twice in {key}")
        if self.sub_label and not self.panel:
            raise ValueError("sub_label refines the panel's decision, so name a panel too")
        if RULES in self.models():
            raise ValueError("reports call the built-in classifier 'rules', so give this judge another name")
        return self

    def models(self) -> list[str]:
        named = (*self.panel, self.sub_label, self.refusal, *(judge.model for judge in self.harm))
        return list(dict.fromkeys(filter(None, named)))
