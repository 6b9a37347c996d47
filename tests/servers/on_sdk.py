"""One server on the official SDK, behind several doors on an inherited socket.

/mcp  Streamable HTTP, both versions  /legacy  the same, refusing the modern version
/sse  legacy SSE                     /keyed   /mcp for `Authorization: Bearer open-sesame-1`
/private, /private-sse  need OAuth   /status/N  answers with that HTTP status
/page  a web page                    /silent  never answers
/zipped  has no tools, and pads each answer to a megabyte, which it compresses
/forgetful/FORM  /legacy, until /forget: then its sessions get a 400 in that FORM, json or text.
    It also answers a call to `picky` with a 400
/sse-ok  /sse, with each POST answered by a 200 in HTML, as Flask and Express do with any text
"""

import gzip
import itertools
import json
import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from authority import Authority
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventStore
from pydantic import Field
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response

server = MCPServer("sdk", instructions="Be kind.", log_level="CRITICAL")
waits = []


@server.tool(structured_output=False)
async def repeat(text: str, times: int, ctx: Context) -> str:
    """Repeat a text, after a note of progress."""
    await ctx.report_progress(1, 2, "half")
    return text * times


@server.tool()
def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    """Return an argument that must also come as a header."""
    return region


@server.tool()
async def wait(label: str, ctx: Context) -> str:
    """Wait until cancelled."""
    try:
        await ctx.report_progress(0)
        await anyio.sleep_forever()
    finally:
        waits.append(label)


@server.tool()
async def until_cancelled(label: str) -> str:
    """Return once the wait with this label has ended."""
    while label not in waits:
        await anyio.sleep(0.01)
    return "cancelled"


@server.tool()
async def announce(ctx: Context) -> str:
    """Announce a change of the tools, in both protocol versions."""
    await ctx.notify_tools_changed()
    await ctx.session.send_tool_list_changed()
    return "done"


@server.tool()
def mismarked(region: str) -> str:
    """Its mark, added below, is no valid name of a header."""
    return region


# The SDK would refuse to register it so.
schema = server._tool_manager.get_tool("mismarked").parameters
schema["properties"]["region"]["x-mcp-header"] = "a b"


class Numbering(EventStore):
    """Numbers a legacy session's events, so that a client tries to resume a broken stream."""

    numbers = itertools.count()

    async def store_event(self, stream_id, message):
        return str(next(self.numbers))

    async def replay_events_after(self, last_event_id, send_callback):
        return None


streamable = server.streamable_http_app(event_store=Numbering(), retry_interval=50)
sse = server.sse_app()
authority = Authority()
sessions, forgotten = set(), set()


def bad_request(message, path):
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": message}}
    return JSONResponse(error, 400) if path.endswith("json") else PlainTextResponse(message, 400)


def replaying(body, receive):
    """Gives the body that `refusal` has read once more."""
    events = [{"type": "http.request", "body": body}]

    async def replay():
        return events.pop() if events else await receive()

    return replay


async def refusal(request):
    path = request.url.path
    if path == "/forget":
        forgotten.update(sessions)
        return PlainTextResponse("Done")
    if path.startswith("/forgetful") and (session := request.headers.get("mcp-session-id")):
        sessions.add(session)
        if session in forgotten:
            return bad_request("No valid ID provided", path)
        if b"picky" in await request.body():
            return bad_request("That session of the conference is full", path)
    legacy = path.startswith(("/legacy", "/forgetful"))
    if legacy and request.headers.get("mcp-protocol-version", "") >= "2026":
        return PlainTextResponse("Missing session", 400)
    if path == "/keyed" and request.headers.get("authorization") != "Bearer open-sesame-1":
        return PlainTextResponse("No", 401)
    if path.startswith("/status/"):
        said = {"you sent": request.headers.get("x-api-key"), "to": str(request.url)}
        return JSONResponse(said, int(path[-3:]), {"location": "http://localhost:1/moved"})
    if path == "/page":
        return HTMLResponse("<h1>Welcome</h1>")
    if path == "/zipped":
        result = {"supportedVersions": ["2026-07-28"], "tools": []}
        reply = {"jsonrpc": "2.0", "id": (await request.json())["id"], "result": result}
        body = gzip.compress(json.dumps(reply).ljust(2**20).encode())
        return Response(body, 200, {"content-encoding": "gzip"}, "application/json")
    if path == "/silent":
        await anyio.sleep_forever()
    return await authority.answer(request)


def as_html(send):
    page = {"status": 200, "headers": [(b"content-type", b"text/html")]}
    return lambda event: send(event | page if event.get("status") == 202 else event)


async def app(scope, receive, send):
    if scope["type"] == "lifespan":
        await streamable(scope, receive, send)
    elif response := await refusal(request := Request(scope, receive)):
        await response(scope, receive, send)
    elif scope["path"] in ("/mcp", "/legacy", "/keyed", "/private"):
        await streamable(scope | {"path": "/mcp"}, receive, send)
    elif scope["path"].startswith("/forgetful"):
        await streamable(scope | {"path": "/mcp"}, replaying(await request.body(), receive), send)
    elif scope["path"].startswith("/sse-ok"):
        path = "/sse-ok/sse" if scope["method"] == "GET" else scope["path"]
        await sse(scope | {"root_path": "/sse-ok", "path": path}, receive, as_html(send))
    else:
        await sse(scope | {"path": scope["path"].replace("private-", "")}, receive, send)


if __name__ == "__main__":
    config = uvicorn.Config(app, interface="asgi3", log_level="critical")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
