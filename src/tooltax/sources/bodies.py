"""Request bodies as sources: where a body keeps its tools, and how one agent's requests combine."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tooltax._util.reading import dig, parse_json
from tooltax._util.text import first_few, one_line
from tooltax.catalog import Json, Server, Tool
from tooltax.errors import TooltaxError
from tooltax.providers import FUNCTION_GROUPS, model_profile
from tooltax.schema import list_at

_MODEL_FIELDS = ("model", "modelId")
_BODY_FIELDS = (*_MODEL_FIELDS, "messages", "contents", "input", "toolConfig", "anthropic_version")
# Logs, proxies and batch files keep a body under one of these keys.
_ENVELOPES = ("request", "body", "params", "kwargs", "input", "inputBodyJson")
_DEEPEST_ENVELOPE = 3


@dataclass(frozen=True)
class Body:
    """What a request body says about its tools."""

    entries: list[Any]
    model: str | None


def find_body(document: Json, depth: int = 0) -> Body | None:
    """Return the request in this document, if it is or wraps one that has tools."""
    named = (document.get(key) for key in _MODEL_FIELDS)
    model = next((name for name in named if isinstance(name, str) and name), None)
    if any(key in document for key in _BODY_FIELDS) and (entries := _entries(document)):
        return Body(entries, model)
    for key in _ENVELOPES if depth < _DEEPEST_ENVELOPE else ():
        inner = document.get(key)
        if isinstance(inner, str) and inner.startswith("{"):  # A log may keep the body as text.
            with suppress(TooltaxError):
                inner = parse_json(inner, key)
        if isinstance(inner, dict) and (body := find_body(inner, depth + 1)):
            return Body(body.entries, body.model or model)
    return None


def as_request(server: Server, model: str | None) -> Server:
    """Mark a server as read from one request, which is for `model`."""
    if model and not model_profile(model).known:
        notice = f"the request's model, {one_line(model, 60)}, is not known; --model names another"
        return replace(server, requests=1, notices=(*server.notices, notice))
    return replace(server, requests=1, model=model)


def combined(requests: Sequence[Server]) -> Server:
    """Return the tools of several requests once each, as the latest request defines them."""
    largest = max(reversed(requests), key=lambda request: len(request.tools))
    first, latest = requests[0], requests[-1]
    tools: list[Tool] = []
    seen: set[str] = set()
    deferred: set[str] = set()
    for request in reversed(requests):
        new = [Tool(first.name, tool.definition) for tool in request.tools if tool.name not in seen]
        tools += new
        seen.update(tool.name for tool in new)
        deferred.update(tool.name for tool in new if tool.name in request.deferred)
    notices = [notice for request in requests for notice in request.notices]
    notices += [request.error for request in requests if request.error]
    if len(tools) > len(largest.tools):
        notices.append("no one request holds all of these tools; each is counted once")
    if len(models := sorted({request.model for request in requests if request.model})) > 1:
        notices.append(f"the requests are for {first_few(models, 3)}; --model chooses")
    return replace(
        largest,
        name=first.name,
        tools=tuple(tools),
        notices=tuple(dict.fromkeys(notices)) if largest.status == "ok" else (),
        dropped=max(request.dropped for request in requests),
        path=latest.path,
        requests=sum(request.requests for request in requests),
        deferred=frozenset(deferred),
    )


def by_agent(requests: Sequence[Server]) -> list[list[Server]]:
    """Group requests that share a tool, since they are taken to be turns of one agent."""
    groups: list[list[Server]] = []
    group_of_tool: dict[str, list[Server]] = {}
    for request in requests:
        names = [tool.name for tool in request.tools]
        group = next((group_of_tool[name] for name in names if name in group_of_tool), [])
        if not group:
            groups.append(group)
        group.append(request)
        for name in names:
            group_of_tool.setdefault(name, group)
    return groups


def _entries(body: Json) -> list[Any]:
    """Collect the tools from each place where an API or its SDK keeps them."""
    entries: list[Any] = []
    for holder in (body, body.get("toolConfig"), body.get("config")):
        tools = dig(holder, ["tools"])
        if isinstance(tools, dict) and any(key in tools for key in FUNCTION_GROUPS):
            tools = [tools]  # Gemini takes one entry in place of an array of them.
        if isinstance(tools, list) and any(isinstance(tool, dict) for tool in tools):
            entries += tools
    if functions := list_at(body, "functions"):
        entries.append({"functions": functions})
    for item in list_at(body, "input"):
        if dig(item, ["type"]) == "additional_tools":
            entries += list_at(item, "tools")
    # Anthropic's first MCP connector names servers without a toolset among the tools.
    if list_at(body, "mcp_servers") and all(dig(e, ["type"]) != "mcp_toolset" for e in entries):
        entries += [{"type": "mcp_toolset"} for _ in body["mcp_servers"]]
    return entries
