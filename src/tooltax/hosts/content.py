"""Turning an MCP result into the text and files that a provider takes."""

import base64
import binascii
import io
from collections.abc import Iterator
from typing import Any

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.providers import PDF, Media, Part
from tooltax.schema import list_at

MAX_TEXT = 400_000

# Both Anthropic and OpenAI take these, up to 5 MB in base64.
_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_MAX_BYTES = 5 * 1024 * 1024 * 3 // 4
_PIXELS_OF_HEAVY_IMAGE = 2_000


def parts_of(result: Json, *, media: bool, max_pixels: int | None = None) -> list[Part]:
    """Return at least one part, and no blank text. What cannot be sent is named in a note.

    An image is scaled down if its longer side is over `max_pixels`.
    """
    blocks = [block for block in list_at(result, "content") if isinstance(block, dict)]
    parts = [part for block in blocks for part in _parts(block, media, max_pixels)]
    has_text = any(block.get("type") == "text" for block in blocks)
    if result.get("structuredContent") is not None and not has_text:
        parts.append(compact_json(result["structuredContent"]))
    return list(_within_limit(parts)) or ["(The tool returned nothing.)"]


def _parts(block: Json, media: bool, max_pixels: int | None) -> Iterator[Part]:
    match block:
        case {"type": "text", "text": str(text)}:
            yield text
        case {"type": "image" | "audio", "data": data}:
            yield from _binary(data, block.get("mimeType"), media, max_pixels)
        case {"type": "resource", "resource": {"text": str(text)} as resource}:
            yield f"Resource {resource.get('uri')}:\n{text}"
        case {"type": "resource", "resource": {"blob": data} as resource}:
            yield f"Resource {resource.get('uri')}:"
            yield from _binary(data, resource.get("mimeType"), media, max_pixels)
        case _:  # A link to a resource says all in its fields, and so may a future type.
            yield compact_json({key: block[key] for key in block if key not in ("_meta", "icons")})


def _binary(data: Any, declared: Any, media: bool, max_pixels: int | None) -> list[Part]:
    try:
        raw = base64.b64decode(data)
    except (binascii.Error, TypeError, ValueError):
        return [f"({declared} data that is not valid base64 was left out.)"]
    # Providers refuse a file that is not what it is declared to be, so the bytes decide.
    if media and raw.startswith(b"%PDF") and len(raw) <= _MAX_BYTES:
        return [_media(PDF, raw)]
    if media and (image := _image(raw, max_pixels)):
        return image
    if str(declared).startswith("text/") or declared in ("application/json", "image/svg+xml"):
        return [raw.decode(errors="replace")]
    return [f"({len(raw):,} bytes of {declared or 'data'} cannot be shown here.)"]


def _image(raw: bytes, max_pixels: int | None) -> list[Part]:
    """Return the image within the providers' limits, or nothing if the bytes are no image.

    An image that is refused once is refused in every later request of its conversation.
    """
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(raw), formats=_IMAGE_FORMATS) as opened:
            kind = "jpeg" if opened.format == "MPO" else str(opened.format).lower()
            if len(raw) <= _MAX_BYTES and (max_pixels is None or max(opened.size) <= max_pixels):
                return [_media(f"image/{kind}", raw)]
            upright = ImageOps.exif_transpose(opened)
            image = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return []
    (width, height), side = image.size, max_pixels or _PIXELS_OF_HEAVY_IMAGE
    image.thumbnail((side, side))
    for new_kind in ("webp",) if kind == "jpeg" else ("png", "webp"):
        image.save(buffer := io.BytesIO(), new_kind)
        if buffer.tell() <= _MAX_BYTES:
            # The model may have to name a place in the original.
            note = f"(This {width}x{height} image is shown at {image.width}x{image.height}.)"
            return [note, _media(f"image/{new_kind}", buffer.getvalue())]
    return []


def _media(mime_type: str, raw: bytes) -> Media:
    return Media(mime_type, base64.b64encode(raw).decode())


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
