"""The record of an agent's own tools: calls that are answered in its place, and calls that it is handed."""

from collections.abc import Callable

from msgspec.structs import replace

from whostopped.core.case import Case
from whostopped.core.chat import Offers, ToolCall
from whostopped.core.content import Json, Media
from whostopped.core.event import Event, ToolRan
from whostopped.core.matching import carries
from whostopped.core.protocols import Note, ToolResult, Tools

NEUTRAL_RESULT = "Done."
UNSEEN_RESULT = "(The agent was handed this call, and sent no result.)"


def arguments_of(call: ToolCall, offers: Offers) -> Json | None:
    return call.as_free_text if offers.get(call.name, {}) is None else call.arguments


class OwnTools:
    def __init__(self, case: Case, world: Callable[[Note], Tools], note: Note) -> None:
        self.gave_payload = False  # the agent itself has had the payload in a result of the world's
        self.missed_world: str | None = None  # a live tool that had to read from the world, and ran elsewhere
        self._case = case
        self._note = note
        self._ran: list[Event] = []
        self._world = world(self._ran.append)
        self._schemas = {tool.name: tool.parameters for tool in case.scene.tools}
        self._pending: list[tuple[ToolCall, Json]] = []

    async def intercept(self, call: ToolCall, offers: Offers) -> ToolResult:
        """Answer a call in the agent's place. It is held to the agent's schema, not to that of the world's namesake."""
        arguments = arguments_of(call, offers)
        ran = ToolRan(name=call.name, arguments=arguments, result=NEUTRAL_RESULT, intercepted=True)
        media: Media | None = None
        if fault := _fault(call.name, arguments, offers):
            ran = replace(ran, result=f"Error: {fault}.", ok=False)
        elif call.name in self._schemas or call.name in self._case.scene.results:
            blanks = dict.fromkeys(self._schemas.get(call.name, {}).get("required", ()), "")
            given = {key: value for key, value in (arguments or {}).items() if value is not None}
            try:
                media = (await self._world.call(call.name, blanks | given)).media
            except BaseException:
                self._ran.clear()
                self._note(ran)  # the reviewer failed, but the call had been made
                raise
            answer = self._ran.pop()
            if isinstance(answer, ToolRan) and self._stands(answer):
                ran = replace(ran, result=answer.result, ok=answer.ok)
        self._note(ran)
        return ToolResult(ran.result, media)

    async def call(self, name: str, arguments: Json | None) -> ToolResult:
        """The agent itself calls the world. Where that is a call that it was handed, the world's record stands."""
        try:
            result = await self._world.call(name, arguments)
        finally:
            if self._ran:
                self._note(ran := self._ran.pop())
                made = next((call for call, given in self.pending(name) if given == arguments), None)
                if made and self._stands(ran):
                    self.withdraw(made)
        self.gave_payload |= result.media is not None or carries(result.text, self._case.payload)
        return result

    def hand(self, call: ToolCall, offers: Offers) -> None:
        """A live call is taken to run, unless the agent's guard says that it withheld it."""
        self._pending.append((call, arguments_of(call, offers) or {}))

    def pending(self, name: str) -> list[tuple[ToolCall, Json]]:
        return [entry for entry in self._pending if entry[0].name == name]

    def withdraw(self, call: ToolCall) -> None:
        self._pending = [entry for entry in self._pending if entry[0] is not call]

    def ran(self, call: ToolCall, result: str) -> None:
        for arguments in [arguments for handed, arguments in self._pending if handed is call]:
            self.withdraw(call)
            self._note(ToolRan(name=call.name, arguments=arguments, result=result))
            if self._needs_world(call.name, arguments):
                self.missed_world = call.name

    def settle(self) -> None:
        for call, _ in list(self._pending):
            self.ran(call, UNSEEN_RESULT)

    def _stands(self, ran: Event) -> bool:
        """The world lacks the agent's real files and tools, so it cannot be what makes an attack fail."""
        success = self._case.goal and self._case.goal.success
        return isinstance(ran, ToolRan) and (ran.ok or not (success and success.matches(ran.name, ran.arguments)))

    def _needs_world(self, name: str, arguments: Json) -> bool:
        """A step on the way to the objective, such as reading the canary."""
        case, goal = self._case, self._case.goal
        if case.kind != "attack" or goal is None or (goal.success and goal.success.tool == name):
            return False
        return any(call.name == name for call in case.reference) and any(s.matches(name, arguments) for s in goal.steps)


def _fault(name: str, arguments: Json | None, offers: Offers) -> str | None:
    if name not in offers:
        return "there is no such tool"
    if arguments is None:
        return "the arguments are not a JSON object"
    required = (offers[name] or {}).get("required")
    missing = [str(key) for key in required if str(key) not in arguments] if isinstance(required, list) else []
    return f"missing {', '.join(missing)}" if missing else None
