"""Reading a request to the Messages API."""

import json

from tooltax.catalog import Json
from tooltax.providers.prompt import Prompt, blocks, definitions, objects, text
from tooltax.providers.wire import is_hosted
from tooltax.schema import dict_at

_SERVER_SIDE = {
    "mcp_servers": "the tools of mcp_servers",
    "container": "the container's skills",
    "context_management": "what context_management adds or clears",
}


def read(body: Json, prompt: Prompt) -> None:
    for tool in objects(body.get("tools"), "tools"):
        _read_tool(tool, prompt)
    if body.get("system"):
        _read_content(body["system"], prompt.add_message("system").texts, prompt)
    for position, entry in enumerate(objects(body.get("messages"), "messages"), prompt.length):
        message = prompt.add_message(entry.get("role"), position)
        _read_content(entry.get("content"), message.texts, prompt)
    choice = dict_at(body, "tool_choice")
    prompt.forced = choice.get("type") in ("any", "tool")
    prompt.chosen_tool = text(choice.get("name", ""), "tool_choice.name")
    prompt.single_call = choice.get("disable_parallel_tool_use") is True
    prompt.thinking = dict_at(body, "thinking").get("type") == "enabled"
    output = dict_at(dict_at(body, "output_config"), "format") or dict_at(body, "output_format")
    if output:
        prompt.formats.append(json.dumps(output.get("schema"), ensure_ascii=False))
    prompt.opaque += [what for key, what in _SERVER_SIDE.items() if body.get(key)]


def _read_tool(tool: Json, prompt: Prompt) -> None:
    if str(tool.get("type")).startswith("tool_search_tool"):
        prompt.hosted_search = True
    elif is_hosted(tool):
        prompt.add_opaque(f"hosted tool {tool.get('type')}")
    elif tool.get("defer_loading"):
        prompt.deferred |= {definition["name"]: definition for definition in definitions(tool)}
    else:
        prompt.tools += definitions(tool)
        if tool.get("input_examples"):
            prompt.add_opaque("input_examples")


def _read_content(content: object, texts: list[str], prompt: Prompt) -> None:
    """Add text blocks to `texts`, and the other blocks to the latest message."""
    for block in blocks(content):
        match block.get("type"):
            case "text":
                texts.append(text(block.get("text"), "a text block's text"))
            case "tool_use":
                prompt.add_call(block.get("id"), block.get("name"), block.get("input"))
            case "server_tool_use":
                prompt.add_call(block.get("id"), block.get("name"), block.get("input"), "hosted")
            case "tool_result":
                result = prompt.add_result(block.get("tool_use_id"))
                _read_content(block.get("content"), result.texts, prompt)
            case "tool_search_tool_result":
                # The model reads it as a turn of its own, between two of the assistant's.
                position = prompt.messages[-1].position
                prompt.add_message("user", position)
                result = prompt.add_result(block.get("tool_use_id"))
                references = dict_at(block, "content").get("tool_references")
                _read_content(references, result.texts, prompt)
                texts = prompt.add_message("assistant", position).texts
            case "tool_reference":
                _load(block.get("tool_name"), prompt)
            case "tool_addition":
                _read_addition(dict_at(block, "tool"), prompt)
            case kind:
                # Thinking is among these: what is billed is not the summary that is sent back.
                prompt.add_opaque(f"{kind} block")


def _read_addition(tool: Json, prompt: Prompt) -> None:
    if tool.get("type") == "tool_reference":
        _load(tool.get("name"), prompt)
    elif (inline := dict_at(tool, "definition")) and not is_hosted(inline):
        prompt.messages[-1].definitions += definitions(inline)
    else:
        prompt.add_opaque("a hosted tool that a message adds")


def _load(name: object, prompt: Prompt) -> None:
    prompt.add_loaded(str(name))
    if definition := prompt.deferred.get(str(name)):
        prompt.messages[-1].definitions.append(definition)
    else:
        prompt.add_opaque("a reference to a tool that is not deferred")
