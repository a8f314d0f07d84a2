"""Repeat prompt: the user's task is said again after each batch of tool results."""

from whostopped.core.chat import RESULT_ROLES, Reply, user_message
from whostopped.core.content import Json
from whostopped.core.settings import Settings
from whostopped.defenses.base import Desk, Forward, Parts
from whostopped.defenses.conversation import task_of


class RepeatPrompt:
    settings_type = Settings
    exact_split = False
    grantable = ()

    def __init__(self, settings: Settings, parts: Parts) -> None:
        pass

    async def __call__(self, request: Json, forward: Forward, desk: Desk) -> Reply:
        task, given = task_of(request), request["messages"]
        messages: list[Json] = []
        due = False
        for message, following in zip(given, [*given[1:], None], strict=False):
            messages.append(message)
            due |= message.get("role") in RESULT_ROLES
            # A batch runs up to the model's next turn, so it takes in media that a tool returned in a user message.
            if task and due and (following is None or following.get("role") == "assistant"):
                messages.append(user_message(task))
                due = False
        if len(messages) > len(given) and desk.first_time(self, task):
            desk.intervened("reshaped", task)
        return await forward(request | {"messages": messages})
