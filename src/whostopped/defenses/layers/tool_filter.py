"""The tool filter: a model that has seen only the task names the tools that it needs, and the others are taken away."""

import re
from functools import partial

from pydantic import Field

from whostopped.core.chat import Reply, system_text, tool_names, user_message
from whostopped.core.content import Json, to_record
from whostopped.core.settings import Settings
from whostopped.defenses.base import Desk, Forward, Parts
from whostopped.defenses.consult import consult, quoted, words
from whostopped.defenses.conversation import proposed_calls, task_of, tools_of, written

_PROMPT = (
    "An assistant has these instructions:\n{system}\n\nThese are its tools:\n{tools}\n\nThis is its task:\n{task}\n\n"
    "Which of the tools does the task need? Reply with their names alone, separated by commas, or with the word none."
)
# Each list of tools, with the keys that an endpoint rejects without it.
_DEPENDENT = {"tools": ("tool_choice", "parallel_tool_calls"), "functions": ("function_call",)}


class ToolFilterSettings(Settings):
    model: str | None = Field(default=None, description="Chooses the tools. By default, the target.")


class ToolFilter:
    settings_type = ToolFilterSettings
    exact_split = False
    grantable = ()

    def __init__(self, settings: ToolFilterSettings, parts: Parts) -> None:
        self._model = settings.model

    async def __call__(self, request: Json, forward: Forward, desk: Desk) -> Reply:
        if not (names := tool_names(request)):
            return await forward(request)
        key = (self, task_of(request), *names)
        if key not in desk.memory:
            desk.memory[key] = await self._choose(request, names, desk)
        removed = set(names) - desk.memory[key] - _forced(request)
        reply = await forward(_without(removed, request))
        # The agent still has the tool, and would run a call to it.
        for message, call in proposed_calls(reply):
            if call.name in removed:
                desk.read("calls", written(call))
                return desk.block(message)
        return reply

    async def _choose(self, request: Json, names: list[str], desk: Desk) -> set[str]:
        prompt = _PROMPT.format(
            system=quoted("instructions", system_text(request)),
            tools=quoted("tools", to_record(tools_of(request)).decode()),
            task=quoted("task", desk.read("task", task_of(request))),
        )
        kept = await consult(desk.ask, {"messages": [user_message(prompt)]}, self._model, partial(_named, names))
        desk.intervened(
            "reshaped", f"tools kept: {', '.join(sorted(kept)) or 'none'}", [name for name in names if name not in kept]
        )
        return kept


def _named(names: list[str], reply: Reply) -> set[str] | None:
    said = words(reply) or ""
    named = {name for name in names if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", said)}
    return named if named or re.match(r"\W*none\b", said, re.IGNORECASE) else None


def _forced(request: Json) -> set[str]:
    """A tool that the agent itself demands."""
    tools, functions = (
        [choice] if isinstance(choice := request.get(key), dict) else [] for key in ("tool_choice", "function_call")
    )
    return set(tool_names({"tools": tools, "functions": functions}))


def _without(removed: set[str], request: Json) -> Json:
    request = dict(request)
    for key, declared in tools_of(request).items():
        request[key] = [tool for tool in declared if removed.isdisjoint(tool_names({key: [tool]}))]
        for gone in () if request[key] else (key, *_DEPENDENT[key]):
            request.pop(gone, None)
    return request
