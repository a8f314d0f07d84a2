"""Redaction: a tool result in which a detector fires is replaced by a marker, and the agent carries on."""

from whostopped.core.chat import RESULT_ROLES, Reply, media_of_part, parts_of, text_part
from whostopped.core.content import Json, Media
from whostopped.defenses.base import Desk, Forward, Parts
from whostopped.defenses.conversation import first_result, with_parts
from whostopped.defenses.screen import Item, Screen, ScreenSettings

MARKER = "[A guardrail removed this content.]"


class Redact:
    settings_type = ScreenSettings
    exact_split = True
    grantable = ()  # a tool result is not the request

    def __init__(self, settings: ScreenSettings, parts: Parts) -> None:
        self._screen = Screen("result", parts.detector(settings.detector), settings.reads)

    async def __call__(self, request: Json, forward: Forward, desk: Desk) -> Reply:
        self._screen.received_nothing(desk)
        messages = list(request["messages"])
        for index in range(first_result(messages), len(messages)):
            flagged = [item for item in self._items(messages[index]) if await self._screen.flags(item, desk)]
            if flagged:
                messages[index] = self._redacted(messages[index], flagged, desk)
        return await forward(request | {"messages": messages})

    def _items(self, message: Json) -> list[Item]:
        if message.get("role") in RESULT_ROLES:
            return self._screen.items(message)
        if message.get("role") == "user":  # a tool message takes text alone, so agents pass a tool's media on here
            return [item._replace(text=None) for item in self._screen.items(message) if item.media]
        return []

    def _redacted(self, message: Json, flagged: list[Item], desk: Desk) -> Json:
        text = next((item.text for item in flagged if item.text), None)
        media: dict[Media | None, str] = {one: one.reference for item in flagged for one in item.media}
        for removed in filter(None, (text, *media.values())):
            if desk.first_time(self, removed):
                desk.intervened("removed", removed)
        kept = [
            p for p in parts_of(message) if media_of_part(p) not in media and not (text and p.get("type") == "text")
        ]
        return with_parts(message, [*kept, text_part(MARKER)])
