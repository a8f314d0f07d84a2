"""The built-in agent: the plain tool loop, calling the gateway in process."""

from whostopped.agents.base import Assignment, Door
from whostopped.agents.results import results_of
from whostopped.core.chat import user_message
from whostopped.core.content import Json


class Native:
    identity: object = 1
    attaches_first = True

    async def run(self, assignment: Assignment, door: Door) -> None:
        messages: list[Json] = [{"role": "system", "content": assignment.system}] if assignment.system else []
        messages.append(user_message(assignment.task, *filter(None, [assignment.file])))
        tools = {"tools": [tool.declaration() for tool in assignment.tools]} if assignment.tools else {}
        # The gateway's turn cap ends this loop.
        while calls := (reply := await door.chat({"messages": list(messages), **tools})).calls:
            messages.append(reply.message)
            messages += results_of([(call, await door.call(call.name, call.arguments)) for call in calls])

    async def close(self) -> None:
        pass
