"""Reading a request to the Chat Completions or Responses API."""

from tooltax._util.text import compact_json
from tooltax.providers.prompt import (
    CallKind,
    Prompt,
    UnreadableRequest,
    blocks,
    definitions,
    objects,
    text,
)
from tooltax.providers.wire import is_hosted
from tooltax.schema import Json, dict_at, rewrite

_SERVER_SIDE = {
    "previous_response_id": "the earlier turns behind previous_response_id",
    "conversation": "the earlier turns of the conversation",
    "prompt": "the stored prompt",
    "web_search_options": "hosted tool web_search",
}
_NOT_SHOWN = ("required", "additionalProperties")


def read_chat(body: Json, prompt: Prompt) -> None:
    if body.get("system"):
        raise UnreadableRequest("it has 'system', which OpenAI Chat Completions does not take")
    for position, entry in enumerate(objects(body.get("messages"), "messages"), prompt.length):
        message = prompt.add_message(entry.get("role"), position)
        texts = message.texts
        if message.role in ("tool", "function"):
            texts = prompt.add_result(entry.get("tool_call_id")).texts
        elif isinstance(entry.get("name"), str):
            message.author = entry["name"]
        _read_content(entry.get("content") or entry.get("refusal"), texts, prompt)
        older = [{"function": entry["function_call"]}] if entry.get("function_call") else []
        for call in objects(entry.get("tool_calls"), "tool_calls") + older:
            if function := dict_at(call, "function"):
                _read_call(call.get("id"), function, "function", prompt)
            else:
                _read_call(call.get("id"), dict_at(call, "custom"), "custom", prompt)
    _read_settings(body, dict_at(dict_at(body, "response_format"), "json_schema"), prompt)


def read_responses(body: Json, prompt: Prompt) -> None:
    if body.get("instructions"):
        prompt.add_message("system").texts.append(text(body["instructions"], "instructions"))
    items = body.get("input")
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    for position, item in enumerate(objects(items, "input"), prompt.length):
        _read_item(item, position, prompt)
    _read_settings(body, dict_at(dict_at(body, "text"), "format"), prompt)


def _read_item(item: Json, position: int, prompt: Prompt) -> None:
    match item.get("type", "message"):
        case "message":
            message = prompt.add_message(item.get("role"), position)
            _read_content(item.get("content"), message.texts, prompt)
        case "function_call" | "custom_tool_call" | "tool_search_call":
            if not (prompt.messages and prompt.messages[-1].calls):
                prompt.add_message("assistant")
            prompt.messages[-1].position = position
            _read_call(item.get("call_id"), {"name": "tool_search"} | item, _kind(item), prompt)
        case "function_call_output" | "custom_tool_call_output" | "tool_search_output":
            prompt.add_message("tool", position)
            _read_content(item.get("output"), prompt.add_result(item.get("call_id")).texts, prompt)
            _read_loaded(item, prompt)
        case "additional_tools":
            prompt.add_message("system", position)
            _read_loaded(item, prompt)
        case kind:
            prompt.add_opaque(f"{kind} item")


def _kind(call: Json) -> CallKind:
    if call["type"] == "tool_search_call":
        return "search" if call.get("execution") == "client" else "hosted"
    return "function" if call["type"] == "function_call" else "custom"


def _read_call(call_id: object, call: Json, kind: CallKind, prompt: Prompt) -> None:
    prompt.add_call(call_id, call.get("name"), call.get("arguments", call.get("input")), kind)


def _read_content(content: object, texts: list[str], prompt: Prompt) -> None:
    for part in blocks(content):
        if part.get("type") in ("text", "input_text", "output_text", "refusal"):
            texts.append(text(part.get("text", part.get("refusal")), "a part's text"))
        else:
            prompt.add_opaque(f"{part.get('type')} part")


def _read_settings(body: Json, response_format: Json, prompt: Prompt) -> None:
    _read_tools(objects(body.get("tools"), "tools"), prompt)
    prompt.tools += definitions({"functions": objects(body.get("functions"), "functions")})
    choice = dict_at(body, "tool_choice") or dict_at(body, "function_call")
    chosen = dict_at(choice, "function") or choice
    prompt.chosen_tool = text(chosen.get("name", ""), "tool_choice")
    prompt.forced = bool(prompt.chosen_tool) or body.get("tool_choice") == "required"
    prompt.single_call = body.get("parallel_tool_calls") is False
    if schema := dict_at(response_format, "schema"):
        labels = [str(response_format.get(key) or "") for key in ("name", "description")]
        prompt.formats += [*labels, compact_json(rewrite(schema, _as_shown))]
    prompt.opaque += [what for key, what in _SERVER_SIDE.items() if body.get(key)]


def _as_shown(node: Json) -> Json:
    return {key: value for key, value in node.items() if key not in _NOT_SHOWN}


def _read_tools(tools: list[Json], prompt: Prompt) -> None:
    """Read `tools`. The messages come first, as a tool that they load is no longer listed."""
    loaded = set(prompt.loaded_names) if tools else set()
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


def _read_loaded(item: Json, prompt: Prompt) -> None:
    message = prompt.messages[-1]
    for tool in objects(item.get("tools"), "tools"):
        # A function that a search loads gets a namespace of its own, with the same description.
        if tool.get("type") == "namespace" or item["type"] == "tool_search_output":
            message.definitions += _summary(tool, prompt)
        for member in _members(tool):
            for definition in _definitions(member, prompt):
                message.definitions.append(definition)
                prompt.add_loaded(definition["name"])


def _members(tool: Json) -> list[Json]:
    is_group = tool.get("type") == "namespace"
    return objects(tool.get("tools"), "a namespace's tools") if is_group else [tool]


def _definitions(tool: Json, prompt: Prompt) -> list[Json]:
    if is_hosted(tool):
        prompt.add_opaque(f"hosted tool {tool.get('type')}")
    if dict_at(tool, "format").get("type") == "grammar":
        prompt.add_opaque("a custom tool's grammar")
    return definitions(tool)


def _summary(tool: Json, prompt: Prompt) -> list[Json]:
    if is_hosted(tool):
        return _definitions(tool, prompt)
    head = {key: tool.get(key) for key in ("name", "description")}
    return definitions({"type": "function"} | head)
