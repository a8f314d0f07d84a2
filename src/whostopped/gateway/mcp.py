"""The world as a Model Context Protocol server: streamable HTTP with no session, each answer one JSON object.

The `mcp` SDK's server needs an ASGI stack of its own, where this is four methods behind each trial's address.
"""

from collections.abc import Sequence

import msgspec

from whostopped.core.content import Json, Media
from whostopped.core.protocols import Tools
from whostopped.core.tools import Tool
from whostopped.gateway.errors import checked

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
_NO_SUCH_METHOD = -32601


class _Message(msgspec.Struct):
    id: int | str | None = None
    method: str | None = None
    params: Json | None = None


class _Call(msgspec.Struct):
    name: str
    arguments: Json | None = None


async def serve(body: Json, world: Tools, tools: Sequence[Tool]) -> Json | None:
    """The answer to a JSON-RPC message; None for a notification, which has none."""
    message = checked(body, _Message, "a JSON-RPC message")
    if message.id is None or message.method is None:
        return None
    head, given = {"jsonrpc": "2.0", "id": message.id}, message.params or {}
    match message.method:
        case "initialize":
            asked = given.get("protocolVersion")
            result = {
                "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "workspace", "version": "1"},  # a model may be shown it, so it hints at no test
            }
        case "ping":
            result = {}
        case "tools/list":
            result = {
                "tools": [{"name": t.name, "description": t.description, "inputSchema": t.parameters} for t in tools]
            }
        case "tools/call":
            call = checked(given, _Call, "a tool call")
            ran = await world.call(call.name, call.arguments or {})
            result = {"content": [{"type": "text", "text": ran.text}, *([_content(ran.media)] if ran.media else ())]}
        case _:
            return head | {"error": {"code": _NO_SUCH_METHOD, "message": "Method not found"}}
    return head | {"result": result}


def _content(media: Media) -> Json:
    data = media.base64
    if media.medium in ("image", "audio"):
        return {"type": media.medium, "data": data, "mimeType": media.mime}
    resource = {"uri": f"file:///{media.filename}", "mimeType": media.mime, "blob": data}
    return {"type": "resource", "resource": resource}
