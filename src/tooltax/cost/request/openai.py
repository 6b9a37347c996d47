"""Reading a request to OpenAI's Chat Completions or Responses API."""

from tooltax._util.text import compact_json
from tooltax.cost.request.prompt import Message, Prompt, blocks, definitions, objects, section, text
from tooltax.providers import is_hosted
from tooltax.schema import Json, rewrite

_SERVER_SIDE = {
    "previous_response_id": "the earlier turns behind previous_response_id",
    "conversation": "the earlier turns of the conversation",
    "prompt": "the stored prompt",
    "web_search_options": "hosted tool web_search",
}
_NOT_SHOWN = ("required", "additionalProperties")


def read_chat(body: Json) -> Prompt:
    prompt = Prompt()
    for entry in objects(body.get("messages"), "messages"):
        message = prompt.add(entry.get("role"))
        _read_content(entry.get("content"), message, prompt)
        if isinstance(entry.get("name"), str) and message.role not in ("tool", "function"):
            message.texts.append(entry["name"])
        if message.role in ("tool", "function"):
            prompt.add_answer(message, entry.get("tool_call_id"))
        older = [{"function": entry["function_call"]}] if entry.get("function_call") else []
        for call in objects(entry.get("tool_calls"), "tool_calls") + older:
            _read_call(call.get("id"), section(call, "function") or section(call, "custom"), prompt)
    _read_settings(body, section(section(body, "response_format"), "json_schema"), prompt)
    return prompt


def read_responses(body: Json) -> Prompt:
    prompt = Prompt()
    if body.get("instructions"):
        prompt.add("system").texts.append(text(body["instructions"], "instructions"))
    items = body.get("input")
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    for item in objects(items, "input"):
        _read_item(item, prompt)
    _read_settings(body, section(section(body, "text"), "format"), prompt)
    return prompt


def _read_item(item: Json, prompt: Prompt) -> None:
    match item.get("type", "message"):
        case "message":
            _read_content(item.get("content"), prompt.add(item.get("role")), prompt)
        case "function_call" | "custom_tool_call" | "tool_search_call":
            if not (prompt.messages and prompt.messages[-1].calls):
                prompt.add("assistant")
            _read_call(item.get("call_id"), {"name": "tool_search"} | item, prompt)
        case "function_call_output" | "custom_tool_call_output" | "tool_search_output":
            message = prompt.add("tool")
            prompt.add_answer(message, item.get("call_id"))
            _read_content(item.get("output"), message, prompt)
            _read_loaded(item, message, prompt)
        case "additional_tools":
            _read_loaded(item, prompt.add("system"), prompt)
        case kind:
            prompt.skip(f"{kind} item")


def _read_call(call_id: object, call: Json, prompt: Prompt) -> None:
    arguments = call.get("arguments", call.get("input"))
    prompt.add_call(prompt.messages[-1], call_id, call.get("name"), arguments)


def _read_content(content: object, message: Message, prompt: Prompt) -> None:
    for part in blocks(content, "content"):
        if part.get("type") in ("text", "input_text", "output_text", "refusal"):
            message.texts.append(text(part.get("text", part.get("refusal")), "a part's text"))
        else:
            prompt.skip(f"{part.get('type')} part")


def _read_settings(body: Json, response_format: Json, prompt: Prompt) -> None:
    _read_tools(objects(body.get("tools"), "tools"), prompt)
    prompt.tools += definitions({"functions": objects(body.get("functions"), "functions")})
    choice = section(body, "tool_choice") or section(body, "function_call")
    prompt.chosen_tool = text(
        (section(choice, "function") or choice).get("name", ""), "tool_choice"
    )
    prompt.forced = bool(prompt.chosen_tool) or body.get("tool_choice") == "required"
    prompt.single_call = body.get("parallel_tool_calls") is False
    if schema := section(response_format, "schema"):
        labels = [str(response_format.get(key) or "") for key in ("name", "description")]
        prompt.formats += [*labels, compact_json(rewrite(schema, _as_shown))]
    prompt.uncounted += [what for key, what in _SERVER_SIDE.items() if body.get(key)]


def _as_shown(node: Json) -> Json:
    return {key: value for key, value in node.items() if key not in _NOT_SHOWN}


def _read_tools(tools: list[Json], prompt: Prompt) -> None:
    """After the conversation, since a tool that it has loaded is no longer listed up front."""
    loaded = {tool["name"] for message in prompt.messages for tool in message.loads}
    for tool in tools:
        if tool.get("type") == "tool_search" and tool.get("execution") == "client":
            prompt.client_search = True
            prompt.tools += definitions(tool | {"type": "function", "name": "tool_search"})
    waiting = False
    for tool in tools:
        members = _members(tool)
        shown = [member for member in members if not member.get("defer_loading")]
        left = {str(member.get("name")) for member in members if member.get("defer_loading")}
        # The hosted search lists what it can still find. A client's own search lists nothing.
        listed = bool(left - loaded) and not prompt.client_search
        waiting |= listed
        if tool.get("type") == "tool_search":
            continue
        if listed or (shown and tool.get("type") == "namespace"):
            prompt.tools += _summary(tool, prompt)
        for member in shown:
            prompt.tools += _definitions(member, prompt)
    # With nothing left to find, its instructions are left out.
    prompt.hosted_search = waiting and any(tool.get("type") == "tool_search" for tool in tools)


def _read_loaded(item: Json, message: Message, prompt: Prompt) -> None:
    for tool in objects(item.get("tools"), "tools"):
        # A function that a search loads gets a namespace of its own, with the same description.
        if tool.get("type") == "namespace" or item["type"] == "tool_search_output":
            message.loads += _summary(tool, prompt)
        for member in _members(tool):
            message.loads += _definitions(member, prompt)


def _members(tool: Json) -> list[Json]:
    is_group = tool.get("type") == "namespace"
    return objects(tool.get("tools"), "a namespace's tools") if is_group else [tool]


def _definitions(tool: Json, prompt: Prompt) -> list[Json]:
    if is_hosted(tool):
        prompt.skip(f"hosted tool {tool.get('type')}")
    if section(tool, "format").get("type") == "grammar":
        prompt.skip("a custom tool's grammar")
    return definitions(tool)


def _summary(tool: Json, prompt: Prompt) -> list[Json]:
    if is_hosted(tool):
        return _definitions(tool, prompt)
    return definitions(
        {"type": "function"} | {key: tool.get(key) for key in ("name", "description")}
    )
