"""Which values of a server's launch settings are secret, and where logins are kept."""

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from tooltax._util.folders import data_folder
from tooltax._util.redaction import MASK, Redactor
from tooltax._util.text import name_words
from tooltax.catalog import Command, ServerSpec

_SECRET_WORD = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private)key)$"
    r"|^(?:keys?|pass|pat|auth|authorization|bearer|cookie|session|jwt|sig|signature)$"
)
# The last word of a name such as AUTH_MODE or TOKEN_URL, which only describes a secret.
_DESCRIBING_WORD = re.compile(
    r"file|path|dir|ur[il]|endpoint|host|mode|type|method|name|user(?:name)?|id|scopes?|prefix"
    r"|timeout|ttl|limit|port|enabled"
)
_ORDINARY = re.compile(
    r"true|false|none|null|auto|default|(?:en|dis)abled|debug|info|warn(?:ing)?|error|verbose|stdio"
    r"|production|development|localhost|read[-_]?(?:only|write)|application/json|bearer|basic",
    re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,12}|.{1,7}")
_ALPHANUMERIC_RUN = re.compile(r"[A-Za-z0-9]{16,}")
_ISSUED_KEY = re.compile(
    r"(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|tvly)[-_][\w-]{12,}"
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
)
_PATH = re.compile(r"[/~.\\]|[A-Za-z]:[\\/]")
_URL = re.compile(r"[\w+.:-]+://(?:(?P<user>[^/\s]*|[^/:\s]*:\S*)@)?[^/?#]*(?P<path>[^?#]*)(.*)")
_SCHEME = re.compile(r"(bearer|basic|token|apikey)\s+(\S+)", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"([\w.-]+)(?:=|:(?!//)\s*)(.+)", re.DOTALL)
_SEPARATOR = re.compile(r"[;&\s]+")
_WORD = re.compile(r"[\w+-]+")
_SHORTEST_SETTING = 6
_DEEPEST = 6


def redactor_for(spec: ServerSpec) -> Redactor:
    """Make a redactor for every configured value in messages, and credentials in definitions."""
    launch = spec.launch
    settings = [*spec.substituted.items()]
    if isinstance(launch, Command):
        settings += launch.env.items()
        others = [*launch.inherited.items(), *_flagged([launch.program, *launch.args])]
    else:
        settings += launch.headers.items()
        others = [("", launch.url)]

    redactor = Redactor()
    for _, value in settings:
        if len(value) >= _SHORTEST_SETTING and not _is_harmless(value):
            redactor.add(value, credential=False)
    for name, value in [*settings, *others]:
        for secret in _secrets_in(name, value):
            # A password such as "postgres" is also a word that definitions use in its own right.
            redactor.add(secret, credential=not _PLAIN_WORD.fullmatch(secret))
    return redactor


def mask_keys(text: str) -> str:
    """Mask whatever has the look of a generated key in free text."""
    return _WORD.sub(lambda word: MASK if _looks_issued(word[0]) else word[0], text)


def logins_folder() -> Path:
    return data_folder() / "logins"


def _flagged(words: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each word of a command line, named by the flag before it."""
    for before, word in pairwise(["", *words]):
        is_flag = before.startswith("-") and "=" not in before and not word.startswith("--")
        yield before if is_flag else "", word.strip("\"'")


def _secrets_in(name: str, value: str, depth: int = 0) -> Iterator[str]:
    value = value.strip()
    if depth > _DEEPEST or _is_harmless(value):
        return
    words = name_words(name)
    describes = bool(words and _DESCRIBING_WORD.fullmatch(words[-1]))
    if not describes and (any(map(_SECRET_WORD.search, words)) or _looks_issued(value)):
        yield value
    if (url := _URL.fullmatch(value)) and ":" in (url["user"] or ""):
        yield f"{url['user']}@"  # Even a plain word is known for a password in this place.
    for inner_name, inner_value in _parts(value):
        yield from _secrets_in(inner_name, inner_value, depth + 1)


def _parts(value: str) -> Iterator[tuple[str, str]]:
    """Yield the named values inside a URL, header, JSON object, assignment or command line."""
    if url := _URL.fullmatch(value):
        yield from _url_parts(url)
    elif scheme := _SCHEME.fullmatch(value):
        yield "token", scheme[2]
        if scheme[1].lower() == "basic":
            with suppress(ValueError):
                yield "password", base64.b64decode(scheme[2]).decode().partition(":")[2]
    elif value.startswith("{"):
        with suppress(ValueError, RecursionError):
            for key, inner in json.loads(value).items():
                yield key, inner if isinstance(inner, str) else json.dumps(inner)
    else:
        if assignment := _ASSIGNMENT.fullmatch(value):
            yield assignment[1], assignment[2].strip("\"'")
        if len(words := _SEPARATOR.split(value)) > 1:
            yield from _flagged(words)


def _url_parts(url: re.Match[str]) -> Iterator[tuple[str, str]]:
    user, colon, password = (url["user"] or "").partition(":")
    parts = [("", user), ("password", password if colon else "")]
    parts += [("", segment) for segment in url["path"].split("/")]
    for pair in re.split(r"[?&#]", url[3]):
        name, equals, value = pair.partition("=")
        parts.append((name, value) if equals else ("", name))
    for name, value in parts:
        yield from {(name, value), (name, unquote(value))}


def _looks_issued(value: str) -> bool:
    """Tell whether a value has the look of a generated key, whatever it is called."""
    if _PATH.match(value) or re.search(r"[\s:@{]|=[^=]", value):
        return False
    runs = _ALPHANUMERIC_RUN.findall(value)
    return bool(_ISSUED_KEY.fullmatch(value)) or any(
        not run.isalpha() and not run.isdigit() for run in runs
    )


def _is_harmless(value: str) -> bool:
    if not value or _ORDINARY.fullmatch(value):
        return True
    return bool(_PATH.match(value)) and os.path.exists(value)  # noqa: PTH110 (never raises)
