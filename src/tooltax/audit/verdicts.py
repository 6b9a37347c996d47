"""What a client's user should know about its tools, in one sentence, and what to run next."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tooltax.catalog import Tool

if TYPE_CHECKING:
    from tooltax.exposure import ClientLoad

_PROFILED_CLIENTS = ("claude-code", "codex", "gemini", "opencode")
_LEAST_SAVING = 1_000
"""Tokens a request. Less is lost to `describe_tool`, and to the writes that stay whole."""


class Verdict(NamedTuple):
    sentence: str
    purpose: str = ""
    """What the command is for, as the start of a sentence."""
    command: str | None = None


def verdict_on(client: ClientLoad) -> Verdict:
    """Say whether shorter definitions may cut this client's bill."""
    from tooltax.clients import CLIENTS

    profile, loaded = client.setup.profile, client.exposure.full
    if not client.catalog.tools:
        return Verdict(f"{profile.title} loads no tools from the servers that could be read.")
    if client.through_gateway:
        sentence = f"{profile.title} already loads its tools through tooltax."
        return Verdict(sentence, "To see what that saves", "tooltax status")
    if _worth_shortening(client):
        what = f"{len(loaded):,} of its tools" if client.exposure.defers else "every tool"
        sentence = (
            f"{profile.title} sends {what} with every request, so shorter definitions may "
            "cut the bill."
        )
        if profile.id in CLIENTS:
            purpose = "To see the saving, and be asked before anything changes"
            return Verdict(sentence, purpose, f"tooltax install {profile.id}")
        purpose = "To shorten them, start each large server like this"
        return Verdict(sentence, purpose, "tooltax wrap --mode brief -- COMMAND")
    why = (
        "defers these tools already" if client.exposure.defers else "has short definitions already"
    )
    sentence = f"{profile.title} {why}, so shortening them would save little."
    if profile.id in _PROFILED_CLIENTS:
        purpose = "To see what does fill its sessions, such as tools' results"
        return Verdict(sentence, purpose, f"tooltax profile --client {profile.id}")
    return Verdict(sentence)


def _worth_shortening(client: ClientLoad) -> bool:
    from tooltax.surface import brief_definitions

    loaded = {tool.key for tool in client.exposure.full}
    saving = 0
    for server in client.catalog.servers:
        tools = [tool for tool in server.tools if tool.key in loaded]
        brief = brief_definitions(tool.definition for tool in tools)
        short = [Tool(tool.server, brief.get(tool.name, tool.definition)) for tool in tools]
        saving += client.meter.total(tools) - client.meter.total(short)
    return saving >= _LEAST_SAVING
