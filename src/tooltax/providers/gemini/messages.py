"""Reading a request to generateContent, in camelCase or snake_case."""

import re

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.providers.prompt import Prompt, definitions, objects, text
from tooltax.schema import dict_at

_UNDERSCORE = re.compile(r"_([a-z])")


def read(body: Json, prompt: Prompt) -> None:
    body = _camel(dict_at(body, "config")) | _camel(body)  # The SDK keeps most fields in `config`.
    for tool in map(_camel, objects(_as_list(body.get("tools")), "tools")):
        for kind, value in tool.items():
            if kind == "functionDeclarations":
                prompt.tools += definitions({kind: objects(value, kind)})
            else:
                prompt.add_opaque(f"hosted tool {kind}")
    for content in _contents(body, "systemInstruction"):
        prompt.add_message("system")
        _read_parts(content, prompt)
    for position, content in enumerate(_contents(body, "contents"), prompt.length):
        prompt.add_message("assistant" if content.get("role") == "model" else "user", position)
        _read_parts(content, prompt)
    settings = body | _camel(dict_at(body, "generationConfig"))
    if settings.get("responseSchema") or settings.get("responseJsonSchema"):
        prompt.add_opaque("the response schema")
    if body.get("cachedContent"):
        prompt.add_opaque("the cached content")


def _contents(body: Json, field: str) -> list[Json]:
    entries = _as_list(body.get(field))
    return objects([{"text": e} if isinstance(e, str) else e for e in entries], field)


def _read_parts(content: Json, prompt: Prompt) -> None:
    for part in map(_camel, objects(_as_list(content.get("parts", content)), "parts")):
        for kind, value in part.items():
            if kind == "text":
                prompt.messages[-1].texts.append(text(value, "a part's text"))
            elif kind == "functionCall":
                call = dict_at(part, kind)
                prompt.add_call(call.get("id"), call.get("name"), call.get("args"))
            elif kind == "functionResponse":
                response = dict_at(part, kind)
                result = prompt.add_result(response.get("id"))
                result.name = text(response.get("name"), "a function response's name")
                result.texts.append(compact_json(response.get("response")))
                if response.get("parts"):
                    prompt.add_opaque("a function response's media")
            elif kind != "thought":
                prompt.add_opaque(f"{kind} part")


def _camel(fields: Json) -> Json:
    """Return the fields that are set, under their camelCase names."""
    return {
        _UNDERSCORE.sub(lambda found: found[1].upper(), key): value
        for key, value in fields.items()
        if value is not None
    }


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]
