"""An MCP result as the text and files that a provider takes."""

import base64
import binascii
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.schema import listed

PDF = "application/pdf"
MAX_TEXT = 400_000

# What both Anthropic and OpenAI take. Anthropic's limit for one image is the lower.
_MAX_ENCODED = 5 * 1024 * 1024
_SIGNATURES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF": PDF,
}


@dataclass(frozen=True)
class Media:
    mime_type: str
    data: str
    """In base64."""

    @property
    def url(self) -> str:
        return f"data:{self.mime_type};base64,{self.data}"


Part = str | Media


def parts_of(result: Json, *, media: bool) -> list[Part]:
    """Never empty, and no text is blank. What cannot be sent is named in a line of text."""
    blocks = [block for block in listed(result, "content") if isinstance(block, dict)]
    parts = [part for block in blocks for part in _parts(block, media)]
    has_text = any(block.get("type") == "text" for block in blocks)
    if result.get("structuredContent") is not None and not has_text:
        parts.append(compact_json(result["structuredContent"]))
    return list(_within_limit(parts)) or ["(The tool returned nothing.)"]


def text_of(parts: list[Part]) -> str:
    return "\n\n".join(part for part in parts if isinstance(part, str))


def _parts(block: Json, media: bool) -> Iterator[Part]:
    match block:
        case {"type": "text", "text": str(text)}:
            yield text
        case {"type": "image" | "audio", "data": data}:
            yield _binary(data, block.get("mimeType"), media)
        case {"type": "resource", "resource": {"text": str(text)} as resource}:
            yield f"Resource {resource.get('uri')}:\n{text}"
        case {"type": "resource", "resource": {"blob": data} as resource}:
            yield f"Resource {resource.get('uri')}:"
            yield _binary(data, resource.get("mimeType"), media)
        case _:  # A link to a resource says all in its fields, and so may a future type.
            yield compact_json({key: block[key] for key in block if key not in ("_meta", "icons")})


def _binary(data: Any, declared: Any, media: bool) -> Part:
    try:
        raw = base64.b64decode(data)
    except (binascii.Error, TypeError, ValueError):
        return f"({declared} data that is not valid base64 was left out.)"
    # Providers refuse a file that is not what it is declared to be, so the bytes decide.
    kind = next((kind for start, kind in _SIGNATURES.items() if raw.startswith(start)), None)
    if raw[:4] + raw[8:12] == b"RIFFWEBP":
        kind = "image/webp"
    if kind and media and len(encoded := base64.b64encode(raw).decode()) <= _MAX_ENCODED:
        return Media(kind, encoded)
    if str(declared).startswith("text/") or declared in ("application/json", "image/svg+xml"):
        return raw.decode(errors="replace")
    return f"({len(raw):,} bytes of {kind or declared or 'data'} cannot be shown here.)"


def _within_limit(parts: list[Part]) -> Iterator[Part]:
    room = MAX_TEXT
    for part in parts:
        if isinstance(part, Media):
            yield part
            continue
        if (kept := part[: max(room, 0)]).strip():
            yield kept.encode(errors="replace").decode()  # Half a surrogate pair cannot be sent.
        room -= len(part)
    if room < 0:
        yield f"({-room:,} more characters were left out. Ask for less at a time.)"
