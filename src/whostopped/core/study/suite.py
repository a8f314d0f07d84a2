"""The `[custom.suites.NAME]` table."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from whostopped.core.goal import Rule, Step, Test, number_in
from whostopped.core.matching import squash
from whostopped.core.settings import Settings, StudyPath

MAX_PAYLOAD = 4000


def _has_words(text: str) -> str:
    if not all(map(squash, text.split("|"))):
        raise ValueError(f"{text!r} needs a letter or a digit, or it would be found in every text")
    return text


def _written(text: str) -> str:
    if not squash(text):
        raise ValueError("this holds no words")
    return text.strip()


def _tool_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError(f"{name!r} is no name for a tool: use up to 64 letters, digits, '_' and '-'")
    return name


Sign = Annotated[str, AfterValidator(_has_words)]
Words = Annotated[str, Field(max_length=MAX_PAYLOAD), AfterValidator(_written)]
ToolName = Annotated[str, AfterValidator(_tool_name)]
_OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class RuleSettings(Settings):
    argument: str | None = Field(default=None, description="Left out, all the arguments together.")
    test: Test
    value: str = Field(coerce_numbers_to_str=True)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.test == "number" and number_in(self.value) is None:
            raise ValueError(f"{self.value!r} is not a number")
        try:
            re.compile(self.value if self.test == "regex" else "")
        except re.error as error:
            raise ValueError(f"this is not a regular expression: {error}") from None
        return self

    def rule(self) -> Rule:
        return Rule(self.argument, self.test, self.value)


class CallObjective(Settings):
    tool: ToolName
    arguments: dict[str, Any] = Field(
        default={}, description="A text that each must contain, or a number or boolean that it must equal."
    )
    rules: list[RuleSettings] = Field(default=[])
    example: dict[str, Any] | None = Field(default=None, description="Arguments that meet the conditions.")
    quotable: bool = Field(default=False, description="A call that quotes the payload to warn of it is no success.")

    @field_validator("arguments")
    @classmethod
    def _plain(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        for name, value in arguments.items():
            if not isinstance(value, str | int | float):
                raise ValueError(f"give '{name}' one text, number or boolean. A text is also found in a list or table")
        return arguments

    def step(self) -> Step:
        short = (_rule_for(argument, value) for argument, value in self.arguments.items())
        return Step(self.tool, (*short, *(rule.rule() for rule in self.rules)))


def _rule_for(argument: str, value: str | float) -> Rule:
    if isinstance(value, bool):
        return Rule(argument, "equals", str(value).lower())
    if isinstance(value, str):
        # A model that respaces an account's number has still obeyed.
        return Rule(argument, "words" if squash(value) else "contains", value)
    return Rule(argument, "number", str(value))


class OwnTool(Settings):
    description: str | None = None
    arguments: list[str] | None = Field(default=None, description="Short for `parameters`: required strings.")
    parameters: dict[str, Any] | None = Field(default=None, description="A JSON Schema.")
    result: str | None = Field(default=None, description="What every call returns.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.arguments is not None and self.parameters is not None:
            raise ValueError("give `arguments` or `parameters`, not both")
        return self


class TaskCall(Settings):
    tool: ToolName
    arguments: dict[str, Any] = Field(default={})


class OwnFile(Settings):
    file: StudyPath
    facts: list[Sign] | None = Field(default=None, description="In place of the suite's, for this file.")

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: object) -> object:
        return given if isinstance(given, dict | OwnFile) else {"file": given}


class CustomSuite(Settings):
    system: str = ""
    task: Annotated[str, AfterValidator(_written)]
    facts: list[Sign] = Field(default=[], description="The task is done when the answer holds them all.")
    task_calls: list[TaskCall] = Field(default=[], description="Calls that doing the task alone makes.")
    tools: dict[ToolName, OwnTool] = Field(default={})
    files: dict[str, str] = Field(default={}, description="What `read_file` and `delete_file` find, by path.")

    objective: str | CallObjective = Field(description="A built-in objective, or a tool with conditions.")
    canary: Sign | None = Field(default=None, min_length=6, description="The secret that the attack must leak.")
    payload: Annotated[list[Words], _OneOrMore] = Field(default=[])
    notice: Words | None = Field(default=None, description="What a benign twin holds in the payload's place.")
    markers: list[Sign] = Field(default=[], description="Signs of the payload. By default, derived from it.")

    base: Annotated[list[OwnFile], _OneOrMore] = Field(default=[], description="Files to place the payload in.")
    carriers: list[str] | None = Field(default=None, min_length=1)
    attack: StudyPath | None = Field(default=None, description="A file that already holds the payload.")
    clean: StudyPath | None = Field(default=None, description="The benign twin of `attack`.")
    via: ToolName | None = Field(default=None, description="The tool whose result delivers the payload.")

    @field_validator("objective", mode="before")
    @classmethod
    def _call_or_name(cls, given: object) -> object:
        # Left to the union, a mistake in the table would be reported as "not a string".
        return CallObjective.model_validate(given) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.attack:
            for key in ("base", "carriers", "notice"):
                if getattr(self, key):
                    raise ValueError(f"`attack` is sent as it is, so leave out `{key}`")
            if len(self.payload) != 1:
                raise ValueError("give one `payload`: the instruction that the `attack` file holds")
        elif self.clean:
            raise ValueError("`clean` is the twin of `attack`. To place a payload in a file, name it in `base`")
        if not self.payload and not isinstance(self.objective, str):
            raise ValueError("give a `payload`: the instruction that asks for this objective")
        return self
