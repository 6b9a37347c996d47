"""What a command line names, and the live servers among it: URLs, commands and examples."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Literal
from urllib.parse import urlsplit

from tooltax.catalog import Command, Remote, ServerSpec
from tooltax.errors import TooltaxError

EXAMPLE_PREFIX = "example:"

_PLAIN_URL = re.compile(
    r"https?://(127\.0\.0\.1|[a-z-]{1,15}(\.[a-z-]{1,15})*)(:\d+)?(/(mcp|sse|api|v\d))*/?"
)
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([\t -~]*?)\s*", re.ASCII)
_RUNNER = re.compile(
    r"npx|npm|pnpm|pnpx|yarn|bunx?|node|deno|tsx|uvx?|pipx|poetry|py|python[\d.]*"
    r"|docker|podman|go|dotnet|java|ruby|php|env|cmd"
)
_RUNNER_WORDS = {"run", "exec", "dlx", "tool", "x", "/c"}
_BARE_FLAGS = {"-y", "--yes", "-q", "--quiet", "-i", "-it", "--rm", "--init", "-u", "-m", "-jar"}
_VALUE_FLAGS = {
    *("-e", "--env", "--env-file", "-v", "--volume", "--mount", "--name", "--network", "-p"),
    *("--package", "--from", "--with", "--python", "--directory", "--project"),
}
_FILLER = {"mcp", "server", "servers", "modelcontextprotocol", "index", "main", "cli", "stdio"}
_BUILD_FOLDERS = {"dist", "build", "src", "bin", "lib", "out"}


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def without_secrets(source: str) -> str:
    """Return the source as it may be shown. A key may be in any part of a URL."""
    return "URL" if is_url(source) and not _PLAIN_URL.fullmatch(source) else source


def example_spec(source: str) -> ServerSpec:
    from tooltax.examples import SETTINGS, require_example

    name = source.removeprefix(EXAMPLE_PREFIX)
    require_example(name)
    env = {setting: os.environ[setting] for setting in SETTINGS if setting in os.environ}
    return ServerSpec(name, Command(sys.executable, ("-m", "tooltax.examples", name), env))


def url_spec(
    url: str, header_lines: Sequence[str], transport: Literal["auto", "http", "sse"] = "auto"
) -> ServerSpec:
    labels = host_of(url).split(".")
    if labels[-1].isdigit() or ":" in labels[0]:
        name = "localhost" if labels[0] in ("127", "::1") else "remote"
    else:
        # The registered name: a subdomain, like a path, may be a secret.
        owners = [label for label in labels[:-1] if label not in ("co", "com", "org", "ac")]
        name = (owners or labels)[-1]
    return ServerSpec(name, Remote(url, dict(map(_header, header_lines)), transport))


def host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            return parts.hostname.strip(".")
    except ValueError:
        pass
    raise TooltaxError("A URL has no valid host or port. Write it as https://mcp.example.com/mcp.")


def command_spec(command: Sequence[str]) -> ServerSpec:
    launch = Command(command[0], tuple(command[1:]), inherited=dict(os.environ))
    return ServerSpec(_command_name(command), launch)


def is_runner(program: str) -> bool:
    """Tell whether the program only starts another, as npx does."""
    return bool(_RUNNER.fullmatch(re.sub(r"\.(?:exe|cmd)$", "", PureWindowsPath(program).name)))


def is_plain(command: Sequence[str]) -> bool:
    """Tell whether a command is safe to show: a program, a runner's words, a package, files."""
    known = {*_BARE_FLAGS, *_RUNNER_WORDS}
    if is_runner(command[0]) and (target := _target(iter(command))):
        known.add(target)
    exists = os.path.exists  # Unlike Path.exists, it never raises.
    return all(word in known or is_runner(word) or exists(word) for word in command[1:])


def _header(line: str) -> tuple[str, str]:
    if not (match := _HEADER.fullmatch(line)):
        raise TooltaxError("--header takes 'Name: value', in ASCII and on one line.")
    return match[1], match[2]


def _command_name(command: Sequence[str]) -> str:
    """Name a server after its program or package. Later words may be secrets."""
    target = _target(iter(command)) or command[0]
    path = PureWindowsPath(re.sub(r"(?<=\w)(?:[@:=<>~\[][^/\\]*|@sha256:\w+)$", "", target))
    stem = re.sub(r"\.(?:[cm]?[jt]s|py|rb|php|jar|dll|sh|exe|cmd|bat)$", "", path.name)
    # `@playwright/mcp` and `weather/dist/index.js` are named by what stands before the filler.
    folders = [part for part in path.parent.parts if part not in _BUILD_FOLDERS]
    scoped = target.startswith("@") or len(folders) < len(path.parent.parts)
    for part in (stem, *(folders[-1:] if scoped else ())):
        if words := [word for word in re.findall(r"[^\W_]+", part) if word.lower() not in _FILLER]:
            return "-".join(words)[:40]
    return "server"


def _target(words: Iterator[str]) -> str | None:
    for word in words:
        if word in _VALUE_FLAGS:
            next(words, None)
        elif word in _BARE_FLAGS or word in _RUNNER_WORDS or re.match(r"[\w-]+=(?!=)", word):
            continue
        elif word.startswith("-") or "://" in word or re.search(r"[;()'\"]", word):
            return None
        elif not is_runner(word):
            return word
    return None
