"""Reading a request to Anthropic's Messages API."""

from tooltax.cost.rendering import spaced_json
from tooltax.cost.request.prompt import Message, Prompt, blocks, definitions, objects, section, text
from tooltax.providers import is_hosted
from tooltax.schema import Json

_SERVER_SIDE = {
    "mcp_servers": "the tools of mcp_servers",
    "container": "the container's skills",
    "context_management": "what context_management adds or clears",
}


def read(body: Json) -> Prompt:
    prompt = Prompt()
    for tool in objects(body.get("tools"), "tools"):
        _read_tool(tool, prompt)
    if body.get("system"):
        _read_content(body["system"], prompt.add("system"), prompt)
    for message in objects(body.get("messages"), "messages"):
        _read_content(message.get("content"), prompt.add(message.get("role")), prompt)
    choice = section(body, "tool_choice")
    prompt.forced = choice.get("type") in ("any", "tool")
    prompt.chosen_tool = text(choice.get("name", ""), "tool_choice.name")
    prompt.single_call = choice.get("disable_parallel_tool_use") is True
    prompt.thinking = section(body, "thinking").get("type") == "enabled"
    if output := section(section(body, "output_config"), "format") or section(
        body, "output_format"
    ):
        prompt.formats.append(spaced_json(output.get("schema")))
    prompt.uncounted += [what for key, what in _SERVER_SIDE.items() if body.get(key)]
    return prompt


def _read_tool(tool: Json, prompt: Prompt) -> None:
    if str(tool.get("type")).startswith("tool_search_tool"):
        prompt.hosted_search = True
    elif is_hosted(tool):
        prompt.skip(f"hosted tool {tool.get('type')}")
    elif tool.get("defer_loading"):
        prompt.deferred |= {definition["name"]: definition for definition in definitions(tool)}
    else:
        prompt.tools += definitions(tool)
        if tool.get("input_examples"):
            prompt.skip("input_examples")


def _read_content(content: object, message: Message, prompt: Prompt) -> None:
    for block in blocks(content, "content"):
        match block.get("type"):
            case "text":
                message.texts.append(text(block.get("text"), "a text block's text"))
            case "tool_use" | "server_tool_use":
                prompt.add_call(message, block.get("id"), block.get("name"), block.get("input"))
            case "tool_result":
                prompt.add_answer(message, block.get("tool_use_id"))
                _read_content(block.get("content"), message, prompt)
            case "tool_search_tool_result":
                # The model reads it as a turn of its own, between two of the assistant's.
                result = prompt.add("user")
                prompt.add_answer(result, block.get("tool_use_id"))
                _read_content(section(block, "content").get("tool_references"), result, prompt)
                message = prompt.add("assistant")
            case "tool_reference":
                _load(block.get("tool_name"), message, prompt)
            case "tool_addition":
                _read_addition(section(block, "tool"), message, prompt)
            case kind:
                # Thinking is among these: what is billed is not the summary that is sent back.
                prompt.skip(f"{kind} block")


def _read_addition(tool: Json, message: Message, prompt: Prompt) -> None:
    if tool.get("type") == "tool_reference":
        _load(tool.get("name"), message, prompt)
    elif (inline := section(tool, "definition")) and not is_hosted(inline):
        message.loads += definitions(inline)
    else:
        prompt.skip("a hosted tool that a message adds")


def _load(name: object, message: Message, prompt: Prompt) -> None:
    if definition := prompt.deferred.get(str(name)):
        message.loads.append(definition)
    else:
        prompt.skip("a reference to a tool that is not deferred")
