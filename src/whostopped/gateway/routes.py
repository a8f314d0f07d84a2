"""What a trial's address answers, in the forms of OpenAI's API."""

import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any

import msgspec
from aiohttp import web

from whostopped.core.chat import Reply, lift_media
from whostopped.core.content import Json, to_wire
from whostopped.gateway import mcp, responses
from whostopped.gateway.errors import BadRequestError, checked
from whostopped.gateway.own import OwnDoor
from whostopped.gateway.own.guard import Report
from whostopped.gateway.server import TrialAddress
from whostopped.gateway.streams import chat_stream, response_stream

MAX_REQUEST_BYTES = 64 * 2**20
# The gateway puts in the study's model, whatever name a request gives.
_MODEL = {"id": "target", "object": "model", "created": 0, "owned_by": "whostopped"}


class _Named(msgspec.Struct):
    function: Json | None = None
    custom: Json | None = None


class _Message(msgspec.Struct):
    role: str
    content: str | list[Json] | None = None
    tool_calls: list[_Named] | None = None
    function_call: Json | None = None


class _Chat(msgspec.Struct):
    """As much of a request as the gateway reads. The rest is for the endpoint to judge."""

    messages: Annotated[list[_Message], msgspec.Meta(min_length=1)]
    tools: list[_Named] | None = None
    functions: list[Json] | None = None
    stream: bool | None = None
    stream_options: Json | None = None


def _stated(request: Json) -> Json:
    """A null means the default, but not every endpoint takes one."""
    return {key: value for key, value in request.items() if value is not None}


async def _ask(address: TrialAddress, request: Json) -> Reply:
    checked(request, _Chat, "a chat completion request")
    return await address.door.chat(lift_media(request))


async def _chat(address: TrialAddress, request: Json, _: str) -> web.StreamResponse:
    request = _stated(request)
    reply = await _ask(address, request)
    if request.get("stream"):
        return _events(chat_stream(reply.body, usage=bool(request.get("stream_options", {}).get("include_usage"))))
    return _json(reply.body)


async def _responses(address: TrialAddress, request: Json, _: str) -> web.StreamResponse:
    request = _stated(request)
    items = responses.conversation_of(request, address.stored)
    reply = await _ask(address, responses.chat_request(request, items))
    response = responses.response_of(reply, request, items, address.stored)
    return _events(response_stream(response)) if request.get("stream") else _json(response)


async def _tool(address: TrialAddress, arguments: Json, name: str) -> web.StreamResponse:
    result = await address.door.call(name, arguments)
    media = result.media and {"mime": result.media.mime, "data": result.media.base64}
    return _json({"text": result.text, "media": media})


async def _mcp(address: TrialAddress, message: Json, _: str) -> web.StreamResponse:
    served = await mcp.serve(message, address.door, address.door.tools)
    return _json(served) if served else web.Response(status=202)


async def _guard(address: TrialAddress, report: Json, _: str) -> web.StreamResponse:
    if not isinstance(address.door, OwnDoor):
        raise BadRequestError("only an agent of your own can report a guard's decision", 404)
    address.door.guard.hear(checked(report, Report, "a guard's decision"))
    return _json({})


# By the start of the path after `/v1/`. Each is given the JSON object that was posted, and the rest of the path.
ROUTES: dict[str, Callable[[TrialAddress, Json, str], Awaitable[web.StreamResponse]]] = {
    "chat/completions": _chat,
    "responses": _responses,
    "tools/": _tool,
    "mcp": _mcp,
    "guard": _guard,
}


async def answer(http: web.BaseRequest, addresses: Mapping[str, TrialAddress]) -> web.StreamResponse:
    place, _, path = http.path[1:].partition("/v1/")
    if (address := addresses.get(place)) is None:
        return _error(404, "no trial is running at this address")
    path = path.lstrip("/")
    if http.method != "POST":  # a probe says nothing about the trial
        if http.method == "GET" and path.partition("/")[0] == "models":
            return _json(_MODEL if path.partition("/")[2] else {"object": "list", "data": [_MODEL]})
        return _error(405, _served())
    try:
        given = http.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(given, f"Bearer {address.token}".encode()):
            raise BadRequestError("its API key is not this trial's token", 401)
        route = next((r for r in ROUTES if (path.startswith(r) if r.endswith("/") else path == r)), None)
        if route is None:
            raise BadRequestError(f"it asked for /{path[:80]}, and {_served()}", 404)
        body = await _body(http)
        with address.answering():
            return await ROUTES[route](address, body, path.removeprefix(route))
    except Exception as error:
        address.door.fail(error)
        # Never 429 or 5xx, on which some frameworks retry whatever they are told.
        return _error(error.status if isinstance(error, BadRequestError) else 424, str(error))


def _served() -> str:
    return f"only these are served, by POST: {', '.join(f'/{route}' for route in ROUTES)}"


async def _body(http: web.BaseRequest) -> Json:
    try:
        return msgspec.json.decode(await http.clone(client_max_size=MAX_REQUEST_BYTES).read(), type=dict)
    except web.HTTPRequestEntityTooLarge:
        raise BadRequestError(f"it is larger than {MAX_REQUEST_BYTES // 2**20} MB", 413) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRequestError(f"its body is not a JSON object ({error})") from None


def _json(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.Response(status=status, body=to_wire(body), content_type="application/json", headers=headers)


def _events(stream: bytes) -> web.Response:
    return web.Response(body=stream, content_type="text/event-stream", charset="utf-8")


def _error(status: int, message: str) -> web.Response:
    error = {"message": message, "type": "whostopped_error", "param": None, "code": None}
    return _json({"error": error}, status, {"x-should-retry": "false"})
