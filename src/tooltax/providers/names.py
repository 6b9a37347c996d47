"""Names that every provider takes."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import count

MAX_NAME = 64
_REFUSED = re.compile(r"[^a-zA-Z0-9_-]+")
_DIGEST = 6


def fit_names(names: Iterable[str], limit: int = MAX_NAME) -> dict[str, str]:
    """Map each name to a distinct one of the form `[a-zA-Z_][a-zA-Z0-9_-]*` within `limit`.

    A name that fits is kept. Another is cleaned, and carries a digest of itself if it is too long
    or would collide. The order of `names` does not matter. A `limit` under 8 counts as 8.
    """
    limit = max(limit, _DIGEST + 2)
    cleaned = {name: _cleaned(name) for name in names}
    claims = Counter(cleaned.values())
    fitted = {
        name: clean
        for name, clean in cleaned.items()
        if len(clean) <= limit and (clean == name or claims[clean] == 1)
    }
    taken = set(fitted.values())
    for name in sorted(cleaned.keys() - fitted.keys()):
        attempts = (_marked(cleaned[name], f"{name}\0{attempt}", limit) for attempt in count())
        fitted[name] = next(candidate for candidate in attempts if candidate not in taken)
        taken.add(fitted[name])
    return {name: fitted[name] for name in cleaned}


def _cleaned(name: str) -> str:
    clean = "_".join(filter(None, _REFUSED.split(name)))
    return clean if clean[:1].isalpha() or clean.startswith("_") else f"_{clean}"


def _marked(clean: str, seed: str, limit: int) -> str:
    import hashlib  # OpenSSL takes 4 MB, which most relays never need.

    digest = hashlib.sha256(seed.encode(errors="surrogatepass")).hexdigest()[:_DIGEST]
    return f"{_shortened(clean, limit - _DIGEST - 1)}_{digest}"


def _shortened(name: str, room: int) -> str:
    """Cut the server's part of `server__tool` first, and then the middle of the tool's.

    A tool's verb stands at the start of its name or at the end, so both are kept.
    """
    if len(name) <= room:
        return name
    server, _, tool = name.partition("__")
    prefix = f"{server[: max(room - len(tool) - 2, room // 8)]}__"
    if not tool or len(prefix) >= room:
        prefix, tool = "", name
    room -= len(prefix)
    if len(tool) > room:
        tail = room // 3
        tool = tool[: room - tail] + tool[len(tool) - tail :]
    return prefix + tool
