"""What Anthropic and OpenAI refuse, from their documentation, their errors and pydantic-ai's runs.

Written apart from `tooltax.providers` on purpose: it is what that package is checked against.
"""

import base64
import io
import json
import re
from functools import lru_cache
from itertools import pairwise

import jsonschema_rs
from PIL import Image

from tests.servers.provider_request import blocks, functions, references

_CLAUDE_WITHOUT_DEFERRAL = r"claude-(3|(sonnet|opus)-4(-[01])?(-\d{8})?$)"
_CLAUDE_WITH_ADDITION = r"claude-((fable|mythos)-5|opus-4-8$|opus-5$|\w+-5-[56]$)"
_CLAUDE_WITH_BOUND_THINKING = r"claude-\w+-5-[1256]"
_CLAUDE_WITHOUT_SAMPLING = r"claude-(opus-4-[78]|\w+-5)"
_CLAUDE_WITHOUT_FORCING = r"claude-((opus|sonnet)-5-[56]|fable-5-[12])"
CLAUDE_ALWAYS_THINKING = r"claude-(opus-5-[56]|sonnet-5-6|fable-5-[12])"
_GPT_WITH_SEARCH = r"gpt-(5\.[4-9]|[6-9])"
_GPT_5_6_OR_LATER = r"gpt-(5\.[6-9]|[6-9])"
_GPT_ALWAYS_REASONING = r"gpt-6(-astra|\.1-sol|\.[23]-)"
_COMBINATORS = {"anyOf", "oneOf", "allOf"}
_MAPS = ("properties", "patternProperties", "$defs", "definitions")
_CHILDREN = ("items", "additionalProperties", "prefixItems", "anyOf", "oneOf", "allOf", "not")


class Refused(Exception):
    pass


def check(request):
    {"anthropic": _messages, "openai-responses": _responses, "openai-chat": _chat}[request.api](
        request
    )


def need(condition, message):
    if not condition:
        raise Refused(message)


def _messages(request):
    body, model, tools = request.body, request.model, request.tools
    need("max_tokens" in body, "max_tokens: Field required")
    if re.match(_CLAUDE_WITHOUT_SAMPLING, model):
        need(body.get("temperature", 1) == 1, "`temperature` is deprecated for this model.")
    if request.headers.get("anthropic-version", "") >= "2026-10-21":
        need(not body.keys() & {"temperature", "top_p", "top_k"}, "temperature: Extra inputs")
    if chosen := body.get("tool_choice", {}).get("name"):
        # No source says that a deferred tool can be forced before it is loaded.
        need(chosen in request.callable, f"Tool '{chosen}' not found in provided tools")
    if re.match(_CLAUDE_WITHOUT_FORCING, model):
        forced = body.get("tool_choice", {}).get("type") in ("tool", "any")
        need(not forced, 'tool_choice: type "tool" and "any" are not supported for this model.')
    _names([tool["name"] for tool in tools])
    for tool in functions(tools):
        _claude_schema(json.dumps(tool["input_schema"]))
    if hidden := request.hidden:
        need(not re.match(_CLAUDE_WITHOUT_DEFERRAL, model), f"{model} does not support deferral")
        need(len(hidden) < len(tools), "At least one tool must have defer_loading=false")
        need(len(hidden) <= 10_000, "Too many deferred tools")
        marked = any("cache_control" in tool for tool in hidden.values())
        need(not marked, "Tools with defer_loading cannot use cache_control")
    system = blocks({"content": body.get("system")})
    inner = [block for message in request.history for block in blocks(message)]
    _claude_files([*inner, *(part for block in inner for part in _result_parts(block))])
    marks = [
        block["cache_control"]
        for block in (*tools, *system, *inner, body)
        if "cache_control" in block
    ]
    need(len(marks) <= 4, "A maximum of 4 blocks with cache_control may be provided")
    lives = [mark.get("ttl", "5m") for mark in marks]
    need(
        lives == sorted(lives), "a ttl='1h' cache_control block must not come after a ttl='5m' one"
    )
    need(request.history and request.history[0]["role"] == "user", "The first role must be user")
    declared = {tool["name"] for tool in tools}
    for place, message in enumerate(request.history):
        _claude_message(request, place, message)
        for block in blocks(message):
            _claude_block(block, declared)


def _result_parts(block):
    return blocks(block) if block["type"] == "tool_result" else []


def _claude_files(all_blocks):
    files = [block for block in all_blocks if "data" in block.get("source", {})]
    size = sum(len(block["source"]["data"]) for block in files)
    need(size <= 32_000_000, "Request exceeds the maximum size")
    images = [block["source"] for block in files if block["type"] == "image"]
    limit = 2000 if len(images) > 20 else 8000
    for source in images:
        need(len(source["data"]) <= 5 * 1024 * 1024, "image exceeds 5 MB maximum")
        try:
            image = Image.open(io.BytesIO(base64.b64decode(source["data"])))
        except OSError:
            raise Refused("Could not process image") from None
        need(image.get_format_mimetype() == source["media_type"], "Image does not match media type")
        need(max(image.size) <= limit, f"Image dimensions exceed max allowed size: {limit} pixels")


def _claude_message(request, place, message):
    history, own = request.history, blocks(message)
    need(own, f"messages.{place}: all messages must have non-empty content")
    kinds = [block["type"] for block in own]
    before = blocks(history[place - 1]) if place else []
    asked = [block["id"] for block in before if block["type"] == "tool_use"]
    answered = [block["tool_use_id"] for block in own if block["type"] == "tool_result"]
    need(
        sorted(asked) == sorted(answered), f"messages.{place}: each tool_use needs one tool_result"
    )
    need(set(kinds[: len(asked)]) <= {"tool_result"}, "tool_result blocks must come first")
    if message["role"] == "system":
        need(history[place - 1]["role"] != "assistant", "role 'system' must follow a user message")
        after = history[place + 1 : place + 2]
        need(not after or after[0]["role"] != "user", "role 'system' must precede a reply, or end")
    if "tool_addition" in kinds:
        need(message["role"] == "system", "tool_addition belongs in a system message")
        beta = "mid-conversation-tool-changes-2026-07-01"
        need(beta in request.headers.get("anthropic-beta", ""), f"tool_addition requires {beta}")
        supported = re.match(_CLAUDE_WITH_ADDITION, request.model)
        need(supported, "tool_addition/tool_removal is not supported on this model")
    if message["role"] == "assistant":
        need(kinds[-1] != "thinking", "The final block in an assistant message cannot be thinking")
        # This endpoint never writes two in a row, so something between them has been dropped.
        joined = any(first == second == "thinking" for first, second in pairwise(kinds))
        need(not joined, "`thinking` blocks in the latest assistant message cannot be modified")
    if message["role"] == "assistant" and thinks(request):
        need("tool_use" not in kinds or kinds[0] == "thinking", "Expected `thinking`, got tool_use")
        if kinds[0] == "thinking" and re.match(_CLAUDE_WITH_BOUND_THINKING, request.model):
            bound = own[0]["signature"] == request.binding(place)
            need(bound, "This thinking block is bound to a different conversation")


def thinks(request):
    asked = request.body.get("thinking", {}).get("type") in ("enabled", "adaptive")
    return asked or bool(re.match(CLAUDE_ALWAYS_THINKING, request.model))


def _claude_block(block, declared):
    for name in references(block):
        need(name in declared, f"Tool reference '{name}' not found in available tools")
    if block["type"] == "text":
        need(block["text"].strip(), "text content blocks must contain non-whitespace text")
        need(block.keys() <= {"type", "text", "citations", "cache_control"}, "Extra inputs")
    elif block["type"] == "image":
        kinds = ("image/jpeg", "image/png", "image/gif", "image/webp")
        need(block["source"].get("media_type", kinds[0]) in kinds, "media_type: not an image")
    elif block["type"] == "tool_result":
        kinds = {inner["type"] for inner in blocks(block)}
        mixed = "tool_reference" in kinds and len(kinds) > 1
        need(not mixed, "Tool definitions cannot be mixed with other content")
        need(not block.get("is_error") or kinds == {"text"}, "An error's content must be text")
        for inner in blocks(block):
            _claude_block(inner, declared)


@lru_cache(maxsize=8192)
def _claude_schema(text):
    schema = json.loads(text)
    need(schema.get("type") == "object", "input_schema.type: Input should be 'object'")
    need(not _COMBINATORS & schema.keys(), "input_schema does not support oneOf, allOf, or anyOf")
    for key in schema.get("properties", {}):
        need(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key), f"Property key {key!r} does not match")
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
    need(jsonschema_rs.meta.is_valid(schema), "JSON schema is invalid under draft 2020-12")


def _responses(request):
    tools, items = request.tools, request.history
    declared = list(functions(tools))
    _openai_functions(declared)
    _names([tool["name"] for tool in tools if tool["type"] == "namespace"])
    if request.search in ("hosted", "client"):
        need(re.match(_GPT_WITH_SEARCH, request.model), "tool_search is not supported")
        need(not request.model.startswith("gpt-5.4-nano"), "tool_search is not supported")
    need(request.search != "hosted" or request.hidden, "tool_search requires a deferred tool")
    need(not request.hidden or request.search in ("hosted", "client"), "Deferred tools need search")
    _sampling(request)
    ids = [item["id"] for item in items if "id" in item]
    need(len(set(ids)) == len(ids), "Duplicate item found. Remove duplicate items from your input")
    additions = (item for item in items if item.get("type") == "additional_tools")
    added = [tool for item in additions for tool in functions(item["tools"])]
    twice = {tool["name"] for tool in added} & {tool["name"] for tool in declared}
    need(not twice, f"{twice} is declared both in 'tools' and in an additional_tools item")
    waiting = set()
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=False):
        kind = item.get("type", "message")
        alone = kind == "reasoning" and following.get("role") in ("user", "developer")
        need(not alone, "A reasoning item was provided without its required following item")
        need(not item.keys() & {"parsed_arguments", "created_by"}, "Unknown parameter in input")
        need(not any("parsed" in part for part in blocks(item)), "Unknown parameter: 'parsed'")
        _openai_functions(list(functions(item.get("tools", []))))
        if kind == "additional_tools":
            need(item["role"] == "developer", "additional_tools: role must be developer")
        elif kind == "function_call":
            space = request.callable.get(item["name"], {}).get("namespace")
            need(item.get("namespace") or not space, "Missing namespace for function_call")
            known = item["name"] in request.callable
            need(space or not (known and item.get("namespace")), "Unknown namespace for function")
        if kind.endswith("_call") and item.get("call_id"):
            waiting.add((kind.removesuffix("_call"), item["call_id"]))
        elif kind.endswith("_output") and item.get("call_id"):
            call = kind.removesuffix("_output").removesuffix("_call"), item["call_id"]
            need(call in waiting, f"No tool call found for output {item['call_id']}")
            waiting.remove(call)
    need(not waiting, f"No tool output found for {waiting}")
    shown = [tool for tool in declared if not tool.get("defer_loading")]
    _choice(request, shown + added if re.match(_GPT_5_6_OR_LATER, request.model) else shown)


def _chat(request):
    declared = list(functions(request.tools))
    need("tools" not in request.body or declared, "Invalid 'tools': empty array")
    need(len(declared) == len(request.tools), "Invalid value: only 'function' is supported")
    need(not request.hidden, "Unknown parameter: 'defer_loading'")
    if re.match(r"gpt-|o\d", request.model):
        need(len(declared) <= 128, "Invalid 'tools': array too long")
    if declared and re.match(_GPT_WITH_SEARCH, request.model):
        usual = "medium" if re.match(_GPT_5_6_OR_LATER, request.model) else "none"
        effort = request.body.get("reasoning_effort", usual)
        need(effort == "none", "Function tools with reasoning_effort are not supported")
    if re.match(_GPT_ALWAYS_REASONING, request.model):
        need(request.body.get("reasoning_effort") != "none", "Unsupported value: 'none'")
    _openai_functions(declared)
    _sampling(request)
    waiting = set()
    for message in request.history:
        if message["role"] == "tool":
            need(message["tool_call_id"] in waiting, "role 'tool' must answer 'tool_calls'")
            need(all(part["type"] == "text" for part in blocks(message)), "Only text is allowed")
            waiting.remove(message["tool_call_id"])
            continue
        need(not waiting, "'tool_calls' must be followed by a tool message for each id")
        need(message.get("tool_calls") or message.get("content") is not None, "content is null")
        waiting = {call["id"] for call in message.get("tool_calls", [])}
    need(not waiting, "'tool_calls' must be followed by a tool message for each id")
    _choice(request, declared)


def _sampling(request):
    if re.match(r"gpt-[5-9]|o\d", request.model):
        body = request.body
        effort = body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")
        need(body.get("temperature", 1) == 1 or effort == "none", "Unsupported: 'temperature'")


def _choice(request, declared):
    choice = request.body.get("tool_choice")
    if isinstance(choice, dict):
        named = choice.get("allowed_tools", choice).get("tools", [choice])
        for name in (tool["name"] for tool in functions(named)):
            known = any(tool["name"] == name for tool in declared)
            need(known, f"Tool choice '{name}' not found in 'tools' parameter.")


def _names(names):
    need(len(set(names)) == len(names), "Tool names must be unique")
    for name in names:
        need(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), f"The name {name!r} does not match")


def _openai_functions(declared):
    _names([tool["name"] for tool in declared])
    for one in declared:
        _openai_schema(json.dumps(one.get("parameters", {"type": "object"})), one.get("strict"))


@lru_cache(maxsize=8192)
def _openai_schema(text, strict):
    schema = json.loads(text)
    plain = schema.get("type") == "object" and not {*_COMBINATORS, "enum", "not"} & schema.keys()
    need(plain, "schema must have type 'object' and no combinator at the top level")
    for node in _nodes(schema):
        kinds = node.get("type") if isinstance(node.get("type"), list) else [node.get("type")]
        need("array" not in kinds or "items" in node, "array schema missing items")
        if strict and "object" in kinds:
            need(node.get("additionalProperties") is False, "'additionalProperties' must be false")
            every = set(node.get("required", [])) == set(node.get("properties", {}))
            need(every, "'required' must include every key in properties")


def _nodes(node):
    if isinstance(node, list):
        for each in node:
            yield from _nodes(each)
    elif isinstance(node, dict):
        yield node
        yield from _nodes([child for key in _MAPS for child in node.get(key, {}).values()])
        yield from _nodes([node[key] for key in _CHILDREN if key in node])
