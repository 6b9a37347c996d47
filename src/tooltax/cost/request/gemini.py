"""Reading a request to Gemini's generateContent, in camelCase or snake_case."""

import re

from tooltax._util.text import compact_json
from tooltax.cost.request.prompt import Message, Prompt, definitions, objects, section, text
from tooltax.schema import Json

_UNDERSCORE = re.compile(r"_([a-z])")


def read(body: Json) -> Prompt:
    body = _camel(section(body, "config")) | _camel(body)  # The SDK keeps most fields in `config`.
    prompt = Prompt()
    for tool in map(_camel, objects(_as_list(body.get("tools")), "tools")):
        for kind, value in tool.items():
            if kind == "functionDeclarations":
                prompt.tools += definitions({kind: objects(value, kind)})
            elif value is not None:
                prompt.skip(f"hosted tool {kind}")
    for field in ("systemInstruction", "contents"):
        contents = [{"text": c} if isinstance(c, str) else c for c in _as_list(body.get(field))]
        for content in objects(contents, field):
            message = prompt.add(content.get("role") if field == "contents" else "system")
            for part in objects(_as_list(content.get("parts", content)), "parts"):
                _read_part(_camel(part), message, prompt)
    settings = body | _camel(section(body, "generationConfig"))
    if settings.get("responseSchema") or settings.get("responseJsonSchema"):
        prompt.skip("the response schema")
    if body.get("cachedContent"):
        prompt.skip("the cached content")
    return prompt


def _read_part(part: Json, message: Message, prompt: Prompt) -> None:
    for kind, value in part.items():
        if value is None or kind == "thought":
            continue
        if kind == "text":
            message.texts.append(text(value, "a part's text"))
        elif kind == "functionCall":
            call = section(part, kind)
            prompt.add_call(message, None, call.get("name"), call.get("args"))
        elif kind == "functionResponse":
            answer = section(part, kind)
            message.answers.append(text(answer.get("name"), "a function response's name"))
            message.texts.append(compact_json(answer.get("response")))
            if answer.get("parts"):
                prompt.skip("a function response's media")
        else:
            prompt.skip(f"{kind} part")


def _camel(fields: Json) -> Json:
    return {_UNDERSCORE.sub(lambda found: found[1].upper(), key): fields[key] for key in fields}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]
