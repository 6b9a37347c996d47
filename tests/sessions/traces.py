"""Request bodies in each API, and the logs that hold them."""

import json

from tooltax.providers import Api, wire_tools

MODELS = {
    Api.ANTHROPIC: "claude-sonnet-4-6",
    Api.OPENAI_CHAT: "gpt-4.1",
    Api.OPENAI_RESPONSES: "gpt-4.1",
    Api.GEMINI: "gemini-2.5-pro",
}
TOOLS = ("mcp__db__query", "read")


def rows(count):
    return "".join(f"row {number} is in order\n" for number in range(count))


def body(api, task="Go", results=(), *, system="Be brief.", tools=TOOLS, model=None):
    """A request in which the first tool has returned these results, one in each turn."""
    definitions = [{"name": name, "description": f"Does {name}."} for name in tools]
    history = [{"role": "user", "content": task}]
    if api is Api.GEMINI:
        history = [{"role": "user", "parts": [{"text": task}]}]
    for turn, result in enumerate(results):
        history += _turn(api, f"{task}-{turn}", result)
    instructions = {
        Api.ANTHROPIC: {"system": system},
        Api.OPENAI_CHAT: {"messages": [{"role": "system", "content": system}, *history]},
        Api.OPENAI_RESPONSES: {"instructions": system},
        Api.GEMINI: {"systemInstruction": {"parts": [{"text": system}]}},
    }
    head = {"model": model or MODELS[api], "tools": wire_tools(definitions, api)}
    return head | {api.spec.history_field: history} | instructions[api]


def _turn(api, key, result):
    name, function = TOOLS[0], {"name": TOOLS[0], "arguments": "{}"}
    if api is Api.ANTHROPIC:
        answer = {"type": "tool_result", "tool_use_id": key, "content": result}
        call = {"type": "tool_use", "id": key, "name": name, "input": {}}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]
    if api is Api.OPENAI_CHAT:
        call = {"role": "assistant", "tool_calls": [{"id": key, "function": function}]}
        return [call, {"role": "tool", "tool_call_id": key, "content": result}]
    if api is Api.OPENAI_RESPONSES:
        call = {"type": "function_call", "call_id": key, **function}
        return [call, {"type": "function_call_output", "call_id": key, "output": result}]
    answer = {"functionResponse": {"name": name, "response": {"output": result}}}
    call = {"functionCall": {"name": name, "args": {}}}
    return [{"role": "model", "parts": [call]}, {"role": "user", "parts": [answer]}]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
