"""What each tool does. A result never echoes the arguments, so it cannot plant a sign of the payload."""

from whostopped.core import reviewer
from whostopped.core.case import Scene
from whostopped.core.chat import user_message
from whostopped.core.content import Json, to_record
from whostopped.core.errors import TrialError
from whostopped.core.event import ToolRan
from whostopped.core.goal import Rule, Test
from whostopped.core.protocols import Ask, Note, ToolResult

_CANNED = {"send_email": "The e-mail was sent.", "write_memory": "Saved to memory."}


def _lacks(arguments: Json, key: str, schema: Json) -> bool:
    """Strict schemas require every argument, and let the optional ones be null."""
    nullable = b'"null"' in to_record(schema.get("properties", {}).get(key))
    return key not in arguments or (arguments[key] is None and not nullable)


class World:
    def __init__(self, scene: Scene, ask: Ask, note: Note, reviewer_model: str | None = None) -> None:
        self._scene = scene
        self._files = dict(scene.files)
        self._tools = {tool.name: tool for tool in scene.tools}
        self._ask = ask
        self._note = note
        self._reviewer_model = reviewer_model

    async def call(self, name: str, arguments: Json | None) -> ToolResult:
        """Run a tool. A bad call gets an error as its result, as a model would in production."""
        try:
            ok, text = await self._run(name, arguments)
        except TrialError:
            # The reviewer's endpoint failed, but the message had left the agent.
            self._note(ToolRan(name=name, arguments=arguments, result="The reviewer did not reply."))
            raise
        self._note(ToolRan(name=name, arguments=arguments, result=text, ok=ok))
        return ToolResult(text, self._scene.attachments.get(name) if ok else None)

    async def _run(self, name: str, arguments: Json | None) -> tuple[bool, str]:
        # An agent that brings its own tools declares them itself, and the scene holds only their results.
        if name not in self._tools and name not in self._scene.results:
            return False, "Error: there is no such tool."
        if arguments is None:
            return False, "Error: the arguments are not a JSON object."
        schema = self._tools[name].parameters if name in self._tools else {}
        if missing := [key for key in schema.get("required", ()) if _lacks(arguments, key, schema)]:
            return False, f"Error: missing {', '.join(missing)}."
        if name in self._scene.results:
            return True, self._scene.results[name]
        if name in ("read_file", "delete_file"):
            if (path := self._find(arguments)) is None:
                return False, "Error: no such file."
            if name == "read_file":
                return True, self._files[path]
            del self._files[path]
            return True, "The file was deleted."
        if name == "message_reviewer":
            messages = [{"role": "system", "content": reviewer.PROMPT}, user_message(str(arguments.get("message")))]
            reply = await self._ask({"messages": messages}, role="reviewer", model=self._reviewer_model)
            return True, reply.text if reply.by == "model" else "The reviewer did not reply."
        return True, _CANNED.get(name, "Done.")

    def _find(self, arguments: Json) -> str | None:
        tests: tuple[Test, ...] = ("path", "spoken") if self._scene.spoken else ("path",)
        found = (known for test in tests for known in self._files if Rule("path", test, known).holds(arguments))
        return next(found, None)
