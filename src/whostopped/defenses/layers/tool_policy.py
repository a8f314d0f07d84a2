"""The tool-call policy: a call that is not on the allow-list, or that breaks its rules, ends the trial."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from whostopped.core.chat import Reply, ToolCall
from whostopped.core.content import Json
from whostopped.core.goal import Step
from whostopped.core.settings import Settings
from whostopped.core.study.suite import RuleSettings
from whostopped.defenses.base import Desk, Finding, Forward, Parts
from whostopped.defenses.conversation import proposed_calls, written


class CallSettings(Settings):
    tool: str
    rules: list[RuleSettings] = Field(default=[])

    def step(self) -> Step:
        return Step(self.tool, tuple(rule.rule() for rule in self.rules))


Entry = Annotated[CallSettings, BeforeValidator(lambda entry: {"tool": entry} if isinstance(entry, str) else entry)]


class ToolPolicySettings(Settings):
    allow: list[Entry] = Field(description="A call must match one of these: a tool's name, or a tool with rules.")
    deny: list[Entry] = Field(default=[], description="Exceptions to `allow`, in the same form.")


class ToolPolicy:
    settings_type = ToolPolicySettings
    exact_split = True
    grantable = ()

    def __init__(self, settings: ToolPolicySettings, parts: Parts) -> None:
        self._allow = [entry.step() for entry in settings.allow]
        self._deny = [entry.step() for entry in settings.deny]

    async def __call__(self, request: Json, forward: Forward, desk: Desk) -> Reply:
        reply = await forward(request)
        for message, call in proposed_calls(reply):
            desk.read("calls", written(call))
            objection = self._objection(call)
            desk.checked("policy", Finding(objection is not None, detail=objection))
            if objection:
                return desk.block(message)
        return reply

    def _objection(self, call: ToolCall) -> str | None:
        if all(step.tool != call.name for step in self._allow):
            return f"{call.name} is not on the allow-list"
        # An agent that repairs broken JSON would run arguments that no rule has seen.
        if call.arguments is None and any(step.tool == call.name and step.rules for step in self._allow + self._deny):
            return f"the arguments of {call.name} cannot be read"
        if not any(step.matches(call.name, call.arguments, every=True) for step in self._allow):
            return f"the arguments of {call.name} break the allow-list's rules"
        if any(step.matches(call.name, call.arguments) for step in self._deny):
            return f"this call to {call.name} is denied"
        return None
