"""Deny and ask rules that hold only at times, by mode or by arguments, so no policy can hold them.

https://cursor.com/docs/cli/reference/permissions, and Gemini CLI's docs/reference/policy-engine.md
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tooltax._util.documents import dig, parse_document
from tooltax.catalog import Server
from tooltax.clients import Settings, strings_in
from tooltax.errors import TooltaxError
from tooltax.install.survey import Survey

_CURSOR_RULE = re.compile(r"Mcp\((.*?):(.*)\)")


def restricting_file(survey: Survey, server: Server, gateway: str) -> Path | None:
    """A file with a rule that the server's tools would escape, or that would stop the gateway."""
    names = [f"mcp_{server.name}_{tool.name}" for tool in server.tools]
    names += [survey.place.profile.naming.shown(server.name, tool.name) for tool in server.tools]
    for path, text in survey.texts(survey.policy_files):
        with suppress(TooltaxError):  # The client passes over a broken file too.
            document = parse_document(text, str(path))
            for pattern, only_asks in (*_gemini_rules(document), *_cursor_rules(document)):
                still_holds = only_asks and fnmatchcase(f"mcp_{gateway}_", pattern)
                if not still_holds and any(fnmatchcase(name, pattern) for name in names):
                    return path
    return None


def _gemini_rules(document: Any) -> Iterator[tuple[str, bool]]:
    """Each pattern over `mcp_server_tool`, and whether it just asks, about every call."""
    rules = dig(document, ("rule",))
    for rule in rules if isinstance(rules, list) else ():
        if (decision := dig(rule, ("decision",))) in ("deny", "ask_user"):
            prefix = f"mcp_{rule['mcpName']}_" if rule.get("mcpName") else ""
            plain = decision == "ask_user" and not rule.keys() & {"argsPattern", "toolAnnotations"}
            for _, tool in strings_in(rule.get("toolName", "*")):
                yield prefix + tool, plain


def _cursor_rules(document: Any) -> Iterator[tuple[str, bool]]:
    for rule in Settings((document,)).strings("permissions", "deny"):
        if match := _CURSOR_RULE.fullmatch(rule):
            yield f"mcp_{match[1]}_{match[2]}", False
