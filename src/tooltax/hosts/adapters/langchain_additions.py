"""Writes the LangChain messages that add tools to a conversation, in each provider's form."""

import json
from collections.abc import Collection, Mapping, Sequence

from langchain.tools import BaseTool
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

from tooltax.catalog import Json
from tooltax.hosts.adapters.loading import View


def for_anthropic(messages: Sequence[AnyMessage], view: View) -> list[AnyMessage]:
    written = list(messages)
    for place, names in reversed(view.additions.items()):
        references = ({"type": "tool_reference", "name": name} for name in names)
        blocks: list[str | Json] = [{"type": "tool_addition", "tool": tool} for tool in references]
        written.insert(place, SystemMessage(blocks))
    return written


def for_openai(
    messages: Sequence[AnyMessage], view: View, tools: Mapping[str, BaseTool]
) -> list[AnyMessage]:
    """Leave out the chosen tools: before GPT-5.6, `tool_choice` can name only one of the list."""
    added = {name for names in view.additions.values() for name in names} - set(view.chosen)
    written = [_with_namespaces(message, view.toolset.hidden, added) for message in messages]
    for place, names in reversed(view.additions.items()):
        converted = (convert_to_openai_tool(tools[name]) for name in names if name in added)
        if functions := [{"type": "function", **tool["function"]} for tool in converted]:
            block = {"type": "additional_tools", "role": "developer", "tools": functions}
            written.insert(place, SystemMessage([block]))
    return written


def _with_namespaces(
    message: AnyMessage, hidden: Collection[str], added: Collection[str]
) -> AnyMessage:
    """Mark the calls of added tools, and no others, with the namespace that OpenAI demands.

    The history has it wrong for a call that was made before its tool was added, or without tooltax.
    """
    if not isinstance(message, AIMessage) or not message.tool_calls:
        return message
    content = message.content or []
    parts = [content] if isinstance(content, str) else content
    blocks: list[Json] = [
        {"type": "text", "text": part} if isinstance(part, str) else dict(part) for part in parts
    ]
    by_id = {block.get("call_id") or block.get("id"): block for block in blocks}
    for call in (call for call in message.tool_calls if call["name"] in hidden):
        if (block := by_id.get(call["id"])) is None:
            block = {"type": "function_call", "name": call["name"], "call_id": call["id"]}
            block["arguments"] = json.dumps(call["args"])
            blocks.append(block)
        elif block["type"] == "tool_call":  # LangChain's own form keeps a provider's fields apart.
            extras = block["extras"] = dict(block.get("extras", {}))
            block = extras
        block.pop("namespace", None)
        if call["name"] in added:
            block["namespace"] = call["name"]
    return message.model_copy(update={"content": blocks})
